"""A job's files, through Spark. `notebookutils` would cut them off at 100 KB, and `spark-submit` does not have it."""

from collections.abc import Iterator
from datetime import UTC, datetime

from lakegate.fabric.client.onelake import FileEntry
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.spark_errors import redact_errors


class SparkFiles(HadoopFiles):
    def read(self, url: str) -> bytes | None:
        with redact_errors(f"read {url}"):
            return super().read(url)

    def write(self, url: str, data: bytes) -> None:
        with redact_errors(f"write {url}"):
            super().write(url, data)

    def delete(self, url: str) -> None:
        with redact_errors(f"delete {url}"):
            super().delete(url)

    def entries(self, url: str) -> Iterator[FileEntry]:
        with redact_errors(f"list {url}"):
            for status in self._list(url):
                modified = datetime.fromtimestamp(status.getModificationTime() / 1000, UTC)
                yield FileEntry(status.getPath().getName(), status.isDirectory(), modified)
