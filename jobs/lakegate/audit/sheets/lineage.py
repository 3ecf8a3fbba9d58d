"""Some of the period's publications, each followed back to its sources."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from lakegate.audit.period import Period
from lakegate.audit.trace_back import trace_back
from lakegate.audit.trace_text import remarks
from lakegate.audit.versions import Versions, VersionWrite
from lakegate.results.evidence_folder import Sheet
from lakegate.results.trace import Origin, Trace
from lakegate.wording import counted

_JOB = ("run_id", "batch_id", "status", "code_version", "contract_version")
_COLUMNS = (
    *("sampled_table", "sampled_version", "table", "version", "origin", "written_at", *_JOB),
    *("source", "source_version", "how", "remarks"),
)


def sampled_traces(versions: Versions, period: Period, samples: int) -> list[Trace]:
    """Trace samples of the final tables, and then of any table that those traces did not reach."""
    published: dict[str, list[VersionWrite]] = {}
    for written in versions.between(period.start, period.end):
        if written.origin is Origin.PUBLISH:
            published.setdefault(written.table, []).append(written)
    sources = {edge.source for writes in published.values() for written in writes for edge in written.sources}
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
        columns=_COLUMNS,
        rows=(row for trace in traces for row in _edges(trace)),
    )


def _spread(writes: list[VersionWrite], samples: int) -> list[VersionWrite]:
    """The latest, the earliest, and others at even steps between. So the same period gives the same samples."""
    last = len(writes) - 1
    places = {last - round(last * number / max(samples - 1, 1)) for number in range(samples)}
    return [writes[place] for place in sorted(places, reverse=True)]


def _edges(trace: Trace) -> Iterator[dict[str, Any]]:
    for step in trace.steps:
        row = dict.fromkeys(_COLUMNS) | asdict(step) | (asdict(step.job) if step.job else {})
        row |= {"sampled_table": trace.table, "sampled_version": trace.version, "remarks": remarks(step)}
        edges = [{"source": each.table, "source_version": each.version, "how": each.how} for each in step.inputs]
        yield from (row | edge for edge in edges or [{}])
