"""Files through Spark's own file systems, which in Fabric are already signed in to OneLake."""

from __future__ import annotations

import re
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def glob_escaped(path: str) -> str:
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


class HadoopFiles:
    def __init__(self, spark: SparkSession) -> None:
        self._spark: Any = spark
        # Each step of a dotted name is a call to the JVM, so classes are looked up once.
        self._paths = getattr(spark._jvm, "org.apache.hadoop.fs.Path")

    def exists(self, url: str) -> bool:
        file_system, path = self._open(url)
        return bool(file_system.exists(path))

    def folders(self, url: str) -> list[str]:
        return [entry.getPath().getName() for entry in self._list(url) if entry.isDirectory()]

    def names(self, url: str) -> list[str]:
        file_system, path = self._open(url)
        entries = self._urls(file_system.listStatus(path)) if file_system.exists(path) else []
        return [entry.rpartition("/")[2] for entry in entries]

    def modification_times(self, url: str) -> dict[str, int]:
        return {entry.getPath().getName(): entry.getModificationTime() for entry in self._list(url)}

    def modification_time(self, url: str) -> int:
        """In milliseconds since 1970."""
        file_system, path = self._open(url)
        return int(file_system.getFileStatus(path).getModificationTime())

    def read(self, url: str) -> bytes | None:
        file_system, path = self._open(url)
        if not file_system.exists(path):
            return None
        with closing(file_system.open(path)) as stream:
            return bytes(getattr(self._spark._jvm, "org.apache.commons.io.IOUtils").toByteArray(stream))

    def head(self, url: str, size: int) -> bytes:
        """The start of a file, decompressed if its extension asks for that."""
        path = self.path(url)
        stream = path.getFileSystem(self._first_settings).open(path)
        codec = self._codecs.getCodec(path)
        with closing(codec.createInputStream(stream) if codec else stream) as opened:
            return bytes(opened.readNBytes(size))

    def matching(self, pattern: str) -> list[str]:
        """The URLs that match a glob."""
        file_system, path = self._open(pattern)
        return self._urls(file_system.globStatus(path))

    def write(self, url: str, data: bytes) -> None:
        file_system, path = self._open(url)
        with closing(file_system.create(path, True)) as stream:
            stream.write(data)

    def touch(self, url: str, overwrite: bool) -> None:
        """Write an empty file. Without `overwrite` this is atomic in OneLake, and raises if the file exists."""
        file_system, path = self._open(url)
        file_system.create(path, overwrite).close()

    def make_folder(self, url: str) -> None:
        file_system, path = self._open(url)
        file_system.mkdirs(path)

    def delete(self, url: str) -> None:
        file_system, path = self._open(url)
        file_system.delete(path, False)

    def delete_folder(self, url: str) -> None:
        file_system, path = self._open(url)
        file_system.delete(path, True)

    def rename(self, url: str, new_url: str) -> None:
        file_system, path = self._open(url)
        if not file_system.rename(path, self.path(new_url)):
            raise OSError(f"{url} could not be renamed")

    def qualified(self, path: str) -> str:
        """The URL that a relative path stands for."""
        file_system, relative = self._open(path)
        return str(file_system.makeQualified(relative).toString())

    def path(self, url: str) -> Any:
        return self._paths(url)

    def settings(self) -> Any:
        """Hadoop's configuration as the session has it now, with any credentials that were set at run time."""
        return self._spark._jsparkSession.sessionState().newHadoopConf()

    @cached_property
    def _first_settings(self) -> Any:
        return self.settings()

    @cached_property
    def _codecs(self) -> Any:
        return getattr(self._spark._jvm, "org.apache.hadoop.io.compress.CompressionCodecFactory")(self._first_settings)

    def _urls(self, entries: Any) -> list[str]:
        """The JVM joins them, so that the number of calls to it does not grow with the number of files."""
        paths = getattr(self._spark._jvm, "org.apache.hadoop.fs.FileUtil").stat2Paths(entries)
        joined = getattr(self._spark._jvm, "scala.Predef").genericWrapArray(paths).mkString("\0")
        return joined.split("\0") if joined else []

    def _list(self, url: str) -> list[Any]:
        file_system, path = self._open(url)
        return list(file_system.listStatus(path)) if file_system.exists(path) else []

    def _open(self, url: str) -> tuple[Any, Any]:
        path = self.path(url)
        return path.getFileSystem(self.settings()), path
