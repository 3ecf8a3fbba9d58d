"""A folder's data files, and the files among them that are of another kind."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING
from urllib.parse import unquote

from lakegate.contracts.file_format import FileFormat, FileType
from lakegate.errors import LakegateError, TableNotFound
from lakegate.lakehouse.jvm.hadoop import HadoopFiles, glob_escaped
from lakegate.lakehouse.locations import path_in
from lakegate.lakehouse.quoting import literal
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameReader, SparkSession

FOLDER_OPTION = "lakegate.folder"
"""Tells lineage which folder a list of files stands for."""
FILE = "_lakegate_file"

_EXTENSIONS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), FileType.CSV),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), FileType.JSON),
    ".parquet": FileType.PARQUET,
}
_COMPRESSION = re.compile(r"\.(gz|bz2|deflate|lz4|snappy|zst)$")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD_BYTES = 2**17


class UnreadableFolder(LakegateError):
    pass


@dataclass(frozen=True)
class Listing:
    """Files go by their path from `root`."""

    spark: SparkSession
    storage: HadoopFiles
    root: str
    type: FileType
    files: list[str]
    strays: list[str]

    def head(self, file: str) -> bytes:
        try:
            head = self.storage.head(f"{self.root}/{file}", _HEAD_BYTES)
        except Exception:
            raise UnreadableFolder(f"{file} cannot be opened or, if it is compressed, is not whole.") from None
        if head.startswith(_WORKBOOK_STARTS):
            raise _workbook(file)
        return head

    def load(self, reader: DataFrameReader, files: Sequence[str], *also: str) -> DataFrame:
        """The files' own columns, and `FILE`. Spark's partition discovery is off, as it leaves some files out."""
        reader = reader.options(**{FOLDER_OPTION: self.root, "recursiveFileLookup": "true"})
        rows = reader.load([glob_escaped(f"{self.root}/{file}") for file in files])
        path = "url_decode(replace(_metadata.file_path, '+', '%2B'))"
        folder = literal(path_in(self.root) + "/")
        return rows.selectExpr("*", f"substring({path}, instr({path}, {folder}) + length({folder})) AS {FILE}", *also)


def list_folder(spark: SparkSession, name: str, path: str, file_format: FileFormat) -> Listing:
    storage = HadoopFiles(spark)
    urls = _urls(spark, glob_escaped(path) if storage.exists(path) else path)
    urls = [url for url in urls if fnmatchcase(_base_name(url), (file_format.files or "*").lower())]
    if not urls:
        which = f"files that match {file_format.files}" if file_format.files else "files"
        raise TableNotFound(f"{name} was not found: there are no {which} in {path}. Check its name and letter case.")
    root = _root(path, urls)
    types = {file: _EXTENSIONS.get(_extension(file)) for file in sorted(url[len(root) + 1 :] for url in urls)}
    counts = Counter(filter(None, types.values()))
    chosen = file_format.type or max(FileType, key=lambda each: counts[each])
    if counts[chosen]:
        files = [file for file, each in types.items() if each is chosen]
    else:
        files = [file for file in types if _extension(file) not in _WORKBOOKS]
        if not files:
            raise _workbook(next(iter(types)))
        is_parquet = storage.head(f"{root}/{files[0]}", 4) == b"PAR1"
        chosen = file_format.type or (FileType.PARQUET if is_parquet else FileType.CSV)
    # An empty file of another kind is a marker, such as `orders.done`.
    strays = [file for file in sorted(types.keys() - set(files)) if storage.head(f"{root}/{file}", 1)]
    return Listing(spark, storage, root, chosen, files, strays)


def some(files: Sequence[str]) -> str:
    return listed(files, most=3)


def _urls(spark: SparkSession, pattern: str) -> list[str]:
    """Spark leaves out the files whose names start with `_` or `.`."""
    try:
        found = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(pattern).inputFiles()
    except Exception as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return []
    return [unquote(url) for url in found]


def _root(path: str, urls: list[str]) -> str:
    """The folder as Spark spells it. The path may also be one file, or a pattern."""
    ending = "/" + path_in(path).strip("/")
    start, found, _ = urls[0].partition(f"{ending}/")
    return start + ending if found else posixpath.commonprefix(urls).rpartition("/")[0]


def _base_name(file: str) -> str:
    return file.rpartition("/")[2].lower()


def _extension(file: str) -> str:
    return posixpath.splitext(_COMPRESSION.sub("", _base_name(file)))[1]


def _workbook(file: str) -> UnreadableFolder:
    return UnreadableFolder(f"{file} is a workbook or an archive, which Lakegate does not read. Save it as CSV.")
