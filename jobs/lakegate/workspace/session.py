"""The Spark session that an item would run in: its temp views and settings, and a record of what it is asked to do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from msgspec.structs import replace

from lakegate.workspace import names
from lakegate.workspace.columns.relations import UNTRACED, Aliased, Join, Opaque, Relation, Source, reads_behind
from lakegate.workspace.columns.tracing import ColumnTracer
from lakegate.workspace.flow import Flow
from lakegate.workspace.limits import LimitReached
from lakegate.workspace.model import (
    DEFAULT_SCHEMA,
    UNKNOWN_PART,
    Code,
    Execution,
    Include,
    Place,
    Read,
    Start,
    Step,
    TableName,
    Unresolved,
    Write,
    WriteKind,
)
from lakegate.workspace.schemas import Schema
from lakegate.workspace.values import Entries, is_true

R = TypeVar("R", bound=Relation)
Target = Sequence[str] | str
"""The parts of a name, or a path."""
_CATALOG_SCHEMAS = frozenset({"sys", "information_schema", "queryinsights"})
_CURRENT_DATABASE = object()


class Session:
    def __init__(self) -> None:
        self.flow = Flow()
        self.settings = Entries()
        self.starts: list[Start] = []
        self.executions: list[Execution] = []
        self.foreign_calls: list[Unresolved] = []
        self.includes: list[Include] = []
        self.tracer = ColumnTracer(lambda _: Schema())
        """Tells what is certain whatever the tables hold."""
        self.variables: set[str] = set()
        """Those of Spark SQL's `DECLARE`, which a query names as it does columns."""
        self.has_exited = False
        """Code after `notebook.exit` is for running by hand, so what it needs proves no break."""
        self._views = Entries()
        self._unnamed_views: set[str] = set()
        """How the names begin of the views whose names are not wholly known."""
        self._warehouse: str | None = None
        self._reads: dict[Read, bool] = {}
        """Each with whether it is ever made by code that must succeed."""
        self._tested: set[str] = set()
        self._writes: list[Write] = []
        self._unresolved: dict[Unresolved, None] = {}
        self._steps: list[Step] = []

    @property
    def found(self) -> int:
        """Grows whenever the code touches a table or a column."""
        return len(self._reads) + len(self._writes) + len(self.starts) + len(self._steps)

    @property
    def must_succeed(self) -> bool:
        """Whether a missing table or column would break the code that is now running."""
        return not (self.flow.copes or self.flow.is_off or self.has_exited)

    def tests_for(self, name_or_path: str) -> None:
        """Note that the code asks whether a table exists."""
        if name := names.parse_table(name_or_path):
            self._tested.add(name.table)

    def may_be_no_column(self, name: str) -> bool:
        if name.isidentifier():
            return name.lower() in self.variables
        return is_true(self.settings.get("spark.sql.parser.quotedRegexColumnNames"))

    def step(self, relation: R) -> R:
        """Note an operation that names columns."""
        self._steps.append(Step(relation, self.must_succeed))
        return relation

    def view(self, target: Target) -> Relation | None:
        if isinstance(target, str) or (self._warehouse and not names.is_temporary(target)):
            return None
        return self._views.get(".".join(target).lower())

    def define_view(self, name: str, relation: Relation) -> None:
        if names.HOLE in name:
            self._unnamed_views.add(name.partition(names.HOLE)[0].lower())
            # A name with the same known parts very likely means it: enough for lineage, but not for columns.
            relation = Opaque((relation,))
        if name.strip(names.HOLE):
            self.flow.store(self._views, name.lower(), Aliased((relation,), name.rpartition(".")[2]))

    def drop_view(self, name: str) -> None:
        if self.view([name]):
            self.flow.store(self._views, name.lower(), None)

    def use(self, database: Sequence[str]) -> None:
        self.flow.store(self.settings, _CURRENT_DATABASE, tuple(database))

    @contextmanager
    def connected_to(self, warehouse: str | None) -> Iterator[None]:
        """Meanwhile, short names mean this warehouse's tables, and never Spark's views."""
        earlier, self._warehouse = self._warehouse, warehouse
        try:
            yield
        finally:
            self._warehouse = earlier

    def read(self, target: Target, at: Place) -> Relation:
        if view := self.view(target):
            return view
        if not (name := self._resolve(target, at)):
            return UNTRACED
        read = Read(name, at)
        self._reads[read] = self._reads.get(read) or (self.must_succeed and name.table not in self._tested)
        may_be_view = (
            not isinstance(target, str) and len(target) == 1 and name.table.startswith((*self._unnamed_views,))
        )
        return Opaque((Source((), read),)) if may_be_view else Source((), read)

    def write(
        self,
        target: Target | TableName,
        at: Place,
        kind: WriteKind,
        relation: Relation = UNTRACED,
        *,
        published: bool = False,
        as_files: bool = False,
    ) -> None:
        """`as_files` is for a format such as CSV, which makes no table whatever the path."""
        if name := target if isinstance(target, TableName) else self._resolve(target, at, kind, as_files):
            if is_true(self.settings.get("spark.sql.caseSensitive")):
                relation = Join((relation, UNTRACED))  # Columns that differ only in case were taken for one.
            sources, steps = reads_behind(relation)
            self.flow.budget.spend(steps // 8)
            self._writes.append(Write(name, at, kind, sources, relation, not self.flow.is_off, published))

    def unresolved(self, at: Place, reason: str, *, may_write: bool = True) -> None:
        self._unresolved[Unresolved(at, reason, may_write)] = None

    def gave_up(self, at: Place, error: LimitReached | RecursionError) -> None:
        self.unresolved(at, str(error) if isinstance(error, LimitReached) else "this is nested too deeply to follow")

    def code(self) -> Code:
        return Code(
            reads=tuple(self._reads),
            optional_reads=frozenset(read for read, is_needed in self._reads.items() if not is_needed),
            foreign_calls=tuple(dict.fromkeys(self.foreign_calls)),
            writes=tuple(self._writes),
            unresolved=tuple(self._unresolved),
            starts=tuple(self.starts),
            executions=tuple(dict.fromkeys(self.executions)),
            includes=tuple(dict.fromkeys(self.includes)),
            steps=tuple(self._steps),
        )

    def _resolve(
        self, target: Target, at: Place, kind: WriteKind | None = None, as_files: bool = False
    ) -> TableName | None:
        """`kind` is None for a read."""
        if not isinstance(target, str) and len(target) > 1 and target[-2].lower() in _CATALOG_SCHEMAS:
            return None
        if not isinstance(target, str) and len(target) > 2 and target[0].lower() == "spark_catalog":
            target = target[1:]
        path = target if isinstance(target, str) else names.path_in(target)
        name = names.from_parts(target) if path is None else names.from_path(path)
        name = self._qualified(name) if name and not name.is_path else name
        if not names.whole(name) and (path is None or not names.is_elsewhere(path)):
            spelled = ".".join(target) if path is None else path
            known = "" if spelled == names.HOLE else f": {names.shown(spelled)}"
            reason = f"could not resolve the {'table' if path is None else 'path'} {'written' if kind else 'read'}"
            fills = names.outline(name, spelled, as_files) if kind and kind.fills else None
            self._unresolved[Unresolved(at, reason + known, bool(kind), fills)] = None
        return names.whole(name)

    def _qualified(self, name: TableName) -> TableName:
        """By the warehouse that is connected, or else the database that `USE` chose."""
        if self._warehouse and len(name.qualifiers) < 2:
            store = UNKNOWN_PART if names.HOLE in self._warehouse else self._warehouse
            return replace(name, qualifiers=(store, *(name.qualifiers or (DEFAULT_SCHEMA,))))
        if not name.qualifiers and (chosen := self.settings.get(_CURRENT_DATABASE)):
            return replace(
                name, qualifiers=tuple(map(names.shown, chosen)) if isinstance(chosen, tuple) else (UNKNOWN_PART,)
            )
        return name
