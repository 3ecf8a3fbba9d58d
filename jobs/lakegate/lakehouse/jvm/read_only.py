"""Spark's own parser has the last word on whether someone's SQL only reads.

The text is parsed and never analysed, since analysis already opens tables and evaluates constant calls.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from lakegate.contracts.sql import (
    CODE_FUNCTIONS,
    HIDES_NAMES,
    OWN_TABLE,
    ROW_GENERATORS,
    RUNS_CODE,
    UNPINNED,
    own_condition,
)
from lakegate.errors import LakegateError, UsageError
from lakegate.lakehouse.jvm.plans import items
from lakegate.lakehouse.jvm.session import IsolatedSession, as_active
from lakegate.lakehouse.spark_errors import describe

if TYPE_CHECKING:
    from pyspark import SparkContext

# What a SELECT is made of. Any other step is refused, so one that a later Spark adds is too.
_READING_STEPS = """
    Aggregate Distinct Except Filter Generate GlobalLimit Intersect Join LateralJoin LocalLimit LocalRelation Offset
    OneRowRelation PipeOperator Pivot Project RepartitionByExpression Sample Sort SubqueryAlias Union Unpivot
    UnresolvedHaving UnresolvedHint UnresolvedInlineTable UnresolvedRelation UnresolvedSubqueryColumnAliases
    UnresolvedTableValuedFunction UnresolvedTVFAliases UnresolvedWith WithWindowDefinition
"""
_REASONS = {
    "ScriptTransformation": RUNS_CODE,
    "RelationTimeTravel": UNPINNED,
    "PlanWithUnresolvedIdentifier": UNPINNED,
    "ExpressionWithUnresolvedIdentifier": HIDES_NAMES,
}
_LEAVES = ("Literal", "UnresolvedAttribute")
_ROLES = {
    "step": "org.apache.spark.sql.catalyst.plans.logical.LogicalPlan",
    "collection": "scala.collection.Iterable",
    "record": "scala.Product",
}


class RefusedSql(LakegateError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"The SQL is refused: {reason}.")


def require_read_only(sql: str, views: Collection[str] = (), *, is_query: bool = False) -> None:
    """Raises `RefusedSql` unless it is one condition, or one query, that reads only `OWN_TABLE` and `views`."""
    from pyspark.sql import SparkSession

    _parser_of(SparkSession.active().sparkContext).require(sql, frozenset({OWN_TABLE, *views}), is_query)


class _Parser:
    def __init__(self) -> None:
        from pyspark.sql import SparkSession

        session: Any = IsolatedSession(SparkSession.active()).spark
        self._session = session
        self._parser = self._session._jsparkSession.sessionState().sqlParser()
        for_name = self._session._jvm.org.apache.spark.util.Utils.classForName
        self._classes = {role: for_name(name, True, False) for role, name in _ROLES.items()}
        self._roles: dict[str, str | None] = {}
        self.require = lru_cache(maxsize=4096)(self._require)

    def _require(self, sql: str, views: frozenset[str], is_query: bool) -> None:
        try:
            with as_active(self._session):
                if is_query:
                    root = self._parser.parsePlan(sql)
                else:
                    # Whole both alone and in brackets, it cannot reach into the query that it is put in.
                    self._parser.parseExpression(sql)
                    root = self._parser.parseExpression(f"({sql})")
        except Exception as error:
            raise RefusedSql(describe(error).rstrip(".")) from None
        pending = [(root, views)]
        while pending:
            pending += self._parts(*pending.pop())

    def _parts(self, node: Any, visible: frozenset[str]) -> list[tuple[Any, frozenset[str]]]:
        """Judges a node, and gives all its fields: `children` would leave out subqueries and WITH clauses."""
        if not hasattr(node, "getClass"):
            return []
        name, role = self._kind(node)
        if name in _LEAVES:
            return []
        if name in _REASONS:
            raise RefusedSql(_REASONS[name])
        if role == "step" and name not in _READING_STEPS.split():
            raise RefusedSql(f"Spark reads it as {name}, and a check may only read")
        match name:
            case "UnresolvedRelation" if _bare_name(node.multipartIdentifier()) not in visible:
                raise RefusedSql(UNPINNED)
            case "UnresolvedTableValuedFunction" if _bare_name(node.name()) not in ROW_GENERATORS:
                raise RefusedSql(UNPINNED)
            case "UnresolvedFunction" if node.nameParts().last().lower() in CODE_FUNCTIONS:
                raise RefusedSql(RUNS_CODE)
            case "UnresolvedWith":
                return self._common_tables(node, visible)
        if role == "collection":
            return [(part, visible) for part in items(node.toVector())]
        return [(node.productElement(index), visible) for index in range(node.productArity() if role else 0)]

    def _common_tables(self, node: Any, visible: frozenset[str]) -> list[tuple[Any, frozenset[str]]]:
        """Before a common table expression is defined, its name means a table of the catalog."""
        is_recursive = not self._session.version.startswith("3.") and node.allowRecursion()
        parts = []
        for relation in items(node.cteRelations()):
            after = visible | {relation.productElement(0).lower()}
            parts.append((relation.productElement(1), after if is_recursive else visible))
            visible = after
        return [*parts, (node.child(), visible)]

    def _kind(self, node: Any) -> tuple[str, str | None]:
        """The name of its class, and which of `_ROLES` it has."""
        if (name := node.getClass().getName()) not in self._roles:
            self._roles[name] = next((role for role, kind in self._classes.items() if kind.isInstance(node)), None)
        return name.rpartition(".")[2], self._roles[name]


@lru_cache(maxsize=1)
def _parser_of(context: SparkContext) -> _Parser:
    """Once Spark has been stopped and started, there is a new one."""
    return _Parser()


def _bare_name(parts: Any) -> str | None:
    return str(parts.head()).lower() if parts.size() == 1 else None


def require_own_condition(argument: str, sql: str | None) -> None:
    """Raises `UsageError` unless Spark too reads an argument as one condition on the table's own columns."""
    if sql is None:
        return
    try:
        require_read_only(own_condition(argument, sql))
    except RefusedSql as error:
        raise UsageError(f"{argument} cannot be used. {error}") from None
