"""Truth, comparison, arithmetic, indexing and iteration, on values that may be partly unknown."""

import ast
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from msgspec.structs import replace

from lakegate.scanner.branches import BranchState
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, ColumnRef, Computed
from lakegate.scanner.columns.relations import Either
from lakegate.scanner.columns.types import literal_type
from lakegate.scanner.limits import MAX_ITEMS, LimitReached
from lakegate.scanner.located_text import check_length
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import LibraryModel
from lakegate.scanner.python.column_lists import AnyColumn, ColumnNames, has_column, is_none_of
from lakegate.scanner.python.objects import Class, Function, Instance
from lakegate.scanner.python.strings import is_known, is_known_text, joined, percent_formatted, text_of
from lakegate.scanner.values import (
    SIMPLE,
    UNKNOWN_VALUE,
    CollectedRows,
    DictValue,
    FrameValue,
    LibraryName,
    ListValue,
    OneOf,
    UnknownValue,
    Value,
    derived,
    either,
    is_partial,
    options_of,
)

_MAX_LITERAL = 500
"""The characters of a string, and the items of a list, that are compared to tell whether an expression changed."""
_OPERATORS = {
    "BitAnd": "and",
    "BitOr": "or",
    "Invert": "not",
    "USub": "neg",
    "Mult": "mul",
    "NotEq": "neq",
    "GtE": "gte",
    "LtE": "lte",
}
"""sqlglot's names where Python's differ, so that an expression is the same in both languages."""
_KEEP_SERIES = frozenset("add astype fillna map apply upper lower strip zfill replace".split())
_UNKNOWN = (UnknownValue, LibraryName)
_Operator = Callable[[Value, Value], Value]
_ARITHMETIC: dict[type, _Operator] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_SET_OPERATIONS: dict[type, _Operator] = {ast.BitOr: operator.or_, ast.BitAnd: operator.and_, ast.Sub: operator.sub}
_ORDER: dict[type, _Operator] = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


def truth(value: Value) -> bool | None:
    """Returns the value's truth, or None if that is only known at run time."""
    if isinstance(value, OneOf):
        truths = set(map(truth, value.options))
        return truths.pop() if len(truths) == 1 else None
    if _is_uncertain(value) or is_partial(value) or (isinstance(value, str) and value and not value.strip(HOLE)):
        return None
    return bool(value)


def _is_uncertain(value: Value) -> bool:
    return isinstance(value, (*_UNKNOWN, OneOf)) or (isinstance(value, Either) and value.may_be_other)


def _is_series(value: Value) -> bool:
    return type(value) is UnknownValue and value.expression is not None


def _computes_series(value: Value, other: Value) -> bool:
    """Text that is joined to one value out of a Series is text, and may be a table's name or a query."""
    if not _is_series(value) or isinstance(other, list | tuple):
        return False
    step = value.expression
    while isinstance(step, Computed) and (step.text in _KEEP_SERIES or _is_str_accessor(step)):
        step = next((each for each in step.operands if getattr(each, "operands", True)), None)
    return isinstance(step, ColumnRef) or not isinstance(other, str | OneOf)


def _is_str_accessor(step: Computed) -> bool:
    return step.text == "item" and getattr(step.operands[1], "text", "") == "'str'"


def may_guard(condition: Value) -> bool:
    """Whether an unknown condition could be a test for a column."""
    if isinstance(condition, UnknownValue):
        return condition.about_columns
    return not isinstance(condition, LibraryName | Either | str)


def negated(value: Value) -> Value:
    known = truth(value)
    return UnknownValue(about_columns=may_guard(value)) if known is None else not known


def check_size(size: int) -> None:
    if size > MAX_ITEMS:
        raise LimitReached(f"a list or loop has more than {MAX_ITEMS:,} items")


def truncate(items: ListValue) -> None:
    """One unknown item stands for those past the limit."""
    if len(items) > MAX_ITEMS:
        items[MAX_ITEMS - 1 :] = [derived(items[MAX_ITEMS - 1 :])]
        items.partial = True


def each_pair(left: Value, right: Value, combine: _Operator) -> Value:
    return either([combine(one, other) for one in options_of(left) for other in options_of(right)])


