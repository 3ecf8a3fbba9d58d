"""`DeltaTable`, both Delta Spark's and deltalake's."""

from lakegate.workspace.columns.relations import (
    UNTRACED,
    Aliased,
    Extend,
    Join,
    Opaque,
    Relation,
    Uses,
    declared,
    merged,
)
from lakegate.workspace.columns.scalars import Computed, Named
from lakegate.workspace.model import WriteKind
from lakegate.workspace.names import HOLE
from lakegate.workspace.python.calls import Call, Model
from lakegate.workspace.python.libraries.functions import expression
from lakegate.workspace.python.libraries.spark import SPARK
from lakegate.workspace.python.libraries.struct_types import columns_of, type_of
from lakegate.workspace.session import Target
from lakegate.workspace.values import MYSTERY, Entries, Mystery, Value, as_relation, is_partial

_BUILDERS = {
    **dict.fromkeys(("create", "createIfNotExists"), WriteKind.CREATE),
    **dict.fromkeys(("replace", "createOrReplace"), WriteKind.REPLACE),
}


def call_function(module: str, call: Call) -> Value:
    name, top = call.name, module.partition(".")[0]
    if name == "write_deltalake":
        write_delta(call.text(0, "table_or_uri"), call.arg(1, "data"), call)
        return None
    if name == "DeltaTable" and call.arg(0) is not SPARK:
        return _DeltaTable(call.text(0, "table_uri"))
    if not module.endswith("DeltaTable") or top not in ("delta", "deltalake"):
        return NotImplemented
    if name in ("isDeltaTable", "is_deltatable"):
        call.session.tests_for(call.text(int(top == "delta"), "identifier", "table_uri"))
    if name == "forName":
        return _DeltaTable(call.table(1, "tableOrViewName"))
    if name == "forPath":
        return _DeltaTable(call.text(1, "path"))
    if top == "deltalake" and name == "create":
        call.session.write(call.text(0, "table_uri"), call.at, WriteKind.CREATE)
        return _DeltaTable(call.text(0, "table_uri"))
    return _Builder(_BUILDERS[name], call) if name in _BUILDERS else MYSTERY


def write_delta(path: str, data: Value, call: Call) -> None:
    """Without Spark: deltalake's function, or polars' method."""
    target = table.target if isinstance(table := call.arg(0), _DeltaTable) else path
    overwrites = call.kwargs.get("mode") == "overwrite"
    replaces = overwrites and call.kwargs.get("schema_mode") == "overwrite"
    kind = WriteKind.REPLACE if replaces else WriteKind.OVERWRITE if overwrites else WriteKind.APPEND
    call.session.write(target, call.at, kind, Opaque((as_relation(data),)))


class _DeltaTable(Model):
    def __init__(self, target: Target, alias: str = "") -> None:
        self.target = target
        self.alias = alias

    def call(self, call: Call) -> Value:
        if call.name == "alias":
            return _DeltaTable(self.target, call.text(0, "aliasName"))
        if call.name == "merge":
            return _Merge(self, call)
        if call.name == "toDF":
            rows = call.session.read(self.target, call.at)
            return Aliased((rows,), self.alias) if self.alias else rows
        if call.name.startswith("to_"):
            return Mystery((call.session.read(self.target, call.at),))
        if call.name in ("update", "delete") or call.name.startswith("restore"):
            call.session.write(self.target, call.at, WriteKind.CHANGE)
        return MYSTERY


class _Merge(Model):
    def __init__(self, table: _DeltaTable, call: Call) -> None:
        self._table, self._at = table, call.at
        self._source = as_relation(call.arg(0, "source"))
        self._both: Relation = Join((Aliased((UNTRACED,), table.alias), self._source))
        self._assigned: list[Named] = []
        self._takes_all = self._lists_all = self._is_in_doubt = False
        self._use(call.arg(1, "condition"), call)

    def call(self, call: Call) -> Value:
        if call.name == "execute":
            assigned = tuple(self._assigned)
            rows = merged(self._source, assigned, self._takes_all, self._lists_all, self._at)
            rows = Opaque((rows,)) if self._is_in_doubt else rows
            call.session.write(self._table.target, self._at, WriteKind.MERGE, Uses((rows, self._both)))
            return MYSTERY
        self._takes_all |= call.name.lower().endswith("all")
        self._use(call.arg(0, "condition"), call)
        values = call.arg(1, "set", "values", "updates")
        if isinstance(values, Entries) and not is_partial(values):
            self._lists_all |= "Insert" in call.name
            for name, value in values.items():
                self._use(value, call)
                self._assigned.append(Named(Computed(), (str(name).rpartition(".")[2].strip("`"),), call.at))
        self._is_in_doubt |= values is not None and (not isinstance(values, Entries) or is_partial(values))
        return self

    def _use(self, value: Value, call: Call) -> None:
        if value is not None:
            scalar, nested = expression(value, call)
            self._both = call.session.step(Uses((self._both, *nested), (scalar,)))


class _Builder(Model):
    def __init__(self, kind: WriteKind, call: Call) -> None:
        self._kind = kind
        self._state = call.session.flow.new(Entries(rows=declared((), call.at)))

    def call(self, call: Call) -> Value:
        state, store = self._state, call.session.flow.store
        if call.name == "tableName":
            store(state, "name", call.table(0, "identifier"))
        elif call.name == "location":
            store(state, "path", call.text(0, "location"))
        elif call.name in ("addColumn", "addColumns"):
            one = [(call.text(0, "colName"), type_of(call.arg(1, "dataType")))]
            columns = one if call.name == "addColumn" else columns_of(call.arg(0, "cols")) or [(HOLE, None)]
            items = tuple(Named(Computed(type=kind), (name,), call.at) for name, kind in columns)
            store(state, "rows", Extend((state["rows"],), items))
        elif call.name == "execute":
            target = state.get("name", state.get("path"))
            target = target if isinstance(target, str | tuple) else (HOLE,)
            call.session.write(target, call.at, self._kind, state["rows"])
            return _DeltaTable(target)
        return self
