"""Takes the measures of one table at rest, reading as little of it as it can."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lakegate.checks.judging import needs_of
from lakegate.checks.marking import rows_breaking
from lakegate.checks.measures import ROWS, BadKeys, Count, Measure, Newest, counts_bad_rows, over
from lakegate.checks.measuring import AGGREGATES_PER_SCAN, Meter, Task, are_few, run_tasks
from lakegate.checks.plan import Plan
from lakegate.checks.planning import Planned
from lakegate.checks.shortcuts.answers import Answer, NewestTime, RowsPerFile, RowsWithBadKeys
from lakegate.checks.shortcuts.file_meter import FileMeter
from lakegate.checks.shortcuts.files import Files
from lakegate.checks.shortcuts.memory import Memory, MemoryFile, Tally, is_storable, restored
from lakegate.checks.shortcuts.naming import Name, names_of
from lakegate.digest import digest
from lakegate.errors import LakegateError
from lakegate.lakehouse.snapshots import Snapshot
from lakegate.lakehouse.workbench import Workbench
from lakegate.version import __version__

# Files times measures. It bounds what the driver holds.
MOST_TALLIES = 2_000_000
_SUSPECTS = "lakegate_suspects"


class Survey:
    """Whatever has no shortcut, or fails to take it, is measured on the whole table."""

    def __init__(self, bench: Workbench, snapshot: Snapshot, planned: Sequence[Planned], copies_rows: bool) -> None:
        self.bench = bench
        self._snapshot = snapshot
        self._planned = planned
        self._copies_rows = copies_rows
        self._needs = list(dict.fromkeys([ROWS, *needs_of(planned)]))
        self._meters: dict[frozenset[str], FileMeter] = {}
        self._files: Files | None = None
        self._context = ""
        self.memory = Memory()
        self.names: dict[Measure, Name] = {}
        self.answers: dict[Measure, Answer] = {}
        self.values: dict[Measure, Any] = {}
        self.reused: set[Measure] = set()
        self.suspects: str | None = None
        """A view of every bad row, if the scan kept them."""

    def recall(self, stored: MemoryFile, consulted: Sequence[Snapshot], full: bool) -> None:
        """Find out what need not be read. With `full`, that is nothing."""
        if (state := self._snapshot.state) is None:
            return
        with suppress(Exception):  # Such as a build of Delta with other classes.
            session = self.bench.session
            table = [state.metadata[key] for key in ("id", "schemaString")]
            context = digest(table, session.conf.get("spark.sql.session.timeZone"), session.version, __version__)
            memory = Memory() if full else stored.read(context)
            files = Files(state, memory, trusts_statistics=not full)
            if not 0 < len(files.all) * len(self._needs) <= MOST_TALLIES:
                return
            names = names_of(self._planned, state.identity, [self._snapshot, *consulted])
            self.answers = {
                measure: _answer(measure, files, memory.answers.get(name.key))
                for measure, name in names.items()
                if name.is_per_file
            }
            self._context, self._files, self.memory, self.names = context, files, memory, names

    def measure(self) -> dict[Measure, Any]:
        """Each measure's value, or the error that it alone ran into."""
        for measure, name in self.names.items():
            if not name.is_per_file and (earlier := self.memory.answers.get(name.key)):
                self.values[measure] = restored(earlier[0].value)
                self.reused.add(measure)
        if self._should_keep_suspects():
            self._keep_suspects()
        while tasks := [*self._file_tasks(self.answers), *self._table_tasks()]:
            self._take(tasks)
        self.values |= {measure: answer.value for measure, answer in self.answers.items()}
        self.reused |= {measure for measure, answer in self.answers.items() if answer.is_reused}
        return self.values

    def remember(self, stored: MemoryFile, copied: str | None) -> None:
        if self._files is None or self._snapshot.state is None:
            return
        answers = {self.names[measure].key: answer.tallies for measure, answer in self.answers.items()}
        for measure, name in self.names.items():
            if not name.is_per_file and is_storable(self.values[measure]):
                answers[name.key] = [Tally(frozenset(), self.values[measure])]
        identity = self._snapshot.state.identity
        is_known = identity == self.memory.identity and self.names.keys() <= self.reused
        if not is_known or (copied and copied != self.memory.copied):
            stored.write(Memory(self._context, identity, self._files.all, answers, copied))

    def meter(self, files: frozenset[str] | None = None) -> Meter:
        """Of some files, or of the whole table."""
        return Meter(self.bench, self._snapshot, holds_keys=self._copies_rows) if files is None else self.on(files)

    def on(self, files: frozenset[str]) -> FileMeter:
        assert self._files
        if files not in self._meters:
            rows = self._files.rows_in(files)
            self._meters[files] = FileMeter(self.bench, self._snapshot, files, rows, self._copies_rows)
        return self._meters[files]

    def _take(self, tasks: Iterable[Task]) -> None:
        for measure, value in run_tasks(self.bench, tasks).items():
            if measure not in self.answers:
                self.values[measure] = value
            elif isinstance(value, LakegateError):
                del self.answers[measure]
            else:
                self.answers[measure].accept(value)

    def _table_tasks(self) -> list[Task]:
        left = [need for need in self._needs if need not in self.answers and need not in self.values]
        return self.meter().tasks(left)

    def _file_tasks(self, answers: Mapping[Measure, Answer]) -> Iterator[Task]:
        """Keys are read in just their own files. The rest share two scans at most: a wide one and a narrow one."""
        shared: dict[bool, list[Measure]] = defaultdict(list)
        keys = []
        for measure, answer in answers.items():
            if answer.unread and isinstance(measure, BadKeys):
                keys += self.on(answer.unread).tasks([measure])
            elif answer.unread and self._files:
                shared[len(answer.unread) * 2 > len(self._files.all)].append(measure)
        for measures in shared.values():
            yield from self.on(frozenset().union(*(answers[each].unread for each in measures))).tasks(measures)
        yield from keys

    def _row_plans(self) -> list[Plan]:
        return [plan for _, plan in self._planned if isinstance(plan, Plan) and plan.bad_rows]

    def _should_keep_suspects(self) -> bool:
        """If the rules must read most of a large table anyway, reading the rest spares the copy a scan of its own."""
        if not self._copies_rows or self._files is None or self.memory.answers:
            return False
        breaches = [plan.needs[0] for plan in self._row_plans()]
        if len(breaches) > AGGREGATES_PER_SCAN or not self.answers.keys() >= set(breaches):
            return False
        to_scan = [
            each for each in breaches if isinstance(each, Count) and self.answers[each].unread == self._files.all
        ]
        text, columns = " ".join(each.condition for each in to_scan).lower(), self._snapshot.shape.columns
        reads_most = sum(name.lower() in text for name in columns) * 3 >= len(columns) * 2
        return reads_most and not are_few(self._files.rows_in(self._files.all))

    def _keep_suspects(self) -> None:
        assert self._files
        others = {each: answer for each, answer in self.answers.items() if not counts_bad_rows(each)}
        self._take(self._file_tasks(others))
        meter, rules = self.on(self._files.all), [plan.bad_rows for plan in self._row_plans() if plan.bad_rows]
        with suppress(Exception):  # A broken rule is found, and named, by the usual scan.
            self.bench.define(_SUSPECTS, self.bench.hold(self.bench.sql(over(meter.view, rows_breaking(rules)))).frame)
            self.suspects = meter.suspects = _SUSPECTS
        self._take(
            meter.tasks(each for each, answer in self.answers.items() if answer.unread and counts_bad_rows(each))
        )


def _answer(measure: Measure, files: Files, earlier: list[Tally] | None) -> Answer:
    match measure:
        case Count():
            return RowsPerFile(measure, files, earlier)
        case BadKeys():
            return RowsWithBadKeys(measure, files, earlier)
        case Newest():
            return NewestTime(measure, files, earlier)
    raise TypeError(measure)
