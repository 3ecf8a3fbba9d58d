"""M's standard library: its connectors, the functions that build names and lists, and the steps on tables."""

from collections.abc import Callable
from functools import reduce

from lakegate.scanner.columns.relations import Opaque, PassThrough, Relation
from lakegate.scanner.items.power_query import column_steps, new_tables, row_steps
from lakegate.scanner.items.power_query.calls import Call, NotFollowed
from lakegate.scanner.items.power_query.values import Location, TypeValue, Value, is_known_text, text_of
from lakegate.scanner.limits import MAX_TEXT_LENGTH
from lakegate.scanner.model import UNKNOWN

_STEPS: dict[str, Callable[[Call], Relation]] = column_steps.STEPS | row_steps.STEPS | new_tables.STEPS
_ON_TEXT: dict[str, Callable[[str], str]] = {
    "Text.From": str,
    "Text.Lower": str.lower,
    "Text.Upper": str.upper,
    "Text.Trim": str.strip,
}
_NEVER_TABLES = frozenset(
    """
    #binary #date #datetime #datetimezone #duration #time Binary Byte Character Currency Date DateTime DateTimeZone
    Decimal Double Duration File Int16 Int32 Int64 Json List Logical Number Text Time Type Uri Variable Web.Contents
    Table.ColumnCount Table.ColumnNames Table.HasColumns Table.IsEmpty Table.RowCount Table.ToList Table.ToRecords
    """.split()
)
"""Functions, and whole families of them."""


def call_function(call: Call) -> Value:
    if call.name in row_steps.KEEP_COLUMNS and isinstance(call.arg(0), Location):
        return call.arg(0)  # Sorting or filtering a list of tables or files leads to the same ones.
    if call.name in _STEPS:
        return _step(call)
    if (value := _connect(call)) is not None or (value := _compute(call)) is not None:
        return value
    return call.unknown(may_be_table=_NEVER_TABLES.isdisjoint((call.name, call.name.partition(".")[0])))


def _step(call: Call) -> Relation:
    try:
        result = _STEPS[call.name](call)
    except NotFollowed:
        return Opaque(call.unknown().tables, call.at)
    call.plans.schema(result)  # This spends the budget in proportion to the table's width.
    if isinstance(table := call.arg(0), Relation):
        call.plans.nested[result] = call.plans.nested.get(table, {}) | call.plans.nested.get(result, {})
        if isinstance(result, PassThrough) and table in call.plans.widths:
            call.plans.widths[result] = call.plans.widths[table]
    return result


def _connect(call: Call) -> Value | None:
    navigator = call.evaluator.navigator
    match call.name:
        case "Lakehouse.Contents" | "Fabric.Warehouse":
            return Location(call.at)
        case "Sql.Database":
            return navigator.sql_database(call.arg(0), call.arg(1), call.arg(2), call.at)
        case "Sql.Databases":
            return navigator.sql_database(call.arg(0), None, None, call.at)
        case "AzureStorage.DataLake" | "AzureStorage.DataLakeContents":
            return navigator.onelake(call.arg(0), call.at)
        case "DeltaLake.Table" if isinstance(location := call.arg(0), Location):
            return navigator.contents(location, is_delta=True)
        case "Value.NativeQuery":
            return navigator.query(call.arg(0), call.arg(1), call.at)
        case "Odbc.Query":
            return navigator.query(None, call.arg(1), call.at)
        case "Variable.Value" | "Variable.ValueOrDefault":
            value = call.evaluator.variable(text_of(call.arg(0)))
            return call.arg(1) if value is UNKNOWN else value
    return None


def _compute(call: Call) -> Value | None:
    apply = call.evaluator.apply
    match call.name, *call.arguments:
        case name, str(text) if name in _ON_TEXT:
            return _ON_TEXT[name](text)
        case "Text.Replace", str(text), str(old), str(new) if len(text) * len(new) <= MAX_TEXT_LENGTH:
            return text.replace(old, new)
        case "Text.Combine", tuple(items), *separator if all(map(is_known_text, (*items, *separator))):
            between = text_of(separator[0]) if separator else ""
            is_short = sum(len(each) + len(between) for each in items) <= MAX_TEXT_LENGTH
            return between.join(items) if is_short else None
        case "List.Buffer" | "Binary.Buffer", value:
            return value
        case "List.Transform", tuple(items), function:
            return tuple(apply(function, [item], call.at) for item in items)
        case "List.Accumulate", tuple(items), seed, function:
            return reduce(lambda state, item: apply(function, [state, item], call.at), items, seed)
        case "List.Zip", (tuple(left), tuple(right)) if len(left) == len(right):
            return tuple(zip(left, right, strict=True))
        case "Table.ColumnNames" | "Value.Type", Relation() as table if (schema := call.plans.schema(table)).closed:
            names = tuple(each.column.name for each in schema.fields)
            return TypeValue("table", dict.fromkeys(names)) if call.name == "Value.Type" else names
    return None
