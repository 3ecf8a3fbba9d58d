"""Decides which alerts a run sends: one when a failure starts or changes, and one when it recovers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.config.events import AlertCause, Events
from lakegate.events.activity import Activity
from lakegate.events.alert import Alert, facts
from lakegate.events.dedup_key import LastFingerprints, dedup_key
from lakegate.events.message import Message, derived_id
from lakegate.reports.run_summary import outcome
from lakegate.results import CheckResult, Status, TableResult
from lakegate.results.monitors import KIND as MONITOR
from lakegate.results.receipt import rejects_rows
from lakegate.wording import counted

_CAUSES = {Status.ERROR: AlertCause.ERROR, Status.FAILED: AlertCause.FAILED, Status.WARNED: AlertCause.WARNED}
_MOST_METRICS = 5


class _Subject(NamedTuple):
    """Something that fails and recovers independently, such as one table's checks or its publications."""

    key: tuple[str, ...]
    result: TableResult
    """Has only this subject's checks. Its table is empty if the subject is the run as a whole."""
    recovery: str


def alerts(activity: Activity, settings: Events, fingerprints: LastFingerprints) -> Iterator[Message]:
    """A replay, a disposal or an interruption sends no alert, because a person did it on purpose."""
    if activity.run.kind not in ("check", "publish") or activity.is_interrupted:
        return
    wanted = {*settings.alert_on, *[AlertCause.ANOMALY] * (AlertCause.WARNED in settings.alert_on)}
    for subject in _subjects(activity):
        checks = sorted(subject.result.checks, key=lambda check: -check.status.rank)
        failures = [(check, kind) for check in checks if (kind := _cause(check, activity)) in wanted]
        if not failures and subject.result.status.blocks:
            continue  # `alert_on` leaves this failure out, but it is not a recovery.
        # The limit that blocks a batch says how many rows are bad, and only these checks say why.
        if activity.receipt and subject.result.status.blocks:
            listed = [check for check, _ in failures]
            failures += [(check, AlertCause.HELD) for check in checks if rejects_rows(check) and check not in listed]
        alert = _alert(activity, subject, failures)
        key = dedup_key(activity.run.environment, *subject.key)
        # Row counts are left out: they differ from run to run, and do not make it a new failure.
        # Nor does another metric of a monitor, since one incident moves several.
        causes = sorted({(MONITOR if check.kind == MONITOR else check.name, kind.value) for check, kind in failures})
        fingerprint = derived_id(subject.result.owner, causes) if failures else None
        for sink, each in alert.routed(settings).items():
            if fingerprints.get((key, sink)) != fingerprint:
                yield each.to_sink(sink, subject=key, fingerprint=fingerprint)


def _subjects(activity: Activity) -> Iterator[_Subject]:
    # Each kind of error is a failure of its own, whatever run ids and times its text has.
    name = activity.raised.__name__ if activity.raised else "run"
    errors = tuple(CheckResult(name=name, status=Status.ERROR, message=error) for error in activity.errors)
    if (table := activity.table) is not None:
        raised = [TableResult(table=table, owner=activity.contracts[table].owner, checks=errors)] if errors else []
        for result in activity.verdicts or raised:
            yield _Subject(("publish", table), result, f"{table}: publications have recovered")
        return
    yield _Subject(("check",), TableResult(table="", checks=errors), "Checks run again")
    for result in activity.verdicts:
        table, own = result.table, []
        for check in result.checks:
            if (table, check.name) in activity.judged_elsewhere:
                alone = replace(result, checks=(check,))
                yield _Subject(("check", table, check.name), alone, f"{table}: {check.name} has recovered")
            else:
                own.append(check)
        if own:
            yield _Subject(("check", table), replace(result, checks=tuple(own)), f"{table} has recovered")


def _cause(check: CheckResult, activity: Activity) -> AlertCause | None:
    holds_rows = activity.receipt and activity.receipt.rejected and rejects_rows(check)
    if check.kind == MONITOR and check.status is Status.WARNED:
        return AlertCause.ANOMALY
    return AlertCause.HELD if holds_rows else _CAUSES.get(check.status)


def _alert(activity: Activity, subject: _Subject, failures: Sequence[tuple[CheckResult, AlertCause]]) -> Alert:
    result, run = subject.result, activity.run
    remaining = [check for check in result.checks if check.status in (Status.WARNED, Status.WAIVED)]
    shown = [check for check, _ in failures] or remaining
    worst = next((kind for kind in AlertCause if any(kind is each for _, each in failures)), None)
    return Alert(
        type=worst or "recovered",
        title=_title(activity, result, worst, sum(kind is worst for _, kind in failures))
        if worst
        else subject.recovery,
        lines=_lines(shown, result.checks),
        facts=facts(
            (
                ("Environment", run.environment),
                ("Owner", result.owner),
                ("Batch", activity.batch_id),
                ("Delta version", result.delta_version),
                ("Contract", result.contract_version),
                ("Notebook", run.parameters.get("notebook")),
                ("Run", activity.run_id),
            )
        ),
        recipients=(result.owner,) if result.owner else (),
        table=result.table or None,
        run_id=activity.run_id,
    )


def _lines(shown: Sequence[CheckResult], all_checks: Sequence[CheckResult]) -> tuple[str, ...]:
    """A monitor's checks come in the order of how far they moved."""
    left_out = [check for check in shown if check.kind == MONITOR][_MOST_METRICS:]
    lines = [f"{each.name} ({outcome(each, all_checks)}): {each.message}" for each in shown if each not in left_out]
    return (*lines, *([f"and {counted(len(left_out), 'more metric')}"] if left_out else []))


def _title(activity: Activity, result: TableResult, worst: AlertCause, count: int) -> str:
    receipt, checks = activity.receipt, counted(count, "check")
    if not result.table:
        return "A check run ended with an error"
    if activity.raised:
        what = "a publication ended with an error"
    elif receipt and result.status.blocks and receipt.delta_version is None:
        what = f"a batch of {counted(receipt.rows_in, 'row')} was blocked"
    elif receipt and worst is AlertCause.HELD:
        what = f"{receipt.rejected:,} of {counted(receipt.rows_in, 'row')} rejected"
    elif worst is AlertCause.ANOMALY:
        what = f"{counted(count, 'metric')} outside the usual band"
    else:
        what = f"{checks} had no verdict" if worst is AlertCause.ERROR else f"{checks} {worst}"
    return f"{result.table}: {what}"
