"""The functions that make a table from lists, records or a file, and say what its columns are."""

from collections.abc import Callable

from lakegate.scanner.columns.relations import Opaque, Relation, declared
from lakegate.scanner.items.power_query.calls import Call, NotFollowed, known_name
from lakegate.scanner.items.power_query.values import Dynamic, TypeValue, Value, field, stored_type
from lakegate.scanner.limits import MAX_COLUMNS

_COLUMNS_ARGUMENT = {"#table": 0, "Table.FromRows": 1, "Table.FromColumns": 1, "Table.FromList": 2}


def from_values(call: Call) -> Relation:
    columns, splitter = call.arg(_COLUMNS_ARGUMENT[call.name]), call.arg(1)
    is_one_column = call.name == "Table.FromList" and columns is None and _is_split_by_nothing(splitter)
    return _with_columns(call, 1.0 if is_one_column else columns)


def from_records(call: Call) -> Relation:
    records, columns = call.arg(0), call.arg(1)
    if columns is None and isinstance(records, tuple) and records and isinstance(records[0], dict):
        columns = tuple(records[0])
    return _with_columns(call, columns)


def from_csv(call: Call) -> Relation:
    return _with_columns(call, field(call.arg(1), "Columns") if isinstance(call.arg(1), dict) else call.arg(1))


def promote_headers(call: Call) -> Relation:
    result = Opaque((table := call.table(),), call.at)
    if (schema := call.plans.schema(table)).closed:
        call.plans.widths[result] = len(schema.fields)
    return result


def _is_split_by_nothing(splitter: Value) -> bool:
    return isinstance(splitter, Dynamic) and getattr(splitter.expr, "text", "") == "Splitter.SplitByNothing"


def _with_columns(call: Call, columns: Value) -> Relation:
    """`columns` is a table type, a list of names, or a number."""
    types: dict[str, Value]
    match columns:
        case TypeValue() if columns.columns:
            types = columns.columns
        case tuple():
            types = dict.fromkeys(map(known_name, columns))
        case float() if 0 < columns <= MAX_COLUMNS:
            types = dict.fromkeys(f"Column{number + 1}" for number in range(int(columns)))
        case _:
            raise NotFollowed
    return declared(((name, stored_type(kind)) for name, kind in types.items()), call.at, *call.unknown().tables)


STEPS: dict[str, Callable[[Call], Relation]] = {
    **dict.fromkeys(_COLUMNS_ARGUMENT, from_values),
    "Table.FromRecords": from_records,
    "Record.ToTable": lambda call: _with_columns(call, ("Name", "Value")),
    "Csv.Document": from_csv,
    "Table.PromoteHeaders": promote_headers,
}
