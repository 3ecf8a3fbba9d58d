"""Reads the newest rows of an evidence table on the driver, a commit at a time, with no Spark job."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from msgspec import json

from lakegate.lakehouse.commits import commit_file
from lakegate.lakehouse.lakehouse import Lakehouse

# Past these, one query costs less.
MOST_COMMITS = 40
_MOST_FILE_BYTES = 2**20


def newest_commits(lakehouse: Lakehouse, path: str, column: str, values: set[str]) -> Iterator[list[dict[str, Any]]]:
    """The rows that have one of the values, for each commit from the newest back.

    It stops at the first commit that is not a small append to a plain table.
    """
    latest = lakehouse.latest_commit(path)
    for version in range(latest, max(latest - MOST_COMMITS, -1), -1):
        if (commit := lakehouse.files.read(f"{path}/{commit_file(version)}")) is None:
            return
        actions = [each for line in json.Decoder().decode_lines(commit) for each in line.items()]
        changes = [(kind, fields) for kind, fields in actions if _changes_rows(kind, fields, version)]
        if not actions or not all(kind == "add" and _is_plain(fields) for kind, fields in changes):
            return
        files = (f"{path}/{unquote(add['path'])}" for _, add in changes if _may_have(add, column, values))
        yield [row for url in files for row in _rows(lakehouse.files.read(url) or b"") if row[column] in values]


def _changes_rows(kind: str, fields: dict[str, Any], version: int) -> bool:
    """Compaction changes none. A new definition or protocol may change them all."""
    return bool(fields.get("dataChange")) or (kind in ("metaData", "protocol") and version > 0)


def _is_plain(add: dict[str, Any]) -> bool:
    return add["size"] <= _MOST_FILE_BYTES and not add.get("deletionVector") and not add.get("partitionValues")


def _may_have(add: dict[str, Any], column: str, values: set[str]) -> bool:
    statistics = json.decode(add.get("stats") or "{}")
    least, most = (statistics.get(section, {}).get(column) for section in ("minValues", "maxValues"))
    return least is None or least != most or least in values


def _rows(file: bytes) -> list[dict[str, Any]]:
    import pyarrow
    from pyarrow import parquet

    table = parquet.ParquetFile(pyarrow.BufferReader(file), coerce_int96_timestamp_unit="us").read(use_threads=False)
    return [
        {name: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value for name, value in row.items()}
        for row in table.to_pylist()
    ]
