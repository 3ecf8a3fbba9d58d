"""A mapping in an imported file. It tracks which of its keys have been read, so that none is dropped silently."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from lakegate.contracts.decoding import Model, decode
from lakegate.contracts.scalars import parse_boolean, parse_number
from lakegate.contracts.yaml_text import number_text
from lakegate.contracts.yaml_tree import YamlNode

Value = TypeVar("Value")


class Omission(NamedTuple):
    """Something that the imported file requires and the contract does not enforce."""

    line: int
    message: str


class Element:
    """Keys match in any letter case. A value of the wrong kind is listed as an omission, and reads as absent."""

    def __init__(self, node: YamlNode, subject: str = "", omissions: list[Omission] | None = None) -> None:
        self.line = node.line
        self.subject = subject
        """What a person would call it, such as orders.amount."""
        self.omissions = [] if omissions is None else omissions
        entries = node.value if isinstance(node.value, dict) else {}
        self._unread = {key: child for key, child in entries.items() if child.value is not None}
        self._entries = {key.lower(): (key, child) for key, child in self._unread.items()}
        self._children: dict[str, list[Element]] = {}

    def __contains__(self, key: str) -> bool:
        return key.lower() in self._entries

    def __bool__(self) -> bool:
        return bool(self._entries)

    def rest(self) -> dict[str, YamlNode]:
        """Returns the unread keys, and marks them as read."""
        rest, self._unread = self._unread, {}
        return {key.lower(): node for key, node in rest.items()}

    def node(self, key: str) -> YamlNode | None:
        written, node = self._entries.get(key.lower(), (key, None))
        self._unread.pop(written, None)
        return node

    def text(self, key: str) -> str | None:
        return self.parsed(key, str.strip) or None

    def flag(self, key: str) -> bool:
        return bool(self.parsed(key, parse_boolean))

    def number(self, key: str) -> Decimal | None:
        return self.parsed(key, parse_number)

    def parsed(self, key: str, parse: Callable[[str], Value]) -> Value | None:
        if node := self.node(key):
            try:
                return parse(scalar(node))
            except ValueError as error:
                self.omit(f"{key} is left out: {error}", node.line)
        return None

    def texts(self, key: str) -> list[str | None]:
        """Returns a list of scalars, exactly as typed. Raises ValueError."""
        return [None if item.value is None else scalar(item) for item in items(self.node(key))]

    def names(self, key: str) -> tuple[str, ...]:
        return tuple(name.strip() for name in self.texts(key) if name)

    def each(self, key: str) -> list["Element"]:
        """Returns the mappings in a list. A single mapping counts as a list of one."""
        if key not in self._children:
            self._children[key] = []
            for item in items(self.node(key)):
                if isinstance(item.value, dict):
                    self._children[key].append(Element(item, self.subject, self.omissions))
                elif item.value:
                    self.omit(f"{key} is left out: it should hold keys and values", item.line)
        return self._children[key]

    def one(self, key: str) -> "Element":
        found = self.each(key)
        return found[0] if found else Element(YamlNode(None, self.line), self.subject, self.omissions)

    def picked(self, key: str, label: str, name: str) -> "Element":
        """Returns the mapping in a list whose `label` is `name`, or an empty one. The others stay unread."""
        if (slot := f"{key}.{name}") not in self._children:
            written, node = self._entries.get(key.lower(), (key, None))
            chosen = next((item for item in items(node) if (at := item.child(label)) and at.value == name), None)
            if node and chosen:
                self._unread[written] = YamlNode([item for item in items(node) if item is not chosen], node.line)
            self._children[slot] = [Element(chosen or YamlNode(None, self.line), self.subject, self.omissions)]
            self._children[slot][0].node(label)
        return self._children[slot][0]

    def holds_text(self, key: str) -> bool:
        return key in self and isinstance(self._entries[key.lower()][1].value, str)

    def adopt(self, key: str, node: YamlNode) -> None:
        """Replaces a key's text with the tree that was parsed from it."""
        self._entries[key.lower()] = (self._entries[key.lower()][0], node)

    def omit(self, message: str, line: int | None = None) -> None:
        text = f"{self.subject}: {message}" if self.subject else message
        self.omissions.append(Omission(line or self.line, text if text.endswith((".", "?")) else f"{text}."))

    @contextmanager
    def enforcing(self, what: str, whole: bool = False) -> Iterator[None]:
        """Turns a ValueError into an omission of `what`. With `whole`, the rest of this element is not reported."""
        try:
            yield
        except ValueError as error:
            node = self._entries.get(what.lower(), (what, None))[1]
            self.omit(f"{what} is not enforced: {error}", node.line if node else None)
            if whole:
                self.dismiss()

    def dismiss(self) -> None:
        self._unread.clear()
        self._children.clear()

    def unread(self) -> Iterator[tuple["Element", str, YamlNode]]:
        """Yields every key, here or nested, that has a value and was never read."""
        for key, node in self._unread.items():
            if node.value and not (isinstance(node.value, str) and node.value.lower() == "false"):
                yield self, key, node
        for children in self._children.values():
            for child in children:
                yield from child.unread()


def scalar(node: YamlNode) -> str:
    if not isinstance(node.value, str):
        raise ValueError("it should hold a single value")
    return node.value


def items(node: YamlNode | None) -> list[YamlNode]:
    return [] if node is None else node.value if isinstance(node.value, list) else [node]


def decoded(model: type[Model], node: YamlNode) -> Model:
    """Decodes one of Lakegate's own models. Raises ValueError at the first problem."""

    def refuse(code: str, line: int, message: str) -> None:
        raise ValueError(message)

    result = decode(model, node, refuse)
    assert result is not None, "the decoder reports why it has no result"
    return result


def tree_of(data: Any, line: int = 0) -> YamlNode:
    """Converts plain data to the tree that parsing its YAML would give."""
    if isinstance(data, YamlNode):
        return data
    if isinstance(data, dict):
        return YamlNode({key: tree_of(each, line) for key, each in data.items()}, line)
    if isinstance(data, list | tuple):
        return YamlNode([tree_of(each, line) for each in data], line)
    if data is None or isinstance(data, str):
        return YamlNode(data, line, quoted=True)
    return YamlNode(number_text(data) if isinstance(data, Decimal) else str(data).lower(), line)
