"""The text output of `lakegate trace`."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from lakegate.contracts.names import is_folder
from lakegate.reports.escaping import one_line
from lakegate.reports.text_table import text_table_lines
from lakegate.results.trace import AffectedVersions, Input, Origin, Trace, TraceStep
from lakegate.wording import counted, listed

_VERSIONS_SHOWN = 10
_GAPS = {
    Origin.OUTSIDE: "written outside Lakegate",
    Origin.UNSETTLED: "written by a run that the ledger does not have as committed: see `lakegate reconcile`",
    Origin.UNKNOWN: "not in the ledger, and the table's history no longer has it",
}


def trace_lines(trace: Trace) -> Iterator[Text]:
    yield from _backward_lines(trace) if trace.direction == "back" else _forward_lines(trace)
    yield Text()
    for note in trace.notes:
        yield Text(f"Note: {one_line(note)}", "dim")
    yield Text(trace_summary(trace), "bold")


def trace_summary(trace: Trace) -> str:
    tables = len({step.table for step in trace.steps})
    return (
        f"{counted(len(trace.steps), 'version')} of {counted(tables, 'table')}, {counted(trace.gaps, 'gap')}, "
        f"{counted(trace.differences, 'difference')} from the declared lineage."
    )


def remarks(step: TraceStep) -> list[str]:
    """A step's gaps, and its differences from the declared lineage."""
    found = [f"GAP: {_GAPS[step.origin]}"] if step.is_gap else []
    if step.earlier_gaps:
        versions = listed(f"v{version}" for version in step.earlier_gaps)
        found.append(f"GAP: may still contain rows of {versions}, written outside Lakegate")
    return found + _differences(step)


def _differences(step: TraceStep) -> list[str]:
    found = [f"DIFFERS: read {source}, which is not declared" for source in step.undeclared]
    return found + [f"DIFFERS: {source} is declared, but was not seen to be read" for source in step.unobserved]


def _backward_lines(trace: Trace) -> Iterator[Text]:
    shown = {0}
    yield Text(_named(trace.table, trace.steps[0].version), "bold")
    yield from _facts(trace.steps[0], "")
    pending = _branches(trace.steps[0], "")
    while pending:
        read, indent, is_last = pending.pop()
        name = Text.assemble(indent, "└─ " if is_last else "├─ ", (_named(read.table, read.version), "bold"))
        yield name.append(f"  {_how(read, trace, read.step in shown)}", "dim")
        if read.step is not None and read.step not in shown:
            shown.add(read.step)
            indent += "   " if is_last else "│  "
            yield from _facts(trace.steps[read.step], indent)
            pending += _branches(trace.steps[read.step], indent)


def _branches(step: TraceStep, indent: str) -> list[tuple[Input, str, bool]]:
    return [(read, indent, number == 0) for number, read in enumerate(reversed(step.inputs))]


def _how(read: Input, trace: Trace, is_shown: bool) -> str:
    words: list[str] = ["quarantined these rows" if read.how == "held" else read.how]
    if read.step is None and read.version is not None:
        words.append("an earlier version of a table above, not followed")
    elif read.step is None:
        words.append("a folder has no versions" if is_folder(read.table) else "version unknown")
    elif (version := trace.steps[read.step].version) != read.version:
        words.append(f"the same rows as v{version}")
    return "; ".join(words + ["see above"] * is_shown)


def _facts(step: TraceStep, indent: str) -> Iterator[Text]:
    indent += "│  " if step.inputs else "   "
    if written := _written(step):
        yield Text(indent + one_line(written))
    if job := step.job:
        made_with = {
            "run": job.run_id[:8],
            "notebook": job.parameters.get("notebook"),
            "code": job.code_version and job.code_version[:12] + "-dirty" * job.code_version[12:].endswith("-dirty"),
            "contract": job.contract_version,
        }
        facts = ", ".join(f"{name} {value}" for name, value in made_with.items() if value)
        yield Text.assemble(indent, (one_line(facts), "dim"))
    for remark in remarks(step):
        yield Text.assemble(indent, (one_line(remark), "yellow"))


def _written(step: TraceStep) -> str:
    when = f"{step.written_at:%Y-%m-%d %H:%M} UTC, " if step.written_at else ""
    if (job := step.job) is None:
        return f"{when}{step.operation or ''}"
    batch = "" if job.batch_id is None else f" of batch {job.batch_id}"
    return (
        f"{when}{step.origin} ({job.mode}){batch}: {job.status}, {job.accepted:,} accepted, {job.rejected:,} rejected"
    )


def _forward_lines(trace: Trace) -> Iterator[Text]:
    first, *fed = trace.steps
    yield Text(_named(first.table, first.version), "bold")
    yield from _facts(first, "")
    yield Text()
    seen: Counter[str] = Counter()
    rows = []
    for step in fed:
        seen[step.table] += 1
        if seen[step.table] <= _VERSIONS_SHOWN:
            writer = f"run {step.job.run_id[:8]}" if step.job else "GAP: " * step.is_gap + step.origin
            sources = [f"{_named(read.table, read.version)} ({read.how})" for read in step.inputs]
            when = step.written_at and f"{step.written_at:%Y-%m-%d %H:%M}"
            rows.append([_named(step.table, step.version), "yes" if step.certain else "maybe", when, writer, sources])
    headings = ["version", "fed", "written (UTC)", "by", "from"]
    yield from text_table_lines(headings, rows) if rows else [Text("Nothing on record was made from it.")]
    for table, versions in seen.items():
        if versions > _VERSIONS_SHOWN:
            more = counted(versions - _VERSIONS_SHOWN, "more version")
            yield Text(f"... and {more} of {one_line(table)}. --format json lists all.", "dim")
    yield Text()
    for line in dict.fromkeys(f"{step.table} {each}" for step in fed for each in _differences(step)):
        yield Text(one_line(line), "yellow")
    yield from (Text(one_line(_reach(reach))) for reach in trace.reach if reach.first_version is not None)


def _reach(reach: AffectedVersions) -> str:
    if reach.replaced_in is None:
        return f"{reach.table} may still contain rows made from it, since v{reach.first_version}."
    return f"{reach.table} contained such rows from v{reach.first_version} until v{reach.replaced_in} replaced them."


def _named(table: str, version: int | None) -> str:
    return one_line(table) + ("" if version is None else f" v{version}")
