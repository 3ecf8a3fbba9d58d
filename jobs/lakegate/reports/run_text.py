"""A run or a receipt as lines for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from lakegate.reports import run_summary
from lakegate.reports.escaping import one_line
from lakegate.results import CheckResult, Run, Status
from lakegate.results.receipt import Receipt

_STYLES = {Status.ERROR: "bold magenta", Status.FAILED: "bold red", Status.WARNED: "yellow", Status.PASSED: "green"}
_INDENT = " " * 9


def run_lines(run: Run) -> Iterator[Text]:
    """The worst tables come last, so that they are still on the screen beside the summary."""
    for table in sorted(run.tables, key=lambda table: table.status.rank):
        facts = run_summary.table_line(table)
        yield Text.assemble(label(table.status), (one_line(table.table), "bold"), (f"  {one_line(facts)}", "dim"))
        yield from _check_lines(table.checks)
        for name, value in run_summary.follow_up(table).items():
            yield Text.assemble(_INDENT, (f"{name}: ", "dim"), one_line(value))
    yield Text()
    for error in run.errors:
        yield Text.assemble(label(Status.ERROR), one_line(error))
    yield Text.assemble(label(run.status), (run_summary.headline(run), "bold"))
    yield Text(_INDENT + one_line(run_summary.run_facts(run)), "dim")


def receipt_lines(receipt: Receipt) -> Iterator[Text]:
    yield Text.assemble(label(receipt.status), (one_line(receipt.summary), "bold"))
    yield from (_check_line(check, receipt.checks) for check in run_summary.not_passed(receipt.checks))


def _check_lines(checks: Sequence[CheckResult]) -> Iterator[Text]:
    for check in run_summary.not_passed(checks):
        yield _check_line(check, checks)
        if (expected := run_summary.comparison(check).get("expected")) and "expected" not in check.message:
            yield Text(f"{_INDENT * 2}expected: {one_line(expected)}", "dim")


def _check_line(check: CheckResult, all_checks: Sequence[CheckResult]) -> Text:
    status = (f"{run_summary.outcome(check, all_checks):<9}", _STYLES.get(check.status, "dim"))
    return Text.assemble(_INDENT, status, (one_line(check.name), "bold"), "  ", one_line(run_summary.found(check)))


def label(status: Status) -> tuple[str, str]:
    return f"{status.upper():<9}", _STYLES.get(status, "dim")
