"""Converts SQL expressions to column expressions."""

from collections.abc import Callable

from msgspec.structs import replace
from sqlglot import exp

from lakegate.scanner.columns.default_names import AGGREGATES, called
from lakegate.scanner.columns.expressions import (
    PARENTHESES,
    UNKNOWN_EXPR,
    Alias,
    Cast,
    ColumnExpr,
    ColumnRef,
    Computed,
    Star,
    Subquery,
    refs_in,
)
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.columns.types import BOOLEAN, FIXED_TYPES, STRING, TYPED_BY_OPERANDS, literal_type
from lakegate.scanner.names import HOLE
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.parsing import StatementPosition, data_type

_FUNCTIONS = {name.replace("_", ""): name for name in (*FIXED_TYPES, *TYPED_BY_OPERANDS)} | {
    "tsordstodate": "to_date",
    "timetostr": "date_format",
    **dict.fromkeys(("eq", "neq", "gt", "gte", "lt", "lte", "and", "or", "not", "is", "in", "like"), "predicate"),
}
_NAME_NO_COLUMN = (exp.Literal, exp.DataType, exp.NextValueFor)
_WRAPPERS = (exp.Paren, exp.Where, exp.Having, exp.Qualify)
_DATE_PARTS = frozenset("year quarter month week day dayofyear hour minute second millisecond microsecond".split())


class SqlExpressions:
    """Converts the expressions of one query, and calls `subquery` for each query nested in them."""

    def __init__(
        self,
        session: ScanSession,
        origin: StatementPosition,
        subquery: Callable[[exp.Expr], Relation],
        outer: tuple[Relation, ...],
    ) -> None:
        self._session = session
        self._origin = origin
        self._subquery = subquery
        self._outer = outer
        self.has_hole = False
        """Whether unknown text stood where a name would. It could be any SQL, even several columns."""

    def item(self, node: exp.Expr) -> ColumnExpr:
        """Converts an item of a select list, which may have a name."""
        if isinstance(node, exp.Alias | exp.Aliases):
            labels = node.expressions or [node.args["alias"]]
            names = tuple(label.name for label in labels)
            return Alias(self._scalar(node.this), names, self._origin.locate(labels[0]))
        star = node.this if isinstance(node, exp.Column) else node
        if not isinstance(star, exp.Star):
            return self._scalar(node)
        without = [self._scalar(column) for column in star.args.get("except_") or ()]
        refs = tuple(ref for ref in without if isinstance(ref, ColumnRef))
        if len(refs) < len(without) or star.args.get("replace") or star.args.get("rename"):
            return UNKNOWN_EXPR
        return Star(node.text("table") or None, refs)

    def mentions(self, *nodes: exp.Expr | None) -> tuple[ColumnExpr, ...]:
        """Converts nodes whose names and types do not matter. A long chain of operators is too deep for recursion."""
        made: list[ColumnExpr] = []
        pending: list[exp.Expr | tuple[str, int]] = [node for node in reversed(nodes) if node]
        while pending:
            node = pending.pop()
            if isinstance(node, tuple):
                text, start = node
                made[start:] = [Computed(tuple(made[start:]), text=text)]
            elif isinstance(node, exp.Column):
                made.append(self._ref(node))
            elif isinstance(node, exp.Query):
                made.append(Subquery(self._subquery(node)))
            elif isinstance(node, exp.Lambda):  # sqlglot knows its parameters only in the case that declares them.
                made.append(self._lambda(node))
            elif isinstance(node, _NAME_NO_COLUMN):
                made.append(Computed(text=_literal(node)))
            elif isinstance(node, _WRAPPERS):
                pending.append(node.this)
            else:
                children = list(node.iter_expressions(reverse=True))
                is_dated = isinstance(node, exp.Anonymous) and children and _is_unit(children[-1], node)
                unit = children.pop().name.lower() if is_dated else ""
                pending += [(_operator(node) + unit, len(made)), *children]
        return tuple(made)

    def _lambda(self, node: exp.Lambda) -> ColumnExpr:
        own = {parameter.name.lower() for parameter in node.expressions}
        refs = (ref for ref in refs_in(self.mentions(node.this)) if ref.parts[0].lower() not in own)
        shape = (_literal(each) if isinstance(each, exp.Literal) else each.key for each in node.this.walk())
        return Computed(tuple(refs), text=" ".join(shape))

    def _scalar(self, node: exp.Expr, depth: int = 0) -> ColumnExpr:
        is_spark = self._origin.dialect == "spark"
        if isinstance(node, exp.Column):
            return self._ref(node)
        if isinstance(node, exp.Cast) and depth < 4:
            value = self._scalar(node.this, depth + 1)
            kind = data_type(to := node.args["to"], self._origin.dialect)
            return Cast(value, kind, self._origin.locate(node), "" if kind else _literal(to))
        if isinstance(node, exp.Literal) and is_spark:
            is_whole = not node.is_string and node.name.isdecimal() and len(node.name) < 20
            kind = STRING if node.is_string else literal_type(int(node.name)) if is_whole else None
            return Computed(type=kind, text=_literal(node))
        if isinstance(node, exp.Boolean):
            return Computed(type=BOOLEAN, text=_operator(node))
        if isinstance(node, exp.Window) and depth < 4:
            others = self.mentions(*(child for child in node.iter_expressions() if child is not node.this))
            return Computed((self._scalar(node.this, depth + 1), *others), "over")
        function = _FUNCTIONS.get(node.key, "") if is_spark else ""
        # sqlglot gives one node for `nvl` and `coalesce`, so other functions' names cannot be told from the tree.
        if function in AGGREGATES and isinstance(node.this, exp.Column | exp.Star) and not node.expressions:
            return called(function, [self.item(node.this)])
        if function in TYPED_BY_OPERANDS and depth < 4:
            return Computed(tuple(self._scalar(child, depth + 1) for child in node.iter_expressions()), function)
        [value] = self.mentions(node)
        return (
            replace(value, function=function) if isinstance(value, Computed) else Computed((value,), text=PARENTHESES)
        )

    def _ref(self, column: exp.Column) -> ColumnExpr:
        if not isinstance(column.this, exp.Identifier):
            return UNKNOWN_EXPR
        parts = tuple([part.name for part in column.parts]) if column.args.get("table") else (column.this.name,)
        if HOLE in "".join(parts):
            self.has_hole = True
            return UNKNOWN_EXPR
        if self._session.may_be_no_column(parts[-1]):
            return UNKNOWN_EXPR
        return ColumnRef(parts, self._origin.locate(column.this), outer=self._outer)


def _operator(node: exp.Expr) -> str:
    """Returns the node's kind and its settings, such as a function's name or the direction of a sort."""
    settings = [
        f"{key}={value}".lower()
        for key, value in node.args.items()
        if value and key != "quoted" and isinstance(value, str | bool)
    ]
    return " ".join([node.key, *sorted(settings)]) if settings else node.key


def _literal(node: exp.Expr) -> str:
    if isinstance(node, exp.Literal):
        return repr(node.this) if node.is_string else str(node.this)
    return node.sql(comments=False).lower()


def _is_unit(first: exp.Expr, function: exp.Anonymous) -> bool:
    """Whether the first argument of a function that sqlglot does not know is a date unit and not a column."""
    return first.name.lower() in _DATE_PARTS or function.name.lower() == "date_bucket"
