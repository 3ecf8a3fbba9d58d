"""What Delta knows of one version of a table: its protocol, its metadata and its files.

Delta has no public API for these, so this reaches into its classes. Whoever uses it has a slower way to fall back on.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from msgspec import Struct, json
from msgspec.structs import replace

from lakegate.digest import digest
from lakegate.lakehouse.jvm.session import as_active, frame_of
from lakegate.lakehouse.statistics import Statistics, StoredNames, stored_names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

MOST_FILES = 250_000
# The JVM holds no more than about this many files' statistics at a time.
_FILES_AT_ONCE = 20_000
# Up to this size, reading a whole table costs less than asking Spark which of its files to skip.
SMALL_TABLE_BYTES = 16 * 2**20


class TooManyFiles(Exception):
    pass


class _Add(Struct, rename="camel", omit_defaults=True, gc=False):
    path: str
    size: int
    modification_time: int
    partition_values: dict[str, str | None]
    stats: str | None = None
    deletion_vector: dict[str, Any] | None = None
    base_row_id: int | None = None
    default_row_commit_version: int | None = None

    @property
    def key(self) -> str:
        return digest(self.path, self.size, self.modification_time, self.deletion_vector)

    def statistics(self, names: StoredNames) -> Statistics:
        deleted = self.deletion_vector["cardinality"] if self.deletion_vector else 0
        return Statistics(self.stats, self.partition_values, deleted, names)


@dataclass(frozen=True, slots=True)
class DataFile:
    path: str
    statistics: Statistics = field(repr=False)
    add: _Add = field(repr=False)


class DeltaState:
    def __init__(self, snapshot: Any, session: SparkSession) -> None:
        self._snapshot = snapshot
        self._session = session
        self._jvm: Any = session._jvm
        # What every user needs is read now, so that a build that lacks any of it gives no state at all.
        self.version = int(snapshot.version())
        self.location = str(snapshot.deltaLog().dataPath().toString())
        self.protocol: dict[str, Any] = json.decode(snapshot.protocol().json())["protocol"]
        self.metadata: dict[str, Any] = json.decode(snapshot.metadata().json())["metaData"]
        self.identity = f"{self.metadata['id']}@{self.version}@{snapshot.timestamp()}"
        """Differs whenever the rows may. A copied folder keeps its id, so the time of the commit counts too."""

    @classmethod
    def behind(cls, frame: DataFrame) -> Self | None:
        """The version that a whole Delta table's DataFrame reads, or None if Delta does not tell."""
        try:
            plan = frame._jdf.queryExecution().analyzed()
            while plan.nodeName() == "SubqueryAlias":
                plan = plan.child()
            return cls(plan.relation().location().getSnapshot(), frame.sparkSession)
        except Exception:
            return None

    @classmethod
    def under(cls, frame: DataFrame) -> Self | None:
        """Like `behind`, but also where Spark pads `char` columns as it reads. `read` leaves that padding out."""
        try:
            relation = frame._jdf.queryExecution().analyzed().collectLeaves().head().relation()
            return cls(relation.location().getSnapshot(), frame.sparkSession)
        except Exception:
            return None

    @property
    def definition(self) -> str:
        """The same for two versions in which a file gives the same rows."""
        return digest(self.metadata["id"], self.metadata["schemaString"])

    @property
    def is_small(self) -> bool:
        with suppress(Exception):
            size = self._snapshot.sizeInBytes() if self._checksum is None else self._checksum.tableSizeBytes()
            return bool(size <= SMALL_TABLE_BYTES)
        return False

    @property
    def file_count(self) -> int | None:
        with suppress(Exception):
            return int(self._snapshot.numOfFiles())
        return None

    @cached_property
    def files(self) -> dict[str, DataFile]:
        """By a key that tells nothing of the file, and changes whenever rows of it are deleted."""
        root = urlsplit(self._snapshot.deltaLog().dataPath().toUri().toString()).path
        names = stored_names(self.metadata)
        return {add.key: DataFile(_path(add.path, root), add.statistics(names), add) for add in self._adds}

    @property
    def lists_files_without_a_job(self) -> bool:
        with suppress(Exception):
            return self._listed_adds is not None
        return False

    def file_urls(self, table: DataFrame) -> list[str]:
        """`table` reads this version. It is asked only if there are too many files to keep."""
        with suppress(Exception):
            paths = (add.path for add in self._adds)
            return [unquote(path) if urlsplit(path).scheme else f"{self.location}/{unquote(path)}" for path in paths]
        return table.inputFiles()

    def deletion_vector_urls(self) -> list[str]:
        """The files that say which rows were deleted. One file serves many data files."""
        if "deletionVectors" not in self.protocol.get("readerFeatures", ()):
            return []
        with suppress(Exception):
            vectors = ((add, add.deletion_vector) for add in self._adds)
            stored = {each["pathOrInlineDv"]: add for add, each in vectors if each and each["storageType"] != "i"}
            root = self._snapshot.deltaLog().dataPath()
            return [str(add.deletionVector().absolutePath(root).toString()) for add in self._in_jvm(stored.values())]
        return []

    def load_transactions(self) -> None:
        """Have Delta replay the log now, as it must before a commit that bears a transaction's number."""
        self._snapshot.transactions()

    def at(self, version: int) -> DeltaState:
        """An earlier version of the same table."""
        reader = self._session.read.format("delta").option("versionAsOf", version)
        if (state := self.behind(reader.load(self.location))) is None:
            raise LookupError(version)
        return state

    def key_of(self, url: str) -> str:
        """The key of the file that Spark calls `url`."""
        return self._keys[_path(url)]

    def read(self, keys: Collection[str]) -> DataFrame:
        """The rows of some files, read by Delta, so with deletion vectors, column mapping and partition values."""
        chosen = sorted((self.files[key] for key in keys), key=lambda file: file.path)
        return self._read(self._in_jvm(file.add for file in chosen))

    def read_if_small(self) -> DataFrame | None:
        """Every row, as a DataFrame for which Delta starts no job to choose files."""
        with suppress(Exception):
            if self._listed_adds is not None and self.is_small:
                return self._read(self._listed_adds)
        return None

    def _read(self, adds: Any) -> DataFrame:
        nothing = getattr(self._jvm, "scala.Option").empty()
        with as_active(self._session):
            rows = self._snapshot.deltaLog().createDataFrame(
                self._snapshot, self._jvm.PythonUtils.toSeq(adds), False, nothing
            )
        return frame_of(rows.queryExecution().analyzed(), self._session)

    def _from_jvm(self, adds: Any) -> list[_Add]:
        return json.decode(self._mapper.writeValueAsString(adds), type=list[_Add])

    def _in_jvm(self, adds: Iterable[_Add]) -> Any:
        """Delta reads a file without its statistics, which are most of its size."""
        text = json.encode([replace(add, stats=None) for add in adds]).decode()
        kind = getattr(self._jvm, "org.apache.spark.sql.delta.actions.AddFile")._java_lang_class
        return self._mapper.readerForListOf(kind).readValue(text)

    @cached_property
    def _mapper(self) -> Any:
        return getattr(self._jvm, "org.apache.spark.sql.delta.util.JsonUtils").mapper()

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {file.path: key for key, file in self.files.items()}

    @cached_property
    def _checksum(self) -> Any:
        checksum = self._snapshot.checksumOpt()
        return checksum.get() if checksum.isDefined() else None

    @cached_property
    def _listed_adds(self) -> Any:
        """If a table has few files, its checksum file lists them, which saves Delta from replaying the log."""
        if self._checksum is None or not (listed := self._checksum.allFiles()).isDefined():
            return None
        return getattr(self._jvm, "scala.collection.JavaConverters").seqAsJavaList(listed.get().toVector())

    @cached_property
    def _adds(self) -> list[_Add]:
        if self._listed_adds is not None:
            return self._from_jvm(self._listed_adds)
        adds = self._snapshot.allFiles()
        if (first := adds.coalesce(1).takeAsList(_FILES_AT_ONCE + 1)).size() <= _FILES_AT_ONCE:
            return self._from_jvm(first)
        if (count := adds.count()) > MOST_FILES:
            raise TooManyFiles
        chunks = count // _FILES_AT_ONCE + 1
        each_chunk = (adds.where(f"pmod(hash(path), {chunks}) = {number}") for number in range(chunks))
        return [add for chunk in each_chunk for add in self._from_jvm(chunk.collectAsList())]


def _path(url: str, root: str = "") -> str:
    path = urlsplit(url).path
    return unquote(path if path.startswith("/") else f"{root}/{path}")
