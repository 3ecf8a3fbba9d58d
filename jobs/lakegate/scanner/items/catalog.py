"""The items of one revision, and how they refer to one another: by id, by name, or by a procedure's name."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from lakegate.guids import is_guid
from lakegate.scanner.items.files import CONTENT_FILES, Files, ancestors, file_name, parent, type_in_name
from lakegate.scanner.items.located_json import Json, UnreadableItem, parse_object
from lakegate.scanner.items.model import ItemFile, ItemFolder, ItemKind
from lakegate.scanner.limits import MAX_CONFIGURATION_BYTES
from lakegate.scanner.model import DEFAULT_SCHEMA, TableRef

Located = TypeVar("Located", ItemFile, ItemFolder)

_STORES = ("lakehouse", "warehouse", "mirroreddatabase")
_KINDS = {
    "notebook": (ItemKind.NOTEBOOK, r"notebook-content\.\w+|[^/]+\.ipynb"),
    "datapipeline": (ItemKind.PIPELINE, r"pipeline-content\.json"),
    "copyjob": (ItemKind.COPY_JOB, r"copyjob-content\.json"),
    "dataflow": (ItemKind.DATAFLOW, r"mashup\.pq"),
    "eventstream": (ItemKind.EVENTSTREAM, r"eventstream\.json"),
    "warehouse": (ItemKind.WAREHOUSE, r"(?!security/|queries/).+\.sql"),
    "materializedlakeview": (ItemKind.LAKE_VIEW, r".+\.sql"),
    "lakehouse": (ItemKind.LAKE_VIEW, r".+\.sql"),
    "semanticmodel": (ItemKind.SEMANTIC_MODEL, r"model\.bim|(?!.*(cultures|perspectives|tmdlscripts)/).+\.tmdl"),
    "report": (ItemKind.REPORT, r"definition\.pbir"),
}
"""For each type of folder, the kind of its items and their paths inside it."""

_MODEL_OBJECT = re.compile(r"(?im)^[ \t]*+(?:partition|measure|expression|function|tablePermission)\s")
_SQL_NAME = r"(?:\[[^\]\n]+\]|\w+)(?:\.(?:\[[^\]\n]+\]|\w+)){0,2}"
_PROCEDURE = re.compile(rf"\b(?:CREATE|ALTER)\s+PROC(?:EDURE)?\s+({_SQL_NAME})", re.IGNORECASE)


class ItemCatalog:
    """If several items match a reference, as copies for dev and prod do, the nearest in the folder tree is chosen."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.folders = _find_folders(files)
        self._contents: dict[ItemFolder | None, list[str]] = defaultdict(list)
        for path in sorted(files):
            folder = next((self.folders[each] for each in ancestors(path) if each in self.folders), None)
            self._contents[folder].append(path)
        self.items = sorted(self._find_items(), key=lambda item: item.path)
        self._item_files: dict[ItemFolder | None, list[str]] = defaultdict(list)
        self._by_id: dict[str, list[ItemFile]] = defaultdict(list)
        self._notebooks: dict[str, list[ItemFile]] = defaultdict(list)
        for item in self.items:
            self._item_files[item.folder].append(item.path)
            for guid in _ids_of(item.folder):
                self._by_id[guid].append(item)
            if item.kind is ItemKind.NOTEBOOK:
                self._notebooks[item.name.lower()].append(item)
        self.stores = [folder for folder in self.folders.values() if folder.type in _STORES]
        self._store_names = {guid: store.name for store in self.stores for guid in _ids_of(store)}

    def text(self, path: str) -> str | None:
        return self.files.get(path)

    def contents(self, folder: ItemFolder) -> list[str]:
        return self._contents.get(folder, [])

    def item_files(self, folder: ItemFolder) -> list[str]:
        return self._item_files.get(folder, [])

    def folder_at(self, path: str) -> ItemFolder | None:
        return self.folders.get(path)

    def folder_named(self, kind: str, name: str, near: str) -> ItemFolder | None:
        folders = self.folders.values()
        return _nearest([each for each in folders if each.type == kind and each.name.lower() == name.lower()], near)

    def configuration(self, path: str, near: str) -> str | None:
        """Returns the text of the one file whose path ends most like a path in the code, and is nearest to the item."""
        parts = path.lower().replace("\\", "/").split("/")[::-1]

        def likeness(candidate: str) -> tuple[int, int]:
            return _shared(candidate.lower().split("/")[::-1], parts), _shared(candidate.split("/"), near.split("/"))

        ranked = sorted(self._by_name.get(parts[0], ()), key=likeness, reverse=True)
        is_clear = len(ranked) == 1 or (len(ranked) > 1 and likeness(ranked[0]) > likeness(ranked[1]))
        text = self.text(ranked[0]) if is_clear else None
        return text if text and len(text) <= MAX_CONFIGURATION_BYTES else None

    def item_with_id(self, guid: str, near: str) -> ItemFile | None:
        return _nearest(self._by_id.get(guid.lower(), ()), near)

    def notebook_named(self, name: str, near: str) -> ItemFile | None:
        name = name.lower()
        return _nearest(
            self._notebooks.get(name) or self._notebooks.get(file_name(name).removesuffix(".ipynb"), ()), near
        )

    def store_with_id(self, guid: str) -> str | None:
        return self._store_names.get(guid.lower())

    def has_store(self, name: str) -> bool:
        return any(store.name.lower() == name.lower() for store in self.stores)

    def has_schemas(self, lakehouse: ItemFolder) -> bool | None:
        """Whether the lakehouse is schema-enabled, or None if the repository does not say."""
        with suppress(UnreadableItem):
            return "defaultSchema" in parse_object(self.text(lakehouse.file("lakehouse.metadata.json")) or "")
        return None

    def procedure(self, store: str | None, name: TableRef, near: str) -> ItemFile | None:
        store = name.qualifiers[-2] if len(name.qualifiers) > 1 else store
        key = ((store or "").lower(), name.qualifiers[-1].lower() if name.qualifiers else DEFAULT_SCHEMA, name.table)
        return _nearest(self._procedures.get(key, ()), near)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.files:
            paths[file_name(path)].append(path)
        return paths

    @cached_property
    def _procedures(self) -> dict[tuple[str, str, str], list[ItemFile]]:
        procedures = defaultdict(list)
        for item in self.items:
            if item.kind is ItemKind.WAREHOUSE:
                for name in _PROCEDURE.findall(self.text(item.path) or ""):
                    *_, schema, procedure = DEFAULT_SCHEMA, *_sql_parts(name)
                    procedures[item.name.lower(), schema, procedure].append(item)
        return procedures

    def _find_items(self) -> Iterator[ItemFile]:
        for folder, paths in self._contents.items():
            if folder is None:
                yield from (ItemFile(path, ItemKind.NOTEBOOK) for path in paths if path.lower().endswith(".ipynb"))
            elif folder.type == "sparkjobdefinition":
                yield ItemFile(self._main_file(folder, paths), ItemKind.SPARK_JOB, folder)
            elif folder.type in _KINDS:
                kind, pattern = _KINDS[folder.type]
                for path in paths:
                    inside = path.removeprefix(folder.file("")).lower()
                    if inside == "shortcuts.metadata.json":
                        yield ItemFile(path, ItemKind.SHORTCUTS, folder)
                    elif re.fullmatch(pattern, inside) and self._is_item(path):
                        yield ItemFile(path, kind, folder)

    def _is_item(self, path: str) -> bool:
        """Some files of a semantic model have neither a source nor a formula."""
        text = self.text(path)
        return not path.lower().endswith(".tmdl") or text is None or bool(_MODEL_OBJECT.search(text))

    def _main_file(self, folder: ItemFolder, paths: list[str]) -> str:
        mains = [path for path in paths if parent(path).lower() == folder.file("main").lower()]
        definitions = [path for path in paths if file_name(path) in CONTENT_FILES]
        wanted = file_name(_parse_or_empty(self.text(definitions[0])).text("executableFile")) if definitions else ""
        return next(iter([path for path in mains if file_name(path) == wanted] or mains or definitions or paths))


