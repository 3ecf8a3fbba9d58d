"""Finds the paths and columns of a run's datasets. It reads only Delta's log, and only for a lineage sink."""

from contextlib import suppress

from lakegate.contracts.names import is_folder, table_name
from lakegate.events.lineage.datasets import DatasetLocation
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.schema import TableSchema

_PATH_PREFIXES = ("/", "file:", "abfss:", "abfs:", "s3:", "s3a:", "gs:", "hdfs:", "wasbs:")


class DatasetLocations:
    def __init__(self, lakehouse: Lakehouse, session: IsolatedSession, contracted: frozenset[str]) -> None:
        self._lakehouse = lakehouse
        self._session = session
        self._contracted = contracted

    def locate(self, name: str, version: int | None) -> DatasetLocation:
        """Errors are ignored, because an incomplete event is better than none."""
        location = DatasetLocation()
        with suppress(Exception):
            if address := self._address(name):
                location = DatasetLocation(self._path(address))
                # Only Delta's columns: those of a CSV file with no header would be its first row.
                if version is not None:
                    frame = delta.read(self._session.spark, address, version)
                    location = DatasetLocation(location.path, TableSchema.from_spark(frame.schema).columns)
        return location

    def _address(self, name: str) -> Address | None:
        """None for a declared input that is no table, such as an API."""
        if name.startswith(_PATH_PREFIXES) or name[1:3] == ":/":
            return Address(path=name.partition("?")[0])
        address = self._lakehouse.resolver.address(table_name(name))
        return address if name in self._contracted or is_folder(name) or self._lakehouse.exists(address) else None

    def _path(self, address: Address) -> str | None:
        if address.path:
            return self._lakehouse.files.qualified(address.path) if is_folder(address.path) else address.path
        described = self._session.sql(f"DESCRIBE TABLE EXTENDED {address.sql}").collect()
        return next((value for name, value, _ in reversed(described) if name == "Location"), None)
