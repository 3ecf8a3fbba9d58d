"""`DeltaTable`, both Delta Spark's and deltalake's."""

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import Alias, ColumnExpr, Computed
from lakegate.scanner.columns.merges import control_columns, merged
from lakegate.scanner.columns.relations import (
    TARGET_ROWS,
    Join,
    Opaque,
    PassThrough,
    Relation,
    RowEffect,
    SubqueryAlias,
    WithColumns,
    declared,
)
from lakegate.scanner.model import WriteKind
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.functions import expression
from lakegate.scanner.python.libraries.pandas_frames import PandasFrame
from lakegate.scanner.python.libraries.plain_data import to_plain
from lakegate.scanner.python.libraries.spark import SPARK
from lakegate.scanner.python.libraries.struct_types import columns_of, type_of
from lakegate.scanner.session import Target
from lakegate.scanner.values import UNKNOWN_VALUE, DictValue, UnknownValue, Value, as_relation, is_partial

_BUILDERS = {
    **dict.fromkeys(("create", "createIfNotExists"), WriteKind.CREATE),
    **dict.fromkeys(("replace", "createOrReplace"), WriteKind.REPLACE),
}


def call_function(module: str, call: Call) -> Value:
    name, top = call.name, module.partition(".")[0]
    if name == "write_deltalake":
        return write_delta(call.text(0, "table_or_uri"), call.arg(1, "data"), call)
    if name == "DeltaTable" and call.arg(0) is not SPARK:
        return _DeltaTable(call.text(0, "table_uri"))
    if not module.endswith("DeltaTable") or top not in ("delta", "deltalake"):
        return NotImplemented
    if name in ("isDeltaTable", "is_deltatable"):
        call.session.record_existence_test(call.text(int(top == "delta"), "identifier", "table_uri"))
    if name == "forName":
        return _DeltaTable(call.table(1, "tableOrViewName"))
    if name == "forPath":
        return _DeltaTable(call.text(1, "path"))
    if top == "deltalake" and name == "create":
        call.session.write(call.text(0, "table_uri"), call.at, WriteKind.CREATE)
        return _DeltaTable(call.text(0, "table_uri"))
    return _TableBuilder(_BUILDERS[name], call) if name in _BUILDERS else UNKNOWN_VALUE


def write_delta(path: str, data: Value, call: Call) -> Value:
    """Records a Delta write without Spark, by deltalake's function or by Polars' method, which may start a merge."""
    table = given if isinstance(given := call.arg(0), _DeltaTable) else _DeltaTable(path)
    nested = (call.kwargs.get(name) for name in ("delta_write_options", "delta_merge_options"))
    options = call.kwargs | {key: value for each in nested if isinstance(each, dict) for key, value in each.items()}
    if options.get("mode") == "merge":
        return _MergeBuilder(table, replace(call, args=[data], kwargs=options))
    overwrites, condition = options.get("mode") == "overwrite", options.get("predicate")
    replaces = overwrites and (options.get("schema_mode") == "overwrite" or options.get("overwrite_schema") is True)
    kind = WriteKind.REPLACE if replaces else WriteKind.OVERWRITE if overwrites else WriteKind.APPEND
    arguments = {} if condition is None else {"replace_where": to_plain(condition, call.session.branches)}
    call.session.write(table.target, call.at, kind, as_relation(data), arguments=arguments)
    return None


class _DeltaTable(LibraryModel):
    def __init__(self, target: Target, alias: str = "") -> None:
        self.target = target
        self.alias = alias

    def call(self, call: Call) -> Value:
        if call.name == "alias":
            return _DeltaTable(self.target, call.text(0, "aliasName"))
        if call.name == "merge":
            return _MergeBuilder(self, call)
        if call.name == "toDF":
            rows = call.session.read(self.target, call.at)
            return SubqueryAlias((rows,), self.alias) if self.alias else rows
        if call.name == "to_pandas":
            frame, columns = PandasFrame(call.session.read(self.target, call.at), call), call.kwargs.get("columns")
            return frame if columns is None else frame.item(columns, call)
        if call.name.startswith("to_"):
            return UnknownValue((call.session.read(self.target, call.at),))
        if call.name in ("update", "delete") or call.name.startswith("restore"):
            call.session.write(self.target, call.at, WriteKind.CHANGE)
        return UNKNOWN_VALUE


