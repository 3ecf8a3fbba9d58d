"""One step of column lineage: which columns of the tables that a script reads go into those that it writes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lakegate.graphs import parents_first, reachable
from lakegate.results.impact import Transformation
from lakegate.scanner.columns import relations
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, Computed, Star, refs_in
from lakegate.scanner.columns.lineage import Alternatives, Derivation, Operation, ReadColumn, Untraced
from lakegate.scanner.columns.projections import output_names, parsed
from lakegate.scanner.columns.relations import Relation, RowEffect
from lakegate.scanner.items.model import Script
from lakegate.scanner.model import SourceLine, TableWrite, WriteKind
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns

_VERBS = {
    RowEffect.FILTER: "filters by",
    RowEffect.JOIN: "joins on",
    RowEffect.GROUPING: "groups by",
    RowEffect.DEDUPLICATION: "deduplicates by",
    RowEffect.MERGE: "merges on",
}
READS = "reads"


class ColumnId(NamedTuple):
    table: TableId
    key: str
    """The name in lower case."""


class Origin(NamedTuple):
    """How a value comes from one input column."""

    is_computed: bool = False
    is_guess: bool = False
    at: SourceLine | None = None


class Flow(NamedTuple):
    source: TableId
    source_column: str
    column: str
    how: Transformation
    at: SourceLine
    is_guess: bool


class Use(NamedTuple):
    verb: str
    at: SourceLine
    detail: str = ""
    """The measure or visual, if it is one."""


class ScriptFlows:
    def __init__(self, columns: TableColumns, script: Script) -> None:
        self._columns, self._script = columns, script
        self.tracer = columns.tracer(script)
        self._origins: dict[Derivation, dict[ReadColumn | Untraced, Origin]] = {}
        self._rows: dict[TableWrite, Relation] = {}
        self._known_flows: dict[TableWrite, dict[ColumnId, list[Flow]]] = {}
        self._carried: dict[Relation, set[ColumnId]] = {}
        self._uses: dict[ColumnId, list[Use]] | None = None

    def rows(self, write: TableWrite) -> Relation:
        """Returns what is written, under the names that the table gives it."""
        if write not in self._rows:
            rows = write.relation
            if write.kind is WriteKind.CHANGE and rows.inputs and isinstance(rows.inputs[0], relations.WithColumns):
                rows = rows.inputs[0]
            elif isinstance(rows, relations.ByPosition) and (names := self._declared_names(write)):
                rows = relations.RenameAll(rows.inputs, names, write.at)
            self._rows[write] = rows
        return self._rows[write]

    def names(self, rows: Relation) -> list[str]:
        return list(dict.fromkeys(field.column.name for field in self.tracer.relation_schema(rows).fields))

    def may_have(self, rows: Relation, name: str) -> bool:
        match = self.tracer.relation_schema(rows).find((name,))
        return bool(match.fields) or any(not each.closed for each in match.wildcards)

    def into(self, write: TableWrite, name: str) -> Iterator[Flow]:
        for leaf, origin in self._origins_of(self.tracer.lineage.of_column(self.rows(write), name)).items():
            for table in self._tables_of(leaf, write):
                is_same = leaf.column.lower() == name.lower()
                how = Transformation.COPIED if is_same else Transformation.RENAMED
                how = Transformation.COMPUTED if origin.is_computed else how
                yield Flow(table, leaf.column, name, how, origin.at or write.at, origin.is_guess)

    def untraced(self, write: TableWrite, name: str) -> Iterator[SourceLine]:
        """Yields the lines before which the column cannot be followed."""
        for leaf in self._origins_of(self.tracer.lineage.of_column(self.rows(write), name)):
            if isinstance(leaf, Untraced) and not self._tables_of(leaf, write):
                yield getattr(leaf.rows, "at", None) or write.at

    def out_of(self, source: ColumnId, name: str, write: TableWrite) -> list[Flow]:
        rows = self.rows(write)
        if write not in self._known_flows:
            known = self._known_flows[write] = defaultdict(list)
            for flow in (flow for each in self.names(rows) for flow in self.into(write, each)):
                known[ColumnId(flow.source, flow.source_column.lower())].append(flow)
        unnamed = self.into(write, name) if self._passes_unnamed(rows, name) else ()
        return [*self._known_flows[write].get(source, ()), *(flow for flow in unnamed if flow.source == source.table)]

    def uses(self, source: ColumnId) -> list[Use]:
        if self._uses is None:
            self._uses = defaultdict(list)
            for rows, value, use in self._all_uses():
                for column in self._sources(self.tracer.lineage.of_expression(rows, value)):
                    self._uses[column].append(use)
        return self._uses.get(source, [])

    def lost(self, source: ColumnId) -> Iterator[SourceLine]:
        """Yields the lines past which the column may go on without being followed."""
        code = self._script.code
        for root, at in ((self.rows(write), write.at) for write in code.writes):
            # An item of a select list needs no name if it is later given one by its position.
            is_open = any(each.read is None for each in self.tracer.relation_schema(root).wildcards)
            for each in reachable([root], lambda rows: rows.inputs):
                if any(self._carries(rows, value, source) for rows, value in _unfollowed(each, is_open)):
                    yield getattr(each, "at", None) or at

    def _carries(self, rows: Relation, value: ColumnExpr | None, source: ColumnId) -> bool:
        lineage = self.tracer.lineage
        if value is not None:
            return source in self._sources(lineage.of_expression(rows, value))
        if rows not in self._carried:
            self._carried[rows] = {c for name in self.names(rows) for c in self._sources(lineage.of_column(rows, name))}
        return source in self._carried[rows] or (
            self._passes_unnamed(rows, source.key) and source in self._sources(lineage.of_column(rows, source.key))
        )

    def _passes_unnamed(self, rows: Relation, name: str) -> bool:
        return any(not each.closed for each in self.tracer.relation_schema(rows).find((name,)).wildcards)

    def _all_uses(self) -> Iterator[tuple[Relation, ColumnExpr, Use]]:
        for relation in dict.fromkeys(step.relation for step in self._script.code.steps):
            for rows, values, effect in operands_of(relation):
                yield from ((rows, ref, Use(_VERBS[effect] if effect else READS, ref.at)) for ref in refs_in(values))
        for usage in self._script.code.usages:
            yield relations.UNKNOWN_ROWS, Computed(usage.values), Use(READS, usage.at, usage.detail)

    def _sources(self, derivation: Derivation) -> set[ColumnId]:
        leaves = self._origins_of(derivation)
        return {ColumnId(table, leaf.column.lower()) for leaf in leaves for table in self._tables_of(leaf)}

    def _tables_of(self, leaf: ReadColumn | Untraced, write: TableWrite | None = None) -> list[TableId]:
        """The columns of files are unknown, but one that is taken from them is theirs."""
        graph = self._columns.graph
        if isinstance(leaf, ReadColumn):
            return [graph.table_of(leaf.read, self._script)]
        if isinstance(leaf.rows, relations.TargetRows):
            return [graph.tables.resolve(write.name, self._script)] if write else []
        reads = [each.read for each in leaf.rows.inputs if isinstance(each, relations.BaseTable)]
        are_files = len(reads) == len(leaf.rows.inputs) and all(read.name.is_folder for read in reads)
        return [graph.table_of(read, self._script) for read in reads if are_files]

    def _origins_of(self, derivation: Derivation) -> dict[ReadColumn | Untraced, Origin]:
        return parents_first(derivation, lambda each: each.inputs, self._combine, self._origins)

    def _combine(self, step: Derivation) -> dict[ReadColumn | Untraced, Origin]:
        if isinstance(step, ReadColumn | Untraced):
            return {step: Origin()}
        computes, guesses = isinstance(step, Operation), isinstance(step, Alternatives) and step.is_guess
        found: dict[ReadColumn | Untraced, Origin] = {}
        for leaf, origin in (each for part in step.inputs for each in self._origins[part].items()):
            is_computed = computes or origin.is_computed or found.get(leaf, origin).is_computed
            found[leaf] = Origin(is_computed, guesses or origin.is_guess, step.at or origin.at)
        return found

    def _declared_names(self, write: TableWrite) -> tuple[str, ...]:
        """Returns the table's columns in their order, if some other write spells them out."""
        graph = self._columns.graph
        for other in graph.writers.get(graph.tables.resolve(write.name, self._script), ()):
            if other.write.kind in (WriteKind.CREATE, WriteKind.REPLACE, WriteKind.OVERWRITE):
                schema = self._columns.tracer(other.script).written(other.write)
                if schema.closed:
                    return tuple(column.name for column in schema.columns)
        return ()


