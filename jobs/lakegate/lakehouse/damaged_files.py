"""Finds the lost and damaged files of one of Lakegate's own tables, and removes them from its Delta log."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from uuid import uuid4

from msgspec import DecodeError, json

from lakegate.errors import LakegateError
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.commit_log import CommitLog, clear_log_cache
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.spark_errors import SparkFailed, redact_errors
from lakegate.wording import listed

SKIP_UNREADABLE = {f"spark.sql.files.ignore{kind}Files": "true" for kind in ("Corrupt", "Missing")}


class TableDamaged(LakegateError):
    pass


@dataclass(frozen=True)
class Damage:
    folder: str
    files: list[str]
    """Relative to the table's folder."""

    @property
    def is_in_log(self) -> bool:
        return self.files[0].startswith("_delta_log/")

    def __str__(self) -> str:
        return listed((f"{self.folder}/{name}" for name in self.files), most=3)


@contextmanager
def diagnose_damage(lakehouse: Lakehouse, addresses: list[Address], remedy: str) -> Iterator[None]:
    """If Spark fails in the block because one of these tables is damaged, raise an error that names the file."""
    try:
        yield
    except SparkFailed:
        for address in addresses:
            damage = None
            with suppress(SparkFailed):
                damage = find_damage(lakehouse, address)
            if damage:
                raise TableDamaged(f"{damage} is lost or damaged. {remedy}") from None
        raise


def find_damage(lakehouse: Lakehouse, address: Address) -> Damage | None:
    """Read the whole table to find unreadable files. A failure that no file explains does not count as damage."""
    with redact_errors(f"examine {address}"):
        folder = lakehouse.folder_of(address)
        if folder is None or lakehouse.latest_commit(folder) < 0:
            return None
        files = _unreadable_commits(lakehouse, folder) or _unreadable_data_files(lakehouse, folder)
        return Damage(folder, files) if files else None


def remove_files(lakehouse: Lakehouse, damage: Damage) -> None:
    """Commit the removal of data files. Delta's own DELETE would have to read them."""
    log, now = CommitLog(lakehouse, damage.folder), time.time_ns() // 1_000_000
    info = {"commitInfo": {"timestamp": now, "operation": "FSCK", "operationParameters": {}}}
    removals = [{"remove": {"path": name, "deletionTimestamp": now, "dataChange": True}} for name in damage.files]
    if not any(log.commit(log.latest_version() + 1, [info, *removals]) for _ in range(delta.MAX_TRIES)):
        raise LakegateError(f"The removal of the damaged files could not be committed to {damage.folder}.")


def move_log_aside(lakehouse: Lakehouse, damage: Damage) -> None:
    """The data files stay in the folder, where a new table can then be made."""
    lakehouse.files.rename(f"{damage.folder}/_delta_log", f"{damage.folder}/damaged_log_{uuid4().hex[:8]}")
    clear_log_cache(lakehouse)


def _unreadable_commits(lakehouse: Lakehouse, folder: str) -> list[str]:
    """Delta needs each commit since the last checkpoint."""
    names = lakehouse.files.names(f"{folder}/_delta_log")
    checkpoints = [int(name[:20]) for name in names if ".checkpoint." in name and name[:20].isdecimal()]
    needed = range(max(checkpoints, default=-1) + 1, lakehouse.latest_commit(folder) + 1)
    commits = (f"_delta_log/{version:020}.json" for version in needed)
    return [name for name in commits if not _is_json(lakehouse, f"{folder}/{name}")]


def _is_json(lakehouse: Lakehouse, url: str) -> bool:
    try:
        return bool(json.Decoder().decode_lines(lakehouse.files.read(url) or b""))
    except DecodeError:
        return False
    except Exception as error:
        if "ChecksumException" not in str(error):
            raise
        return False


def _unreadable_data_files(lakehouse: Lakehouse, folder: str) -> list[str]:
    session = IsolatedSession(lakehouse.spark)
    table = delta.read(session.spark, Address(path=folder))
    if (state := DeltaState.under(table)) is None:
        return []
    session.configure(SKIP_UNREADABLE)
    # The text makes Spark read every column, and not only each file's footer.
    read = session.view(table.selectExpr("input_file_name() AS url", "length(to_json(struct(*))) AS size"))
    counts = session.sql(f"SELECT url, count(*), max(size) FROM {read} GROUP BY url").collect()
    found = {state.key_of(url): rows for url, rows, _ in counts}
    return [
        file.path.rpartition(f"/{folder.rpartition('/')[2]}/")[2]
        for key, file in state.files.items()
        if found.get(key, 0) < (1 if file.statistics.rows is None else file.statistics.rows)
    ]
