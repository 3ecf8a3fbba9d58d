"""The lakehouses of one environment, as Spark sees them."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager, suppress
from copy import copy
from typing import TYPE_CHECKING, Self
from uuid import uuid4

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.jvm.table_definition import catalog_location
from lakegate.lakehouse.locations import is_url, local_or_url
from lakegate.lakehouse.locks import locked
from lakegate.lakehouse.quoting import identifiers
from lakegate.lakehouse.resolver import TableResolver

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_VERSIONED = re.compile(r"(\d{20})\.")


class Lakehouse:
    def __init__(self, spark: SparkSession, metadata: Metadata, environment: Environment) -> None:
        self.spark = spark
        self.contracts = metadata.contracts
        self.files = HadoopFiles(spark)
        attached = None
        if not environment.locations:
            # In Fabric a relative path is in the default lakehouse, whatever schema a notebook has made current.
            root = self.files.qualified("Files").removesuffix("/Files")
            attached = None if root.startswith("file:") else Location(path=root)
        self.resolver = TableResolver(
            metadata,
            environment,
            self.files.folders,
            self.files.exists,
            attached=attached,
            folder_in_catalog=self.folder_of,
        )

    def with_resolver(self, resolver: TableResolver) -> Self:
        other = copy(self)
        other.resolver = resolver
        return other

    def exists(self, address: Address) -> bool:
        """A cancelled first write can leave a `_delta_log` with no commit in it, which is no table."""
        if not address.path:
            return self.spark.catalog.tableExists(address.sql)
        known_files = (f"{address.path}/_delta_log/{name}" for name in (f"{0:020}.json", "_last_checkpoint"))
        return self.resolver.is_delta(address.path) and (
            any(map(self.files.exists, known_files)) or self.latest_commit(address.path) >= 0
        )

    def latest_commit(self, path: str) -> int:
        """-1 if there is no table."""
        names = self.files.names(f"{path}/_delta_log")
        return max((int(found[1]) for found in map(_VERSIONED.match, names) if found), default=-1)

    def folder_of(self, address: Address) -> str | None:
        """Where a table's files are or, if there is no table, where Spark would put them. It need not be readable.

        None if the catalog does not tell.
        """
        if address.path:
            return address.path
        catalog, schema = self.spark.catalog, (address.written or address.parts)[:-1]
        with suppress(Exception):
            if not catalog.tableExists(address.sql):
                parent = catalog.getDatabase(identifiers(schema or [catalog.currentDatabase()])).locationUri
                return local_or_url(f"{parent}/{address.parts[-1]}")
            return local_or_url(catalog_location(self.spark, address.sql))
        return None

    def clear_cancelled_creation(self, address: Address, keeps_files: bool = True) -> None:
        """The catalog refuses to create a table in a folder where a cancelled write has left files."""
        if address.path or self.exists(address):
            return
        if (folder := self.folder_of(address)) is None or not self.files.exists(folder):
            return
        if not keeps_files:
            self.files.delete_folder(folder)
        elif self.files.exists(f"{folder}/_delta_log") and self.latest_commit(folder) <= 0:
            self.files.rename(folder, f"{folder}_cancelled_{uuid4().hex[:8]}")

    def lock(self, name: str, root: str | None = None) -> AbstractContextManager[None]:
        """A lock that is kept beside the evidence, or in the lakehouse at `root` if that can be written."""
        root = None if root and self.resolver.is_read_only(root) else root
        return locked(self.files, f"{root}/Files/lakegate/locks" if root else self.own_folder("locks"), name)

    @property
    def is_local(self) -> bool:
        return not is_url(self.own_folder("locks"))

    def own_folder(self, name: str) -> str:
        """Where Lakegate keeps files of its own, beside the evidence."""
        if root := self.resolver.evidence_root:
            return f"{root}/Files/lakegate/{name}"
        return f"{self.spark.conf.get('spark.sql.warehouse.dir')}/_lakegate_{name}".removeprefix("file:")
