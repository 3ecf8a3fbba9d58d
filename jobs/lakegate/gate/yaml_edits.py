"""Adds keys and list items to YAML text, and keeps its comments and layout."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from lakegate.contracts.yaml_text import dump_yaml

_Edit = tuple[int, int, str]
"""The start offset, the end offset and the replacement text."""
_BLOCK_KEYS = ("tables", "subset", "lineage", "notebook_outputs", "pipeline_outputs", "notebooks", "pipelines")


class SharedNode(Exception):
    """The node shares its value with others through an anchor, so it cannot be edited alone."""


def with_additions(text: str, additions: dict[str, Any]) -> str:
    """Mappings are merged, keys in any letter case, and lists are extended. A value that exists is kept."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        return (text + _block(additions, 0)).replace("\n", newline)
    # Of two edits at one place, the one that was found first is the deeper, and must end up first.
    for start, end, added in sorted(_merged(text, root, additions), key=lambda edit: edit[0])[::-1]:
        text = text[:start] + added + text[end:]
    return text.replace("\n", newline)


def _merged(text: str, node: yaml.Node, additions: Any) -> Iterator[_Edit]:
    if text.startswith("&", node.start_mark.index):
        raise SharedNode(node.start_mark.line + 1)
    if isinstance(node, yaml.MappingNode) and isinstance(additions, dict):
        present = {str(key.value).lower(): (key, value) for key, value in node.value}
        for name, more in additions.items():
            if name.lower() in present:
                yield from _filled(text, node, *present[name.lower()], more)
        additions = {name: more for name, more in additions.items() if name.lower() not in present}
        if "<<" in present and any(isinstance(more, list) for more in additions.values()):
            raise SharedNode(node.start_mark.line + 1)
    elif isinstance(node, yaml.SequenceNode) and isinstance(additions, list):
        listed = {str(item.value).lower() for item in node.value}
        additions = [item for item in additions if item.lower() not in listed]
    else:
        return
    if additions and node.flow_style:
        last = _last_child(node)
        end = last.end_mark.index if last else node.start_mark.index + 1
        yield end, end, (", " if last else "") + on_one_line(additions)[1:-1]
    elif additions:
        end = _end_of_line(text, node)
        yield end, end, _block(additions, node.start_mark.column)


def _filled(text: str, holder: yaml.MappingNode, key: yaml.Node, value: yaml.Node, more: Any) -> Iterator[_Edit]:
    start, end = value.start_mark.index, value.end_mark.index
    if not isinstance(more, dict | list) or not more:
        return
    if isinstance(value, yaml.ScalarNode) and not value.tag.endswith(":null"):
        if isinstance(more, list):  # One name, where a list may stand.
            yield start, end, f"[{text[start:end]}, {on_one_line(more)[1:]}"
    elif value.value and not isinstance(value, yaml.ScalarNode):
        yield from _merged(text, value, more)
    elif holder.flow_style:
        yield start, end, (" " if start == end else "") + on_one_line(more)
    else:
        yield len(text[:start].rstrip(" ")), end, ""
        after = text.index("\n", end) + 1
        yield after, after, _block(more, key.start_mark.column + 2)


def _last_child(node: yaml.Node) -> yaml.Node | None:
    last = node.value[-1] if node.value else None
    child: yaml.Node | None = last[1] if isinstance(last, tuple) else last
    return child


def _end_of_line(text: str, block: yaml.Node) -> int:
    """Returns the offset after the block's last line, which is before any comments about the next block."""
    end = block.end_mark.index
    last = block
    while isinstance(last, yaml.CollectionNode) and not last.flow_style and (child := _last_child(last)):
        last = child
    start = max(last.end_mark.index - 1, block.start_mark.index)
    lines = text[start:end].split("\n")
    # An alias has the place of its anchor, so only the lines themselves tell where the block ends.
    is_inside = re.compile(rf" *[^\s#]| {{{block.start_mark.column + 1},}}#").match
    count = max(number for number, line in enumerate(lines) if not number or is_inside(line))
    return text.index("\n", start + sum(len(line) + 1 for line in lines[:count])) + 1


def _block(data: Any, indent: int) -> str:
    if isinstance(data, list):
        return "".join(f"{' ' * indent}- {on_one_line([item])[1:-1]}\n" for item in data)
    return dump_yaml(data, (*_BLOCK_KEYS, "columns", *_with_columns(data)), indent)


def _with_columns(data: dict[str, Any]) -> Iterator[str]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from [key] if "columns" in value or "tables" in value else ()
            yield from _with_columns(value)


def on_one_line(data: Any) -> str:
    return yaml.safe_dump(data, default_flow_style=True, width=2**30, allow_unicode=True, sort_keys=False).strip()
