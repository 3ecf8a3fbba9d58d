"""Parses JSON into objects that keep their line numbers, and whose accessors return empty values instead of failing."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from lakegate.scanner.limits import MAX_JSON_NESTING
from lakegate.scanner.model import SourceLine, Unresolved

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*+:)?|[{}]', re.DOTALL)


class UnreadableItem(Exception):
    """The file cannot be read as the kind of item that its name implies."""

    def __init__(self, reason: str, line: int = 1) -> None:
        self.reason, self.line = reason, line

    def site_in(self, path: str) -> Unresolved:
        """Returns it as a site in a file that cannot write a table."""
        return Unresolved(SourceLine(path, self.line), self.reason, may_write=False)


class Json(dict[str, Any]):
    def __init__(self, pairs: Iterable[tuple[str, Any]] = (), line: int = 1, key_lines: Iterable[int] = ()) -> None:
        super().__init__(pairs := list(pairs))
        self.line = line
        self._key_lines = dict(zip((key for key, _ in pairs), key_lines, strict=False))

    def line_of(self, key: str) -> int:
        return self._key_lines.get(key, self.line)

    def at(self, *keys: str) -> "Json":
        found = self
        for key in keys:
            child = found.get(key)
            found = child if isinstance(child, Json) else Json(line=found.line)
        return found

    def each(self, key: str) -> list["Json"]:
        return objects_in(self.get(key))

    def text(self, key: str) -> str:
        value = self.get(key)
        return value if isinstance(value, str) else ""


def objects_in(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, Json)] if isinstance(value, list) else []


def parse_json(text: str) -> Any:
    """Raises `UnreadableItem`."""
    lines = _object_lines(text)
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: Json(pairs, *next(lines)), strict=False)
    except json.JSONDecodeError as error:
        raise UnreadableItem(f"the file is not valid JSON: {error.msg}", error.lineno) from None
    except (RecursionError, ValueError):
        raise UnreadableItem("the JSON is nested too deeply, or holds too long a number") from None


def parse_object(text: str) -> Json:
    if not isinstance(parsed := parse_json(text), Json):
        raise UnreadableItem("the file does not hold a JSON object")
    return parsed


def _object_lines(text: str) -> Iterator[tuple[int, list[int]]]:
    """The line of each object and of its keys, in the order in which the objects end, as `json` reports them."""
    unfinished: list[tuple[int, list[int]]] = []
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        line += text.count("\n", position, token.start())
        position = token.start()
        if token[0] == "{":
            unfinished.append((line, []))
            if len(unfinished) > MAX_JSON_NESTING:
                raise UnreadableItem(f"the JSON has objects nested more than {MAX_JSON_NESTING} deep", line)
        elif token[0] == "}":
            yield unfinished.pop()
        elif token[1]:
            unfinished[-1][1].append(line)
