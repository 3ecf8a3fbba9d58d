"""A Delta table's `_delta_log`, one commit at a time, through the same log store that Delta itself commits with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import Any, Self

from msgspec import json

from lakegate.lakehouse.commits import commit_file
from lakegate.lakehouse.lakehouse import Lakehouse


class CommitLog:
    def __init__(self, lakehouse: Lakehouse, table_path: str) -> None:
        self.table_path = table_path
        self._folder = f"{table_path}/_delta_log"
        self._lakehouse = lakehouse
        self._files = lakehouse.files
        self._sources = getattr(lakehouse.spark._jvm, "scala.io.Source")
        stores = getattr(lakehouse.spark._jvm, "org.apache.spark.sql.delta.storage.LogStore$")
        self._store = getattr(stores, "MODULE$").apply(lakehouse.spark._jsparkSession)

    @classmethod
    def at(cls, lakehouse: Lakehouse, table_path: str) -> Self | None:
        """None on a build of Delta that keeps its log stores elsewhere."""
        try:
            return cls(lakehouse, table_path)
        except Exception:
            return None

    def latest_version(self) -> int:
        """-1 if there is no table."""
        return self._lakehouse.latest_commit(self.table_path)

    def actions(self, version: int) -> dict[str, Any] | None:
        """The last action of each kind in a commit, or None if the commit has expired from the log."""
        if (text := self._files.read(self._file(version))) is None:
            return None
        return {kind: fields for line in json.Decoder().decode_lines(text) for kind, fields in line.items()}

    def first_action(self, version: int) -> dict[str, Any]:
        """Read only a commit's first line, since the rest may be long. In a commit by Spark it is `commitInfo`."""
        path = self._files.path(self._file(version))
        with closing(self._store.readAsIterator(path, self._files.settings())) as lines:
            return dict(json.decode(lines.next()))

    def commit(self, version: int, actions: Iterable[Mapping[str, Any]]) -> bool:
        """False if the commit was not made, because another writer has taken that version or for any other reason.

        Builds of Delta differ in what they raise, so the file is what tells.
        """
        text = "\n".join(json.encode(each).decode() for each in actions)
        if version == 0:
            self._files.make_folder(self._folder)
        try:
            lines = self._sources.fromString(text).getLines()
            self._store.write(self._files.path(self._file(version)), lines, False, self._files.settings())
        except Exception:
            return (self._files.read(self._file(version)) or b"").strip() == text.encode()
        return True

    def _file(self, version: int) -> str:
        return f"{self.table_path}/{commit_file(version)}"


def clear_log_cache(lakehouse: Lakehouse) -> None:
    """Make Delta forget the logs that it has read, after one has been moved away. Otherwise a new session is needed."""
    with suppress(Exception):
        getattr(lakehouse.spark._jvm, "org.apache.spark.sql.delta.DeltaLog").clearCache()
