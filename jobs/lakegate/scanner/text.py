"""What `scan` and `init` print."""

from collections.abc import Iterator

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.results.scan import CodeReference, InitReport, ScanReport, TableUse
from lakegate.wording import counted, listed


def scan_lines(report: ScanReport) -> Iterator[Text]:
    for item in report.items:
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
    outcome = _unresolved_warning(count) if count else "Every table name was resolved."
    yield Text(f"Scanned {counted(len(report.items), 'item')}. {outcome}", "bold")


def _unresolved_warning(count: int) -> str:
    return f"{counted(count, 'place')} in the code could not be resolved, so tables may be missing."


def _name(use: TableUse) -> str:
    separator = "/" if use.table.startswith("Files/") else "."
    return f"{use.qualifier}{separator}{use.table}" if use.qualifier else use.table


def _line(mention: CodeReference, label: str, colour: str, text: str) -> Text:
    source = f"  at {mention.source}" if mention.source else ""
    return Text.assemble(
        f"  line {mention.line:<4}  ", (f"{label:<10}  ", colour), one_line(text), (one_line(source), "dim")
    )


def scaffold_lines(added: InitReport, dry_run: bool) -> Iterator[Text]:
    if added.files:
        counts = (len(added.tables), "contract"), (len(added.edges), "lineage edge"), (len(added.outputs), "output")
        yield Text(f"{'Would add' if dry_run else 'Added'} {listed(counted(*each) for each in counts)}:", "bold")
        yield from (Text(f"  {one_line(file)}") for file in added.files)
    else:
        yield Text("The metadata already has everything that the code shows.")
    if added.unresolved:
        yield Text(f"{_unresolved_warning(added.unresolved)} See `lakegate scan`.", "yellow")
    yield from (Text(f"Still to fix: {one_line(error)}", "red") for error in added.errors)
    if added.files and not dry_run:
        yield Text("Review the files, add min_rows and owners, and commit. `lakegate gate` then checks each change.")
