"""Finds the data files that a Delta table's log names and its folder lacks. Statistics would answer without them."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote

from lakegate.digest import digest
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.hadoop import glob_escaped
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.locations import path_in
from lakegate.lakehouse.parallel import parallel_map
from lakegate.wording import counted, listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class DataFilesMissing(LakegateError):
    pass


def require_data_files(
    lakehouse: Lakehouse, name: str, table: DataFrame, state: DeltaState | None, may_cache: bool = True
) -> None:
    """Asking Delta for a version's files can take a Spark job, so a listing that was found complete is cached."""
    files, record = lakehouse.files, f"{lakehouse.own_folder('measurements')}/{digest(name)}.listing"
    if state is None:
        _refuse_missing(lakehouse, name, table.inputFiles())
        return
    present = {path_in(url) for pattern in _patterns(state) for url in files.matching(pattern)}
    mark = digest(state.identity, sorted(present)).encode()
    with suppress(Exception):
        if not state.lists_files_without_a_job and files.read(record) == mark:
            return
    # A shallow clone's files are in another table's folder.
    unlisted = [url for url in (*state.file_urls(table), *state.deletion_vector_urls()) if path_in(url) not in present]
    _refuse_missing(lakehouse, name, unlisted)
    if may_cache and not unlisted and not state.lists_files_without_a_job:
        with suppress(Exception):
            files.write(record, mark)


def _patterns(state: DeltaState) -> list[str]:
    """Files are in the table's folder, in a folder for each partition, or under a prefix of two letters."""
    root, depth = glob_escaped(state.location), len(state.metadata["partitionColumns"])
    return [f"{root}/*", f"{root}/??/*", *([root + "/*=*" * depth + "/*"] if depth else [])]


def _refuse_missing(lakehouse: Lakehouse, name: str, urls: list[str]) -> None:
    """Versions of Delta differ in whether `inputFiles` escapes its paths."""
    exist = parallel_map(lakehouse.spark, lambda url: any(map(lakehouse.files.exists, {url, unquote(url)})), urls)
    if missing := sorted(path_in(url) for url, exists in zip(urls, exist, strict=True) if not exists):
        raise DataFilesMissing(
            f"The log of {name} names {counted(len(missing), 'data file')} that cannot be found: "
            f"{listed(missing, most=3)}. Put back what was deleted, or RESTORE a version that is whole."
        )
