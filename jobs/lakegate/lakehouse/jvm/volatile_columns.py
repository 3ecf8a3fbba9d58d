"""The columns of a batch that differ on every try, though the batch is the same."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

from lakegate.lakehouse.jvm.plans import class_of, items

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_CLOCK_OR_CHANCE = {
    *("CurrentTimestamp", "Now", "CurrentDate", "LocalTimestamp", "CurrentTime", "CurrentBatchTimestamp"),
    *("Uuid", "Rand", "Randn", "RandStr", "Uniform"),
}
_READS_OTHER_ROWS = ("AggregateExpression", "WindowExpression", "Subquery", "ListQuery", "Exists")


class _Provenance(IntEnum):
    """What an expression is made from. That is the greatest of what its parts are made from."""

    CONSTANT = 0
    CLOCK_OR_CHANCE = 1
    INPUT = 2


def volatile_columns(frame: DataFrame) -> list[str]:
    """Those that the plan makes from non-deterministic functions, and from no input column."""
    plan = frame._jdf.queryExecution().analyzed()
    found = _volatile_ids(plan, _clock_pattern(frame))
    return [column.name() for column in items(plan.output()) if column.exprId().id() in found] if found else []


def is_repeatable(frame: DataFrame) -> bool:
    """Whether nothing in its plan depends on chance or on the clock."""
    plan = frame._jdf.queryExecution().analyzed()
    return bool(plan.deterministic() and not plan.containsPattern(_clock_pattern(frame)))


def _clock_pattern(frame: DataFrame) -> Any:
    return getattr(frame.sparkSession._jvm, "org.apache.spark.sql.catalyst.trees.TreePattern").CURRENT_LIKE()


def _volatile_ids(plan: Any, clock: Any) -> set[int]:
    if plan.deterministic() and not plan.containsPattern(clock):
        return set()
    children = items(plan.children())
    below = [_volatile_ids(child, clock) for child in children]
    if class_of(plan) == "Union":
        columns = zip(*(items(each.output()) for each in (plan, *children)), strict=True)
        return {
            own.exprId().id()
            for own, *parts in columns
            if all(part.exprId().id() in ids for part, ids in zip(parts, below, strict=True))
        }
    found = set().union(*below)
    if class_of(plan) in ("Project", "Aggregate"):
        aliases = (each for each in items(plan.expressions()) if class_of(each) == "Alias")
        found |= {each.exprId().id() for each in aliases if _provenance(each, found) is _Provenance.CLOCK_OR_CHANCE}
    return found


def _provenance(expression: Any, volatile: set[int]) -> _Provenance:
    name = class_of(expression)
    if name == "AttributeReference":
        return _Provenance.CLOCK_OR_CHANCE if expression.exprId().id() in volatile else _Provenance.INPUT
    if name == "Literal":
        return _Provenance.CONSTANT
    parts = [_provenance(child, volatile) for child in items(expression.children())]
    if name in _CLOCK_OR_CHANCE:
        return max([_Provenance.CLOCK_OR_CHANCE, *parts])
    return _Provenance.INPUT if name.endswith((*_READS_OTHER_ROWS, "UDF")) else max(parts, default=_Provenance.INPUT)
