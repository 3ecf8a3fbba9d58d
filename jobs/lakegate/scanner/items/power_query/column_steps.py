"""The `Table.*` steps that choose, name, add or change the columns of one table."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from lakegate.scanner.columns.expressions import Alias, Cast, ColumnExpr, Computed
from lakegate.scanner.columns.relations import (
    UNKNOWN_ROWS,
    Drop,
    Join,
    Opaque,
    Project,
    Relation,
    Rename,
    Union,
    WithColumns,
    declared,
)
from lakegate.scanner.items.power_query.calls import Call, NotFollowed, known_name
from lakegate.scanner.items.power_query.values import Closure, Value, stored_type, type_name
from lakegate.scanner.limits import MAX_COLUMNS


def select_columns(call: Call) -> Relation:
    names = call.names(1)
    table = call.table(having=names)
    if not call.has_option("MissingField.UseNull"):
        names = [name for name in names if not call.plans.lacks(table, name)]
    return Project((table,), call.refs(names), call.at)


def remove_columns(call: Call) -> Relation:
    return without(call, call.table(having=call.names(1)), call.names(1))


def rename_columns(call: Call) -> Relation:
    return _renamed(call, call.table(), [(old, known_name(new)) for old, new, _ in call.specifications(1)])


def transform_column_names(call: Call) -> Relation:
    """Also `Table.PrefixColumns`."""
    schema = call.plans.schema(table := call.table())
    if not (names := [each.column.name for each in schema.fields if each.certain or schema.closed]):
        raise NotFollowed
    if not schema.closed:  # The other columns get names that are not known.
        table = Join((Project((table,), call.refs(names), call.at), Opaque((), call.at)))
    if call.name == "Table.PrefixColumns":
        return _renamed(call, table, [(name, f"{call.text(1)}.{name}") for name in names])
    new_names = (known_name(call.evaluator.apply(call.arg(1), [name], call.at)) for name in names)
    return _renamed(call, table, list(zip(names, new_names, strict=True)))


def add_column(call: Call) -> Relation:
    [value], inputs = call.over_rows(call.table(), [(call.arg(2), None)])
    return WithColumns(inputs, (named(call, call.text(1), typed(call, value, call.arg(3))),))


def add_index_column(call: Call) -> Relation:
    """Also `Table.AddRankColumn`."""
    index = call.evaluator.computed(call.name, call.arguments[2:4], call.at).expr
    return WithColumns((call.table(),), (named(call, call.text(1), typed(call, index, call.arg(4))),))


def duplicate_column(call: Call) -> Relation:
    return WithColumns((call.table(having=[call.text(1)]),), (named(call, call.text(2), call.ref(call.text(1))),))


def transform_column_types(call: Call) -> Relation:
    try:
        types = {name: kind for name, kind, _ in call.specifications(1)}
    except NotFollowed:
        return _with_unknown_values(call)
    table = call.table(having=types)
    if isinstance(source := call.arg(0), Relation) and call.plans.widths.get(source) == len(types):
        # A file has only so many columns, and this step names them all.
        table = Project((table,), call.refs(types), call.at)
    return _changed(call, (table,), {name: typed(call, call.ref(name), kind) for name, kind in types.items()})


def transform_columns(call: Call) -> Relation:
    try:
        changes = call.specifications(1)
    except NotFollowed:
        return _with_unknown_values(call)
    table = call.table(having=(name for name, _, _ in changes))
    values, inputs = call.over_rows(table, ((function, name) for name, function, _ in changes))
    pairs = zip(changes, values, strict=True)
    return _changed(call, inputs, {name: typed(call, value, kind) for (name, _, kind), value in pairs})


def replace_values(call: Call) -> Relation:
    """`Table.ReplaceValue`, `FillDown`, `FillUp` and `ExpandListColumn`, whose last argument names the columns."""
    try:
        names = call.names(max(1, len(call.arguments) - 1))
    except NotFollowed:
        return _with_unknown_values(call)
    settings = call.arguments[1:-1]
    functions = [(each, None) for each in settings[:2] if isinstance(each, Closure)]
    values, inputs = call.over_rows(call.table(having=names), functions)
    fixed = call.evaluator.computed("", (each for each in settings if not isinstance(each, Closure)), call.at).expr
    return _changed(call, inputs, {name: Computed((call.ref(name), fixed, *values), text=call.name) for name in names})


def replace_error_values(call: Call) -> Relation:
    try:
        given = {name: call.evaluator.computed("", [value], call.at).expr for name, value, _ in call.specifications(1)}
    except NotFollowed:
        return _with_unknown_values(call)
    values = {name: Computed((call.ref(name), value), text=call.name) for name, value in given.items()}
    return _changed(call, (call.table(having=given),), values)


def split_column(call: Call) -> Relation:
    source, count = call.text(1), call.arg(3)
    if isinstance(count, float) and 0 < count <= MAX_COLUMNS:
        names = [f"{source}.{n + 1}" for n in range(int(count))]
    else:
        names = call.names(3)
    splitter = call.evaluator.computed(call.name, [call.arg(2)], call.at).expr
    parts = (
        named(call, name, Computed((call.ref(source), splitter), text=f"part {n}")) for n, name in enumerate(names)
    )
    return _replacing(call, [source], parts)


def combine_columns(call: Call) -> Relation:
    sources, combiner = call.names(1), call.evaluator.computed(call.name, [call.arg(2)], call.at).expr
    return _replacing(call, sources, [named(call, call.text(3), Computed((*call.refs(sources), combiner)))])


def expand_column(call: Call) -> Relation:
    """`Table.ExpandTableColumn` and `Table.ExpandRecordColumn`."""
    source, inner = call.text(1), call.names(2)
    pairs = list(zip(inner, inner if call.arg(3) is None else call.names(3), strict=False))
    if joined := nested_table(call, source):
        items = tuple(named(call, new, call.ref(old)) for old, new in pairs)
        right = Project((call.plans.requiring(joined, call.refs(inner)),), items, call.at)
        return Join((without(call, call.table(), [source]), right))
    fields = (named(call, new, Computed((call.ref(source),), text=f"[{old}]")) for old, new in pairs)
    return _replacing(call, [source], fields)


def aggregate_column(call: Call) -> Relation:
    source, aggregates = call.text(1), call.specifications(2)
    joined = nested_table(call, source) or Opaque((), call.at)
    joined = call.plans.requiring(joined, call.refs(name for name, _, _ in aggregates))
    values, inputs = call.over_rows(joined, ((function, name) for name, function, _ in aggregates))
    items = tuple(named(call, known_name(new), value) for (_, _, new), value in zip(aggregates, values, strict=True))
    return Join((without(call, call.table(), [source]), Project(inputs, items, call.at)))


def unpivot(call: Call) -> Relation:
    names, made = call.names(1), (call.text(2), call.text(3))
    if call.name == "Table.Unpivot":
        return _replacing(call, names, [named(call, name, Computed(call.refs(names), text=call.name)) for name in made])
    table = call.table(having=names)
    unpivoted = declared(((name, None) for name in made), call.at, table)
    return Join((Project((table,), call.refs(names), call.at), unpivoted))


def pivot(call: Call) -> Relation:
    """The new columns are named after values."""
    sources = [call.text(2), call.text(3)]
    return Join((without(call, call.table(having=sources), sources), Opaque((), call.at)))


def named(call: Call, name: str, value: ColumnExpr) -> Alias:
    return Alias(value, (name,), call.at)


def typed(call: Call, value: ColumnExpr, kind: Value) -> ColumnExpr:
    return Cast(value, stored_type(kind), call.at, type_name(kind)) if type_name(kind) else value


def nested_table(call: Call, column: str) -> Relation | None:
    return call.plans.nested.get(table, {}).get(column) if isinstance(table := call.arg(0), Relation) else None


def without(call: Call, table: Relation, names: Iterable[str]) -> Relation:
    return Drop((table,), call.refs(name for name in names if not is_shadowed(call, table, name)))


def is_shadowed(call: Call, table: Relation, name: str) -> bool:
    """M may have both `status` and `Status`. A plan has only one, which is not the one that is meant here."""
    fields = call.plans.schema(table).find((name,)).fields
    return bool(fields) and all(each.column.name != name for each in fields)


def _renamed(call: Call, table: Relation, pairs: Sequence[tuple[str, str]]) -> Relation:
    pending = {old for old, _ in pairs}
    table = call.checked(table, (old for old, _ in pairs))
    schema = call.plans.schema(table)
    # Unlike Spark, M fails if a column is not there to rename, so the new name is certain.
    unlisted = [old for old, _ in pairs if not (schema.find((old,)).fields or call.plans.lacks(table, old))]
    if unlisted and not call.has_option("MissingField.Ignore"):
        table = WithColumns((table,), tuple(named(call, old, call.ref(old)) for old in unlisted))
    for old, new in pairs:
        pending.discard(old)
        if new in pending:  # The names are exchanged all at once.
            raise NotFollowed
        if is_shadowed(call, table, old):
            table = WithColumns((table,), (named(call, new, call.ref(old)),))
        else:
            table = Rename((table,), old, new, call.at)
    return table


def _changed(call: Call, inputs: tuple[Relation, ...], values: Mapping[str, ColumnExpr]) -> Relation:
    """Changes columns in place. One that is certainly not there is not made by naming it."""
    adds_missing = call.has_option("MissingField.UseNull")
    present = (name for name in values if adds_missing or not call.plans.lacks(inputs[0], name))
    kept = (name for name in present if not is_shadowed(call, inputs[0], name))
    return WithColumns(inputs, tuple(named(call, name, values[name]) for name in kept))


def _replacing(call: Call, sources: Sequence[str], items: Iterable[Alias]) -> Relation:
    table = WithColumns((call.table(having=sources),), made := tuple(items))
    return without(call, table, (name for name in sources if all((name,) != each.names for each in made)))


def _with_unknown_values(call: Call) -> Relation:
    """The table keeps its columns, but any of them may have other values and another type."""
    return Union((call.table(), UNKNOWN_ROWS), call.at)


STEPS: dict[str, Callable[[Call], Relation]] = {
    f"Table.{name}": step
    for names, step in {
        "SelectColumns": select_columns,
        "RemoveColumns": remove_columns,
        "RenameColumns": rename_columns,
        "TransformColumnNames PrefixColumns": transform_column_names,
        "AddColumn": add_column,
        "AddIndexColumn AddRankColumn": add_index_column,
        "DuplicateColumn": duplicate_column,
        "TransformColumnTypes": transform_column_types,
        "TransformColumns": transform_columns,
        "ReplaceValue FillDown FillUp ExpandListColumn": replace_values,
        "ReplaceErrorValues": replace_error_values,
        "SplitColumn": split_column,
        "CombineColumns": combine_columns,
        "ExpandTableColumn ExpandRecordColumn": expand_column,
        "AggregateTableColumn": aggregate_column,
        "Unpivot UnpivotOtherColumns": unpivot,
        "Pivot": pivot,
    }.items()
    for name in names.split()
}
