"""Scopes, and the functions, classes and objects that the code defines."""

import ast
from collections.abc import Container
from dataclasses import dataclass, field

from msgspec import Struct

from lakegate.workspace.graphs import reachable
from lakegate.workspace.model import Place
from lakegate.workspace.texts import Text
from lakegate.workspace.values import Entries, Items, Value

STAR_IMPORTS = "*"
"""The variable that lists the libraries of `from x import *`."""


@dataclass(slots=True, eq=False)
class Scope:
    variables: Entries
    source: Text
    parent: "Scope | None" = None
    declared: dict[str, Entries] = field(default_factory=dict)
    """Where the names of `global` and `nonlocal` live."""
    returned: list[Value] = field(default_factory=list)
    yielded: Items | None = None
    switches: Container[str] = ()
    """The arguments that were given one of the item's switches."""

    @property
    def module(self) -> Entries:
        return self.parent.module if self.parent else self.variables

    def holder(self, name: str) -> Entries | None:
        scope: Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.parent
        return scope.variables if scope else None

    def place(self, line: int | None) -> Place:
        return self.source.place((line or 1) - 1)


class Function(Struct, frozen=True, eq=False):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    kind: str = ""
    """`staticmethod`, `classmethod`, `property` or `contextmanager`."""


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
    attributes: Entries
    bases: "tuple[Class, ...]" = ()
    fields: tuple[str, ...] = ()
    """Its annotated names, which a dataclass, named tuple or model takes as arguments."""
    members: Items | None = None
    """Those of an enumeration."""

    def with_bases(self) -> list["Class"]:
        return reachable([self], lambda each: each.bases)

    def holder(self, name: str) -> Entries | None:
        return next((owner.attributes for owner in self.with_bases() if name in owner.attributes), None)


class Instance(Struct, frozen=True, eq=False):
    """Also a module, which has no class."""

    attributes: Entries
    of: Class | None = None


class Super(Struct, frozen=True, eq=False):
    instance: Value
    of: Class


def special_attribute(value: Value, name: str) -> Value | None:
    match value, name:
        case Instance(), "__dict__":
            return value.attributes
        case Instance(), "__class__":
            return value.of
        case Function(), "__name__":
            return getattr(value.node, "name", None)
    return None
