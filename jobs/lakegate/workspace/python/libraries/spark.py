"""The Spark session, its catalog and its settings."""

from msgspec.structs import replace

from lakegate.workspace.columns.relations import UNTRACED, Listed, Relation, declared
from lakegate.workspace.columns.types import BIGINT
from lakegate.workspace.limits import MAX_RANGE
from lakegate.workspace.model import WriteKind
from lakegate.workspace.names import HOLE
from lakegate.workspace.python.calls import Call, Model
from lakegate.workspace.python.libraries.readers import FrameReader
from lakegate.workspace.python.libraries.struct_types import columns_of, with_schema
from lakegate.workspace.python.objects import Class, Instance
from lakegate.workspace.python.operators import elements
from lakegate.workspace.python.strings import string_method
from lakegate.workspace.sql.scripts import run_script
from lakegate.workspace.texts import edited, located
from lakegate.workspace.values import MYSTERY, Entries, Items, Mystery, Value, derived

_BUILDING = frozenset(
    "appName master config enableHiveSupport remote getOrCreate create newSession getActiveSession active".split()
)


class _Spark(Model):
    """Also its builder."""

    def attribute(self, name: str) -> Value | None:
        if name in ("sql", "table", "createDataFrame"):
            return None
        return _PARTS.get(name, self if name == "builder" else MYSTERY)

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
        return self if call.name in _BUILDING else MYSTERY


def _made_frame(data: Value, schema: Value, call: Call) -> Relation:
    frame = with_schema(schema, call, *derived([data]).sources)
    if not isinstance(data, Items) or data.partial or len(data) > MAX_RANGE:
        return frame
    names = tuple(name for name, _ in columns_of(schema) or ())
    rows = [row if isinstance(row, dict) else dict(zip(names, elements(row)[0], strict=False)) for row in data]
    return Listed((frame,), rows=tuple(Instance(Entries(row), Class(Entries(), fields=tuple(row))) for row in rows))


def _sql(call: Call) -> Relation:
    session, text = call.session, call.text(0, "sqlQuery")
    if named := {key: value for key, value in call.kwargs.items() if key not in ("args", "sqlQuery")}:
        for key, value in named.items():
            if isinstance(value, Relation):
                named[key] = f"_lakegate_{key}"
                session.define_view(named[key], value)
            else:
                named[key] = f"'{value}'" if isinstance(value, str) and "'" not in value else MYSTERY
        text = (
            filled
            if isinstance(filled := string_method(text, replace(call, name="format", kwargs=named)), str)
            else HOLE
        )
    if isinstance(markers := call.arg(1, "args"), dict):
        for key, value in markers.items():
            if isinstance(key, str) and isinstance(value, str) and len(value) < 200 and "'" not in value:
                text = edited(text, text.replace(f"(:{key})", f"('{value}')", 100))
    return run_script(session, located(text, call.at), "spark")


class _Catalog(Model):
    def call(self, call: Call) -> Value:
        if call.name == "setCurrentDatabase":
            call.session.use(call.table(0, "dbName"))
        elif call.name == "tableExists":
            call.session.tests_for(call.text(0, "tableName"))
        elif call.name == "dropTempView":
            call.session.drop_view(call.text(0, "viewName"))
        elif call.name in ("createTable", "createExternalTable"):
            rows = with_schema(call.arg(3, "schema"), call)
            call.session.write(call.table(0, "tableName"), call.at, WriteKind.CREATE, rows)
            return UNTRACED
        return Mystery(about_columns=call.name in ("listColumns", "listTables"))


class _Settings(Model):
    def call(self, call: Call) -> Value:
        settings, key = call.session.settings, call.text(0, "key")
        if call.name == "set":
            call.session.flow.store(settings, key, call.arg(1, "value"))
        return settings.get(key, call.arg(1, "default") or MYSTERY)


SPARK = _Spark()
_PARTS = {"read": FrameReader(), "readStream": FrameReader(), "catalog": _Catalog(), "conf": _Settings()}
