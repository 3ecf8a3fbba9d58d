"""M's operators, and its `if` and `try`."""

from collections.abc import Sequence

from lakegate.scanner.columns.relations import BaseTable, Either, PassThrough, Relation
from lakegate.scanner.items.power_query.calls import Call
from lakegate.scanner.items.power_query.library import call_function
from lakegate.scanner.items.power_query.values import (
    Closure,
    Dataflow,
    Dynamic,
    Location,
    Symbol,
    Value,
    is_known_text,
    text_of,
)
from lakegate.scanner.limits import MAX_ITEMS
from lakegate.scanner.located_text import check_length


def operate(call: Call) -> Value:
    match call.name, *call.arguments:
        case "list", *items:
            return tuple(items)
        case "call", BaseTable(), *_:  # What the navigation took for a table is a function in the database.
            return Dynamic(may_be_table=True)
        case "call", function, *arguments:
            return call.evaluator.apply(function, arguments, call.at)
        case "item", Location() as location, key:
            return call.evaluator.navigator.select(location, key, call.at)
        case "item", _, {"dataflowId": str(guid)}:
            return Dataflow(guid)
        case "item", Dataflow(guid), {"entity": str(name)} if is_known_text(name):
            return call.evaluator.query_of(guid, name, call.at)
        case "item", tuple(items), float(index) if index.is_integer() and 0 <= index < len(items):
            return items[int(index)]
        case "project", Relation() as table, names, is_optional:
            missing = Symbol("MissingField.UseNull") if is_optional else None
            return call_function(call._replace(name="Table.SelectColumns", arguments=(table, names, missing)))
        case "&", *operands:
            return _concatenated(call, operands)
        case "=" | "<>", left, right if is_known_text(left) and is_known_text(right):
            return (left == right) == (call.name == "=")
        case "??", str(first), *_:
            return first
        case "if", *operands:
            return _conditional(call, operands[:-1:2], [*operands[1::2], operands[-1]])
        case "try", tried, *fallback:
            return _tried(call, tried, fallback)
    return call.unknown()


def _concatenated(call: Call, operands: Sequence[Value]) -> Value:
    if any(isinstance(each, Relation) for each in operands):
        return call_function(call._replace(name="Table.Combine", arguments=(tuple(operands),)))
    if lists := [each for each in operands if isinstance(each, tuple)]:
        is_known = len(lists) == len(operands) and sum(map(len, lists)) <= MAX_ITEMS
        return tuple(item for each in lists for item in each) if is_known else call.unknown()
    if len(records := [each for each in operands if isinstance(each, dict)]) == len(operands):
        return {name: value for each in records for name, value in each.items()}
    pieces = [text_of(each) for each in operands]
    check_length(sum(map(len, pieces)))
    return "".join(pieces) if all(isinstance(each, str) for each in operands) else call.unknown("".join(pieces))


def _conditional(call: Call, conditions: Sequence[Value], results: Sequence[Value]) -> Value:
    """Every branch that gives a table counts, since a parameter's written value is often only a placeholder."""
    first = next((index for index, each in enumerate(conditions) if each is not False), len(conditions))
    chosen = first if first == len(conditions) or conditions[first] is True else None
    if not any(isinstance(each, Relation) for each in results):
        return _any_of(call, results) if chosen is None else results[chosen]
    # A condition that looks at a table may be testing for the columns that its branches name.
    tested = call.evaluator.computed("if", conditions, call.at).tables
    branches = (
        call.plans.guarded(table) if tested or chosen not in (None, index) else table
        for index, each in enumerate(results)
        if (table := _table_in(call, each))
    )
    return PassThrough((Either(tuple(branches)), *tested))


def _tried(call: Call, tried: Value, fallback: Sequence[Value]) -> Value:
    results = [call.evaluator.apply(each, [], call.at) if isinstance(each, Closure) else each for each in fallback]
    if isinstance(tried, Relation):
        tried = call.plans.guarded(call.evaluator.table(tried, call.at))
        if results:
            return Either((tried, *filter(None, (_table_in(call, each) for each in results))))
    if not results:
        return {"Value": tried, "HasError": call.evaluator.computed("try", [tried], call.at)}
    return tried if isinstance(tried, str | Location) else _any_of(call, [tried, *results])


def _table_in(call: Call, result: Value) -> Relation | None:
    return call.evaluator.table(result, call.at) if may_be_table(result) else None


def _any_of(call: Call, results: Sequence[Value]) -> Value:
    return call.unknown(may_be_table=any(map(may_be_table, results)))


def may_be_table(value: Value) -> bool:
    return isinstance(value, Relation | Location | Dataflow) or (isinstance(value, Dynamic) and value.may_be_table)
