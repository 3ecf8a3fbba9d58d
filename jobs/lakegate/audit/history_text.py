"""The text output of `lakegate history`."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from lakegate.reports import run_summary
from lakegate.reports.escaping import one_line
from lakegate.reports.run_text import label, run_lines
from lakegate.reports.text_table import text_table_lines
from lakegate.results import Status
from lakegate.results.history import RunRecord, RunSubject, RunSummary, TableRun
from lakegate.wording import counted, listed

_DONE = ("DONE     ", "dim")


def runs_lines(runs: Sequence[RunSummary], subjects: Mapping[str, RunSubject]) -> Iterator[Text]:
    rows = [
        [
            f"{run.started_at:%Y-%m-%d %H:%M}",
            run.run_id[:8],
            run.kind,
            f"{run.parent.provider} {run.parent.pipeline}" if run.parent else run.trigger,
            round((run.finished_at - run.started_at).total_seconds()),
            subjects[run.run_id].batch_id,
            listed(subjects[run.run_id].tables, most=2) or None,
        ]
        for run in runs
    ]
    # A discard, a purge or housekeeping runs no checks, so it shows as DONE and not as SKIPPED.
    statuses = [run.status if run.kind == "check" or run.tables or run.errors else None for run in runs]
    return _labelled(
        statuses, text_table_lines(["started (UTC)", "run", "kind", "started by", "seconds", "batch", "tables"], rows)
    )


def table_lines(runs: Sequence[TableRun], with_messages: bool) -> Iterator[Text]:
    rows = [
        [
            f"{run.started_at:%Y-%m-%d %H:%M}",
            run.run_id[:8],
            run.kind,
            run.batch_id,
            run.delta_version,
            run.rows,
            run.contract_version,
            [check.message for check in run.checks] if with_messages else _check_summary(run),
        ]
        for run in runs
    ]
    headings = ["started (UTC)", "run", "kind", "batch", "version", "rows", "contract"]
    headings.append("found" if with_messages else "checks")
    return _labelled([run.status for run in runs], text_table_lines(headings, rows))


def record_lines(record: RunRecord) -> Iterator[Text]:
    run = record.run
    if run.kind == "check" or run.tables or run.errors:
        yield from run_lines(run)
    else:
        yield Text.assemble(_DONE, one_line(run_summary.run_facts(run)))
    yield Text()
    for name, fact in _facts(record):
        if fact:
            yield Text.assemble((f"{name:<12}", "dim"), one_line(fact))


def _facts(record: RunRecord) -> Iterator[tuple[str, str | None]]:
    run, parent = record.run, record.run.parent
    yield "kind", run.kind
    yield "started by", f"{parent.provider} {parent.pipeline}, run {parent.run_id}" if parent else run.trigger
    yield "user", record.by
    yield "code", run.code_version
    yield "parameters", ", ".join(f"{name}={value}" for name, value in run.parameters.items())
    for edge in (edge for table in run.tables for edge in table.inputs if edge.role == "input"):
        yield "read", f"{edge.source}{'' if edge.version is None else f' v{edge.version}'} ({edge.how})"
    yield "rows", record.receipt.summary if record.receipt else None
    for moved in record.dispositions:
        rows = f"{counted(moved.rows, 'row')} of {moved.table_name} from run {moved.origin_run_id[:8]}"
        yield moved.disposition, f"{rows}: {moved.reason}"


def _check_summary(run: TableRun) -> str:
    breaches = [check.name for check in run_summary.not_passed(run.checks) if check.status is not Status.SKIPPED]
    return run_summary.outcome_counts(run.checks) + (f"; see {listed(breaches, most=3)}" if breaches else "")


def _labelled(statuses: Sequence[Status | None], lines: list[Text]) -> Iterator[Text]:
    yield Text.assemble(("status   ", "bold"), lines[0])
    for status, line in zip(statuses, lines[1:], strict=True):
        yield Text.assemble(label(status) if status else _DONE, line)
