"""The lineage around a change as a Mermaid graph, cut down to the tables nearest to the change."""

from collections import defaultdict

from lakegate.graphs import reachable
from lakegate.reports.mermaid import mermaid_label
from lakegate.results.gate import GateReport
from lakegate.wording import counted

MOST_NODES = 25
MOST_EDGES = 60
_STYLES = {
    "broken": "fill:#ffd7d5,stroke:#cf222e,stroke-width:2px,color:#000",
    "affected": "fill:#fff1c2,stroke:#9a6700,stroke-width:2px,color:#000",
    "outside": "stroke-dasharray:4",
}


def lineage_graph(report: GateReport) -> str | None:
    """Red has a breaking change, yellow is affected, and dashed is downstream but out of scope."""
    if not report.lineage:
        return None
    broken = {change.table for change in report.changes if change.needs_record}
    tables = _nearest_first(sorted(report.affected, key=lambda table: table not in broken), report.lineage)
    ids = {table: f"t{number}" for number, table in enumerate(tables[:MOST_NODES])}
    edges = [f"{ids[parent]} --> {ids[child]}" for parent, child in report.lineage if parent in ids and child in ids]

    lines = [f'{node}["{mermaid_label(table)}"]' for table, node in ids.items()] + edges[:MOST_EDGES]
    hidden = {"more table": len(tables) - len(ids), "more edge": len(report.lineage) - len(edges[:MOST_EDGES])}
    if left_out := [counted(count, noun) for noun, count in hidden.items() if count]:
        lines.append(f'more["{" and ".join(left_out)}"]')
    styled = {"broken": broken, "affected": set(report.affected) - broken, "outside": ids.keys() - set(report.scope)}
    for style, members in styled.items():
        if nodes := [node for table, node in ids.items() if table in members]:
            lines += [f"classDef {style} {_STYLES[style]}", f"class {','.join(nodes)} {style}"]
    return "\n  ".join(["graph LR", *lines])


def _nearest_first(starts: list[str], edges: tuple[tuple[str, str], ...]) -> list[str]:
    neighbours = defaultdict(list)
    for parent, child in edges:
        neighbours[parent].append(child)
        neighbours[child].append(parent)
    return reachable(starts, neighbours.__getitem__)
