"""Converts SQL queries to logical plans."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace
from sqlglot import exp

from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, ColumnRef, refs_in
from lakegate.scanner.columns.relations import (
    UNKNOWN_ROWS,
    Join,
    Opaque,
    PassThrough,
    Project,
    Relation,
    RenameAll,
    RowEffect,
    SubqueryAlias,
    Union,
    declared,
    join_type,
)
from lakegate.scanner.model import SourceLine
from lakegate.scanner.names import HOLE, is_temporary, split_name
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.expressions import SqlExpressions
from lakegate.scanner.sql.parsing import StatementPosition, table_parts

_LATE_FILTERS = ("having", "qualify", "limit")
_SORTS = ("order", "sort", "cluster", "distribute")
_NAME_A_TABLE = ("table_changes", "identifier")


class QueryReader(Struct, frozen=True):
    """Reads queries in one scope."""

    session: ScanSession
    origin: StatementPosition
    ctes: Mapping[str, Relation] = {}
    outer: tuple[Relation, ...] = ()

    def with_ctes(self, node: exp.Expr) -> "QueryReader":
        if not (clause := node.args.get("with_")):
            return self
        ctes = dict(self.ctes)
        scope = replace(self, ctes=ctes)
        for cte in clause.expressions:
            name = cte.alias.lower()
            if clause.args.get("recursive") or self.origin.dialect == "tsql":
                ctes[name] = UNKNOWN_ROWS
            ctes[name] = scope._labelled(scope.query(cte.this), cte)
        return scope

    def query(self, node: exp.Expr) -> Relation:
        scope = self.with_ctes(node)
        if isinstance(node, exp.Select):
            return scope._select(node)
        if isinstance(node, exp.SetOperation):
            return scope._set_operation(node)
        return scope.source(node)

    def source(self, node: exp.Expr, left: Relation | None = None, with_joins: bool = True) -> Relation:
        """Converts an item of a FROM clause. A lateral one may refer to the columns of `left`."""
        if isinstance(node, exp.Table):
            relation = self._table(node)
        elif isinstance(node, exp.Subquery):
            relation = self.query(node.this)
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery) and left:
            relation = self._labelled(replace(self, outer=(left, *self.outer)).query(node.this.this), node.this)
        elif isinstance(node, exp.Lateral) and node.this and not node.this.find(exp.Func, exp.Query):  # APPLY a table.
            parts = [part.name for part in node.this.find_all(exp.Identifier, bfs=False)]
            relation = self._named(parts or [HOLE], self.origin.locate(node))
        else:
            relation = Opaque((self.using(left or UNKNOWN_ROWS, node.iter_expressions()),), self.origin.locate(node))
        if pivots := node.args.get("pivots"):
            relation = self._labelled(Opaque((relation,), self.origin.locate(node)), pivots[-1])
        relation = self._labelled(relation, node)
        return self.joined(relation, node) if with_joins else relation

    def joined(self, left: Relation, node: exp.Expr) -> Relation:
        joins, laterals = node.args.get("joins") or (), node.args.get("laterals") or ()
        # sqlglot keeps the two apart, so which came first is lost. A condition may name any lateral view's columns.
        later = (UNKNOWN_ROWS,) if laterals else ()
        for join in joins:
            right = self.source(join.this, left)
            nested: list[Relation] = []
            reader = self.expressions(Join((left, right)), nested, later)
            condition = reader.mentions(join.args.get("on"))
            using = tuple(ColumnRef((key.name,), self.origin.locate(key)) for key in join.args.get("using") or ())
            how = join_type(f"{join.side} {join.kind}")
            left = self.session.step(Join((left, right), using, condition, how, self.origin.locate(join)))
            if join.method == "NATURAL" or any(HOLE in ref.parts[0] for ref in using):
                left = Opaque((left,), self.origin.locate(join))
            left = PassThrough((left, *nested)) if nested else left
        for lateral in laterals:
            left = Join((left, self.source(lateral, left)))
        return left

    def using(
        self,
        relation: Relation,
        nodes: Iterable[exp.Expr | None],
        looks_back: bool = False,
        effect: RowEffect | None = None,
    ) -> Relation:
        """Records that `relation` must have the columns that `nodes` name, and is fed by their subqueries."""
        nested: list[Relation] = []
        if not (scalars := self.expressions(relation, nested).mentions(*nodes)):
            return relation
        at = next((ref.at for ref in refs_in(scalars)), self.origin.start) if effect else None
        return self.session.step(PassThrough((relation, *nested), scalars, looks_back, effect, at))

    def expressions(self, over: Relation, nested: list[Relation], also: tuple[Relation, ...] = ()) -> SqlExpressions:
        """A reader that adds the subqueries it meets to `nested`."""

        def subquery(node: exp.Expr) -> Relation:
            nested.append(replace(self, outer=(over, *self.outer)).query(node))
            return nested[-1]

        return SqlExpressions(self.session, self.origin, subquery, self.outer + also)

    def _select(self, node: exp.Select) -> Relation:
        clause = node.args.get("from_")
        rows = self.joined(self.source(clause.this), node) if clause else declared((), self.origin.start)
        rows = self.using(rows, [node.args.get("where")], effect=RowEffect.FILTER)
        rows = self.using(rows, node.args.get("windows") or ())
        nested: list[Relation] = []
        reader = self.expressions(rows, nested)
        items: list[ColumnExpr] = [reader.item(item) for item in node.expressions]
        if reader.has_hole:
            items.append(UNKNOWN_EXPR)
        at = next((item.at for item in items if hasattr(item, "at")), self.origin.start)
        rows = self.session.step(Project((rows, *nested), tuple(items), at))
        if group := node.args.get("group"):
            keys = [_by_position(key, node) for key in group.iter_expressions()]
            rows = self.using(rows, keys, looks_back=True, effect=RowEffect.GROUPING)
        rows = self.using(rows, map(node.args.get, _LATE_FILTERS), looks_back=True, effect=RowEffect.FILTER)
        if node.args.get("distinct"):
            rows = PassThrough((rows,), effect=RowEffect.DEDUPLICATION, at=at)
        return self.using(rows, map(node.args.get, _SORTS), looks_back=True)

    def _set_operation(self, node: exp.Expr) -> Relation:
        operations = []
        while isinstance(node, exp.SetOperation):  # A long chain leans left, and is too deep for recursion.
            operations.append(node)
            node = node.this
        rows, at = self.query(node), self.origin.start
        for operation in reversed(operations):
            rows = Union((rows, self.query(operation.expression)), at, how=operation.key)
            if operation.args.get("distinct"):
                rows = PassThrough((rows,), effect=RowEffect.DEDUPLICATION, at=at)
        return rows

    def _table(self, node: exp.Table) -> Relation:
        this, at = node.this, self.origin.locate(node)
        if isinstance(this, exp.Func):
            if this.name.lower() not in _NAME_A_TABLE or not this.expressions:
                return Opaque((self.using(UNKNOWN_ROWS, [this]),))
            name = this.expressions[0]
            rows = self.session.read((name.is_string and split_name(name.name)) or [HOLE], at)
            return rows if this.name.lower() == "identifier" else Opaque((rows,))
        rows = self._named(table_parts(node) or [HOLE], at)
        return Opaque((rows,)) if node.args.get("version") else rows  # An older version may have other columns.

    def _named(self, parts: list[str], at: SourceLine) -> Relation:
        if len(parts) == 1 and parts[0].lower() in self.ctes:
            return self.ctes[parts[0].lower()]
        if is_temporary(parts):
            return self.session.view(parts) or UNKNOWN_ROWS
        return self.session.read(parts, at)

    def _labelled(self, relation: Relation, node: exp.Expr) -> Relation:
        if not isinstance(alias := node.args.get("alias"), exp.TableAlias):
            return relation
        names = tuple(column.name for column in alias.columns)
        if HOLE in alias.name or any(HOLE in name for name in names):  # Unknown text there may join other tables.
            return Opaque((relation,))
        if names:
            relation = RenameAll((relation,), names, self.origin.locate(alias.columns[0]))
        return SubqueryAlias((relation,), alias.name) if alias.name else relation


def _by_position(key: exp.Expr, query: exp.Select) -> exp.Expr:
    """`GROUP BY 1` means the first item of the select list."""
    index = int(key.name) - 1 if isinstance(key, exp.Literal) and key.is_int and len(key.name) < 6 else -1
    return query.expressions[index].unalias() if 0 <= index < len(query.expressions) else key