def compared(op: type, left: Value, right: Value) -> Value:
    if isinstance(left, OneOf) or isinstance(right, OneOf):
        answer = each_pair(left, right, partial(compared, op))
        unknown = (each for each in options_of(answer) if type(each) is UnknownValue)
        return next(unknown, answer) if op in (ast.In, ast.NotIn) else answer
    if op is ast.In and (test := has_column(left, right)):
        return test
    if op in (ast.NotIn, ast.NotEq) and (choice := is_none_of(left, right if op is ast.NotIn else [right])):
        return choice
    if op in (ast.In, ast.NotIn):
        known = _contains(right, left)
        # A row, or text that was built from unknown pieces, may be searched for a column's name.
        if known is None and (
            isinstance(right, str | FrameValue) or (isinstance(right, UnknownValue) and right.sources)
        ):
            return UnknownValue(about_columns=not is_known(right) or derived([left]).about_columns)
    elif op not in (ast.Is, ast.IsNot) and (isinstance(left, ColumnExpr) or isinstance(right, ColumnExpr)):
        return column_operation(op.__name__, (left, right), "predicate")
    elif op not in (ast.Is, ast.IsNot) and (_is_series(left) or _is_series(right)):
        return computed(op.__name__, (left, right))
    elif op in _ORDER:
        is_numeric = isinstance(left, int | float) and isinstance(right, int | float)
        known = _ORDER[op](left, right) if is_numeric else None
    else:
        known = _equal(left, right)
    if known is None:
        return UnknownValue(about_columns=derived((left, right)).about_columns)
    return known != (op in (ast.NotEq, ast.IsNot, ast.NotIn))


def _equal(left: Value, right: Value) -> bool | None:
    if is_known(left) and is_known(right):
        return bool(left == right)
    if _is_uncertain(left) or _is_uncertain(right):
        return None
    if isinstance(left, Instance) and isinstance(right, Instance) and "_shown" in left.attributes:
        return left is right
    return False if left is None or right is None else None


def _contains(container: Value, item: Value) -> bool | None:
    if isinstance(container, str):
        return item in container if is_known(container) and is_known_text(item) else None
    if not isinstance(container, list | tuple | dict) or is_partial(container):
        return None
    if isinstance(container, dict) and is_known(item):
        return item in container
    answers = {_equal(member, item) for member in container} if len(container) < 1000 else {None}
    return True if True in answers else None if None in answers else False


def column_operation(name: str, values: Iterable[Value], function: str = "") -> Computed:
    return Computed(tuple([operand(value) for value in values]), function, text=_OPERATORS.get(name) or name.lower())


def computed(name: str, values: Sequence[Value]) -> UnknownValue:
    """Returns the unknown result of an operation, which keeps what the operation is if it is on a Series."""
    result = derived(values)
    return replace(result, expression=column_operation(name, values)) if result.expression else result


def operand(value: Value, depth: int = 0) -> ColumnExpr:
    """Converts a value that is used in a column's expression, where a string is a literal."""
    if isinstance(value, ColumnExpr):
        return value
    if isinstance(value, UnknownValue):
        return value.expression or UNKNOWN_EXPR
    if isinstance(value, SIMPLE):
        return Computed(type=literal_type(value), text=repr(value)[:_MAX_LITERAL])
    if isinstance(value, list | tuple | dict) and depth < 2:
        members = value.items() if isinstance(value, dict) else value
        return Computed(tuple([operand(each, depth + 1) for each in islice(members, _MAX_LITERAL)]), text="list")
    if isinstance(value, Function):
        return Computed(text=value.logic)
    return Computed(text=value.path) if isinstance(value, LibraryName) else UNKNOWN_EXPR


