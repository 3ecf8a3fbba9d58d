"""The syntax tree of M."""

from msgspec import Struct

from lakegate.scanner.model import SourceLine


class Node(Struct, frozen=True, eq=False):
    at: SourceLine


class Literal(Node, frozen=True, eq=False):
    value: str | float | bool | None


class Name(Node, frozen=True, eq=False):
    name: str


class Let(Node, frozen=True, eq=False):
    steps: dict[str, Node]
    result: Node


class Record(Node, frozen=True, eq=False):
    fields: dict[str, Node]


class Function(Node, frozen=True, eq=False):
    """`each x` is a function of `_`."""

    parameters: tuple[str, ...]
    body: Node


class Field(Node, frozen=True, eq=False):
    """`target[name]`. Without a target in the code, it is `_`."""

    target: Node
    name: str
    is_optional: bool


class Type(Node, frozen=True, eq=False):
    name: str
    fields: dict[str, Node]
    """The columns of a table type."""


class Operation(Node, frozen=True, eq=False):
    """An operator, or else `call`, `item` (`x{i}`), `project` (`x[[a], [b]]`), `list`, `if`, `try` or `error`.

    An `if` has each condition and its result in turn, then the last `else`.
    """

    operator: str
    operands: tuple[Node, ...]


class Unreadable(Node, frozen=True, eq=False):
    reason: str


class Member(Struct, frozen=True, eq=False):
    """A query of a section, with the record that stands before it."""

    name: str
    at: SourceLine
    attributes: Node
    value: Node


class Section(Struct, frozen=True, eq=False):
    attributes: Node
    members: list[Member]
    unreadable: list[Unreadable]
    """The parts in which not even a query's name could be read."""
