"""Parquet files, each by its own schema. Spark by itself takes one file's for all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.lakehouse.folders.folder import FolderContract, FolderData, disagreements, grouped, union_by_name
from lakegate.lakehouse.folders.listing import FILE, Listing, UnreadableFolder, some
from lakegate.lakehouse.jvm.file_schemas import ParquetFooters
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def read_parquet(listing: Listing, expected: FolderContract) -> FolderData:
    footers = ParquetFooters(listing.spark, listing.storage)

    def schema_of(file: str) -> str:
        try:
            return footers.schema(f"{listing.root}/{file}")
        except Exception:
            raise UnreadableFolder(f"{file} is not a whole Parquet file, or cannot be opened.") from None

    groups = list(grouped(listing, schema_of).values())
    frames = [_load(listing, files) for files in groups]
    schemas = [TableSchema.from_spark(frame.schema).without_reserved() for frame in frames]
    headers = [(tuple(schema.columns), files) for schema, files in zip(schemas, groups, strict=True)]
    problems, common, conflicts = disagreements(headers, may_name_columns=True), {}, []
    for name in {name.lower(): name for schema in reversed(schemas) for name in schema.columns}.values():
        types = [(each, files) for schema, files in zip(schemas, groups, strict=True) if (each := schema.type_of(name))]
        usual = next((each for each, _ in types if each == expected.type_at((name,))), types[0][0])
        widest = next((wide for wide, _ in types if all(each.widens_to(wide) for each, _ in types)), None)
        common[name.lower()] = widest or usual
        found = [f"{some(files)} has {name} as {each}, not {usual}" for each, files in types if not each.same_as(usual)]
        problems += found
        conflicts += [] if widest else found
    return FolderData(
        rows=union_by_name([_in_types(frame, schema, common) for frame, schema in zip(frames, schemas, strict=True)]),
        format=replace(expected.format, type=listing.type),
        problems=tuple(problems),
        blockers=tuple(conflicts),
        files_by_columns=tuple(headers),
        files_by_schema=tuple(zip(schemas, groups, strict=True)),
    )


def _load(listing: Listing, files: list[str]) -> DataFrame:
    with redact_errors(f"read the columns of {some(files)}"):
        return listing.load(listing.spark.read.format("parquet"), files)


def _in_types(frame: DataFrame, schema: TableSchema, types: dict[str, DataType]) -> DataFrame:
    """What cannot be converted is null. The `schema` check has failed by then."""

    def converted(name: str, found: DataType) -> str:
        column, wanted = identifier(name), types[name.lower()]
        if found.same_as(wanted):
            return column
        if found.widens_to(wanted):
            return f"CAST({column} AS {wanted}) AS {column}"
        return f"try_cast({'NULL' if wanted.children else f'CAST({column} AS STRING)'} AS {wanted}) AS {column}"

    return frame.selectExpr(*(converted(name, found) for name, found in schema.columns.items()), FILE)
