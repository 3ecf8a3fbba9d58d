"""Scopes, and the functions, classes and objects that the code defines."""

import ast
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec import Struct

from lakegate.digest import digest
from lakegate.graphs import reachable
from lakegate.scanner.located_text import LocatedText
from lakegate.scanner.model import SourceLine
from lakegate.scanner.values import DictValue, ListValue, Value

STAR_IMPORTS = "*"
"""The variable that lists the libraries of `from x import *`."""


@dataclass(slots=True, eq=False)
class Scope:
    variables: DictValue
    source: LocatedText
    parent: "Scope | None" = None
    declared: dict[str, DictValue] = field(default_factory=dict)
    """Where the names of `global` and `nonlocal` live."""
    returned: list[Value] = field(default_factory=list)
    yielded: ListValue | None = None
    flags: Container[str] = ()
    """The parameters that were passed one of the item's flags."""

    @property
    def module(self) -> DictValue:
        return self.parent.module if self.parent else self.variables

    def holder(self, name: str) -> DictValue | None:
        scope: Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.parent
        return scope.variables if scope else None

    def locate(self, line: int | None) -> SourceLine:
        return self.source.locate((line or 1) - 1)


class Function(Struct, frozen=True, eq=False):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    kind: str = ""
    """`staticmethod`, `classmethod`, `property` or `contextmanager`."""

    @property
    def logic(self) -> str:
        """Its operations and literals, without its variables' names, its layout or its docstring."""
        return _logic(self.node)


@lru_cache(maxsize=64)
def _logic(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> str:
    body = (
        [function.body]
        if isinstance(function, ast.Lambda)
        else function.body[ast.get_docstring(function) is not None :]
    )
    nodes = (node for statement in body for node in ast.walk(statement))
    return digest(
        [
            repr(node.value)[:500] if isinstance(node, ast.Constant) else getattr(node, "attr", type(node).__name__)
            for node in nodes
        ]
    )


class Partial(Struct, frozen=True, eq=False):
    """A bound method, or the result of `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = {}


class Method(Struct, frozen=True, eq=False):
    """A library's method, fetched but not yet called."""

    receiver: Value
    name: str


class Class(Struct, frozen=True, eq=False):
    attributes: DictValue
    bases: "tuple[Class, ...]" = ()
    fields: tuple[str, ...] = ()
    """Its annotated names, which a dataclass, named tuple or model takes as arguments."""
    members: ListValue | None = None
    """The members, if it is an enumeration."""

    def with_bases(self) -> list["Class"]:
        return reachable([self], lambda each: each.bases)

    def holder(self, name: str) -> DictValue | None:
        return next((owner.attributes for owner in self.with_bases() if name in owner.attributes), None)


class Instance(Struct, frozen=True, eq=False):
    """An instance of a class that the code defines, or a module, which has no class."""

    attributes: DictValue
    of: Class | None = None


class Super(Struct, frozen=True, eq=False):
    instance: Value
    of: Class


def record(values: dict[str, Value]) -> Instance:
    """Returns a row, whose values can be had by name or by position."""
    return Instance(DictValue(values), Class(DictValue(), fields=tuple(values)))


def special_attribute(value: Value, name: str) -> Value | None:
    match value, name:
        case Instance(), "__dict__":
            return value.attributes
        case Instance(), "__class__":
            return value.of
        case Function(), "__name__":
            return getattr(value.node, "name", None)
    return None
