"""What a Delta table demands of the rows that are written to it, at one version."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from msgspec import json

from lakegate.contracts.datatypes import type_from_spark
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.locations import local_or_url
from lakegate.lakehouse.schema import TableSchema

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CHAR_TYPE = "__CHAR_VARCHAR_TYPE_STRING"
"""Spark shows `char(5)` as a string, and keeps the declared type in the column's metadata under this key."""
_CHECK_PROPERTY = "delta.constraints."


@dataclass(frozen=True, kw_only=True)
class TableDefinition:
    id: str
    path: str
    version: int
    created_at: datetime
    fields: list[dict[str, Any]]
    """The columns as Delta's log describes them, with their nullability and metadata."""
    char_types: dict[str, str | dict[str, Any]]
    """The declared type of each column that has a `char` or a `varchar` in it, described in the same way."""
    partition_columns: tuple[str, ...]
    properties: dict[str, str]
    may_be_clustered: bool

    @cached_property
    def schema(self) -> TableSchema:
        return TableSchema({field["name"]: type_from_spark(field["type"]) for field in self.fields})

    @property
    def check_constraints(self) -> dict[str, str]:
        checks = (each for each in self.properties.items() if each[0].startswith(_CHECK_PROPERTY))
        return {key.removeprefix(_CHECK_PROPERTY): condition for key, condition in checks}

    @property
    def generated(self) -> dict[str, str]:
        """The expression of each generated column."""
        return self._metadata("delta.generationExpression")

    @property
    def defaults(self) -> dict[str, str]:
        return self._metadata("CURRENT_DEFAULT")

    @property
    def identities(self) -> dict[str, bool]:
        """Whether each identity column also takes values from a writer."""
        return self._metadata("delta.identity.allowExplicitInsert")

    @property
    def char_lengths(self) -> dict[str, int]:
        """Of the columns that Spark pads as it reads them."""
        declared = self._metadata(CHAR_TYPE).items()
        return {name: int(text[len("char(") : -1]) for name, text in declared if text.startswith("char(")}

    @property
    def has_column_mapping(self) -> bool:
        return self.properties.get("delta.columnMapping.mode", "none").lower() != "none"

    def _metadata(self, key: str) -> dict[str, Any]:
        return {field["name"]: field["metadata"][key] for field in self.fields if key in field["metadata"]}


def read_definition(session: IsolatedSession, address: Address) -> TableDefinition | None:
    """Of the latest version. None if what is there is no Delta table."""
    frame = delta.read(session.spark, address) if address.path else session.spark.table(address.sql)
    is_view = not address.path and session.spark.catalog.getTable(address.sql).tableType in ("VIEW", "TEMPORARY")
    if is_view:
        return None
    if state := DeltaState.under(frame):
        fields = json.decode(state.metadata["schemaString"])["fields"]
        return TableDefinition(
            id=state.metadata["id"],
            path=address.path or local_or_url(state.location),
            version=state.version,
            created_at=datetime.fromtimestamp(state.metadata.get("createdTime", 0) / 1000, UTC),
            fields=fields,
            char_types=_char_types(session, fields),
            partition_columns=tuple(state.metadata["partitionColumns"]),
            properties=state.metadata["configuration"],
            may_be_clustered="clustering" in state.protocol.get("writerFeatures", ()),
        )
    [detail] = session.sql(f"DESCRIBE DETAIL {address.sql}").collect()
    if detail.format != "delta":
        return None
    fields = frame.schema.jsonValue()["fields"]
    return TableDefinition(
        id=detail.id,
        path=address.path or local_or_url(detail.location),
        version=delta.latest_version(session, address),
        created_at=detail.createdAt.astimezone(UTC),
        fields=fields,
        char_types=_char_types(session, fields),
        partition_columns=tuple(detail.partitionColumns),
        properties=detail.properties,
        may_be_clustered=bool(detail.clusteringColumns),
    )


def catalog_location(spark: SparkSession, table: str) -> str:
    """Where the catalog says that a table's files are. DESCRIBE comes second, as it fails on a damaged table."""
    try:
        state = spark._jsparkSession.sessionState()
        location = state.catalog().getTableMetadata(state.sqlParser().parseTableIdentifier(table)).location().toString()
    except Exception:  # Such as for a name of three or four parts.
        [(location,)] = spark.sql(f"DESCRIBE DETAIL {table}").select("location").collect()
    return unquote(location)


def _char_types(session: IsolatedSession, fields: list[dict[str, Any]]) -> dict[str, str | dict[str, Any]]:
    declared = {field["name"]: field["metadata"][CHAR_TYPE] for field in fields if CHAR_TYPE in field["metadata"]}
    types = getattr(session.spark._jvm, "org.apache.spark.sql.types.DataType") if declared else None
    return {name: json.decode(types.fromDDL(text).json()) for name, text in declared.items() if types}
