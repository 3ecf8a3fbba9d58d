"""Evaluates expressions, other than calls."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from lakegate.scanner.columns.expressions import ColumnExpr
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.limits import MAX_IDLE_STEPS
from lakegate.scanner.located_text import typed_at
from lakegate.scanner.python import operators
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.column_lists import ColumnNames, all_but, mark_if_present
from lakegate.scanner.python.libraries import as_session, frame_item, row_item, undefined_name
from lakegate.scanner.python.objects import Instance, Scope
from lakegate.scanner.python.operators import check_size, elements, is_key, may_guard, truth
from lakegate.scanner.python.strings import joined, text_of
from lakegate.scanner.session import ScanSession
from lakegate.scanner.values import (
    BY_OTHER_VALUES,
    SIMPLE,
    UNKNOWN_VALUE,
    CollectedRows,
    DictValue,
    FrameValue,
    ListValue,
    OneOf,
    UnknownValue,
    Value,
    derived,
    either,
    is_partial,
    may_reflect_columns,
)

Handler = Callable[[Any, Any, Scope], Any]


class ExpressionEvaluator(ABC):
    """The method that evaluates a node of type `Name` is `_on_name`, and so on."""

    _handlers: ClassVar[dict[type, Handler]]

    def __init_subclass__(cls) -> None:
        kinds = [*ast.stmt.__subclasses__(), *ast.expr.__subclasses__()]
        cls._handlers = {kind: getattr(cls, f"_on_{kind.__name__.lower()}", cls._unknown) for kind in kinds}

    def __init__(self, session: ScanSession) -> None:
        self.session = session
        self.branches = session.branches

    @abstractmethod
    def invoke(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def attribute(self, value: Value, name: str, call: Call) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    def evaluate(self, node: ast.AST, scope: Scope) -> Value:
        return self._handlers[type(node)](self, node, scope)

    def call_site(self, node: ast.expr | ast.stmt, scope: Scope) -> Call:
        """Returns a `Call` for something that acts like one, such as a property."""
        return Call("", [], {}, scope.locate(node.end_lineno), self, scope)

    def either_of(self, condition: Value, arms: Sequence[Callable[[], Value]]) -> Value:
        with self.branches.guarded(may_guard(condition)):
            return either(self.branches.run_arms(arms))

    def spread(self, nodes: Iterable[ast.expr], scope: Scope) -> tuple[list[Value], bool]:
        """Returns the values with each `*x` unpacked, and whether that list is complete."""
        values: list[Value] = []
        is_complete = True
        for node in nodes:
            if isinstance(node, ast.Starred):
                found, is_all = elements(value := self.evaluate(node.value, scope))
                values += [value] if isinstance(value, ColumnNames) else found
                is_complete &= is_all
                check_size(len(values))
                self.branches.budget.spend(len(found) // 16)
            else:
                values.append(self.evaluate(node, scope))
        return values, is_complete

    def iterations(self, values: Sequence[Value]) -> Iterator[tuple[Value, bool]]:
        """Yields a loop's values, each with False if it is a stand-in for all the remaining ones."""
        budget, session = self.branches.budget, self.session
        since, found = budget.used, session.found
        for value in values:
            if session.found != found:
                since, found = budget.used, session.found
            elif budget.used - since > MAX_IDLE_STEPS:
                yield derived(values), False
                return
            yield value, True

    def _unknown(self, node: ast.AST, scope: Scope) -> Value:
        return UNKNOWN_VALUE

    def _on_constant(self, node: ast.Constant, scope: Scope) -> Value:
        value = node.value
        if isinstance(value, str):
            return value if node.lineno == node.end_lineno else self._typed(value, node.lineno, node, scope)
        return value if isinstance(value, SIMPLE) and not (isinstance(value, int) and value >= 2**64) else UNKNOWN_VALUE

    def _typed(self, text: str, line: int, node: ast.expr, scope: Scope) -> str:
        lines = scope.source.lines
        return typed_at(text, scope.source.file, lines[min(line, len(lines)) - 1 : node.end_lineno] or lines[-1:])

    def _on_name(self, node: ast.Name, scope: Scope) -> Value:
        name = node.id
        holder = scope.variables if name in scope.variables else scope.holder(name)
        return as_session(name, undefined_name(name, scope) if holder is None else holder[name])

    def _on_joinedstr(self, node: ast.JoinedStr, scope: Scope) -> Value:
        pieces, line, last = [], node.lineno, node.end_lineno or node.lineno
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                spec = self.evaluate(part.format_spec, scope) if part.format_spec else ""
                conversion = chr(part.conversion) if part.conversion > 0 else None
                pieces.append(text_of(self.evaluate(part.value, scope), str(spec), conversion))
            elif isinstance(part, ast.Constant) and isinstance(part.value, str):
                pieces.append(part.value if node.lineno == last else self._typed(part.value, line, node, scope))
                line = min(last, line + part.value.count("\n"))
        text = joined(pieces)
        self.branches.budget.spend(len(text) // 200 if isinstance(text, str) else 32)
        return text

    def _on_list(self, node: ast.List | ast.Set, scope: Scope) -> Value:
        values, is_complete = self.spread(node.elts, scope)
        return operators.sequence(self.branches, values, not is_complete)

    _on_set = _on_list

    def _on_tuple(self, node: ast.Tuple, scope: Scope) -> Value:
        values, is_complete = self.spread(node.elts, scope)
        return tuple(values) if is_complete else self.branches.items(values, partial=True)

    def _on_dict(self, node: ast.Dict, scope: Scope) -> Value:
        made = self.branches.new(DictValue())
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            value = self.evaluate(value_node, scope)
            if key_node is None:
                made.update(value if isinstance(value, dict) else {})
                made.partial |= is_partial(value) or not isinstance(value, dict)
                self.branches.budget.spend(len(made) // 16)
            else:
                self.set_item(made, self.evaluate(key_node, scope), value)
        return made

    def set_item(self, container: Value, key: Value, value: Value) -> None:
        if isinstance(container, DictValue):
            check_size(len(container))
            container.partial |= not is_key(key)
            self.branches.store(container, key if is_key(key) else UnknownValue(), value)
        elif isinstance(container, ListValue):
            is_there = isinstance(key, int) and -len(container) <= key < len(container)
            if self.branches.may_change(container, is_there):
                container[key] = value
            else:
                container.append(value)

    def _on_attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope)
        if isinstance(value, Instance) and node.attr in value.attributes:
            return as_session(node.attr, value.attributes[node.attr])
        return self.attribute(value, node.attr, self.call_site(node, scope))

    def _on_subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        container, key = self.evaluate(node.value, scope), self.evaluate(node.slice, scope)
        if isinstance(container, Relation):
            return frame_item(container, key, self.call_site(node, scope))
        if isinstance(container, OneOf) and any(isinstance(each, FrameValue) for each in container.options):
            container = either(each for each in container.options if each is not None)
        if isinstance(container, LibraryModel):
            return container.item(key, self.call_site(node, scope))
        if isinstance(container, CollectedRows):
            return row_item(container, key, self.call_site(node, scope))
        if isinstance(container, ColumnExpr):
            return operators.column_operation("item", (container, key))
        return operators.item_of(self.branches, container, key)

    def _on_slice(self, node: ast.Slice, scope: Scope) -> Value:
        return slice(*(part and self.evaluate(part, scope) for part in (node.lower, node.upper, node.step)))

    def _on_binop(self, node: ast.BinOp, scope: Scope) -> Value:
        left, right = self.evaluate(node.left, scope), self.evaluate(node.right, scope)
        return operators.combined(self.branches, type(node.op), left, right)

    def _on_unaryop(self, node: ast.UnaryOp, scope: Scope) -> Value:
        value = self.evaluate(node.operand, scope)
        if isinstance(node.op, ast.Not):
            return operators.negated(value)
        if isinstance(value, ColumnExpr):
            return operators.column_operation(type(node.op).__name__, (value,))
        return (
            -value
            if isinstance(node.op, ast.USub) and isinstance(value, int | float)
            else operators.computed(type(node.op).__name__, [value])
        )

    def _on_compare(self, node: ast.Compare, scope: Scope) -> Value:
        left, results = self.evaluate(node.left, scope), []
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.evaluate(operand, scope)
            results.append(operators.compared(type(op), left, right))
            left = right
        return next((result for result in results if result is not True), True) if False not in results else False

    def _on_boolop(self, node: ast.BoolOp, scope: Scope, start: int = 0) -> Value:
        settles = isinstance(node.op, ast.Or)
        value = self.evaluate(node.values[start], scope)
        if start + 1 == len(node.values) or (known := truth(value)) is settles:
            return value
        if known is not None:
            return self._on_boolop(node, scope, start + 1)
        with self.branches.guarded(may_guard(value)):
            rest = self.branches.maybe(partial(self._on_boolop, node, scope, start + 1))
        if isinstance(rest, bool):
            return rest if rest is settles else value
        if isinstance(value, OneOf):
            return either([*(option for option in value.options if truth(option) in (None, settles)), rest])
        return either([value, rest])

    def _on_ifexp(self, node: ast.IfExp, scope: Scope) -> Value:
        condition = self.evaluate(node.test, scope)
        if (known := truth(condition)) is not None:
            return self.evaluate(node.body if known else node.orelse, scope)
        return self.either_of(condition, [partial(self.evaluate, arm, scope) for arm in (node.body, node.orelse)])

    def _on_namedexpr(self, node: ast.NamedExpr, scope: Scope) -> Value:
        self.assign(node.target, value := self.evaluate(node.value, scope), scope)
        return value

    def _on_await(self, node: ast.Await, scope: Scope) -> Value:
        return self.evaluate(node.value, scope)

    def _on_yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope) if node.value else None
        found, is_complete = elements(value) if isinstance(node, ast.YieldFrom) else ([value], True)
        if scope.yielded is not None:
            self.branches.may_change(scope.yielded, is_complete)
            scope.yielded.extend(found)
            check_size(len(scope.yielded))
        return UNKNOWN_VALUE

    _on_yieldfrom = _on_yield

    def _on_listcomp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, scope: Scope) -> Value:
        made, tests = self.branches.items(), list[Value]()
        inner = Scope(self.branches.new(DictValue()), scope.source, scope)
        made.partial = self._generate(
            node.generators, inner, lambda: made.append(self.evaluate(node.elt, inner)), tests
        )
        operators.truncate(made)
        mark_if_present(made, tests)
        return all_but(made, tests) or made

    _on_setcomp = _on_generatorexp = _on_listcomp

    def _on_dictcomp(self, node: ast.DictComp, scope: Scope) -> Value:
        made, pairs = self.branches.new(DictValue()), []
        inner = Scope(self.branches.new(DictValue()), scope.source, scope)

        def add() -> None:
            pairs.append((self.evaluate(node.key, inner), self.evaluate(node.value, inner)))

        made.partial = self._generate(node.generators, inner, add, [])
        for key, value in pairs:
            self.set_item(made, key, value)
        return made

    def _generate(
        self, generators: list[ast.comprehension], scope: Scope, emit: Callable[[], None], undecided: list[Value]
    ) -> int:
        """Returns the `partial` of the items emitted, and collects the tests whose outcome is unknown."""
        if not generators:
            emit()
            return False
        first = generators[0]
        values, is_complete = elements(source := self.evaluate(first.iter, scope))
        is_chosen = not is_complete and may_reflect_columns(source)
        doubt = is_chosen or (not is_complete and BY_OTHER_VALUES)
        for value, is_one in self.iterations(values):
            is_complete &= is_one
            self.branches.budget.spend()
            self.assign(first.target, value, scope)
            tests = [self.evaluate(test, scope) for test in first.ifs]
            truths = list(map(truth, tests))
            if False in truths:
                continue
            rest = partial(self._generate, generators[1:], scope, emit, undecided)
            if is_complete and None not in truths:
                doubt |= rest()
            else:
                undecided += (tests := [test for test in tests if truth(test) is None])
                is_tested = any(map(may_guard, tests))
                with self.branches.guarded(is_tested or (is_chosen and not isinstance(value, UnknownValue))):
                    doubt |= self.branches.maybe(rest) | (is_tested or BY_OTHER_VALUES)
        return doubt
