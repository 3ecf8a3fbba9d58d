"""A function call as the library models receive it, and the base class of those models."""

import ast
from typing import Protocol

from msgspec import Struct

from lakegate.scanner.model import SourceLine
from lakegate.scanner.names import HOLE, split_name
from lakegate.scanner.python.objects import Scope
from lakegate.scanner.session import ScanSession
from lakegate.scanner.values import UNKNOWN_VALUE, Value


class Evaluator(Protocol):
    session: ScanSession

    def invoke(self, callee: Value, call: "Call") -> Value: ...

    def attribute(self, value: Value, name: str, call: "Call") -> Value: ...


class Call(Struct, eq=False):
    name: str
    """The last part of the function's or method's name."""
    args: list[Value]
    kwargs: dict[str, Value]
    at: SourceLine
    evaluator: Evaluator
    scope: Scope
    node: ast.Call | None = None
    spread: bool = False
    """Whether `*` or `**` passed arguments that are not all known."""

    @property
    def session(self) -> ScanSession:
        return self.evaluator.session

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]

    def arg(self, index: int, *names: str, default: Value = None) -> Value:
        if index < len(self.args):
            return self.args[index]
        for name in names:
            if name in self.kwargs:
                return self.kwargs[name]
        return UNKNOWN_VALUE if self.spread else default

    def text(self, index: int, *names: str) -> str:
        value = self.arg(index, *names)
        return value if isinstance(value, str) else HOLE

    def table(self, index: int, *names: str) -> tuple[str, ...]:
        return split_name(self.text(index, *names)) or (HOLE,)

    def line_of(self, text: str) -> SourceLine:
        """Returns the line of a string if it is a literal among the arguments, and otherwise that of the call."""
        node = self.node
        if node and node.end_lineno != node.func.end_lineno and len(node.args) < 200:
            for argument in node.args:
                for item in argument.elts[:200] if isinstance(argument, ast.List) else (argument,):
                    if isinstance(item, ast.Constant) and item.value == text:
                        return self.scope.locate(item.lineno)
        return self.at

    def apply(self, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
        """Call something that was passed in."""
        return self.evaluator.invoke(callee, Call("", list(args), kwargs, self.at, self.evaluator, self.scope))


class LibraryModel:
    """Stands for an object of a library whose behaviour the scanner knows."""

    def call(self, call: Call) -> Value:
        return UNKNOWN_VALUE

    def attribute(self, name: str) -> Value | None:
        """Returns the attribute's value, or None if it is a method."""
        return None

    def item(self, key: Value, call: Call) -> Value:
        return UNKNOWN_VALUE

    def set_item(self, key: Value, value: Value, call: Call) -> None:
        pass
