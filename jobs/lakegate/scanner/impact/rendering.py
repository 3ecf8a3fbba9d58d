"""An impact report as a tree, and as a Mermaid graph."""

from collections import defaultdict
from collections.abc import Iterator

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.reports.mermaid import mermaid_label
from lakegate.results.impact import ColumnReader, ImpactReport, LinkedColumn, LostTrail
from lakegate.scanner.impact.flows import READS
from lakegate.wording import counted, listed

_Entry = LinkedColumn | ColumnReader | LostTrail
_DEEPEST_INDENT = 30


def tree_lines(report: ImpactReport) -> Iterator[Text]:
    root, below = _subject(report), _entries_below(report)
    yield Text(one_line(root), "bold")
    shown = {root.lower()}
    pending = [(entry, "", index == 0) for index, entry in enumerate(reversed(below[root.lower()]))]
    while pending:
        entry, indent, is_last = pending.pop()
        line = Text.assemble(indent + ("└── " if is_last else "├── "), _described(entry, report))
        line.append(one_line(f"  {entry.file}:{entry.line}"), "dim")
        key = _node(report, entry.table, entry.column).lower() if isinstance(entry, LinkedColumn) else ""
        if key in shown and below[key]:
            line.append("  (see above)", "dim")
        elif key:
            shown.add(key)
            deeper = (indent + ("    " if is_last else "│   "))[: 4 * _DEEPEST_INDENT]
            pending += ((each, deeper, index == 0) for index, each in enumerate(reversed(below[key])))
        yield line
    yield Text()
    yield Text(_summary(report), "bold")
    if report.advice:
        yield Text(one_line(report.advice), "yellow")


def mermaid_graph(report: ImpactReport) -> str:
    ids = {_subject(report).lower(): "n0"}
    lines = [f'n0["{mermaid_label(_subject(report))}"]']
    for parent, entries in _entries_below(report).items():
        for entry in entries:
            label, shape, arrow = _drawn(entry, report)
            if label.lower() not in ids or ids[label.lower()] != "n0":
                lines.append(ids.setdefault(label.lower(), f"n{len(ids)}") + shape.format(mermaid_label(label)))
            ends = [ids.setdefault(parent, f"n{len(ids)}"), ids[label.lower()]]
            lines.append(f" {arrow} ".join(reversed(ends) if report.upstream else ends))
    return "\n  ".join(["graph LR", *dict.fromkeys(lines)])


def _drawn(entry: _Entry, report: ImpactReport) -> tuple[str, str, str]:
    """Returns a node's label and shape, and the arrow that joins it."""
    if isinstance(entry, LinkedColumn):
        return _node(report, entry.table, entry.column), '["{}"]', f"-->|{entry.how}|" if report.column else "-->"
    if isinstance(entry, ColumnReader):
        return f"{entry.item}: {entry.detail}", '(["{}"])', "-->"
    return f"unresolved in {entry.item}, line {entry.line}", '{{{{"{}"}}}}', "-.->"


def _subject(report: ImpactReport) -> str:
    return _node(report, report.table, report.column or "")


def _node(report: ImpactReport, table: str, column: str) -> str:
    """The answer about a whole table is drawn table by table."""
    return f"{table}.{column}" if report.column else table


def _entries_below(report: ImpactReport) -> defaultdict[str, list[_Entry]]:
    distinct: dict[tuple[str, object], _Entry] = {}
    # That an item reads the column goes without saying where it is shown to write another from it.
    writers = {(_node(report, *each.via), each.writer) for each in report.columns}
    readers = (
        each
        for each in report.readers
        if not (each.detail.startswith(f"{READS} ") and (_node(report, *each.via), each.item) in writers)
    )
    entries: list[_Entry] = [*report.columns, *readers, *report.unresolved]
    for entry in entries:
        shown = entry.line if isinstance(entry, LostTrail) else 0, str(_described(entry, report))
        distinct.setdefault((_node(report, *entry.via).lower(), shown), entry)
    below = defaultdict(list)
    for (parent, _), entry in distinct.items():
        below[parent].append(entry)
    return below


def _described(entry: _Entry, report: ImpactReport) -> Text:
    if isinstance(entry, LinkedColumn):
        how = entry.how if report.column else "read" if report.upstream else "written"
        name = one_line(_node(report, entry.table, entry.column))
        return Text.assemble((name, "green"), one_line(f"  {how} by {entry.writer}"))
    if isinstance(entry, ColumnReader):
        return Text.assemble((one_line(f"{entry.kind} {entry.item}"), "cyan"), one_line(f"  {entry.detail}"))
    return Text.assemble(("unresolved", "yellow"), one_line(f"  in {entry.item}: {entry.reason}"))


def _summary(report: ImpactReport) -> str:
    linked = {_node(report, each.table, each.column).lower() for each in report.columns}
    counts = {
        "column" if report.column else "table": len(linked),
        "item": len({(r.item, r.kind) for r in report.readers}),
    }
    found = listed(counted(count, noun) for noun, count in counts.items() if count)
    if report.upstream:
        summary = f"It comes from {found}." if found else "No table in the repository is known to feed it."
    else:
        summary = f"It is used by {found}." if found else "Nothing in the repository is known to use it."
    lost = len({(each.file, each.line) for each in report.unresolved})
    return f"{summary} The trail was lost in {counted(lost, 'place')}, so there may be more." if lost else summary
