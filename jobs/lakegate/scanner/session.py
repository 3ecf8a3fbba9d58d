"""Simulates the Spark session of an item: its temp views and settings, and a record of its reads and writes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from lakegate.scanner import names
from lakegate.scanner.branches import BranchState
from lakegate.scanner.columns.relations import (
    UNKNOWN_ROWS,
    UNLIKELY_COLUMNS,
    BaseTable,
    Join,
    Opaque,
    Relation,
    SubqueryAlias,
    upstream_reads,
)
from lakegate.scanner.columns.tracer import ColumnTracer
from lakegate.scanner.limits import LimitReached, reason_for
from lakegate.scanner.model import (
    DEFAULT_SCHEMA,
    UNKNOWN_PART,
    Arguments,
    CodeSummary,
    Include,
    NotebookCall,
    ProcedureCall,
    QueryStep,
    SourceLine,
    TableRead,
    TableRef,
    TableWrite,
    Unresolved,
    WriteKind,
)
from lakegate.scanner.schemas import KnownSchema
from lakegate.scanner.values import DictValue, is_true

R = TypeVar("R", bound=Relation)
Target = Sequence[str] | str
"""The parts of a name, or a path."""
FindFile = Callable[[str], str | None]
"""Gives the text of the repository's file that a path in the code means."""
FindVariables = Callable[[str], Arguments | None]
"""Gives the variables of the variable library that has this name."""
_CATALOG_SCHEMAS = frozenset({"sys", "information_schema", "queryinsights"})
_CURRENT_DATABASE = object()


