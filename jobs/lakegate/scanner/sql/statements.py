"""What each kind of SQL statement writes."""

from collections.abc import Callable, Iterable

from sqlglot import exp

from lakegate.scanner.columns.expressions import Alias, ColumnRef, Computed
from lakegate.scanner.columns.merges import control_columns, merged, with_assignments
from lakegate.scanner.columns.relations import (
    TARGET_ROWS,
    UNKNOWN_ROWS,
    BaseTable,
    ByPosition,
    Drop,
    Join,
    Opaque,
    PassThrough,
    Relation,
    Rename,
    RenameAll,
    RowEffect,
    SubqueryAlias,
    TargetRows,
    WithColumns,
    declared,
)
from lakegate.scanner.model import WriteKind
from lakegate.scanner.names import HOLE, is_temporary
from lakegate.scanner.sql.parsing import data_type, table_parts
from lakegate.scanner.sql.queries import QueryReader


def run_statement(node: exp.Expr, scope: QueryReader) -> Relation | None:
    """Returns the statement's result, or None if it is of an unknown kind."""
    if isinstance(node, exp.Query | exp.Values):
        rows = scope.query(node)
        first = node
        while isinstance(first, exp.SetOperation):
            first = first.this
        if into := first.args.get("into"):
            _write(scope, into.this, WriteKind.REPLACE, rows)
        return rows
    if not (handler := _HANDLERS.get(type(node))):
        return None
    handler(node, scope.with_ctes(node))
    return UNKNOWN_ROWS


def _write(
    scope: QueryReader, table: exp.Expr, kind: WriteKind, rows: Relation, control_columns: frozenset[str] = frozenset()
) -> None:
    parts, session = table_parts(table) or [HOLE], scope.session
    if len(parts) == 1 and parts[0].lower() in scope.ctes:
        _write_through(scope, scope.ctes[parts[0].lower()], table, rows)
    elif is_temporary(parts):
        earlier = None if kind in (WriteKind.REPLACE, WriteKind.CREATE) else session.view(parts) or UNKNOWN_ROWS
        changed = Opaque if kind is WriteKind.ALTER else PassThrough
        session.define_view(parts[0], changed((earlier, rows)) if earlier else rows)
    elif (view := session.view(parts)) and kind not in (WriteKind.REPLACE, WriteKind.CREATE):
        _write_through(scope, view, table, rows)
    else:
        session.write(parts, scope.origin.locate(table), kind, rows, control_columns=control_columns)


def _write_through(scope: QueryReader, view: Relation, table: exp.Expr, rows: Relation) -> None:
    """Changing a view or CTE changes the table that it selects from."""
    while view.inputs:
        view = view.inputs[0]
    target = view.read.name if isinstance(view, BaseTable) else [HOLE]
    scope.session.write(target, scope.origin.locate(table), WriteKind.CHANGE, Opaque((rows,)))