class _MergeBuilder(LibraryModel):
    def __init__(self, table: _DeltaTable, call: Call) -> None:
        self._table, self._at = table, call.at
        source = as_relation(call.arg(0, "source"))
        if isinstance(alias := call.kwargs.get("source_alias"), str):  # deltalake's way to name the two.
            source = SubqueryAlias((source,), alias)
        self._alias = alias if isinstance(alias := call.kwargs.get("target_alias"), str) else table.alias
        self._both = Join((SubqueryAlias((TARGET_ROWS,), self._alias), source))
        self._used: Relation = self._both
        self._conditions: list[ColumnExpr] = []
        self._assigned: list[Alias] = []
        self._takes_all = self._lists_all = self._is_uncertain = False
        self._on = self._use(call.arg(1, "condition", "predicate"), call, RowEffect.MERGE)

    def call(self, call: Call) -> Value:
        if call.name == "execute":
            rows = merged(self._both, self._assigned, self._takes_all, self._lists_all, self._at)
            rows = PassThrough((Opaque((rows,), self._at) if self._is_uncertain else rows, self._used))
            controls = control_columns(self._conditions, (self._on, *self._assigned), self._alias)
            call.session.write(self._table.target, self._at, WriteKind.MERGE, rows, control_columns=controls)
            return UNKNOWN_VALUE
        verbs = tuple(Computed(text=verb) for verb in ("update", "insert", "delete") if verb in call.name.lower())
        self._used = PassThrough((self._used,), verbs, effect=RowEffect.MERGE, at=call.at)
        self._takes_all |= call.name.lower().endswith("all")
        # deltalake, whose methods have underscores, takes the values first.
        is_values_first = "_" in call.name and call.name.endswith(("update", "insert"))
        condition = call.arg(int(is_values_first), "condition", "predicate")
        self._conditions.append(self._use(condition, call, RowEffect.MERGE))
        values = call.arg(int(not is_values_first), "set", "values", "updates")
        if isinstance(values, DictValue) and not is_partial(values):
            self._lists_all |= "insert" in call.name.lower()
            for name, value in values.items():
                self._assigned.append(
                    Alias(self._use(value, call), (str(name).rpartition(".")[2].strip("`"),), call.at)
                )
        self._is_uncertain |= values is not None and (not isinstance(values, DictValue) or is_partial(values))
        return self

    def _use(self, value: Value, call: Call, effect: RowEffect | None = None) -> ColumnExpr:
        scalar, nested = expression(value, call)
        if value is not None:
            self._used = call.session.step(PassThrough((self._used, *nested), (scalar,), effect=effect, at=call.at))
        return scalar


class _TableBuilder(LibraryModel):
    def __init__(self, kind: WriteKind, call: Call) -> None:
        self._kind = kind
        self._state = call.session.branches.new(DictValue(rows=declared((), call.at)))

    def call(self, call: Call) -> Value:
        state, store = self._state, call.session.branches.store
        if call.name == "tableName":
            store(state, "name", call.table(0, "identifier"))
        elif call.name == "location":
            store(state, "path", call.text(0, "location"))
        elif call.name in ("addColumn", "addColumns"):
            one = [(call.text(0, "colName"), type_of(call.arg(1, "dataType")))]
            columns = one if call.name == "addColumn" else columns_of(call.arg(0, "cols")) or [(HOLE, None)]
            items = tuple(Alias(Computed(type=kind), (name,), call.at) for name, kind in columns)
            store(state, "rows", WithColumns((state["rows"],), items))
        elif call.name == "execute":
            target = state.get("name", state.get("path"))
            target = target if isinstance(target, str | tuple) else (HOLE,)
            call.session.write(target, call.at, self._kind, state["rows"])
            return _DeltaTable(target)
        return self
