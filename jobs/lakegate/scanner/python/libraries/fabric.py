"""Fabric's `notebookutils` and materialized lake views, and Lakegate's own API."""

from lakegate.scanner.columns.expressions import Alias, Computed
from lakegate.scanner.columns.relations import WithColumns
from lakegate.scanner.located_text import LocatedText, located
from lakegate.scanner.model import NotebookCall, WriteKind
from lakegate.scanner.names import HOLE, shown
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.plain_data import to_plain
from lakegate.scanner.python.objects import Instance
from lakegate.scanner.python.operators import elements
from lakegate.scanner.python.strings import is_known
from lakegate.scanner.session import ScanSession, Target
from lakegate.scanner.sql.scripts import run_script
from lakegate.scanner.values import UNKNOWN_VALUE, DictValue, UnknownValue, Value, as_relation, is_partial, options_of

_MODES = {
    **dict.fromkeys(("overwrite", "overwrite_partitions"), WriteKind.OVERWRITE),
    **dict.fromkeys(("merge", "scd2"), WriteKind.MERGE),
}


class _LakeModel(LibraryModel):
    def call(self, call: Call) -> Value:
        if call.name == "read":
            return call.session.read(_logical(call, 0), call.at)
        if call.name == "validate":
            rows = as_relation(call.arg(0, "df"))
            reasons = Alias(Computed(), ("_lakegate_reasons",), call.at)
            return Instance(DictValue(valid=rows, invalid=WithColumns((rows,), (reasons,)), raise_for_status=_CHECK))
        if call.name == "publish" and call.kwargs.get("dry_run") is not True:
            _publish(call)
        return UNKNOWN_VALUE


def _publish(call: Call) -> None:
    rows, mode = as_relation(call.arg(0, "df")), call.arg(2, "mode")
    kind = _MODES.get(mode, WriteKind.APPEND) if isinstance(mode, str) else WriteKind.APPEND
    kind = WriteKind.REPLACE if call.kwargs.get("overwrite_schema") is True else kind
    given = {name: value for name, value in (call.kwargs | {"mode": mode}).items() if name not in ("df", "table")}
    if call.spread:
        given.setdefault("replace_where", UNKNOWN_VALUE)
    arguments = {name: to_plain(value, call.session.branches) for name, value in given.items() if value is not None}
    call.session.write(_logical(call, 1), call.at, kind, rows, published=True, arguments=arguments)
    if commit := call.kwargs.get("write"):
        call.apply(commit, rows)


LAKE = _LakeModel()
_CHECK = LibraryModel()


def _logical(call: Call, index: int) -> Target:
    name = call.text(index, "table")
    return name if "/" in name else call.table(index, "table")


class _LakeView(LibraryModel):
    """The decorator that makes a materialized lake view of what a function returns."""

    def __init__(self, call: Call) -> None:
        self._name, self._at = call.table(0, "name"), call.at

    def call(self, call: Call) -> Value:
        call.session.write(self._name, self._at, WriteKind.REPLACE, as_relation(call.apply(call.arg(0))))
        return call.arg(0)


class WarehouseConnection(LibraryModel):
    """A connection to a warehouse, or to a lakehouse's SQL endpoint. A SQL database is neither."""

    def __init__(self, name: str | None, kind: str) -> None:
        self._name, self._is_database = name, kind.lower() == "sqldatabase"

    def call(self, call: Call) -> Value:
        if call.name not in ("query", "execute", "executemany"):
            return self if call.name == "cursor" else UNKNOWN_VALUE
        return self.run(call.session, located(call.text(0, "sql"), call.at))

    def run(self, session: ScanSession, script: LocatedText, is_top: bool = False) -> Value:
        if self._is_database:
            return UNKNOWN_VALUE
        with session.connected_to(self._name):
            return UnknownValue((run_script(session, script, "tsql", is_top),))


def call_function(module: str, call: Call) -> Value:
    match module, call.name:
        case "lakegate", "connect":
            return LAKE
        case "fmlv", "materialized_lake_view":
            return _LakeView(call)
        case "notebookutils.notebook", "run":
            _start(call.arg(0, "path"), call.arg(2, "arguments"), call)
        case "notebookutils.fs" | "os.path", "exists":
            call.session.record_existence_test(call.text(0, "path"))
        case "notebookutils.notebook", "exit":
            call.session.has_exited |= call.session.branches.is_certain
        case "sempy_labs", "save_as_delta_table":
            table = _in_lakehouse(call.text(1, "delta_table_name").replace(" ", "_"), call.kwargs.get("lakehouse"))
            call.session.write(table, call.at, WriteKind.APPEND, as_relation(call.arg(0, "dataframe")))
        case "notebookutils.notebook", "runMultiple":
            _start_many(call.arg(0, "dag", "DAG"), call)
        case "notebookutils.lakehouse", "get" | "getWithProperties":
            name = call.text(0, "name")
            path = f"abfss://{HOLE}@onelake.dfs.fabric.microsoft.com/{name}.Lakehouse"
            described = DictValue(displayName=name, id=name, properties=DictValue(abfsPath=path))
            described.partial = True
            return described
        case "notebookutils.lakehouse", "loadTable":
            source = options.get("relativePath") if isinstance(options := call.arg(0, "loadOption"), dict) else None
            rows = call.session.read(source if isinstance(source, str) else HOLE, call.at)
            target = _in_lakehouse(call.text(1, "table"), call.arg(2, "lakehouse"))
            call.session.write(target, call.at, WriteKind.APPEND, as_relation(UnknownValue((rows,))))
        case "notebookutils.data", "connect_to_artifact":
            return WarehouseConnection(call.text(0, "artifact"), call.text(2, "artifact_type"))
        case _:
            return NotImplemented
    return UNKNOWN_VALUE


def _in_lakehouse(table: str, lakehouse: Value) -> list[str]:
    return [lakehouse if isinstance(lakehouse, str) else HOLE, table] if lakehouse else [table]


def _start_many(plan: Value, call: Call) -> None:
    for activity in elements(plan.get("activities") if isinstance(plan, dict) else plan)[0]:
        if isinstance(activity, dict):
            _start(activity.get("path", activity.get("name")), activity.get("args"), call)
        else:
            _start(activity, None, call)


def _start(notebook: Value, arguments: Value, call: Call) -> None:
    session = call.session
    given = arguments if isinstance(arguments, dict) else {}
    plain = {str(key): to_plain(value, session.branches) for key, value in given.items() if is_known(key)}
    has_more = is_partial(arguments) or not isinstance(arguments, dict | None)
    for name in options_of(notebook):
        if isinstance(name, str) and name and is_known(name):
            session.starts.append(NotebookCall(str(name), call.at, plain, has_more))
        else:
            known = f": {shown(name)}" if isinstance(name, str) and name.strip(HOLE) else ""
            session.unresolved(call.at, f"could not resolve the notebook that is started{known}")
