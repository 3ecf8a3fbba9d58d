"""TMDL, the text form of a semantic model, as a tree. Indentation says what belongs to what."""

import re
from dataclasses import dataclass, field

from lakegate.scanner.items.located_json import UnreadableItem
from lakegate.scanner.located_text import LocatedText, typed_at

_LINE = re.compile(r"(\w+)(?:\s*:\s*(.*)|\s*('(?:[^']|'')*+'|[^=]*+)\s*(?:(=)\s*(.*))?)")
_TAB = 4
_FENCE = "```"
_CONFLICT = "<<<<<<<"


@dataclass
class TmdlNode:
    """An object such as `column Amount`, or a property such as `sourceColumn: amount`."""

    keyword: str
    line: int
    name: str = ""
    value: str = ""
    """A property's value, or the expression after `=`, with a line break for each line that it starts below."""
    children: list["TmdlNode"] = field(default_factory=list)
    is_one_line: bool = False
    """Whether the whole value stands on one line of the file, as a string does in JSON."""

    def code(self, file: str) -> LocatedText:
        breaks = 0 if self.is_one_line else self.value.count("\n")
        return typed_at(self.value, file, range(self.line, self.line + breaks + 1))

    def each(self, keyword: str) -> list["TmdlNode"]:
        return [child for child in self.children if child.keyword == keyword.lower()]

    def one(self, keyword: str) -> "TmdlNode":
        return next(iter(self.each(keyword)), TmdlNode(keyword, self.line))


def parse_tmdl(text: str) -> TmdlNode:
    lines = text.expandtabs(_TAB).split("\n")
    root = TmdlNode("", 1)
    parents, number = [(-1, root)], 0
    while number < len(lines):
        line, number = lines[number], number + 1
        if line.startswith(_CONFLICT):
            raise UnreadableItem("the file has a merge conflict", number)
        if not (found := _LINE.match(line.strip())):
            continue
        keyword, setting, name, equals, expression = found.groups("")
        node = TmdlNode(keyword.lower(), number, unquoted(name.strip()), unquoted(setting, '"') or expression)
        while parents[-1][0] >= _indent(line):
            parents.pop()
        if equals:
            # An object's expression is indented further than its properties. A property's has no such neighbours.
            is_fenced, parent = expression == _FENCE, parents[-1][0]
            step = _indent(line) - parent if parent >= 0 else _TAB
            end = _expression_end(lines, number, _indent(line) + (step if name else 0), is_fenced)
            node.value = "\n".join(["" if is_fenced else expression, *lines[number:end]])
            number = end + is_fenced
        parents[-1][1].children.append(node)
        parents.append((_indent(line), node))
    return root


def _expression_end(lines: list[str], start: int, indent: int, is_fenced: bool) -> int:
    for number in range(start, len(lines)):
        text = lines[number].strip()
        if text == _FENCE if is_fenced else text and _indent(lines[number]) <= indent:
            return number
    if is_fenced:
        raise UnreadableItem(f"the expression's {_FENCE} is not closed", start)
    return len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def unquoted(text: str, quote: str = "'") -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] == quote
    return text[1:-1].replace(quote * 2, quote) if is_quoted else text