def operands_of(relation: Relation) -> Iterator[tuple[Relation, tuple[ColumnExpr, ...], RowEffect | None]]:
    """Yields an operation's expressions, with the rows that they are about and how they choose rows."""
    match relation:
        case relations.Project() | relations.WithColumns():
            yield relation.inputs[0], relation.items, None
        case relations.PassThrough():
            yield relation.inputs[0], relation.scalars, relation.effect
        case relations.Join():
            yield from ((side, relation.using, RowEffect.JOIN) for side in relation.inputs[:2])
            yield relations.Join(relation.inputs), relation.condition, RowEffect.JOIN


def _unfollowed(relation: Relation, names_matter: bool) -> Iterator[tuple[Relation, ColumnExpr | None]]:
    """Yields what goes into columns whose names are unknown: an expression, or with None any column of the rows."""
    if isinstance(relation, relations.Opaque) and not isinstance(relation, relations.TargetRows):
        files = (each for each in relation.inputs if isinstance(each, relations.BaseTable) and each.read.name.is_folder)
        yield from ((rows, None) for rows in set(relation.inputs).difference(files))
    elif isinstance(relation, relations.Project | relations.WithColumns):
        for item in map(parsed, relation.items):
            if UNKNOWN_EXPR in (item, getattr(item, "value", None)) and not output_names(item):
                yield relation.inputs[0], None
            elif names_matter and not (output_names(item) or isinstance(item, Star)):
                yield relation.inputs[0], item
