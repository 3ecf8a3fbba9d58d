"""The `Table.*` steps that filter, order, group, join or append rows."""

from collections.abc import Callable, Iterator
from functools import reduce

from lakegate.scanner.columns.expressions import ColumnExpr, ColumnRef, Computed
from lakegate.scanner.columns.relations import (
    Join,
    PassThrough,
    Project,
    Relation,
    RowEffect,
    Union,
    WithColumns,
    join_type,
)
from lakegate.scanner.items.power_query.calls import Call, NotFollowed
from lakegate.scanner.items.power_query.column_steps import is_shadowed, named, typed
from lakegate.scanner.items.power_query.values import Closure, Symbol, Value

_EFFECTS = {
    None: "Buffer StopFolding Sort ReverseRows ReorderColumns AddKey",
    RowEffect.DEDUPLICATION: "Distinct",
    RowEffect.FILTER: "SelectRows FirstN LastN Skip Range RemoveFirstN RemoveLastN RemoveRows AlternateRows MaxN MinN "
    "RemoveRowsWithErrors SelectRowsWithErrors",
}
KEEP_COLUMNS = {f"Table.{name}": effect for effect, names in _EFFECTS.items() for name in names.split()}


def keep_columns(call: Call) -> Relation:
    """The second argument is a function of a row, the names of columns, or a number of rows."""
    criteria, effect = list(_flattened(call.arg(1))), KEEP_COLUMNS[call.name]
    names = [each for each in criteria if isinstance(each, str)]
    functions = [(each, None) for each in criteria if isinstance(each, Closure)]
    values, inputs = call.over_rows(call.table(having=names), functions)
    numbers = [each for each in (*criteria, *call.arguments[2:]) if isinstance(each, float)]
    scalars: tuple[ColumnExpr, ...] = (*call.refs(names), *values)
    if effect is RowEffect.FILTER and call.name != "Table.SelectRows":
        scalars = (Computed(scalars, text=f"{call.name} {numbers}"),)
    return PassThrough(inputs, scalars, effect=effect, at=call.at)


def group(call: Call) -> Relation:
    keys, aggregates = call.names(1), call.specifications(2)
    values, (table, *others) = call.over_rows(call.table(having=keys), ((each, None) for _, each, _ in aggregates))
    groups = PassThrough((table, *others), call.refs(keys), effect=RowEffect.GROUPING, at=call.at)
    pairs = zip(aggregates, values, strict=True)
    items = (named(call, name, typed(call, value, kind)) for (name, _, kind), value in pairs)
    return Project((groups,), (*call.refs(keys), *items), call.at)


def join(call: Call) -> Relation:
    """A nested join keeps the matching rows in one new column, which a later step expands."""
    keys = call.names(1), call.names(3)
    left, right = call.table(0, keys[0]), call.table(2, keys[1])
    equalities = tuple(
        Computed((ColumnRef((own,), call.at, left), ColumnRef((other,), call.at, right)), text="=")
        for own, other in zip(*keys, strict=False)
    )
    options = (each.name for each in call.arguments[4:] if isinstance(each, Symbol))
    default = "inner" if call.name == "Table.Join" else "left"
    how = join_type(next((name for name in options if name.startswith("JoinKind.")), default))
    if call.name == "Table.Join":
        # Every kind of join, even an anti join, gives the columns of both tables.
        joined = Join((left, right), condition=equalities, how=how, at=call.at)
        return Join((joined, right)) if joined.left_only else joined
    joined = Join((left, Project((right,), (), call.at)), condition=equalities, how=how, at=call.at)
    column = () if is_shadowed(call, left, call.text(4)) else (named(call, call.text(4), Computed(text=call.name)),)
    result = WithColumns((joined,), column)
    call.plans.nested[result] = {call.text(4): right}
    return result


def combine(call: Call) -> Relation:
    if not isinstance(parts := call.arg(0), tuple) or not parts:
        raise NotFollowed
    tables = (call.evaluator.table(each, call.at) for each in parts)
    rows = reduce(lambda left, right: Union((left, right), call.at, by_name=True, allow_missing=True), tables)
    return rows if call.arg(1) is None else Project((rows,), call.refs(call.names(1)), call.at)


def _flattened(criteria: Value) -> Iterator[Value]:
    for each in criteria if isinstance(criteria, tuple) else (criteria,):
        yield from each if isinstance(each, tuple) else (each,)


STEPS: dict[str, Callable[[Call], Relation]] = {
    **dict.fromkeys(KEEP_COLUMNS, keep_columns),
    **dict.fromkeys(("Table.Join", "Table.NestedJoin", "Table.FuzzyNestedJoin", "Table.AddJoinColumn"), join),
    "Table.Group": group,
    "Table.Combine": combine,
}
