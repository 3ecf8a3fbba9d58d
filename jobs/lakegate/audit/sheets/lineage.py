"""The direct inputs of every version of the period, and some publications followed back to their sources."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from lakegate.audit.period import Period
from lakegate.audit.trace_back import trace_back
from lakegate.audit.trace_text import remarks
from lakegate.audit.versions import Versions, VersionWrite
from lakegate.results.evidence_folder import Sheet
from lakegate.results.trace import Origin, Trace, TraceStep
from lakegate.wording import counted

_JOB = ("run_id", "batch_id", "status", "code_version", "contract_version")
_COLUMNS = ("table", "version", "origin", "written_at", *_JOB, "source", "source_version", "how", "remarks")


def inputs(versions: Versions, recorded: Sequence[VersionWrite], tables: Iterable[str], period: Period) -> Sheet:
    """`recorded` are the period's publications and replays. Other writers' versions of `tables` are listed too."""
    others = (written for table in tables for written in versions.unrecorded(table, period.start))
    writes = [*recorded, *(written for written in others if written.at and written.at < period.end)]
    steps = sorted(versions.steps(writes), key=lambda step: (step.table, step.written_at))
    gaps, differing = (
        sum(step.is_gap for step in steps),
        sum(bool(step.undeclared or step.unobserved) for step in steps),
    )
    return Sheet(
        name="inputs",
        title="Inputs",
        about="What each version of the period was directly made from. Of another writer's version, that is not known.",
        summary=f"{counted(len(steps), 'version')}: {gaps:,} with no recorded run, "
        f"{differing:,} unlike the declared lineage",
        needs_attention=bool(differing),
        columns=_COLUMNS,
        rows=(row for step in steps for row in _edges(step)),
    )


def sampled_traces(versions: Versions, recorded: Sequence[VersionWrite], samples: int) -> list[Trace]:
    """Trace samples of the final tables, and then of any table that those traces did not reach."""
    published: dict[str, list[VersionWrite]] = {}
    for written in recorded:
        if written.origin is Origin.PUBLISH:
            published.setdefault(written.table, []).append(written)
    sources = {source.table for writes in published.values() for written in writes for source in written.sources}
    traces: list[Trace] = []
    reached: set[str] = set()
    for table in sorted(published, key=lambda table: (table in sources, table)):
        if table not in reached:
            own = [trace_back(versions, versions.with_commit(each)) for each in _spread(published[table], samples)]
            reached |= {step.table for trace in own for step in trace.steps}
            traces += own
    return traces


def lineage(traces: Sequence[Trace]) -> Sheet:
    with_gaps, differing = (sum(bool(getattr(trace, name)) for trace in traces) for name in ("gaps", "differences"))
    return Sheet(
        name="lineage",
        title="Lineage",
        about="Publications spread evenly over the period, each followed back through the jobs that really ran. "
        "A gap is a version that Lakegate did not write.",
        summary=f"{counted(len(traces), 'sample')}: {with_gaps:,} with gaps, {differing:,} unlike the declared lineage",
        needs_attention=bool(with_gaps or differing),
        columns=("sampled_table", "sampled_version", *_COLUMNS),
        rows=(
            {"sampled_table": trace.table, "sampled_version": trace.version, **row}
            for trace in traces
            for step in trace.steps
            for row in _edges(step)
        ),
    )


def _spread(writes: list[VersionWrite], samples: int) -> list[VersionWrite]:
    """The latest, the earliest, and others at even steps between. So the same period gives the same samples."""
    last = len(writes) - 1
    places = {last - round(last * number / max(samples - 1, 1)) for number in range(samples)}
    return [writes[place] for place in sorted(places, reverse=True)]


def _edges(step: TraceStep) -> Iterator[dict[str, Any]]:
    row = dict.fromkeys(_COLUMNS) | asdict(step) | (asdict(step.job) if step.job else {}) | {"remarks": remarks(step)}
    edges = [{"source": each.table, "source_version": each.version, "how": each.how} for each in step.inputs]
    return (row | edge for edge in edges or [{}])
