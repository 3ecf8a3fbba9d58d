"""What every report of a run says, apart from how it looks."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lakegate.results import CheckResult, Run, Status, TableResult
from lakegate.results.receipt import rejects_rows
from lakegate.wording import counted

_OUTCOMES_IN_SUMMARY = {
    "error": "with no verdict",
    "failed": "failed",
    "rejected": "with rejected rows",
    "bad rows": "with bad rows",
    "warned": "warned (advisory)",
    "waived": "waived",
    "passed": "passed",
    "skipped": "skipped",
}


def headline(run: Run) -> str:
    checks = [check for table in run.tables for check in table.checks]
    if not checks:
        return "No table was checked."
    return f"{counted(len(checks), 'check')} on {counted(len(run.tables), 'table')}: {outcome_counts(checks)}."


def outcome(check: CheckResult, all_checks: Iterable[CheckResult]) -> str:
    """The word shown for a check: its status, unless `warned` would hide that its rows were kept out.

    A blocked batch has no rejected rows, so there such a check has only found "bad rows".
    """
    if not rejects_rows(check):
        return check.status.value
    return "bad rows" if any(each.status.blocks for each in all_checks) else "rejected"


def outcome_counts(checks: Sequence[CheckResult]) -> str:
    """For example, "2 with rejected rows, 1 warned (advisory), 20 passed"."""
    counts = Counter(outcome(check, checks) for check in checks)
    return ", ".join(f"{counts[name]:,} {text}" for name, text in _OUTCOMES_IN_SUMMARY.items() if counts[name])


def worst_first(run: Run) -> list[TableResult]:
    return sorted(run.tables, key=lambda table: -table.status.rank)


def not_passed(checks: Iterable[CheckResult]) -> list[CheckResult]:
    """The checks with any status but `passed`, the worst first."""
    return sorted((check for check in checks if check.status is not Status.PASSED), key=lambda c: -c.status.rank)


def table_facts(table: TableResult) -> str:
    facts = [
        None if table.rows is None else counted(table.rows, "row"),
        None if table.delta_version is None else f"Delta version {table.delta_version}",
        table.contract_version and f"contract {table.contract_version}",
        f"{counted(reused, 'result')} reused" if (reused := sum(check.reused for check in table.checks)) else None,
    ]
    return ", ".join(filter(None, facts))


def table_line(table: TableResult) -> str:
    return "; ".join(filter(None, [table_facts(table), outcome_counts(table.checks)]))


def found(check: CheckResult) -> str:
    return f"{check.message} (reused)" if check.reused else check.message


def comparison(check: CheckResult) -> dict[str, str]:
    """What was found and, if that does not say so already, what was expected."""
    is_breach = check.status not in (Status.PASSED, Status.SKIPPED)
    return {"found": check.message} | ({"expected": check.expected} if is_breach and check.expected else {})


def follow_up(table: TableResult) -> dict[str, str]:
    """The owner and the location of the bad rows, for a table with a warning or worse."""
    if table.status.rank < Status.WARNED.rank:
        return {}
    owner = {"owner": table.owner or "none in the contract"}
    return owner | ({"bad rows": table.quarantine} if table.quarantine else {})


def run_facts(run: Run) -> str:
    seconds = (run.finished_at - run.started_at).total_seconds()
    place = f" in {run.environment}" if run.environment else ""
    return f"Run {run.run_id}{place}, {run.started_at:%Y-%m-%d %H:%M} UTC, {seconds:,.1f} s"
