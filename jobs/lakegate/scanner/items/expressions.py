"""Evaluates a pipeline's expressions, such as `@concat('silver.', item().name)`, as far as their inputs are known."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lakegate.scanner import HOLE
from lakegate.scanner.limits import MAX_TEXT_LENGTH
from lakegate.scanner.model import UNKNOWN

_TOKEN = re.compile(r"\s*('(?:[^']|'')*+'|-?\d+(?:\.\d+)?|\w+|\S)")
_INTERPOLATION = re.compile(r"@@|@\{((?:'[^']*+'|[^'}@])*+)\}")
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "array": lambda value: [value],
    "empty": lambda value: not value,
    "equals": lambda left, right: left == right,
    "first": lambda values: values[0],
    "json": lambda value: json.loads(value) if isinstance(value, str) else value,
    "last": lambda values: values[-1],
    "not": lambda value: not value,
    "replace": lambda text, old, new: (
        text.replace(old, new) if len(text) * len(new) <= MAX_TEXT_LENGTH * 10 else UNKNOWN
    ),
    "split": str.split,
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": str.strip,
}


class PipelineScope(NamedTuple):
    parameters: Mapping[str, object]
    variables: Mapping[str, object] = {}
    library_variables: Mapping[str, object] = {}
    item: object = UNKNOWN
    """The current item of the enclosing ForEach."""

    def value(self, written: object) -> object:
        """Evaluates a value of the definition. Run-time values become `UNKNOWN`, or a `HOLE` inside a string."""
        if isinstance(written, dict) and written.get("type") == "Expression":
            written = written.get("value")
        if not isinstance(written, str):
            return written
        if re.match(r"@[^@{]", written):
            return self._evaluate(written[1:])
        return _INTERPOLATION.sub(
            lambda found: "@" if found[1] is None else _as_text(self._evaluate(found[1])), written
        )[:MAX_TEXT_LENGTH]

    def text(self, written: object) -> str:
        return _as_text(self.value(written))

    def argument(self, written: object) -> object:
        """Evaluates an argument for another item, to which a partly known string is passed as `UNKNOWN`."""
        value = self.value(written)
        return UNKNOWN if isinstance(value, str) and HOLE in value else value

    def _evaluate(self, expression: str) -> object:
        tokens = ["", *reversed(_TOKEN.findall(expression.strip()))]
        try:
            value = self._take(tokens)
        except (IndexError, RecursionError, ValueError):
            return UNKNOWN
        return value if tokens == [""] else UNKNOWN

    def _take(self, tokens: list[str]) -> object:
        """Take one expression off the end of `tokens`."""
        token = tokens.pop()
        value: object
        if token.startswith("'"):
            value = token[1:-1].replace("''", "'")
        elif tokens[-1] == "(":
            arguments = []
            while tokens.pop() != ")":
                if tokens[-1] != ")":
                    arguments.append(self._take(tokens))
            value = self._call(token.lower(), arguments)
        else:
            value = _CONSTANTS[token.lower()] if token.lower() in _CONSTANTS else json.loads(token)
        while tokens[-1] in ("?", ".", "["):
            if (step := tokens.pop()) == ".":
                value = _member(value, tokens.pop())
            elif step == "[":
                value = _member(value, self._take(tokens))
                tokens.pop()
        return value

    def _call(self, function: str, arguments: list[Any]) -> object:
        match function, arguments:
            case "pipeline", []:
                return {"parameters": self.parameters, "libraryVariables": self.library_variables}
            case "item", []:
                return self.item
            case "variables", [name]:
                return _member(self.variables, name)
            case "concat" | "string", _:
                return "".join(map(_as_text, arguments))[:MAX_TEXT_LENGTH]
            case "createarray", _:
                return arguments
            case "if", [bool(condition), if_true, if_false]:
                return if_true if condition else if_false
        if function not in _FUNCTIONS or any(each is UNKNOWN or HOLE in str(each) for each in arguments):
            return UNKNOWN
        try:
            return _FUNCTIONS[function](*arguments)
        except (AttributeError, LookupError, TypeError, ValueError):
            return UNKNOWN


def _member(value: object, key: object) -> object:
    if isinstance(value, Mapping) and isinstance(key, str):
        return next((each for name, each in value.items() if name.lower() == key.lower()), UNKNOWN)
    return value[key] if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value) else UNKNOWN


def _as_text(value: object) -> str:
    return "" if value is None else str(value) if isinstance(value, str | int | float) else HOLE