def _table_and_columns(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    if isinstance(node, exp.Schema):
        return node.this, [item for item in node.expressions if isinstance(item, exp.Identifier | exp.ColumnDef)]
    return node, []


def _definitions(scope: QueryReader, columns: Iterable[exp.Expr]) -> tuple[Alias, ...]:
    types = ((column, data_type(column.args.get("kind"), scope.origin.dialect)) for column in columns)
    return tuple(Alias(Computed(type=kind), (column.name,), scope.origin.locate(column)) for column, kind in types)


def _create(node: exp.Expr, scope: QueryReader) -> None:
    if node.text("kind").upper() not in ("TABLE", "VIEW"):
        return
    table, columns = _table_and_columns(node.this)
    at = scope.origin.locate(table)
    properties = {type(item): item for item in getattr(node.args.get("properties"), "expressions", ())}
    model = node.args.get("clone") or properties.get(exp.LikeProperty)
    kind = WriteKind.REPLACE if node.args.get("replace") else WriteKind.CREATE
    if query := node.expression or (model and model.this):
        rows = scope.query(query)
        names = tuple(column.name for column in columns)
        rows = RenameAll((rows,), names, at) if names and HOLE not in "".join(names) else rows
        kind = kind if node.args.get("exists") else WriteKind.REPLACE
    elif columns:
        partitions = getattr(getattr(properties.get(exp.PartitionedByProperty), "this", None), "expressions", ())
        columns += [column for column in partitions if isinstance(column, exp.ColumnDef)]
        rows = WithColumns((declared((), at),), _definitions(scope, columns))
    else:
        path = _location(properties)
        rows = scope.session.read(path, at) if path and exp.TemporaryProperty in properties else UNKNOWN_ROWS
    if exp.TemporaryProperty in properties and scope.origin.dialect == "spark":
        prefix = "global_temp." if exp.GlobalProperty in properties else ""
        scope.session.define_view(prefix + table.name, rows)
    else:
        _write(scope, table, kind, rows)


def _location(properties: dict[type, exp.Expr]) -> str | None:
    options = (option for item in properties.values() for option in item.find_all(exp.Property))
    return next((option.text("value") for option in options if option.name.lower() == "path"), None)


def _cache(node: exp.Expr, scope: QueryReader) -> None:
    if node.expression:
        scope.session.define_view(node.this.name, scope.query(node.expression))


def _insert(node: exp.Expr, scope: QueryReader) -> None:
    table, columns = _table_and_columns(node.this)
    query = node.expression or node.args.get("source")
    rows = scope.query(query) if query else UNKNOWN_ROWS
    if isinstance(table, exp.Directory):
        return scope.session.write(table.name, scope.origin.start, WriteKind.REPLACE, rows)
    # T-SQL's `INSERT INTO t (a, b)` can come back as an alias with columns.
    columns = columns or list(getattr(table.args.get("alias"), "columns", ()))
    fixed = [item.this for item in getattr(table.args.get("partition"), "expressions", ()) if isinstance(item, exp.EQ)]
    at = scope.origin.locate(table)
    if names := tuple(column.name for column in columns if HOLE not in column.name):
        others = [*fixed, *(column for column in columns if HOLE in column.name)]
        rows = RenameAll((rows if len(names) == len(columns) else Opaque((rows,), at),), names, at, keeps_types=False)
        rows = WithColumns((rows,), _definitions(scope, others))
    elif columns or fixed or not node.args.get("by_name"):
        rows = ByPosition((rows,), at)
    replaces = node.args.get("overwrite") or node.args.get("where")
    return _write(scope, table, WriteKind.OVERWRITE if replaces else WriteKind.APPEND, rows)


def _merge(node: exp.Expr, scope: QueryReader) -> None:
    source, target, at = scope.source(node.args["using"]), node.this.alias_or_name, scope.origin.locate(node.this)
    both = Join((SubqueryAlias((TARGET_ROWS,), target), source))
    nested: list[Relation] = []
    reader = scope.expressions(both, nested)
    whens = node.args["whens"].expressions
    actions = [when.args["then"] for when in whens]
    pairs: list[tuple[exp.Expr, exp.Expr]] = []
    for action in actions:
        pairs += [(pair.this, pair.expression) for pair in action.expressions if isinstance(pair, exp.EQ)]
        values = getattr(action.args.get("expression"), "expressions", ())
        pairs += zip(getattr(action.this, "expressions", ()), values, strict=False)
    assigned = [Alias(reader.mentions(value)[0], (name.name,), scope.origin.locate(name)) for name, value in pairs]
    conditions = reader.mentions(*(when.args.get("condition") for when in whens))
    verbs = [Computed(text=action.key if action.key != "var" else action.name.lower()) for action in actions]
    on = reader.mentions(node.args.get("on"))
    unnamed = reader.mentions(*(action.args.get("expression") for action in actions if not action.this))
    used = scope.session.step(PassThrough((both, *nested), (*assigned, *unnamed)))
    used = scope.session.step(PassThrough((used,), (*on, *conditions, *verbs), effect=RowEffect.MERGE, at=at))
    takes_all = any(isinstance(part, exp.Star) for action in actions for part in (action.this, *action.expressions))
    lists_all = any(isinstance(action, exp.Insert) and isinstance(action.this, exp.Tuple) for action in actions)
    rows = PassThrough((merged(both, assigned, takes_all, lists_all, at), used))
    _write(scope, node.this, WriteKind.MERGE, rows, control_columns(conditions, (*on, *assigned), target))


def _change(node: exp.Expr, scope: QueryReader) -> None:
    """UPDATE and DELETE. In T-SQL the target may be an alias, which the FROM clause explains."""
    named = (node.args.get("tables") or [node.this])[0]
    clause = node.args.get("from_")
    first = clause.this if clause else node.this or named
    joins = first.args.get("joins") or ()
    tables = [first, *(join.this for join in joins), *(node.args.get("using") or ())]
    spelled = [part.lower() for part in table_parts(named)]
    same = (t for t in tables if spelled in ([t.alias.lower()], [t.name.lower()], [p.lower() for p in table_parts(t)]))
    target = next(same, named)
    rows: Relation = SubqueryAlias((TARGET_ROWS,), target.alias_or_name)
    for table in tables:
        if table is not target:
            rows = Join((rows, scope.source(table, rows, with_joins=False)))
    nested: list[Relation] = []
    reader = scope.expressions(rows, nested)
    assigned = tuple(
        Alias(reader.mentions(pair.expression)[0], (pair.this.name,), scope.origin.locate(pair.this))
        for pair in node.expressions
        if isinstance(pair, exp.EQ)
    )
    conditions = [node.args.get("where"), *(join.args.get("on") for join in joins)]
    used = scope.using(scope.session.step(PassThrough((rows, *nested), assigned)), conditions, effect=RowEffect.FILTER)
    _write(scope, target, WriteKind.CHANGE, Opaque((with_assignments(TargetRows((used,)), rows, assigned),)))


def _truncate(node: exp.Expr, scope: QueryReader) -> None:
    for table in node.expressions:
        _write(scope, table, WriteKind.CHANGE, UNKNOWN_ROWS)


def _copy(node: exp.Expr, scope: QueryReader) -> None:
    table, _ = _table_and_columns(node.this)
    files = [scope.session.read(file.name, scope.origin.locate(table)) for file in node.args.get("files") or ()]
    _write(scope, table, WriteKind.APPEND, Opaque(tuple(files)))


def _alter(node: exp.Expr, scope: QueryReader) -> None:
    rows: Relation = UNKNOWN_ROWS
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.AlterRename):
            scope.session.drop_table(table_parts(node.this) or [HOLE])
            return _write(scope, action.this, WriteKind.REPLACE, scope.source(node.this))
        if isinstance(action, exp.Query):
            return _write(scope, node.this, WriteKind.REPLACE, scope.query(action))
        if isinstance(action, exp.RenameColumn):
            new, at = action.args["to"].name, scope.origin.locate(action)
            rows = WithColumns((Rename((rows,), action.this.name, new, at),), _definitions(scope, [action.args["to"]]))
        elif isinstance(action, exp.Drop) and action.text("kind").upper().startswith("COLUMN"):
            names = action.find_all(exp.Identifier)
            rows = Drop((rows,), tuple(ColumnRef((name.name,), scope.origin.locate(name)) for name in names))
        elif isinstance(action, exp.Schema | exp.ColumnDef):
            rows = WithColumns((rows,), _definitions(scope, _table_and_columns(action)[1] or [action]))
    return _write(scope, node.this, WriteKind.ALTER, rows)


_HANDLERS: dict[type, Callable[[exp.Expr, QueryReader], None]] = {
    exp.Create: _create,
    exp.Cache: _cache,
    exp.Insert: _insert,
    exp.Merge: _merge,
    exp.Update: _change,
    exp.Delete: _change,
    exp.TruncateTable: _truncate,
    exp.Copy: _copy,
    exp.Alter: _alter,
}
