"""Reads the commit files of a Delta log, whoever wrote them.

Only Spark's operations have well-known names, and `commitInfo` is optional. The files that a commit adds are certain.
"""

from collections.abc import Callable
from typing import Any

from msgspec import DecodeError, json

from lakegate.errors import LakegateError
from lakegate.lakehouse.column_changes import is_schema_change

_DELIVERS_NOTHING = {"DELETE", "TRUNCATE", "RESTORE", "OPTIMIZE", "REORG", "CONVERT", "FSCK"}
"""These add files too, but only with rows that were there before."""
_ROWS_WRITTEN = ("numSourceRows", "num_source_rows", "numOutputRows", "numUpdatedRows", "num_added_rows")


def commit_file(version: int) -> str:
    """Its path inside the table's folder."""
    return f"_delta_log/{version:020}.json"


def commit_info(commit: bytes, version: int) -> dict[str, Any]:
    """A commit's `commitInfo` and version. If it has none, its time is that of the newest file that it names."""
    actions = _actions(commit, version)
    if infos := _of_kind(actions, "commitInfo"):
        return infos[0] | {"version": version}
    files = (*_of_kind(actions, "add"), *_of_kind(actions, "remove"))
    times = (file.get("modificationTime") or file.get("deletionTimestamp") or 0 for file in files)
    return {"version": version, "timestamp": max(times, default=0)}


def last_write(read: Callable[[str], bytes | None], table_path: str, latest: int) -> int | None:
    """The newest version up to `latest` that delivered data. None if no commit that the log still has did."""
    for version in range(latest, -1, -1):
        if (commit := read(f"{table_path}/{commit_file(version)}")) is None:
            break
        if _delivers_data(_actions(commit, version)):
            return version
    return None


def _delivers_data(actions: list[dict[str, Any]]) -> bool:
    info = next(iter(_of_kind(actions, "commitInfo")), {})
    if str(info.get("operation")).upper() in _DELIVERS_NOTHING or is_schema_change(info):
        return False
    # A merge of a batch that changes no row adds no file, but the batch did arrive.
    metrics = info.get("operationMetrics") or {}
    if counts := [metrics[name] for name in _ROWS_WRITTEN if name in metrics]:
        return str(counts[0]) != "0"
    # A file that is removed and added again has only had rows marked as deleted.
    removed = {file["path"] for file in _of_kind(actions, "remove")}
    return any(
        file.get("dataChange") and file["path"] not in removed and _rows_in(file) != 0
        for file in _of_kind(actions, "add")
    )


def _rows_in(file: dict[str, Any]) -> int | None:
    rows: int | None = json.decode(file.get("stats") or "{}").get("numRecords")
    return rows


def _actions(commit: bytes, version: int) -> list[dict[str, Any]]:
    try:
        return json.Decoder(dict).decode_lines(commit)
    except DecodeError:
        raise LakegateError(f"The table's file {commit_file(version)} is damaged.") from None


def _of_kind(actions: list[dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    return [action[kind] for action in actions if action.get(kind)]
