"""Finds the files of a folder that belong to Fabric items or may configure them, and reads their text."""

import os
from collections.abc import Iterable, Iterator
from json import detect_encoding
from pathlib import Path

from lakegate.errors import UsageError
from lakegate.scanner.limits import MAX_CONFIGURATION_BYTES

MAX_FILE_BYTES = 50 * 1024 * 1024

Files = dict[str, str | None]
"""Text by path. None stands for a file that is past the limit."""

CONTENT_FILES = {
    "notebook-content.py": "notebook",
    "notebook-content.sql": "notebook",
    "notebook-content.ipynb": "notebook",
    "notebook-content.scala": "notebook",
    "notebook-content.r": "notebook",
    "pipeline-content.json": "datapipeline",
    "sparkjobdefinitionv1.json": "sparkjobdefinition",
    "shortcuts.metadata.json": "lakehouse",
    "lakehouse.metadata.json": "lakehouse",
    "copyjob-content.json": "copyjob",
    "mashup.pq": "dataflow",
    "eventstream.json": "eventstream",
    "model.bim": "semanticmodel",
    "definition.pbism": "semanticmodel",
    "definition.pbir": "report",
}
"""The type of item that each file name implies."""

FOLDER_TYPES = {*CONTENT_FILES.values(), "warehouse", "materializedlakeview", "variablelibrary"}
REPORT_FILES = ("report.json", "reportextensions.json", "page.json", "visual.json")
_CONFIGURATION = (".json", ".yml", ".yaml")
_INSIDE_ITEMS = (".py", ".sql", ".tmdl")
_NOT_SOURCE = {"node_modules", "site-packages", "__pycache__"}


def item_paths(paths: Iterable[str]) -> list[str]:
    paths = [path for path in paths if not any(map(_is_skipped, path.split("/")[:-1]))]
    marked = {path for path in paths if _marks_item(file_name(path))}
    folders = {parent(path) for path in marked}
    return sorted(
        path
        for path in paths
        if path in marked
        or path.lower().endswith((".ipynb", *_CONFIGURATION))
        or (
            path.lower().endswith(_INSIDE_ITEMS)
            and any(each in folders or type_in_name(each) for each in ancestors(path))
        )
    )


def read_folder(root: Path) -> Files:
    if not root.is_dir():
        raise UsageError(f"There is no folder at {root}.")
    paths: list[str] = []
    for folder, children, names in os.walk(root):
        children[:] = [child for child in children if not _is_skipped(child)]
        paths += (Path(folder, name).relative_to(root).as_posix() for name in names)
    return read_files(root, item_paths(paths))


def read_files(root: Path, paths: Iterable[str]) -> Files:
    files = ((path, root / path) for path in paths)
    return {
        path: text_of(file.read_bytes()) if file.stat().st_size <= _size_limit(file_name(path)) else None
        for path, file in files
        if file.is_file()
    }


def text_of(data: bytes) -> str | None:
    if len(data) > MAX_FILE_BYTES:
        return None
    return data.decode(detect_encoding(data), errors="replace").replace("\r\n", "\n")


def file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def ancestors(path: str) -> Iterator[str]:
    """Yields the parent folders, nearest first. The last is the root, which is the empty path."""
    while path:
        yield (path := parent(path))


def type_in_name(folder: str) -> str | None:
    _, dot, suffix = file_name(folder).rpartition(".")
    return suffix if dot and suffix in FOLDER_TYPES else None


def _size_limit(name: str) -> int:
    """A large JSON file that defines no item is data, which is not worth reading."""
    is_configuration = name.endswith(_CONFIGURATION) and name not in CONTENT_FILES and name not in REPORT_FILES
    return MAX_CONFIGURATION_BYTES if is_configuration else MAX_FILE_BYTES


def _marks_item(name: str) -> bool:
    return name == ".platform" or name in CONTENT_FILES


def _is_skipped(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _NOT_SOURCE
