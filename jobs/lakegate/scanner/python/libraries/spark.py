"""The Spark session, its catalog and its settings."""

from collections.abc import Iterable

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import Alias, Cast, ColumnRef
from lakegate.scanner.columns.relations import (
    UNKNOWN_ROWS,
    InlineRows,
    Opaque,
    Project,
    Relation,
    RenameAll,
    declared,
    upstream_reads,
)
from lakegate.scanner.columns.types import BIGINT, literal_type
from lakegate.scanner.limits import MAX_RANGE
from lakegate.scanner.located_text import edited, located
from lakegate.scanner.model import WriteKind
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.pandas_frames import PandasFrame
from lakegate.scanner.python.libraries.readers import FrameReader
from lakegate.scanner.python.libraries.struct_types import columns_of, from_records, with_schema
from lakegate.scanner.python.objects import record
from lakegate.scanner.python.operators import elements
from lakegate.scanner.python.strings import string_method
from lakegate.scanner.sql.scripts import run_script
from lakegate.scanner.values import UNKNOWN_VALUE, FrameValue, ListValue, UnknownValue, Value, derived

_BUILDING = frozenset(
    "appName master config enableHiveSupport remote getOrCreate create newSession getActiveSession active".split()
)


class _Spark(LibraryModel):
    """Models both the session and its builder."""

    def attribute(self, name: str) -> Value | None:
        if name in ("sql", "table", "createDataFrame"):
            return None
        return _PARTS.get(name, self if name == "builder" else UNKNOWN_VALUE)

    def call(self, call: Call) -> Value:
        match call.name:
            case "sql":
                return _sql(call)
            case "table":
                return call.session.read(call.table(0, "tableName"), call.at)
            case "createDataFrame":
                return _made_frame(call.arg(0, "data"), call.arg(1, "schema"), call)
            case "range":
                return declared([("id", BIGINT)], call.at)
        return self if call.name in _BUILDING else UNKNOWN_VALUE


def _made_frame(data: Value, schema: Value, call: Call) -> Relation:
    if isinstance(data, FrameValue):
        return _from_frame(data.without_index(call) if isinstance(data, PandasFrame) else data.stored, schema, call)
    frame = from_records(data, call) if schema is None else with_schema(schema, call, *derived([data]).sources)
    if not isinstance(data, ListValue) or data.partial or len(data) > MAX_RANGE or upstream_reads(frame)[0]:
        return frame
    names = tuple(name for name, _ in columns_of(schema) or ())
    rows = [row if isinstance(row, dict) else dict(zip(names, elements(row)[0], strict=False)) for row in data]
    if names and isinstance(schema, list | tuple) and all(isinstance(row, tuple | list) for row in data):
        frame = declared([(name, _inferred_type(row.get(name) for row in rows)) for name in names], call.at)
    return InlineRows((frame,), rows=tuple(map(record, rows)))


def _inferred_type(values: Iterable[Value]) -> DataType | None:
    kinds = {BIGINT if type(value) is int else literal_type(value) for value in values if value is not None}
    return kinds.pop() if len(kinds) == 1 else None


def _from_frame(rows: Relation, schema: Value, call: Call) -> Relation:
    """A schema names the columns of a pandas frame by position."""
    if not (columns := columns_of(schema)):
        return rows if schema is None else Opaque((rows,), call.at)
    named = RenameAll((rows,), tuple(name for name, _ in columns), call.at)
    items = (Alias(Cast(ColumnRef((name,), call.at), kind, call.at), (name,), call.at) for name, kind in columns)
    return Project((named,), tuple(items), call.at)


def _sql(call: Call) -> Relation:
    session, text = call.session, call.text(0, "sqlQuery")
    if named := {key: value for key, value in call.kwargs.items() if key not in ("args", "sqlQuery")}:
        for key, value in named.items():
            if isinstance(value, Relation):
                named[key] = f"_lakegate_{key}"
                session.define_view(named[key], value)
            else:
                named[key] = f"'{value}'" if isinstance(value, str) and "'" not in value else UNKNOWN_VALUE
        filled = string_method(text, replace(call, name="format", kwargs=named))
        text = filled if isinstance(filled, str) else HOLE
    if isinstance(markers := call.arg(1, "args"), dict):
        for key, value in markers.items():
            if isinstance(key, str) and isinstance(value, str) and len(value) < 200 and "'" not in value:
                text = edited(text, text.replace(f"(:{key})", f"('{value}')", 100))
    return run_script(session, located(text, call.at), "spark")


class _SparkCatalog(LibraryModel):
    def call(self, call: Call) -> Value:
        if call.name == "setCurrentDatabase":
            call.session.use(call.table(0, "dbName"))
        elif call.name == "tableExists":
            call.session.record_existence_test(call.text(0, "tableName"))
        elif call.name == "dropTempView":
            call.session.drop_view(call.text(0, "viewName"))
        elif call.name in ("createTable", "createExternalTable"):
            rows = with_schema(call.arg(3, "schema"), call)
            call.session.write(call.table(0, "tableName"), call.at, WriteKind.CREATE, rows)
            return UNKNOWN_ROWS
        return UnknownValue(about_columns=call.name in ("listColumns", "listTables"))


class _SparkConf(LibraryModel):
    def call(self, call: Call) -> Value:
        settings, key = call.session.settings, call.text(0, "key")
        if call.name == "set":
            call.session.branches.store(settings, key, call.arg(1, "value"))
        return settings.get(key, call.arg(1, "default") or UNKNOWN_VALUE)


SPARK = _Spark()
_PARTS = {"read": FrameReader(), "readStream": FrameReader(), "catalog": _SparkCatalog(), "conf": _SparkConf()}
