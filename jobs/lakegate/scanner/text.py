"""What `scan` prints."""

from collections.abc import Iterator

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.results.scan import CodeReference, ScanReport, TableUse
from lakegate.scanner.items.model import ItemKind
from lakegate.wording import counted

_OF_MANY_FILES = (ItemKind.SEMANTIC_MODEL, ItemKind.REPORT)


def scan_lines(report: ScanReport) -> Iterator[Text]:
    for item in report.items:
        if item.kind in _OF_MANY_FILES and not (item.reads or item.unresolved):
            continue
        store = f", in {item.default_store}" if item.default_store else ""
        yield Text.assemble((one_line(item.path), "bold"), (one_line(f"  {item.kind}{store}"), "dim"))
        yield from (_line(use, "reads", "cyan", _name(use)) for use in item.reads)
        yield from (_line(use, "writes", "green", _name(use)) for use in item.writes)
        yield from (_line(site, "unresolved", "yellow", site.reason) for site in item.unresolved)
        yield Text()
    if not report.items:
        yield Text("No notebooks, pipelines or other Fabric items were found.", "bold")
        return
    count = sum(len(item.unresolved) for item in report.items)
    outcome = unresolved_warning(count) if count else "Every table name was resolved."
    yield Text(f"Scanned {counted(len(report.items), 'item')}. {outcome}", "bold")


def unresolved_warning(count: int) -> str:
    return f"{counted(count, 'place')} in the code could not be resolved, so tables may be missing."


def _name(use: TableUse) -> str:
    separator = "/" if use.table.startswith("Files/") else "."
    return f"{use.qualifier}{separator}{use.table}" if use.qualifier else use.table


def _line(mention: CodeReference, label: str, colour: str, text: str) -> Text:
    source = f"  at {mention.source}" if mention.source else ""
    return Text.assemble(
        f"  line {mention.line:<4}  ", (f"{label:<10}  ", colour), one_line(text), (one_line(source), "dim")
    )
