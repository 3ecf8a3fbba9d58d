"""The metadata files while `init` edits them. Nothing is written until every edit has been made."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lakegate.contracts import Metadata, Payload
from lakegate.contracts.files import file_kind
from lakegate.contracts.yaml_edits import edit_file, with_additions, with_edits
from lakegate.contracts.yaml_text import comment
from lakegate.contracts.yaml_tree import parse_yaml

_HEADINGS = {
    "table_registry": "Add owners, keys and rules to a contract, and delete its `draft: true` to make it binding.",
    "subset_scope": "What is governed. Take a table out of this list to have the gate leave it alone.",
    "table_lineage": "The tables that are made directly from each table.",
    "notebook_outputs": "What each notebook writes.",
    "pipeline_outputs": "What each pipeline writes, itself or through what it starts.",
}
_ByKeys = Mapping[tuple[str, ...], Any]


class MetadataFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._found = Payload.from_folder(folder) if folder.exists() else Payload(files={}, folder=folder.as_posix())
        self.edited: dict[str, bytes] = {}

    @property
    def payload(self) -> Payload:
        texts = Payload.from_bytes(self.edited, self._found.folder).files
        return Payload(files=self._found.files | texts, folder=self._found.folder)

    def add(self, kind: str, additions: dict[str, Any]) -> None:
        """Adds to the file of this kind, or to `new.yml` if there is a folder of them."""
        names = [name for name in self._found.files if file_kind(name) == kind]
        name = next((name for name in names if "/" not in name), None)
        name = name or (f"{names[0].split('/')[0]}/new.yml" if names else f"{kind}.yml")
        if name not in self._found.files:
            self.edited[name] = with_additions(comment(_HEADINGS[kind]), additions).encode()
        else:
            additions = additions["tables"] if self._is_bare(name) else additions
            self._edit(name, partial(with_additions, additions=additions))

    def change(self, metadata: Metadata, edits: _ByKeys, additions: _ByKeys) -> None:
        """Makes each change in the file that holds its keys."""
        for name, found in self._by_file(metadata, edits).items():
            self._edit(name, partial(with_edits, edits=found))
        for name, found in self._by_file(metadata, additions).items():
            self._edit(name, partial(with_additions, additions=_nested(found)))

    def write(self) -> None:
        for name, content in self.edited.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content)

    def _by_file(self, metadata: Metadata, changes: _ByKeys) -> dict[str, _ByKeys]:
        files: dict[str, dict[tuple[str, ...], Any]] = defaultdict(dict)
        for keys, value in changes.items():
            if file := metadata.locate(*keys)[0]:
                files[file.removeprefix(f"{self._found.folder}/")][keys] = value
        return {
            name: {keys[1:]: value for keys, value in found.items()} if self._is_bare(name) else found
            for name, found in files.items()
        }

    def _is_bare(self, name: str) -> bool:
        """Whether it is a registry whose tables stand at the top, under no `tables:`."""
        tree = parse_yaml(self._found.files[name], lambda *_: None) if file_kind(name) == "table_registry" else None
        return bool(tree and tree.value and not tree.child("tables"))

    def _edit(self, name: str, edit: Callable[[str], str]) -> None:
        path = self._folder / name
        before = self.edited.get(name) or path.read_bytes()
        if (after := edit_file(path, edit, before)) != before:
            self.edited[name] = after


def _nested(values: _ByKeys) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*parents, last), value in values.items():
        node = tree
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
    return tree
