"""Tables and folders, each pinned to what it held when it was first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import starmap
from typing import TYPE_CHECKING

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.names import is_folder
from lakegate.digest import digest
from lakegate.errors import LakegateError, TableNotFound
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.delta_state import DeltaState
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.shape import Shape, Source
from lakegate.lakehouse.spark_errors import without_values
from lakegate.lakehouse.threads import side_by_side
from lakegate.lakehouse.workbench import Workbench
from lakegate.results.run import Edge, Role

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_CSV_OPTIONS = {"header": "true", "multiLine": "true", "escape": '"', "enforceSchema": "false"}


@dataclass(frozen=True)
class Snapshot:
    name: str
    address: Address
    version: int | None
    """None for what is not Delta: a folder of Parquet or CSV files, or a view."""
    shape: Shape
    state: DeltaState | None = field(default=None, compare=False, repr=False)

    @property
    def columns(self) -> list[str]:
        """A select list with which to read it."""
        return list(starmap(_past_statistics, self.shape.columns.items()))

    @property
    def view(self) -> str:
        return f"lakegate_pin_{digest(self.name)}"

    def edge(self, role: Role) -> Edge:
        return Edge(source=self.name, version=self.version, how="pinned", role=role)


class Snapshots:
    """Each snapshot is a view in the workbench, and in any fork of it that is made afterwards."""

    def __init__(
        self, lakehouse: Lakehouse, bench: Workbench, names: Iterable[str], versions: Mapping[str, int] = {}
    ) -> None:
        self._lakehouse = lakehouse
        self._versions = versions
        self._bench = bench
        distinct = list(dict.fromkeys(names))
        self._pinned = dict(zip(distinct, side_by_side(bench.session, self._pin, distinct), strict=True))

    def __getitem__(self, name: str) -> Snapshot:
        """Raises whatever kept this one from being pinned."""
        if isinstance(pinned := self._pinned[name], LakegateError):
            raise pinned
        return pinned

    def source(self, name: str) -> Source:
        return Source(self[name].view, self[name].shape)

    def available(self, names: Iterable[str]) -> list[Snapshot]:
        return [pinned for name in names if isinstance(pinned := self._pinned.get(name), Snapshot)]

    def _pin(self, name: str) -> Snapshot | LakegateError:
        try:
            snapshot, frame = pin(self._lakehouse, self._bench, self._bench.session, name, self._versions.get(name))
            with without_values(f"read {name}"):
                if snapshot.state and (whole := snapshot.state.read_if_small()) is not None:
                    frame = whole
                self._bench.define(snapshot.view, frame.selectExpr(*snapshot.columns))
        except LakegateError as error:
            return error
        return snapshot


def pin(
    lakehouse: Lakehouse, bench: Workbench, session: SparkSession, name: str, version: int | None = None
) -> tuple[Snapshot, DataFrame]:
    """A table as it is now, or was at `version`, and a DataFrame of it in `session`."""
    with without_values(f"read {name}"):
        address = lakehouse.directory.address(name)
        is_text = False
        if is_folder(name) and not _is_delta_folder(lakehouse, address):
            frame, is_text = _read_files(session, name, str(address.path))
        elif not is_folder(name) and not lakehouse.exists(address):
            place = f"at {address.path}" if address.path else "in Spark's catalog"
            advice = lakehouse.directory.advice_for_missing(address) or " Check its name, and the lakehouse."
            raise TableNotFound(f"{name} was not found: there is no Delta table {place}.{advice}")
        else:
            version = _version_of(bench, address) if version is None else version
            frame = session.table(address.sql) if version is None else delta.read(session, address, version)
        state = None if version is None else DeltaState.behind(frame)
        return Snapshot(name, address, version, Shape.from_spark(frame.schema, is_text), state), frame


def _past_statistics(name: str, data_type: DataType) -> str:
    """The same column but, if it holds floats, in a form that Spark cannot look up in a file's statistics.

    Writers other than Spark leave NaN out of the maximum, so a filter that trusted it could skip a bad row.
    """
    column = identifier(name)
    if data_type.is_float:
        return f"nanvl({column}, {column}) AS {column}"
    if data_type.name == "struct" and any(part.is_float for part in data_type.walk()):
        return f"element_at(array({column}), 1) AS {column}"
    return column


def _is_delta_folder(lakehouse: Lakehouse, address: Address) -> bool:
    return lakehouse.files.exists(f"{address.path}/_delta_log")


def _version_of(bench: Workbench, address: Address) -> int | None:
    try:
        return delta.latest_version(bench, address)
    except Exception:
        if address.path or _is_delta_in_catalog(bench, address):
            raise
        return None


def _is_delta_in_catalog(bench: Workbench, address: Address) -> bool:
    described = bench.sql(f"DESCRIBE TABLE EXTENDED {address.sql}").collect()
    return any(name == "Provider" and value.lower() == "delta" for name, value, _ in described)


def _read_files(session: SparkSession, name: str, path: str) -> tuple[DataFrame, bool]:
    """The files that are there now, as Parquet or else as CSV, and whether they are CSV."""
    try:
        files = session.read.format("binaryFile").option("recursiveFileLookup", "true").load(path).inputFiles()
    except Exception as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        files = []
    if not files:
        raise TableNotFound(f"{name} was not found: there are no files in {path}. Check its name and letter case.")
    # Spark goes down into folders by itself only if they are partitions, such as `day=1`.
    reader = session.read.option("recursiveFileLookup", not any("=" in file.split("/")[-2] for file in files))
    if not files[0].lower().endswith(".csv"):
        try:
            return reader.parquet(path), False
        except Exception:
            # Damaged Parquet would read as CSV, and its bytes be counted as rows.
            if any(".parquet" in file.rpartition("/")[2].lower() for file in files):
                raise
    return reader.options(**_CSV_OPTIONS).csv(path), True
