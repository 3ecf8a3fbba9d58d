"""One write of one revision, and what its plan shows about each column."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from lakegate.graphs import reachable
from lakegate.scanner import HOLE, ColumnRemoval, ColumnTracer, SourceLine, WriteKind
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, Alias, ColumnExpr, ColumnRef, Star, refs_in
from lakegate.scanner.columns.lineage import ReadColumn, Untraced, parts_of
from lakegate.scanner.columns.projections import output_names, parsed
from lakegate.scanner.columns.relations import Opaque, PassThrough, Project, Relation, Rename, RenameAll, WithColumns
from lakegate.scanner.columns.schemas import OutputField, RelationSchema, Wildcard
from lakegate.scanner.items.model import ItemKind, Script
from lakegate.scanner.lineage_graph import Writer
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns

Definition = tuple[str, SourceLine]
"""A column's name as it is spelled, and the line that gives it."""


class TracedWrite:
    """Every `key` is a column's name in lower case."""

    def __init__(
        self, columns: TableColumns, table: TableId, writer: Writer, tracer_of: Callable[[Script], ColumnTracer]
    ) -> None:
        self.columns, self.table, self.writer, self._tracer_of = columns, table, writer, tracer_of

    @cached_property
    def schema(self) -> RelationSchema:
        return self._tracer_of(self.writer.script).relation_schema(self.writer.write.relation)

    @cached_property
    def fields(self) -> dict[str, OutputField]:
        return {field.key: field for field in self.schema.fields}

    @cached_property
    def sources(self) -> set[TableId]:
        return {self.columns.graph.table_of(read, self.writer.script) for read in self.writer.write.sources}

    @cached_property
    def traits(self) -> set[Hashable]:
        """What it can be recognised by, whichever table it names."""
        return {self.writer.write.kind, *self.fields, *((table.name,) for table in self.sources)}

    @property
    def replaces(self) -> bool:
        return self.writer.write.kind in (WriteKind.REPLACE, WriteKind.OVERWRITE)

    @property
    def files(self) -> tuple[str, ...]:
        return self.writer.item.path, *(include.file for include in self.writer.script.code.includes)

    def passed_on(self, key: str) -> Iterator[tuple[Wildcard, tuple[TableId, str] | None]]:
        """Yields each input that would pass the column on if it had it, with its table and its name there."""
        for each in self.schema.wildcards:
            if key not in each.without:
                table = each.read and self.columns.graph.table_of(each.read, self.writer.script)
                yield each, (table, each.name_in_input(key).lower()) if table else None

    def picked_from(self, key: str) -> list[tuple[TableId, str]]:
        """Returns the input columns of this name that a list keeps or leaves out at run time."""
        is_picked = not self.fields[key].certain if key in self.fields else self._has_unknown_list
        namesakes = self._namesakes(self.writer.write.relation, key) if is_picked and self.may_supply(key) else ()
        reads = (each.read for each in namesakes if isinstance(each, ReadColumn))
        return [(self.columns.graph.table_of(read, self.writer.script), key) for read in reads]

    def has_own(self, key: str) -> bool:
        """Whether it has the column even if its inputs lose theirs. Renaming a missing column does nothing."""
        field = self.fields.get(key)
        is_renamed = any(each.name_in_input(key).lower() != key for each, _ in self.passed_on(key))
        return field is not None and (field.certain or not is_renamed)

    def may_supply(self, key: str) -> bool:
        return key in self.fields or any(not each.closed for each, _ in self.passed_on(key))

    def writes_back(self, key: str) -> bool:
        """Whether the column, if it is written, comes from the same column of the same table."""
        if key not in self.fields:
            return any(source == (self.table, key) for _, source in self.passed_on(key))
        graph, script = self.columns.graph, self.writer.script
        return any(
            isinstance(each, ReadColumn) and graph.table_of(each.read, script) == self.table
            for each in self._namesakes(self.writer.write.relation, key)
        )

    def makes(self, key: str) -> bool:
        """Whether this code gives the column its name, so that there is no sign of it in any input."""
        return key in self.fields and not self._namesakes(self.writer.write.relation, key)

    def lists(self, key: str) -> bool:
        """Whether a whole list of columns names it, such as the schema with which a file is read."""
        lists = (_items(step) for step in self._plan if isinstance(step, Project))
        whole = (items for items in lists if not any(isinstance(item, Star) for item in items))
        return any(key in output_names(item) for items in whole for item in items)

    def declares(self, key: str) -> bool:
        """Whether the code itself gives its input this column, as a schema or the keys of a list of dicts do."""
        return any(
            key in output_names(item) and (isinstance(step, Project) or isinstance(item.value, ColumnRef))
            for step in self._plan
            for item in _items(step)
            if isinstance(item, Alias) and isinstance(step.inputs[0], Opaque)
        )

    def only_updates(self, key: str) -> bool:
        """Whether it is a merge that sets the column itself, beside a source that may have it too."""
        step = next((each for each in self._plan if isinstance(each, WithColumns)), None)
        if self.writer.write.kind is not WriteKind.MERGE or self.writer.write.published or step is None:
            return False
        source = self._tracer_of(self.writer.script).relation_schema(step.inputs[0]).find((key,))
        return not source.fields and any(not each.closed for each in source.wildcards) and self.makes(key)

    def makes_out_of_sight(self, key: str) -> bool:
        """Whether it makes the column before a step that the scan does not follow, and that may keep its name."""
        tracer = self._tracer_of(self.writer.script)
        hidden = (rows for step in self._plan if _hides_names(step) for rows in step.inputs)
        return any(
            tracer.relation_schema(rows).find((key,)).fields and not self._namesakes(rows, key) for rows in hidden
        )

    def takes_on_trust(self, key: str) -> bool:
        """Whether it takes the column by name from an input that is not known to have it."""
        graph, script = self.columns.graph, self.writer.script
        return any(
            isinstance(each, Untraced) or not self.columns.schema(graph.table_of(each.read, script)).column(key)
            for each in self._namesakes(self.writer.write.relation, key)
        )

    def removal(self, key: str) -> ColumnRemoval | None:
        removals = (each for each in reversed(self.schema.removed) if each.name.lower() == key)
        return next((each for each in removals if (each.renamed_to or "").lower() != key), None)

    @cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """Each name that a step of its plan gives, whether or not it is written."""
        found: dict[str, list[Definition]] = {}
        for step in self._plan:
            for name, at in _definitions(step):
                found.setdefault(name.lower(), []).append((name, at))
        return found

    @cached_property
    def references(self) -> Counter[str]:
        """How often the filters and expressions of its plan use each name."""
        values = (
            each for step in self._plan for each in (step.scalars if isinstance(step, PassThrough) else _items(step))
        )
        return Counter(ref.parts[-1].lower() for ref in refs_in(values))

    @cached_property
    def blind_spots(self) -> int:
        """The number of steps that may bring in columns of any name."""
        unnamed = sum(_is_unnamed(item) for step in self._plan for item in _items(step))
        renames = sum(isinstance(step, Rename) and HOLE in step.new for step in self._plan)
        return unnamed + renames + sum(isinstance(step, Opaque) for step in self._plan)

    @cached_property
    def renames_unseen(self) -> int:
        """The number of steps that may rename or leave out any column of their input."""
        return sum(bool(step.inputs) and _hides_names(step) for step in self._plan)

    @property
    def defines_table(self) -> bool:
        """Whether it is a table's own file in a warehouse, without which Fabric has no such table."""
        item = self.writer.item
        return item.kind is ItemKind.WAREHOUSE and PurePosixPath(item.path).parent.name.lower() == "tables"

    @property
    def columns_updated(self) -> list[str]:
        """The columns of its table that an `UPDATE` or `DELETE` sets or, if it reads no other table, tests."""
        updates = (step for step in self.writer.write.relation.inputs if isinstance(step, WithColumns))
        assigned = [name for step in updates for name, _ in _definitions(step)]
        return assigned if self.sources else [*assigned, *self.references]

    @cached_property
    def _has_unknown_list(self) -> bool:
        return any(isinstance(step, Project) and UNKNOWN_EXPR in step.items for step in self._plan)

    @cached_property
    def _plan(self) -> list[Relation]:
        return reachable([self.writer.write.relation], lambda step: step.inputs)

    def _namesakes(self, rows: Relation, key: str) -> list[ReadColumn | Untraced]:
        """Returns the input columns of the same name that it comes from. A step that is not followed keeps names."""
        lineage = self._tracer_of(self.writer.script).lineage

        def leaves(step: Relation) -> list[ReadColumn | Untraced]:
            parts = parts_of(lineage.of_column(step, key))
            return [each for each in parts if isinstance(each, ReadColumn | Untraced) and each.column.lower() == key]

        def behind(leaf: ReadColumn | Untraced) -> list[ReadColumn | Untraced] | None:
            if isinstance(leaf, Untraced) and leaf.rows.inputs and _hides_names(leaf.rows):
                return leaves(leaf.rows.inputs[0])
            return None

        return [each for each in reachable(leaves(rows), lambda leaf: behind(leaf) or ()) if behind(each) is None]


def _items(step: Relation) -> list[ColumnExpr]:
    return list(map(parsed, step.items)) if isinstance(step, Project | WithColumns) else []


def _hides_names(step: Relation) -> bool:
    return type(step) is Opaque or (isinstance(step, Project) and any(map(_is_unnamed, _items(step))))


def _is_unnamed(item: ColumnExpr) -> bool:
    return not isinstance(item, Star) and not output_names(item)


def _definitions(step: Relation) -> list[Definition]:
    if isinstance(step, Rename):
        return [(step.new, step.at)]
    if isinstance(step, RenameAll):
        return [(name, step.at) for name in step.names]
    return [(name, item.at) for item in _items(step) if isinstance(item, Alias) for name in item.names]
