"""Parses YAML into a tree that keeps line numbers and leaves scalars as text. Input past the limits is refused."""

import re
from collections.abc import Callable

import yaml

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000
TOO_DEEP = f"Lists and mappings may be nested at most {MAX_DEPTH} deep."

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_COMMON_MISTAKES = {
    "\t": " Indent with spaces, not tabs.",
    "\u00a0": " There is a no-break space here or on the line before; type a plain one.",
    "```": " Remove the ``` lines that came with it.",
}
_NULLS = {"", "~", "null", "Null", "NULL"}

ReportProblem = Callable[[str, int, str], None]
"""Takes a problem's code, line and message."""


class YamlNode:
    """A value and its line. In a mapping, that is the line of the key."""

    __slots__ = ("line", "quoted", "value")

    def __init__(
        self, value: "str | list[YamlNode] | dict[str, YamlNode] | None", line: int, quoted: bool = False
    ) -> None:
        self.value = value
        self.line = line
        self.quoted = quoted

    def child(self, step: str | int) -> "YamlNode | None":
        """The item at an index, or the item or value with this name in any letter case."""
        if isinstance(self.value, dict):
            name = str(step).lower()
            return self.value.get(name) or next((v for key, v in self.value.items() if key.lower() == name), None)
        if isinstance(self.value, list):
            if isinstance(step, int):
                return self.value[step] if step < len(self.value) else None
            return next((item for item in self.value if str(item.value).lower() == step.lower()), None)
        return None


class UnreadableYaml(Exception):
    def __init__(self, code: str, line: int, message: str) -> None:
        self.problem = (code, line, message)


def parse_yaml(text: str, report: ReportProblem) -> YamlNode | None:
    """Returns the tree, or None after reporting why the text cannot be parsed."""
    loader = _Loader(text)
    try:
        return _TreeBuilder(loader.get_event, report).document()
    except UnreadableYaml as error:
        report(*error.problem)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may reach its own limit first.
            report("past-limit", line, TOO_DEEP)
        else:
            report("invalid-yaml", line, f"This is not valid YAML: {error.problem}.{_advice(text, line, error)}")
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        report("invalid-yaml", line, "This line holds a control character, which YAML does not allow.")
    return None


def _advice(text: str, line: int, error: yaml.MarkedYAMLError) -> str:
    if "escape" in str(error.problem):
        return " Put text that holds backslashes in single quotes."
    if comment := re.search(r"^[ \t]*(//|/\*)", text, re.MULTILINE):
        return f" Remove the comments that start with {comment[1]}."
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    return next((advice for suspect, advice in _COMMON_MISTAKES.items() if suspect in nearby), "")


class _TreeBuilder:
    """Works from the parser's events, as libyaml's own tree builder has no limit on depth."""

    def __init__(self, next_event: Callable[[], yaml.Event], report: ReportProblem) -> None:
        self._next_event = next_event
        self._report = report
        self._anchors: dict[str, tuple[YamlNode, int]] = {}
        self._values = 0
        self._aliased_values = 0

    def document(self) -> YamlNode:
        root = YamlNode(None, 1)
        while not isinstance(event := self._next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 0)).value is not None:
                if root.value is not None:
                    raise UnreadableYaml("invalid-yaml", node.line, "A second document starts here. Remove the ---.")
                root = node
        return root

    def _node(self, event: yaml.Event, depth: int) -> YamlNode:
        line = event.start_mark.line + 1 if event.start_mark else 1
        values_before = self._values
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            quoted = bool(event.style)
            node = YamlNode(None if not quoted and event.value in _NULLS else event.value, line, quoted)
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line)
        elif depth >= MAX_DEPTH:
            raise UnreadableYaml("past-limit", line, TOO_DEEP)
        elif isinstance(event, yaml.MappingStartEvent):
            node = YamlNode(self._mapping(depth + 1), line)
        else:
            node = YamlNode(self._sequence(depth + 1), line)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = (node, self._values - values_before)
        return node

    def _alias(self, anchor: str, line: int) -> YamlNode:
        if anchor not in self._anchors:
            raise UnreadableYaml("invalid-yaml", line, f"The alias *{anchor} has no complete &{anchor} before it.")
        node, size = self._anchors[anchor]
        self._values += size
        self._aliased_values += size
        if self._aliased_values > MAX_ALIASED_VALUES:
            message = f"The aliases in a file may stand for at most {MAX_ALIASED_VALUES:,} values."
            raise UnreadableYaml("past-limit", line, message)
        return YamlNode(node.value, line, node.quoted)

    def _sequence(self, depth: int) -> list[YamlNode]:
        items = []
        while not isinstance(event := self._next_event(), yaml.SequenceEndEvent):
            items.append(self._node(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, YamlNode]:
        entries: dict[str, YamlNode] = {}
        inherited: dict[str, YamlNode] = {}
        while not isinstance(event := self._next_event(), yaml.MappingEndEvent):
            key = self._node(event, depth)
            name = event.value if isinstance(event, yaml.ScalarEvent) else key.value
            node = self._node(self._next_event(), depth)
            node.line = key.line
            if not isinstance(name, str):
                self._report("invalid-yaml", key.line, "A key must be text. Put quotes around text that has {...}.")
            elif name == "<<" and not key.quoted:
                inherited = self._merged(node) | inherited
            elif name in entries:
                self._report("duplicate-key", key.line, f"{name} is given twice; also on line {entries[name].line}.")
            else:
                entries[name] = node
        return inherited | entries if inherited else entries

    def _merged(self, node: YamlNode) -> dict[str, YamlNode]:
        merged: dict[str, YamlNode] = {}
        for source in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(source.value, dict):
                raise UnreadableYaml("invalid-yaml", node.line, "<< takes a mapping, or a list of mappings.")
            merged = source.value | merged
        return merged
