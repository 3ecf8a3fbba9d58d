"""A run as JUnit XML, for a CI system's test report."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lakegate.reports import run_summary
from lakegate.reports.escaping import one_line
from lakegate.results import CheckResult, Run, Status, TableResult

_TAGS = {Status.FAILED: "failure", Status.ERROR: "error", Status.SKIPPED: "skipped", Status.WAIVED: "skipped"}


def run_junit(run: Run) -> str:
    """A suite for each table and a case for each check. A warning is a pass that has output."""
    tables = list(run.tables)
    if run.errors:
        errors = tuple(CheckResult(name="run", status=Status.ERROR, message=error) for error in run.errors)
        tables.append(TableResult(table="lakegate", checks=errors))
    root = Element("testsuites", _counts([check for table in tables for check in table.checks]), name="lakegate")
    for table in tables:
        suite = SubElement(
            root, "testsuite", _counts(table.checks), name=one_line(table.table), time=str(table.seconds)
        )
        suite.set("timestamp", f"{run.started_at:%Y-%m-%dT%H:%M:%S}")
        for check in table.checks:
            _add_case(suite, table, check)
    indent(root)
    return str(tostring(root, "us-ascii", xml_declaration=True), "ascii")


def _add_case(suite: Element, table: TableResult, check: CheckResult) -> None:
    case = SubElement(suite, "testcase", classname=one_line(table.table), name=one_line(check.name))
    if check.status is Status.PASSED:
        return
    details = {"status": check.status.value} | run_summary.comparison(check) | run_summary.follow_up(table)
    if tag := _TAGS.get(check.status):
        outcome = SubElement(case, tag, message=one_line(check.message))
    else:
        outcome = SubElement(case, "system-out")
    outcome.text = "\n".join(f"{name}: {one_line(value)}" for name, value in details.items())


def _counts(checks: Sequence[CheckResult]) -> dict[str, str]:
    tags = [_TAGS.get(check.status) for check in checks]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    return {name: str(count) for name, count in ({"tests": len(checks)} | counts).items()}
