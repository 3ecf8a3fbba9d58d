"""The demo's own copy of the example."""

import os
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from lakegate.errors import UsageError
from lakegate.example_project import bundled_root

_MARKER = ".lakegate-demo"


@contextmanager
def demo_folder(folder: Path) -> Iterator[None]:
    """Fills the folder, and makes it the working directory."""
    _prepare(folder)
    with chdir(folder), in_environment("local"):
        yield


def _prepare(folder: Path) -> None:
    """A second run starts the lakehouse afresh, and keeps any edits to the contracts and notebooks."""
    if (folder / _MARKER).exists():
        shutil.rmtree(folder / ".lake", ignore_errors=True)
        return
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Name a new one: lakegate demo DIR")
    for part in ("contracts", "notebooks"):
        shutil.copytree(bundled_root() / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / _MARKER).touch()


@contextmanager
def in_environment(name: str) -> Iterator[None]:
    """The notebooks name no environment, so that the same code runs here and in Fabric."""
    before = os.environ.get("LAKEGATE_ENV")
    os.environ["LAKEGATE_ENV"] = name
    try:
        yield
    finally:
        del os.environ["LAKEGATE_ENV"]
        os.environ.update({"LAKEGATE_ENV": before} if before else {})