def combined(branches: BranchState, op: type, left: Value, right: Value) -> Value:
    if isinstance(left, ColumnExpr) or isinstance(right, ColumnExpr):
        return column_operation(op.__name__, (left, right), "predicate" if op in (ast.BitAnd, ast.BitOr) else "")
    if _computes_series(left, right) or _computes_series(right, left):
        return computed(op.__name__, (left, right))
    if isinstance(left, OneOf) or isinstance(right, OneOf):
        branches.budget.spend(len(options_of(left)) * len(options_of(right)))
        return each_pair(left, right, partial(combined, branches, op))
    if isinstance(left, str) or isinstance(right, str):
        result = _with_text(op, left, right)
        branches.budget.spend(len(result) // 200 if isinstance(result, str) else 0)
        return result
    if isinstance(left, int | float) and isinstance(right, int | float) and op in _ARITHMETIC:
        with suppress(ArithmeticError):
            if abs(result := _ARITHMETIC[op](left, right)) < 2**64:
                return result
    elif op is ast.BitOr and isinstance(left, dict) and isinstance(right, dict):
        both = branches.new(DictValue(left | right))
        both.partial = is_partial(left) or is_partial(right)
        return both
    elif op in _SET_OPERATIONS and isinstance(left, ListValue) and isinstance(right, ListValue):
        return _set_operation(branches, op, left, right)
    elif op is ast.Add and (isinstance(left, list | tuple) or isinstance(right, list | tuple)):
        (first, is_complete), (second, is_other_complete) = elements(left), elements(right)
        return sequence(branches, [*first, *second], not (is_complete and is_other_complete))
    return derived((left, right))


def _set_operation(branches: BranchState, op: type, left: ListValue, right: ListValue) -> Value:
    branches.budget.spend((len(left) + len(right)) // 16)
    if left.partial or right.partial or not all(map(is_known, left + right)):
        return sequence(branches, left + right if op is ast.BitOr else left, is_incomplete=True)
    kept = _SET_OPERATIONS[op](set(left), set(right))
    return sequence(branches, [item for item in dict.fromkeys(left + right) if item in kept])


def _with_text(op: type, left: Value, right: Value) -> Value:
    if op is ast.Add:
        return joined([text_of(left), text_of(right)])
    if op is ast.Div:  # A path of pathlib's.
        return joined([text_of(left), "/", text_of(right)])
    if op is ast.Mod and isinstance(left, str):
        return percent_formatted(left, right)
    if op is ast.Mult and isinstance(left, str) and isinstance(right, int) and 0 <= right < 2**63:
        check_length(len(left) * right)
        return left * right
    return UNKNOWN_VALUE


def sequence(branches: BranchState, values: Sequence[Value], is_incomplete: int = False) -> Value:
    branches.budget.spend(len(values) // 16)
    truncate(made := branches.items(values, is_incomplete))
    return made


def elements(value: Value) -> tuple[Sequence[Value], bool]:
    """Returns the items that a loop would see, and whether that is all. An unknown value stands for its own items."""
    if isinstance(value, list | tuple | dict):
        return list(value), not is_partial(value)
    if isinstance(value, OneOf):
        found = [item for option in value.options if option is not None for item in elements(option)[0]]
        return list({item if is_known(item) else id(item): item for item in found}.values()), False
    if isinstance(value, Class) and value.members is not None:
        return list(value.members), True
    if isinstance(value, Instance) and value.of and value.of.fields:
        return [value.attributes.get(name, UNKNOWN_VALUE) for name in value.of.fields], True
    if is_known_text(value) and len(value) <= MAX_ITEMS:
        return list(value), True
    if isinstance(value, AnyColumn | ColumnNames):
        return [value.any_one() if isinstance(value, ColumnNames) else value], False
    return [
        replace(value, is_list=False) if isinstance(value, CollectedRows) and value.is_list else derived([value])
    ], False


def is_key(value: Value) -> bool:
    if isinstance(value, tuple):
        return len(value) < 16 and all(map(is_known, value))
    return is_known(value) or isinstance(value, Instance | LibraryModel)


def item_of(branches: BranchState, container: Value, key: Value, default: Value = UNKNOWN_VALUE) -> Value:
    """Looks up a key. With an unknown key, the result may be any of the container's values."""
    if isinstance(container, OneOf) or isinstance(key, OneOf):
        return each_pair(container, key, lambda one, other: one and item_of(branches, one, other, default))
    if isinstance(container, dict):
        if not is_key(key):
            branches.budget.spend(len(container) // 8)
            others = [UNKNOWN_VALUE] if is_partial(container) else [] if default in (UNKNOWN_VALUE, None) else [default]
            return either([*container.values(), *others]) if len(container) else derived([key])
        needs_default = key not in container and default is UNKNOWN_VALUE
        if needs_default and isinstance(container, DictValue) and (makes := container.makes):
            branches.store(container, key, makes())
        return container.get(key, UNKNOWN_VALUE if is_partial(container) else default)
    if isinstance(container, Instance | Class) and isinstance(key, str):
        return container.attributes.get(key, UNKNOWN_VALUE)
    if isinstance(container, Instance):  # A named tuple.
        container = tuple(elements(container)[0])
    if isinstance(container, list | tuple) and (is_partial(container) or isinstance(key, _UNKNOWN)):
        branches.budget.spend(len(container) // 8)
        return either(container) if container else UNKNOWN_VALUE
    if isinstance(container, list | tuple) or is_known_text(container):
        with suppress(TypeError, ValueError, IndexError):
            found = container[key]
            return sequence(branches, found) if isinstance(key, slice) and isinstance(found, list) else found
    return computed("item", [container, key])