class ScanSession:
    def __init__(self, find_file: FindFile | None = None, find_variables: FindVariables | None = None) -> None:
        self.find_file, self.find_variables = find_file, find_variables
        self.branches = BranchState()
        self.settings = DictValue()
        self.starts: list[NotebookCall] = []
        self.executions: list[ProcedureCall] = []
        self.foreign_calls: list[Unresolved] = []
        self.includes: list[Include] = []
        self.tracer = ColumnTracer(lambda _: KnownSchema())
        """Infers the columns that are certain whatever the tables hold."""
        self.variables: set[str] = set()
        """The variables of Spark SQL's `DECLARE`, which a query names as it does columns."""
        self.has_exited = False
        """Code after `notebook.exit` is for running by hand, so the columns it requires prove no break."""
        self._views = DictValue()
        self._unnamed_views: set[str] = set()
        """The known prefixes of view names that are only partly known."""
        self._warehouse: str | None = None
        self._reads: dict[TableRead, bool] = {}
        """Maps each read to whether it is ever made by code that must succeed."""
        self._tested: set[str] = set()
        self._writes: list[TableWrite] = []
        self._unresolved: dict[Unresolved, None] = {}
        self._steps: list[QueryStep] = []

    @property
    def found(self) -> int:
        """A counter that grows whenever the code touches a table or a column."""
        return len(self._reads) + len(self._writes) + len(self.starts) + len(self._steps)

    @property
    def must_succeed(self) -> bool:
        """Whether a missing table or column would break the code that is now running."""
        return not (self.branches.is_guarded or self.branches.is_disabled or self.has_exited)

    @contextmanager
    def optional_unless_it_writes(self) -> Iterator[None]:
        """For code whose errors are only logged. If it loads a table, an error stops that load, so it does not cope."""
        reads, writes, steps = len(self._reads), len(self._writes), len(self._steps)
        yield
        if not any(write.kind.writes_rows for write in self._writes[writes:]):
            self._reads |= dict.fromkeys(islice(reversed(self._reads), len(self._reads) - reads), False)
            self._steps[steps:] = [QueryStep(step.relation, False) for step in self._steps[steps:]]

    def record_existence_test(self, name_or_path: str) -> None:
        if name := names.parse_table(name_or_path):
            self._tested.add(name.table)

    def may_be_no_column(self, name: str) -> bool:
        if name.isidentifier():
            return name.lower() in self.variables
        return is_true(self.settings.get("spark.sql.parser.quotedRegexColumnNames"))

    def step(self, relation: R) -> R:
        """Note an operation that names columns."""
        self._steps.append(QueryStep(relation, self.must_succeed))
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
            self.branches.store(self._views, name.lower(), SubqueryAlias((relation,), name.rpartition(".")[2]))

    def drop_view(self, name: str) -> None:
        if self.view([name]):
            self.branches.store(self._views, name.lower(), None)

    def use(self, database: Sequence[str]) -> None:
        self.branches.store(self.settings, _CURRENT_DATABASE, tuple(database))

    @contextmanager
    def connected_to(self, warehouse: str | None) -> Iterator[None]:
        """Inside this context, unqualified names refer to this warehouse's tables, and never to Spark's views."""
        earlier, self._warehouse = self._warehouse, warehouse
        try:
            yield
        finally:
            self._warehouse = earlier

    def read(self, target: Target, at: SourceLine) -> Relation:
        if view := self.view(target):
            return view
        if not (name := self._resolve(target, at)):
            return UNKNOWN_ROWS
        read = TableRead(name, at)
        self._reads[read] = self._reads.get(read) or (self.must_succeed and name.table not in self._tested)
        may_be_view = (
            not isinstance(target, str) and len(target) == 1 and name.table.startswith((*self._unnamed_views,))
        )
        return Opaque((BaseTable((), read),)) if may_be_view else BaseTable((), read)

    def write(
        self,
        target: Target | TableRef,
        at: SourceLine,
        kind: WriteKind,
        relation: Relation = UNKNOWN_ROWS,
        *,
        published: bool = False,
        as_files: bool = False,
        arguments: Arguments | None = None,
        control_columns: frozenset[str] = frozenset(),
    ) -> None:
        """`as_files` is for a format such as CSV, which makes no table whatever the path."""
        if name := target if isinstance(target, TableRef) else self._resolve(target, at, kind, as_files):
            if is_true(self.settings.get("spark.sql.caseSensitive")):
                relation = Join((relation, UNLIKELY_COLUMNS))  # Columns that differ only in case were taken for one.
            sources, steps = upstream_reads(relation)
            self.branches.budget.spend(steps // 8)
            certain = not self.branches.is_disabled
            self._writes.append(
                TableWrite(name, at, kind, sources, relation, certain, published, arguments or {}, control_columns)
            )

    def drop_table(self, parts: Sequence[str]) -> None:
        if self.must_succeed and self.branches.is_certain and (name := names.whole(names.from_parts(parts))):
            name = self._qualified(name)
            self.branches.budget.spend(len(self._writes) // 16)
            self._writes = [replace(each, is_dropped=True) if each.name == name else each for each in self._writes]

    def unresolved(self, at: SourceLine, reason: str, *, may_write: bool = True) -> None:
        self._unresolved[Unresolved(at, reason, may_write)] = None

    def record_limit(self, at: SourceLine, error: LimitReached | RecursionError) -> None:
        self.unresolved(at, reason_for(error))

    def code(self) -> CodeSummary:
        return CodeSummary(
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
        self, target: Target, at: SourceLine, kind: WriteKind | None = None, as_files: bool = False
    ) -> TableRef | None:
        """`kind` is None for a read."""
        if not isinstance(target, str) and len(target) > 1 and target[-2].lower() in _CATALOG_SCHEMAS:
            return None
        if not isinstance(target, str) and len(target) > 2 and target[0].lower() == "spark_catalog":
            target = target[1:]
        path = target if isinstance(target, str) else names.path_in(target)
        name = names.from_parts(target) if path is None else names.from_path(path)
        name = self._qualified(name) if name and not name.is_path else name
        if not names.whole(name) and (path is None or not names.is_outside_lakehouses(path)):
            spelled = ".".join(target) if path is None else path
            known = "" if spelled == names.HOLE else f": {names.shown(spelled)}"
            reason = f"could not resolve the {'table' if path is None else 'path'} {'written' if kind else 'read'}"
            outline = names.outline(name, spelled, as_files)
            target_and_source = outline if kind and kind.writes_rows else None, None if kind else outline
            self._unresolved[Unresolved(at, reason + known, bool(kind), *target_and_source)] = None
        return names.whole(name)

    def _qualified(self, name: TableRef) -> TableRef:
        """Qualifies a name with the connected warehouse, or else with the database that `USE` chose."""
        if self._warehouse and len(name.qualifiers) < 2:
            store = UNKNOWN_PART if names.HOLE in self._warehouse else self._warehouse
            return replace(name, qualifiers=(store, *(name.qualifiers or (DEFAULT_SCHEMA,))))
        if not name.qualifiers and (chosen := self.settings.get(_CURRENT_DATABASE)):
            return replace(
                name, qualifiers=tuple(map(names.shown, chosen)) if isinstance(chosen, tuple) else (UNKNOWN_PART,)
            )
        return name
