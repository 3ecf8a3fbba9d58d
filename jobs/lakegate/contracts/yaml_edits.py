"""Edits YAML text, and keeps its comments and layout."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from json import detect_encoding
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lakegate.contracts.yaml_text import dump_yaml
from lakegate.errors import UsageError

Edits = Mapping[tuple[str, ...], Any]
"""By the keys that lead to it: a new value, `Renamed` or `REMOVED`. An item of a list is its own key."""
REMOVED = object()
_Edit = tuple[int, int, str]
"""The start offset, the end offset and the replacement text."""
_BLOCK_KEYS = ("tables", "subset", "lineage", "notebook_outputs", "pipeline_outputs", "notebooks", "pipelines")


class Renamed(NamedTuple):
    key: str


class SharedNode(Exception):
    """The node shares its value with others through an anchor, so it cannot be edited alone."""


def edit_file(path: Path, edit: Callable[[str], str], content: bytes | None = None) -> bytes:
    """Returns the edited content, in the file's own encoding. It writes nothing. `content` is for a second edit."""
    content = content or path.read_bytes()
    encoding = detect_encoding(content)
    try:
        text = edit(content.decode(encoding))
        yaml.compose(text, yaml.SafeLoader)
    except SharedNode as shared:
        problem = "a value that is shared through a YAML anchor cannot be edited. Write the value out in full."
        raise UsageError(f"{path.as_posix()}:{shared}: {problem}") from None
    except yaml.YAMLError:
        raise UsageError(f"{path.as_posix()} has a layout that cannot be edited, so nothing was written.") from None
    return text.encode(encoding)


def with_additions(text: str, additions: dict[str, Any]) -> str:
    """Mappings are merged, keys in any letter case, and lists are extended. A value that exists is kept."""

    def edits(text: str, root: yaml.Node | None) -> Iterable[_Edit]:
        if isinstance(root, yaml.MappingNode):
            return _merged(text, root, additions)
        return [(len(text), len(text), _block(additions, 0))]

    return _applied(text, edits)


def with_edits(text: str, edits: Edits) -> str:
    """Keys match in any letter case. An edit whose keys lead nowhere is ignored."""
    return _applied(text, lambda text, root: _edited(text, root, edits, 0) if root else ())


def _applied(text: str, find_edits: Callable[[str, yaml.Node | None], Iterable[_Edit]]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    # Of two edits at one place, the one that was found first is the deeper, and must end up first.
    for start, end, new in sorted(find_edits(text, yaml.compose(text, yaml.SafeLoader)), key=lambda e: e[0])[::-1]:
        text = text[:start] + new + text[end:]
    return text.replace("\n", newline)


def _edited(text: str, node: yaml.Node, edits: Edits, after_key: int) -> Iterator[_Edit]:
    """`after_key` is the offset after the colon of the node's own key."""
    if not isinstance(node, yaml.CollectionNode):
        return
    if text.startswith("&", node.start_mark.index):
        raise SharedNode(node.start_mark.line + 1)
    by_key: dict[str, dict[tuple[str, ...], Any]] = defaultdict(dict)
    for (first, *rest), new in edits.items():
        by_key[first.lower()][tuple(rest)] = new
    entries = [each if isinstance(each, tuple) else (each, each) for each in node.value]
    removed = set()
    for index, (key, value) in enumerate(entries):
        inside = by_key.get(str(key.value).lower(), {})
        colon = text.find(":", key.end_mark.index) + 1
        if () in inside:
            if (new := inside.pop(())) is REMOVED:
                removed.add(index)
                continue
            if isinstance(new, Renamed):
                yield key.start_mark.index, key.end_mark.index, on_one_line([new.key])[1:-1]
            elif value.start_mark.index < colon or text.startswith("&", value.start_mark.index):
                raise SharedNode(key.start_mark.line + 1)
            else:
                end = len(text[: _last_leaf(value).end_mark.index].rstrip("\n"))
                yield colon, end, f" {on_one_line([new])[1:-1]}"
        if inside:
            yield from _edited(text, value, inside, colon)
    if removed:
        yield from _without(text, node, entries, removed, after_key)


def _without(
    text: str, node: yaml.CollectionNode, entries: list[tuple[yaml.Node, yaml.Node]], removed: set[int], after_key: int
) -> Iterator[_Edit]:
    kept = set(range(len(entries))) - removed
    empty = "{}" if isinstance(node, yaml.MappingNode) else "[]"
    starts = [*(key.start_mark for key, _ in entries), node.end_mark]
    if node.flow_style and not kept:
        yield node.start_mark.index, node.end_mark.index, empty
    elif node.flow_style:
        last = max(kept)
        yield from ((starts[index].index, starts[index + 1].index, "") for index in removed if index < last)
        yield entries[last][1].end_mark.index, entries[-1][1].end_mark.index, ""
    else:
        if not kept and after_key:
            yield after_key, after_key, f" {empty}"
        for index in removed:
            key, value = entries[index]
            entry = key if key is value else yaml.MappingNode("", [(key, value)], starts[index], starts[index + 1])
            yield text.rfind("\n", 0, starts[index].index) + 1, _end_of_line(text, entry), ""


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


def _last_leaf(node: yaml.Node) -> yaml.Node:
    while isinstance(node, yaml.CollectionNode) and not node.flow_style and (child := _last_child(node)):
        node = child
    return node


def _end_of_line(text: str, block: yaml.Node) -> int:
    """Returns the offset after the block's last line, which is before any comments about the next block."""
    end = block.end_mark.index
    start = max(_last_leaf(block).end_mark.index - 1, block.start_mark.index)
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
