"""Reads a folder by the type of its files, and gives text the contract's types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileType
from lakegate.lakehouse.folders.csv_files import read_csv
from lakegate.lakehouse.folders.encoding import TEXT
from lakegate.lakehouse.folders.folder import CELLS, MALFORMED, FolderContract, FolderData
from lakegate.lakehouse.folders.json_files import read_json
from lakegate.lakehouse.folders.listing import FILE, list_folder, some
from lakegate.lakehouse.folders.parquet_files import read_parquet
from lakegate.lakehouse.folders.partitions import with_partitions
from lakegate.lakehouse.folders.text_values import parsed, trimmed, without_null_values
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.lakehouse.schema import SchemaField, TableSchema

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_READERS = {FileType.CSV: read_csv, FileType.JSON: read_json, FileType.PARQUET: read_parquet}


def read_folder(spark: SparkSession, name: str, path: str, expected: FolderContract) -> FolderData:
    """`spark` is Lakegate's own, in the contract's time zone."""
    listing = list_folder(spark, name, path, expected.format)
    folder = with_partitions(_READERS[listing.type](listing, expected), listing, expected)
    if listing.strays:
        stray = (
            f"{some(listing.strays)} is not {listing.type}, and was not read. "
            f'To leave it out, put a pattern such as `files: "*.{listing.type}"` in the format'
        )
        folder = replace(folder, problems=(*folder.problems, stray), blockers=(*folder.blockers, stray))
    return _typed(folder, expected) if folder.is_text else folder


def _typed(folder: FolderData, expected: FolderContract) -> FolderData:
    schema = TableSchema.from_spark(folder.rows.schema).without_reserved()
    type_errors: dict[str, str] = {}

    def value_of(field: SchemaField) -> str:
        wanted = expected.type_at(field.path)
        if field.type.name == "struct" and any(expected.type_at(each.path) for each in _fields_in(field)):
            parts = (f"{literal(each.path[-1])}, {value_of(each)}" for each in _children(field))
            return f"if({field.sql} IS NULL, NULL, named_struct({', '.join(parts)}))"
        text = without_null_values(field.sql, folder.format) if field.type.name == "string" else field.sql
        if wanted is None or wanted == DataType("string"):
            return text
        value = parsed(text, wanted, folder.format)
        type_errors[field.name.lower()] = f"({trimmed(text)} != '' AND {value} IS NULL) IS TRUE"
        return value

    values = [f"{value_of(SchemaField((name,), each))} AS {identifier(name)}" for name, each in schema.columns.items()]
    flags = {name: f"_lakegate_type_error_{number}" for number, name in enumerate(type_errors)}
    texts = {name: f"string({identifier(name)})" for name in schema.columns}
    cells = (f"{folder.cells.get(name, text)} AS {identifier(name)}" for name, text in texts.items())
    marks = [FILE, TEXT, MALFORMED, f"struct({', '.join(cells)}) AS {CELLS}"]
    rows = folder.rows.selectExpr(*values, *marks, *(f"{type_errors[name]} AS {flag}" for name, flag in flags.items()))
    return replace(folder, rows=rows, type_errors=flags)


def _children(field: SchemaField) -> list[SchemaField]:
    return [SchemaField((*field.path, name), each) for name, each in field.type.children if field.type.name == "struct"]


def _fields_in(field: SchemaField) -> Iterator[SchemaField]:
    for child in _children(field):
        yield child
        yield from _fields_in(child)
