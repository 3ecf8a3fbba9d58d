"""What `init` prints."""

from collections.abc import Iterator

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.results.gate_init import InitReport
from lakegate.scanner.text import unresolved_warning
from lakegate.wording import counted, listed


def init_lines(report: InitReport, dry_run: bool) -> Iterator[Text]:
    for tables, verb in ((report.updated, "update"), (report.removed, "remove")):
        if tables:
            done = f"Would {verb}" if dry_run else f"{verb.capitalize()}d"
            yield Text(one_line(f"{done} the draft{'s' * (len(tables) > 1)} of {listed(tables)}."), "bold")
    counts = (len(report.tables), "contract"), (len(report.edges), "lineage edge"), (len(report.outputs), "output")
    if any(count for count, _ in counts):
        yield Text(f"{'Would add' if dry_run else 'Added'} {listed(counted(*each) for each in counts)}:", "bold")
    elif not report.files:
        yield Text("The metadata already has everything that the code shows.")
    yield from (Text(f"  {one_line(file)}") for file in report.files)
    if report.kept:
        message = f"The code no longer has {listed(report.kept)}. Someone wrote rules there, so edit the draft by hand."
        yield Text(one_line(message), "yellow")
    if report.unresolved:
        yield Text(f"{unresolved_warning(report.unresolved)} See `lakegate scan`.", "yellow")
    yield from (Text(f"Still to fix: {one_line(error)}", "red") for error in report.errors)
    if report.tables and not dry_run:
        yield Text("Review the files, and commit. `lakegate gate` then stops any change that breaks a reader.")
