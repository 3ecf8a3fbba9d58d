"""`pyspark.sql.types`, and schemas written as text or as lists of names."""

from sqlglot import exp

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import Alias, ColumnRef
from lakegate.scanner.columns.relations import Opaque, Relation, WithColumns, declared
from lakegate.scanner.columns.types import spelled_type
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.operators import elements
from lakegate.scanner.python.strings import is_known_text
from lakegate.scanner.sql.parsing import data_type, parse_statement
from lakegate.scanner.values import UNKNOWN_VALUE, DictValue, ListValue, Value, derived

_MAX_TYPE_LENGTH = 2000


class StructType(LibraryModel):
    def __init__(self, fields: ListValue) -> None:
        self.fields = fields

    def attribute(self, name: str) -> Value | None:
        if name == "names":
            names = ListValue(field["name"] if isinstance(field, DictValue) else UNKNOWN_VALUE for field in self.fields)
            names.partial = self.fields.partial
            return names
        return self.fields if name == "fields" else None

    def call(self, call: Call) -> Value:
        if call.name != "add":
            return self.attribute("names") if call.name == "fieldNames" else UNKNOWN_VALUE
        call.session.branches.may_change(self.fields)
        self.fields.append(first if isinstance(first := call.arg(0, "field"), DictValue) else _field(call))
        return self


def make_type(call: Call) -> Value:
    name = call.name.removesuffix("Type").lower()
    if name == "structfield":
        return _field(call)
    if name == "struct":
        fields, is_complete = elements(call.arg(0, "fields") or ())
        return StructType(call.session.branches.items(fields, not is_complete))
    if name == "decimal":
        sizes = call.arg(0, "precision", default=10), call.arg(1, "scale", default=0)
        name += f"({sizes[0]},{sizes[1]})" if all(isinstance(size, int) for size in sizes) else "(?)"
    elif name in ("array", "map"):
        name += f"<{','.join(str(type_of(part)) for part in call.args[: 1 + (name == 'map')])}>"
    return type_of(name.replace("ntz", "_ntz") if name == "timestampntz" else name) or UNKNOWN_VALUE


def _field(call: Call) -> DictValue:
    return DictValue(name=call.text(0, "name", "field"), dataType=call.arg(1, "dataType", "data_type"))


def type_of(value: Value) -> DataType | None:
    if isinstance(value, str):
        return spelled_type(str(value)) if len(value) < _MAX_TYPE_LENGTH else None
    return value if isinstance(value, DataType) else None


def columns_of(schema: Value) -> list[tuple[str, DataType | None]] | None:
    """Returns the names and types of a schema, or None unless every name is known."""
    if isinstance(schema, str):
        tree = parse_statement(f"CREATE TABLE t ({schema.replace(':', ' ')})", "spark")
        found = list(getattr(tree and tree.this, "expressions", ()))
        if not found or HOLE in schema or not all(isinstance(item, exp.ColumnDef) and item.kind for item in found):
            return None
        return [(item.name, data_type(item.kind, "spark")) for item in found]
    values, is_complete = elements(schema.fields if isinstance(schema, StructType) else schema)
    pairs = [(v.get("name"), type_of(v.get("dataType"))) if isinstance(v, DictValue) else (v, None) for v in values]
    is_named = all(is_known_text(name) for name, _ in pairs)
    return [(str(name), kind) for name, kind in pairs] if pairs and is_complete and is_named else None


def with_schema(schema: Value, call: Call, *feeding: Relation) -> Relation:
    columns = columns_of(schema)
    call.session.branches.budget.spend(len(columns or ()))
    return declared(columns, call.at, *feeding) if columns else Opaque(feeding, call.at)


def from_records(data: Value, call: Call) -> Relation:
    """Rows that are dicts have at least the keys that every one of them has."""
    rows, feeding = data if isinstance(data, list) else [], Opaque(derived([data]).sources, call.at)
    if not rows or not all(isinstance(row, dict) for row in rows):
        return feeding
    call.session.branches.budget.spend(len(rows) * len(rows[0]) // 8)
    names = [key for key in rows[0] if is_known_text(key) and all(key in row for row in rows)]
    return WithColumns((feeding,), tuple(Alias(ColumnRef((name,), call.at), (name,), call.at) for name in names))
