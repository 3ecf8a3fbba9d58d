"""Tables and folders, each pinned to what it held when it was first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import starmap
from typing import TYPE_CHECKING

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileType
from lakegate.contracts.names import is_folder
from lakegate.digest import digest
from lakegate.errors import LakegateError, TableNotFound
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.folders.folder import FolderContract, FolderData
from lakegate.lakehouse.folders.reader import read_folder
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.missing_files import require_data_files
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema, TableView
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.results.run import Edge, Role

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


@dataclass(frozen=True)
class Snapshot:
    name: str
    address: Address
    version: int | None
    """None for what is not Delta: a folder of plain files, or a view."""
    schema: TableSchema
    state: DeltaState | None = field(default=None, compare=False, repr=False)
    folder: FolderData | None = field(default=None, compare=False, repr=False)

    @property
    def columns(self) -> list[str]:
        """A select list with which to read it."""
        return list(starmap(_past_statistics, self.schema.columns.items()))

    @property
    def view(self) -> str:
        return f"lakegate_pin_{digest(self.name)}"

    @property
    def view_with_origins(self) -> str:
        """Of a folder of text files: the same rows, with the columns that say how each was read."""
        return f"{self.view}_origins"

    def edge(self, role: Role) -> Edge:
        return Edge(source=self.name, version=self.version, how="pinned", role=role)


class Snapshots:
    """Each snapshot is a view in the session, and in any fork of it that is made afterwards."""

    def __init__(
        self,
        lakehouse: Lakehouse,
        session: IsolatedSession,
        names: Iterable[str],
        versions: Mapping[str, int] = {},
        may_cache: bool = True,
    ) -> None:
        self._lakehouse = lakehouse
        self._versions = versions
        self._may_cache = may_cache
        self._session = session
        distinct = list(dict.fromkeys(names))
        self._pinned = dict(zip(distinct, parallel_map(session.spark, self._pin, distinct), strict=True))

    def __getitem__(self, name: str) -> Snapshot:
        """Raises whatever kept this one from being pinned."""
        if isinstance(pinned := self._pinned[name], LakegateError):
            raise pinned
        return pinned

    def source(self, name: str) -> TableView:
        return TableView(self[name].view, self[name].schema)

    def available(self, names: Iterable[str]) -> list[Snapshot]:
        return [pinned for name in names if isinstance(pinned := self._pinned.get(name), Snapshot)]

    def _pin(self, name: str) -> Snapshot | LakegateError:
        try:
            snapshot, frame = pin(
                self._lakehouse,
                self._session,
                self._session.spark,
                name,
                self._versions.get(name),
                may_cache=self._may_cache,
            )
            with redact_errors(f"read {name}"):
                if snapshot.state and (whole := snapshot.state.read_if_small()) is not None:
                    frame = whole
                if snapshot.folder:
                    self._session.define(snapshot.view_with_origins, snapshot.folder.rows)
                self._session.define(snapshot.view, frame.selectExpr(*snapshot.columns))
        except LakegateError as error:
            return error
        return snapshot


def pin(
    lakehouse: Lakehouse,
    session: IsolatedSession,
    spark: SparkSession,
    name: str,
    version: int | None = None,
    expected: FolderContract | None = None,
    may_cache: bool = True,
) -> tuple[Snapshot, DataFrame]:
    """A table as it is now, or was at `version`, and a DataFrame of it in `spark`.

    A folder of plain files is read as its contract says, unless `expected` is given. Without `may_cache`, nothing is
    written to the lakehouse.
    """
    with redact_errors(f"read {name}"):
        address, contract = lakehouse.resolver.address(name), lakehouse.contracts.get(name, Contract())
        if is_folder(name) and contract.format.type is not FileType.DELTA and not _is_delta_folder(lakehouse, address):
            own_spark = session.fork(contract.timezone).spark
            folder = read_folder(own_spark, name, str(address.path), expected or FolderContract.of(contract))
            schema = TableSchema.from_spark(folder.rows.schema).without_reserved()
            frame = adopt(folder.rows.selectExpr(*map(identifier, schema.columns)), spark)
            return Snapshot(name, address, None, schema, folder=folder), frame
        if not (_is_delta_folder(lakehouse, address) if is_folder(name) else lakehouse.exists(address)):
            place = f"at {address.path}" if address.path else "in Spark's catalog"
            advice = lakehouse.resolver.advice_for_missing(address) or " Check its name, and the lakehouse."
            raise TableNotFound(f"{name} was not found: there is no Delta table {place}.{advice}")
        version = _version_of(session, address) if version is None else version
        frame = spark.table(address.sql) if version is None else delta.read(spark, address, version)
        state = None if version is None else DeltaState.behind(frame)
        if version is not None:
            require_data_files(lakehouse, name, frame, state or DeltaState.under(frame), may_cache)
        return Snapshot(name, address, version, TableSchema.from_spark(frame.schema), state), frame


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


def _version_of(session: IsolatedSession, address: Address) -> int | None:
    try:
        return delta.latest_version(session, address)
    except Exception:
        if address.path or _is_delta_in_catalog(session, address):
            raise
        return None


def _is_delta_in_catalog(session: IsolatedSession, address: Address) -> bool:
    described = session.sql(f"DESCRIBE TABLE EXTENDED {address.sql}").collect()
    return any(name == "Provider" and value.lower() == "delta" for name, value, _ in described)
