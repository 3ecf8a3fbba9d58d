"""Traces a table version upstream: to the job that wrote it, to the versions that the job read, and so on."""

from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.audit.versions import VersionRead, Versions, VersionWrite
from lakegate.results.trace import Input, Trace, TraceStep


def trace_back(versions: Versions, start: VersionWrite) -> Trace:
    indexes = {_key(start): 0}
    level = [(start, frozenset([start.table]))]
    steps: list[TraceStep] = []
    while level:
        # A query costs much the same however many versions it asks for, so each level makes one.
        reads = list({read for written, path in level for read in _reads(written, path)})
        behind: dict[VersionRead | None, VersionWrite] = dict(zip(reads, versions.behind(reads), strict=True))
        versions.of_runs([run_id for written, _ in level for run_id in written.replayed_runs])
        next_level = []
        for written, path in level:
            step, inputs = versions.step(written), []
            sources = [behind.get(_read(written, source)) for source in written.sources]
            for read, source in zip(step.inputs, [*sources, *versions.replayed(written)], strict=True):
                if source and _key(source) not in indexes:
                    indexes[_key(source)] = len(indexes)
                    next_level.append((source, path | {source.table}))
                inputs.append(replace(read, step=indexes[_key(source)] if source else None))
            # A write that is not in the ledger is itself a gap, so the gaps before it add nothing.
            commit = written.commit if written.attempt else None
            gaps = versions.outside_before(written.table, commit.version) if commit else []
            steps.append(replace(step, inputs=tuple(inputs), earlier_gaps=tuple(gaps)))
        level = next_level
    return Trace(
        direction="back", table=start.table, version=start.version, steps=tuple(steps), notes=tuple(versions.notes)
    )


def _read(written: VersionWrite, source: Input) -> VersionRead | None:
    return VersionRead(source.table, source.version, written.at) if source.version is not None and written.at else None


def _reads(written: VersionWrite, path: frozenset[str]) -> Iterator[VersionRead]:
    """The versions that a write read. A table that feeds itself is followed only once, not to its start."""
    followed = (source for source in written.sources if source.table not in path or source.how == "restored")
    return filter(None, (_read(written, source) for source in followed))


def _key(written: VersionWrite) -> tuple[object, ...]:
    return written.table, written.version, written.at
