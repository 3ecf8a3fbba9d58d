"""Traces a table version downstream, by going through every later write in order of time.

Rows stay in a table until a write replaces them all, so a job that read a later version also received them.
"""

import heapq
from bisect import bisect_right
from collections import defaultdict
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.audit.versions import Versions, VersionWrite, is_within
from lakegate.errors import UsageError
from lakegate.results.trace import AffectedVersions, Input, Origin, Trace, TraceStep
from lakegate.wording import did_you_mean

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class _Transition(NamedTuple):
    """From this version on, the table holds rows from this step of the trace. None means that it holds none."""

    version: int
    step: int | None


def trace_forward(versions: Versions, start: VersionWrite) -> Trace:
    trace = _ForwardTrace(versions, start)
    known = versions.metadata.contracts.keys() | versions.metadata.lineage.downstream.keys()
    # Otherwise a mistyped folder would look like one that fed nothing.
    if start.origin is Origin.FILES and len(trace.steps) == 1 and not any(is_within(start.table, it) for it in known):
        advice = did_you_mean(start.table, known)
        raise UsageError(f"No contract names {start.table}, and no publication on record read it.{advice}")
    return Trace(
        direction="forward",
        table=start.table,
        version=start.version,
        steps=tuple(trace.steps),
        reach=tuple(trace.reach),
        notes=tuple(versions.notes),
    )


class _ForwardTrace:
    def __init__(self, versions: Versions, start: VersionWrite) -> None:
        self.steps: list[TraceStep] = []
        self.reach: list[AffectedVersions] = []
        self._versions = versions
        self._start = start
        self._transitions: defaultdict[str, list[_Transition]] = defaultdict(list)
        self._open_reach: dict[str, int] = {}
        self._steps_of_runs: dict[str, int] = {}
        self._watched: set[str] = set()
        self._queue: list[tuple[datetime, int, VersionWrite]] = []
        self._arrivals = count()

        for written in versions.between(start.at):
            # With no time to start from, the table's earlier versions are among them.
            if written.table != start.table or start.at or (written.version or 0) > (start.version or 0):
                self._enqueue(written, after=start.at)
        self._add(start, [], certain=True)
        while self._queue:
            self._visit(heapq.heappop(self._queue)[-1])

    def _visit(self, written: VersionWrite) -> None:
        table, version = written.table, written.version or 0
        if self._transitions[table] and version <= self._transitions[table][-1].version:
            self._clear(table, version)  # The table was dropped and created again.
            self._transitions[table].clear()
        if feeding := self._feeding(written):
            self._add(written, feeding, any(map(self._is_certain, feeding)))
        elif written.replaces_all:
            self._clear(table, version)

    def _feeding(self, written: VersionWrite) -> list[Input]:
        """Returns the inputs that hold traced rows. A write that is not in the ledger has its declared lineage."""
        inputs = written.sources
        if written.attempt is None and written.restored is None:
            declared = self._versions.metadata.lineage.upstream.get(written.table, ())
            inputs = [Input(table=table, version=None, how="declared") for table in declared]
        inputs = [replace(each, step=self._step_read(each)) for each in inputs]
        for index in (self._steps_of_runs.get(run_id) for run_id in written.replayed_runs):
            if index is not None:
                inputs.append(Input(table=written.table, version=self.steps[index].version, how="held", step=index))
        return [each for each in inputs if each.step is not None]

    def _is_certain(self, read: Input) -> bool:
        source = self.steps[read.step or 0]
        read_its_files = source.origin is Origin.FILES and is_within(read.table, source.table)
        return source.certain and (read.version is not None or (read_its_files and read.how != "declared"))

    def _step_read(self, read: Input) -> int | None:
        """Returns the step whose rows were read. A read inside a traced folder counts, and so does a read around it."""
        start = self._start
        if start.origin is Origin.FILES and (is_within(read.table, start.table) or is_within(start.table, read.table)):
            return 0
        return self._step_in(read.table, read.version)

    def _step_in(self, table: str, version: int | None = None) -> int | None:
        transitions = self._transitions[table]
        reached = len(transitions) if version is None else bisect_right(transitions, version, key=lambda at: at.version)
        return transitions[reached - 1].step if reached else None

    def _add(self, written: VersionWrite, inputs: list[Input], certain: bool) -> None:
        table, index = written.table, len(self.steps)
        self.steps.append(replace(self._versions.step(written), inputs=tuple(inputs), certain=certain))
        if written.attempt:
            self._steps_of_runs[written.attempt.id] = index
        # An uncertain write must not replace a step whose rows are certainly still in the table.
        current = self._step_in(table)
        if certain or current is None or written.replaces_all or not self.steps[current].certain:
            self._transitions[table].append(_Transition(written.version or 0, index))
        if table not in self._open_reach:
            self._open_reach[table] = len(self.reach)
            self.reach.append(AffectedVersions(table=table, first_version=written.version))
        for watched in (table, *self._versions.metadata.lineage.downstream.get(table, ())):
            self._watch(watched, written.at or _EARLIEST)

    def _clear(self, table: str, version: int) -> None:
        if (index := self._open_reach.pop(table, None)) is not None:
            self.reach[index] = replace(self.reach[index], replaced_in=version)
            self._transitions[table].append(_Transition(version, None))

    def _watch(self, table: str, since: datetime) -> None:
        """Queues the table's commits that are not in the ledger."""
        if table in self._watched:
            return
        self._watched.add(table)
        for written in self._versions.unrecorded(table, since):
            self._enqueue(written, after=since)

    def _enqueue(self, written: VersionWrite, after: datetime | None) -> None:
        if written.at and (after is None or written.at > after):
            heapq.heappush(self._queue, (written.at, next(self._arrivals), written))
