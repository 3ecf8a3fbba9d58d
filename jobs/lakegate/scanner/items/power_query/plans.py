"""Records what the queries of one dataflow or model require, and summarises the part that a result depends on.

M is lazy: a step that no result depends on never runs, so it neither reads a table nor needs a column.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lakegate.graphs import reachable
from lakegate.scanner.columns.expressions import ColumnRef, refs_in
from lakegate.scanner.columns.lineage import ReadColumn, Untraced, parts_of
from lakegate.scanner.columns.relations import BaseTable, PassThrough, Relation, upstream_reads
from lakegate.scanner.columns.schemas import RelationSchema
from lakegate.scanner.columns.tracer import ColumnTracer
from lakegate.scanner.items.model import Presence, Reference
from lakegate.scanner.limits import Budget
from lakegate.scanner.located_text import located
from lakegate.scanner.model import CodeSummary, Include, QueryStep, SourceLine, Unresolved
from lakegate.scanner.names import HOLE, shown
from lakegate.scanner.schemas import KnownSchema
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.scripts import run_script

_COLUMNS_A_STEP = 16


class Plans:
    def __init__(self) -> None:
        self.budget = Budget()
        self.unresolved: dict[Unresolved, None] = {}
        self.nested: dict[Relation, dict[str, Relation]] = {}
        """For each table, the tables that its columns hold after `Table.NestedJoin`."""
        self.widths: dict[Relation, int] = {}
        """The number of columns of a table whose names for them come from its first row."""
        self.optional: set[Relation] = set()
        """The tables that are navigated to with `?`, which gives null if they are not there."""
        self._tracer = ColumnTracer(lambda _: KnownSchema())
        self._checks: set[Relation] = set()
        self._sql_steps: dict[Relation, bool] = {}
        self._guards: set[Relation] = set()
        self._references: dict[Relation, Reference] = {}
        self._includes: dict[Relation, Include] = {}

    def report(self, at: SourceLine, reason: str, may_write: bool = False) -> None:
        self.unresolved[Unresolved(at, reason, may_write)] = None

    def schema(self, table: Relation) -> RelationSchema:
        """Returns the columns that are certain whatever the tables that are read hold."""
        schema = self._tracer.relation_schema(table)
        self.budget.spend(len(schema.fields) // _COLUMNS_A_STEP)
        return schema

    def lacks(self, table: Relation, name: str) -> bool:
        """Whether the column is certainly not there. In M, removing `Port` leaves `port`, which a plan cannot show."""
        schema = self._tracer.relation_schema(table)
        match = schema.find((name,))
        if match.fields or not all(each.closed for each in match.wildcards):
            return False
        return next((each.name == name for each in reversed(schema.removed) if each.name.lower() == name.lower()), True)

    def requiring(self, table: Relation, columns: Iterable[ColumnRef]) -> Relation:
        """Returns the same table, on the condition that it has these columns."""
        if not (named := tuple(ref for ref in columns if HOLE not in ref.parts[0])):
            return table
        self._checks.add(checked := PassThrough((table,), named))
        return checked

    def referring(self, table: Relation, reference: Reference, file: str | None) -> Relation:
        """Returns the same table, on the condition that the query in another file that gives it is there."""
        self._checks.add(checked := PassThrough((table,)))
        self._references[checked] = reference
        if file:
            self._includes[checked] = Include(file, reference.at)
        return checked

    def guarded(self, table: Relation) -> Relation:
        """Returns the same table, for code that goes on without it if it fails, or that may not ask for it."""
        self._guards.add(guard := PassThrough((table,)))
        return guard

    def native_query(self, store: str, sql: str, at: SourceLine) -> Relation:
        session = ScanSession()
        self.budget.spend(len(sql) // 10)
        with session.connected_to(store):
            rows = run_script(session, located(sql, at), "tsql", is_top=True)
        code, feeding = session.code(), upstream_reads(rows)[0]
        self._sql_steps |= {step.relation: step.certain for step in code.steps}
        for site in code.unresolved:
            self.report(site.at, site.reason)
        for execution in code.executions:
            self.report(at, f"could not resolve what the stored procedure {execution.procedure} returns")
        return PassThrough((rows, *(BaseTable((), read) for read in code.reads if read not in feeding)))

    def summary(self, results: Sequence[Relation]) -> CodeSummary:
        """Its `unresolved` has only the columns that a step names although the steps before it leave them out."""
        everything = reachable(results, lambda each: each.inputs)
        certain = set(reachable(results, lambda each: () if each in self._guards else each.inputs))
        tables = sorted((each for each in everything if isinstance(each, BaseTable)), key=lambda each: each.read.at)
        needed = {each.read for each in tables if each in certain and each not in self.optional}
        steps = tuple(
            QueryStep(each, each in certain and self._sql_steps.get(each, True))
            for each in reversed(everything)
            if each in self._checks or each in self._sql_steps
        )
        absent = (ref for table, ref in self._named_columns(steps) if self.lacks(table, ref.parts[0]))
        return CodeSummary(
            reads=tuple(dict.fromkeys(each.read for each in tables)),
            optional_reads=frozenset(each.read for each in tables if each.read not in needed),
            includes=tuple(self._includes[each] for each in everything if each in self._includes),
            steps=steps,
            unresolved=tuple(map(_not_in_query, absent)),
        )

    def references(self, steps: Sequence[QueryStep], loads: Mapping[Relation, str]) -> Iterator[Reference]:
        """Yields the other dataflows' queries and the columns that these steps fail without.

        `loads` has the model's table that a step loads. Only for those is it worked out whether a step makes a column.
        """
        yield from filter(None, (self._references.get(step.relation) for step in steps if step.certain))
        for table, ref in self._named_columns(steps):
            if self.lacks(table, ref.parts[0]):
                presence = Presence.ABSENT
            else:
                presence = Presence.DEFINED if table in loads and self._makes(table, ref) else Presence.ASSUMED
            purpose = f" of the table {shown(loads[table])}" if table in loads else ""
            yield Reference(f"the column {shown(ref.parts[0])}{purpose}", ref.at, presence)

    def _makes(self, table: Relation, column: ColumnRef) -> bool:
        """Whether a step gives the column its name, so that it does not merely pass through from a source."""
        key = column.parts[0].lower()
        parts = parts_of(self._tracer.lineage.of_column(table, key))
        return not any(isinstance(each, ReadColumn | Untraced) and each.column.lower() == key for each in parts)

    def _named_columns(self, steps: Sequence[QueryStep]) -> Iterator[tuple[Relation, ColumnRef]]:
        for table in (step.relation for step in steps if step.certain):
            if isinstance(table, PassThrough) and table in self._checks:
                yield from ((table, ref) for ref in refs_in(table.scalars))


def _not_in_query(column: ColumnRef) -> Unresolved:
    reason = f"could not find the column {shown(column.parts[0])} in the query at this step"
    return Unresolved(column.at, reason, may_write=False)
