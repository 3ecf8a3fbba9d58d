"""The parts of the folder that `lakegate evidence` writes."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct, json


class Sheet(Struct, frozen=True, kw_only=True):
    """One CSV file, and its section of the index."""

    name: str
    title: str
    about: str
    summary: str
    columns: tuple[str, ...]
    rows: Iterable[Mapping[str, Any]]
    """The most important come first. Where there may be many, this is an iterator."""
    shown: tuple[str, ...] = ()
    """The columns that the index shows of the first few rows."""
    needs_attention: bool = False


class StoredFile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    path: str
    sha256: str
    bytes: int
    rows: int | None = None


class Manifest(Struct, frozen=True, kw_only=True):
    start: datetime
    end: datetime
    """The first moment after the period."""
    generated_at: datetime
    lakegate_version: str
    environment: str | None
    other_environments: dict[str, int] = {}
    """The number of runs of each environment that shares the evidence tables. None of them is in the folder."""
    evidence_versions: dict[str, int]
    """The Delta version at which each evidence table was read."""
    omissions: tuple[str, ...]
    """What belongs in the folder, and is not in it."""
    files: tuple[StoredFile, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **json.decode(json.encode(self))}