def _sql_parts(name: str) -> list[str]:
    return [(quoted or bare).strip().lower() for quoted, bare in re.findall(r"\[([^\]]+)\]|([^.\[\]]+)", name)] or [""]


def _find_folders(files: Files) -> dict[str, ItemFolder]:
    types = {each: found for path in files for each in ancestors(path) if (found := type_in_name(each))}
    types = {parent(path): CONTENT_FILES[file_name(path)] for path in files if file_name(path) in CONTENT_FILES} | types
    platforms = {parent(path): _parse_or_empty(text) for path, text in files.items() if file_name(path) == ".platform"}
    folders = {}
    for path in sorted({*types, *platforms}):
        platform = platforms.get(path, Json())
        stem = path.rpartition("/")[2]
        name = html.unescape(stem.rpartition(".")[0] if type_in_name(path) else stem)
        folders[path] = ItemFolder(
            path,
            platform.at("metadata").text("type").lower() or types.get(path, ""),
            platform.at("metadata").text("displayName") or name,
            valid_id(platform.at("config").text("logicalId")),
        )
    return folders


def _parse_or_empty(text: str | None) -> Json:
    with suppress(UnreadableItem):
        return parse_object(text or "")
    return Json()


def valid_id(text: str | None) -> str | None:
    """Returns the id in lower case, or None if it is all zeros, as it may be for items exported through the API."""
    return text.lower() if text and is_guid(text) and text.strip("0-") else None


def _ids_of(folder: ItemFolder | None) -> tuple[str, ...]:
    """The logical id, and the workspace's id for the item, which is often the same digits in another order."""
    if folder is None or folder.logical_id is None:
        return ()
    a, b, c, d, e = folder.logical_id.split("-")
    return folder.logical_id, f"{e[4:]}-{e[:4]}-{d}-{c}-{b}{a}"


def _nearest(items: Sequence[Located], path: str) -> Located | None:
    return max(items, key=lambda item: _shared(item.path.split("/"), path.split("/")), default=None)


def _shared(parts: Sequence[str], others: Sequence[str]) -> int:
    """Counts the parts that two paths begin with."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(parts, others, strict=False))))
