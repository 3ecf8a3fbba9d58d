"""Reads a semantic model: the tables and columns that its partitions load, and what its measures use of them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import ColumnRef
from lakegate.scanner.columns.relations import BaseTable, Relation
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import table_in
from lakegate.scanner.items.dataflows import stored_queries
from lakegate.scanner.items.located_json import UnreadableItem
from lakegate.scanner.items.model import Invocation, ItemFolder, ItemScan, Reference, Script
from lakegate.scanner.items.power_bi.fields import Field, FieldKey, ModelFields, function_key
from lakegate.scanner.items.power_bi.model_files import parse_model_file
from lakegate.scanner.items.power_bi.tmdl import TmdlNode, unquoted
from lakegate.scanner.items.power_query.evaluator import Evaluator
from lakegate.scanner.items.power_query.parser import parse_expression
from lakegate.scanner.items.power_query.syntax import Node
from lakegate.scanner.items.power_query.values import Location
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, CodeSummary, SourceLine, TableRead

_AUTOMATIC_TABLES = ("LocalDateTable_", "DateTableTemplate_")
_TYPES = {
    "int64": DataType("bigint"),
    "double": DataType("double"),
    "decimal": DataType("decimal", 19, 4),
    "datetime": DataType("timestamp"),
}


class SemanticModel(Struct, frozen=True, eq=False):
    fields: dict[FieldKey, Field]
    code: dict[str, CodeSummary]
    """What each of its files does."""
    references: dict[str, list[Reference]]
    is_whole: bool
    """Whether each of its files could be read. If not, a field that seems to be missing may be there."""


class _Calculation(NamedTuple):
    at: SourceLine
    key: FieldKey


def read_semantic_model(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    if not item.folder:
        return ItemScan(item)
    model = tracked.derive(load_model, item.folder)
    script = Script(model.code[item.path], uses_endpoint=True)
    return ItemScan(item, (script,), references=tuple(model.references.get(item.path, ())))


def load_model(tracked: TrackedCatalog, folder: ItemFolder) -> SemanticModel:
    """Its files refer to one another, so they are read together."""
    files, sites = {}, []
    for path in tracked.ask(ItemCatalog.item_files, folder):
        try:
            files[path] = tracked.parse(parse_model_file, path, tracked.text(path))
        except UnreadableItem as error:
            files[path] = TmdlNode("model", 1)
            sites.append(error.site_in(path))
    loader = _Loader(files, tracked, folder)
    fields, plans = ModelFields(loader.fields), loader.evaluator.plans
    code = {path: loader.summary(path, fields) for path in files}
    is_whole, references = not sites, defaultdict(list)
    steps = [step for each in code.values() for step in each.steps]
    for reference in dict.fromkeys((*plans.references(steps, loader.loads), *(fields.references if is_whole else ()))):
        references[reference.at.file].append(reference)
    sites += (*plans.unresolved, *fields.unresolved, *(site for each in code.values() for site in each.unresolved))
    by_file = defaultdict(list)
    for site in sorted(set(sites), key=lambda site: (site.at, site.reason)):
        by_file[site.at.file].append(site)
    code = {path: replace(code[path], unresolved=tuple(by_file[path])) for path in files}
    return SemanticModel(loader.fields, code, references, is_whole)


class _Loader:
    def __init__(self, files: dict[str, TmdlNode], tracked: TrackedCatalog, folder: ItemFolder) -> None:
        self._files = files
        self._loaded: dict[str, list[Relation]] = defaultdict(list)
        self.loads: dict[Relation, str] = {}
        self._calculations: dict[str, list[_Calculation]] = defaultdict(list)
        self._types: dict[str, dict[tuple[TableRead, str], DataType]] = defaultdict(dict)
        self.fields: dict[FieldKey, Field] = {}
        tables = [(path, table) for path, objects in files.items() for table in objects.each("table")]
        partitions = [list(_m_partitions(table, path)) for path, table in tables]
        # To other queries, a table's name stands for the query of its first partition.
        queries = {table.name: nodes[0] for (_, table), nodes in zip(tables, partitions, strict=True) if nodes}
        for path, objects in files.items():
            queries |= {each.name: parse_expression(each.code(path)) for each in objects.each("expression")}
            for each in objects.each("function"):
                self.fields[function_key(each.name)] = Field("", (each.code(path),), detail=f"function {each.name}")
            for role in objects.each("role"):
                self._add_role(role, path)
        self._queries = queries
        self.evaluator = Evaluator(queries, tracked, folder.file(""), stored_queries)
        for (path, table), nodes in zip(tables, partitions, strict=True):
            self._add_table(table, path, tuple(self._rows(table, path, nodes)))

    def summary(self, path: str, fields: ModelFields) -> CodeSummary:
        """A read that only a measure or a shared expression makes is optional: the table that loads it needs it."""
        plans, calculations = self.evaluator.plans, sorted(self._calculations[path], key=lambda each: each.at)
        shared = (self.evaluator.query(each.name) for each in self._files[path].each("expression"))
        others = plans.summary([self.evaluator.navigator.read(each) for each in shared if isinstance(each, Relation)])
        code = plans.summary(self._loaded[path])
        reads = dict.fromkeys((*code.reads, *others.reads, *fields.reads_under(each.key for each in calculations)))
        return replace(
            code,
            reads=tuple(reads),
            optional_reads=code.optional_reads | (reads.keys() - code.reads),
            usages=tuple(fields.usage(self.fields[each.key].detail, each.at, [each.key]) for each in calculations),
            declared_types=self._types[path],
        )

    def _add_table(self, table: TmdlNode, path: str, rows: tuple[Relation, ...]) -> None:
        name = table.name
        calculated = [each.one("source") for each in table.each("partition") if _kind(each) == "calculated"]
        formulas = [*calculated, *table.one("calculationGroup").each("calculationItem")]
        own = Field(name, tuple(each.code(path) for each in formulas), rows=rows)
        self._add(FieldKey.of(name), own, f"table {name}", SourceLine(path, table.line))
        sources = []
        for column in table.each("column"):
            source, sorted_by = column.one("sourceColumn"), unquoted(column.one("sortByColumn").value)
            field = Field(name, uses=(FieldKey.of(name), FieldKey.of(name, sorted_by)))
            if column.value:
                field = field._replace(formulas=(column.code(path),))
            elif calculated and source.value.endswith("]") and not source.value.startswith("["):
                field = field._replace(formulas=(source.code(path),))  # It is a copy of another table's column.
            elif source.value:
                sources.append(ref := ColumnRef((source.value,), SourceLine(path, source.line)))
                field = field._replace(sources=tuple(replace(ref, frame=each) for each in rows), rows=rows)
            at = SourceLine(path, column.line)
            self._add(FieldKey.of(name, column.name), field, f"column {name}[{column.name}]", at)
        loaded = [self.evaluator.plans.requiring(each, sources) for each in rows]
        self._loaded[path] += loaded
        self.loads |= dict.fromkeys(loaded, name)
        if all(_kind(each) == "entity" for each in table.each("partition")):  # An import converts what it loads.
            self._add_types(table, path, [each.read for each in rows if isinstance(each, BaseTable)])
        for measure in table.each("measure"):
            field, at = Field(name, (measure.code(path),)), SourceLine(path, measure.line)
            self._add(FieldKey.of("", measure.name), field, f"measure {measure.name}", at)
        for hierarchy in table.each("hierarchy"):
            for level in hierarchy.each("level"):
                shown = FieldKey.of(name, unquoted(level.one("column").value))
                self.fields[FieldKey.of(name, hierarchy.name, level.name)] = Field(name, uses=(shown,))

    def _add_types(self, table: TmdlNode, path: str, reads: list[TableRead]) -> None:
        for column in table.each("column"):
            if data_type := _TYPES.get(column.one("dataType").value.strip().lower()):
                self._types[path] |= {(read, column.one("sourceColumn").value.lower()): data_type for read in reads}

    def _add_role(self, role: TmdlNode, path: str) -> None:
        for rule in (each for each in role.each("tablePermission") if each.value):
            key, field = FieldKey.of("", "role", role.name, rule.name), Field(rule.name, (rule.code(path),))
            self._add(key, field, f"role {role.name}", SourceLine(path, rule.line))

    def _add(self, key: FieldKey, field: Field, detail: str, at: SourceLine) -> None:
        # A table may be declared again in another file, to hold more measures.
        if key not in self.fields or field.rows or field.formulas:
            self.fields[key] = field._replace(detail=detail)
        if field.formulas and not field.table.startswith(_AUTOMATIC_TABLES):
            self._calculations[at.file].append(_Calculation(at, key))

    def _rows(self, table: TmdlNode, path: str, queries: list[Node]) -> Iterator[Relation]:
        evaluator = self.evaluator
        for node in queries:
            is_shared = node is self._queries[table.name]
            yield evaluator.table(evaluator.query(table.name) if is_shared else evaluator.run(node), node.at)
        for source in (each.one("source") for each in table.each("partition")):
            if (entity := source.one("entityName")).value:
                at, name = SourceLine(path, entity.line), unquoted(source.one("expressionSource").value)
                database = evaluator.query(name) if name in self._queries else Location(at)
                if isinstance(database, Location):
                    schema = unquoted(source.one("schemaName").value)
                    read = TableRead(table_in(database.store or UNKNOWN_PART, schema, unquoted(entity.value)), at)
                    yield BaseTable((), read)


def _m_partitions(table: TmdlNode, path: str) -> Iterator[Node]:
    """With incremental refresh, a table's partitions may all be made from its policy."""
    sources = [each.one("source") for each in table.each("partition") if _kind(each) == "m"]
    for source in sources or table.one("refreshPolicy").each("sourceExpression"):
        yield parse_expression(source.code(path))


def _kind(partition: TmdlNode) -> str:
    return partition.value.strip().lower()
