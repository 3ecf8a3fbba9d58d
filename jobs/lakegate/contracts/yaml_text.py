"""Writes plain data as readable YAML that means the same to YAML 1.1, YAML 1.2 and Lakegate."""

import sys
import textwrap
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import yaml

from lakegate.contracts.scalars import BOOLEANS, is_number

WIDTH = 120
_WORDS = {*BOOLEANS, "y", "n", "null"}


def dump_yaml(data: dict[str, Any], sections: Collection[str] = (), indent: int = 0) -> str:
    """A list or mapping that fits on its line is written on it, unless its key is one of `sections`."""
    root = _node(data, sections, indent, column=WIDTH)
    text: str = yaml.serialize(root, Dumper=_Dumper, width=sys.maxsize, allow_unicode=True)
    return textwrap.indent(text, " " * indent, lambda line: line != "\n")


def comment(text: str, indent: int = 0) -> str:
    """Returns a comment of exactly one line, whatever the text holds."""
    return f"{' ' * indent}# {''.join(each if each.isprintable() else ' ' for each in text)}".rstrip() + "\n"


def number_text(number: Decimal) -> str:
    """Writes every digit of the number, so that it is read back as the same decimal."""
    text = f"{number:f}" if -40 <= int(number.as_tuple().exponent) <= 0 else str(number)
    # Without a point, YAML 1.1 takes 1E+3 for text.
    return text if "." in text else text.replace("E", ".E")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _node(data: Any, sections: Collection[str], indent: int, column: int) -> yaml.Node:
    if not isinstance(data, dict | list | tuple):
        return _scalar(data)
    fits = column + _length(data) <= WIDTH
    inner = indent + 2
    if not isinstance(data, dict):
        return yaml.SequenceNode(
            "tag:yaml.org,2002:seq", [_node(each, sections, inner, inner) for each in data], flow_style=fits
        )
    pairs = [
        (_scalar(key), _node(each, sections, inner, WIDTH if key in sections else inner + len(key)))
        for key, each in data.items()
    ]
    return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=fits)


def _length(data: Any) -> int:
    """Returns an upper bound on the length of the data when it is written on one line."""
    if isinstance(data, dict):
        return 2 + sum(len(key) + 4 + _length(each) for key, each in data.items())
    if isinstance(data, list | tuple):
        return 2 + sum(2 + _length(each) for each in data)
    text = str(data)
    return WIDTH if "\n" in text else len(text) + 2 * (not text.isidentifier())


def _scalar(value: Any) -> yaml.ScalarNode:
    if isinstance(value, str):
        return yaml.ScalarNode("tag:yaml.org,2002:str", str(value), style=_style(value))
    if not isinstance(value, Decimal):
        return yaml.representer.SafeRepresenter().represent_data(value)  # type: ignore[return-value]
    text = number_text(value)
    return yaml.ScalarNode(yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False)), text)


def _style(text: str) -> str | None:
    """PyYAML quotes what YAML 1.1 would misread. This adds what other readers would."""
    if not text.replace("\n", "").isprintable():
        return '"'
    if "\n" in text:
        return "|" if text == text.strip() else '"'
    return "'" if text.lower() in _WORDS or is_number(text) or text.startswith("0o") else None
