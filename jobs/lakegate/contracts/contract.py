"""The model of one table's contract, key for key as it is written. `rules.py` turns it into rules."""

import hashlib
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any

from msgspec import field, json

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.delivery import Delivery
from lakegate.contracts.diff_settings import DiffSettings
from lakegate.contracts.file_format import FileFormat
from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.monitor import Monitor
from lakegate.contracts.names import is_folder, name_parts, table_name
from lakegate.contracts.scalars import Allowance, Count, Hours, Margin, ScalarParser, TableName, Version, Zone
from lakegate.contracts.value_rules import ValueRules


class OnFail(StrEnum):
    WARN = "warn"
    QUARANTINE = "quarantine"
    BLOCK = "block"


class Compatibility(StrEnum):
    ADDITIVE = "additive"
    FROZEN = "frozen"
    NONE = "none"


class RowCountMode(StrEnum):
    TOTAL = "total"
    LATEST_AVAILABLE_DATE = "latest_available_date"
    BUSINESS_OFFSET = "business_offset"


class ExtraColumns(StrEnum):
    ALLOW = "allow"
    FORBID = "forbid"


class Reference(MetadataModel, frozen=True):
    table: str
    column: str


def _parse_reference(text: str) -> Reference:
    column = (name_parts(text) or [""])[-1]
    table = text.removesuffix("`").rstrip().removesuffix(column).removesuffix("`").rstrip()
    if not table.endswith(".") or table == "." or (is_folder(table) and "/" in column):
        raise ValueError(f"{text!r} should name a table and its column, such as silver.customers.customer_id")
    return Reference(table_name(table[:-1]), column)


ColumnReference = Annotated[Reference, ScalarParser(_parse_reference)]


class ForeignKey(MetadataModel, frozen=True, kw_only=True):
    columns: Annotated[tuple[str, ...], "Columns whose values are found together in a row of the other table."]
    to: Annotated[TableName, "The other table."]
    to_columns: Annotated[tuple[str, ...], "Their names there, in the same order, if they differ."] = ()


class ColumnRules(ValueRules, frozen=True, kw_only=True):
    references: Annotated[ColumnReference | None, "table.column, which holds every value of this one."] = None
    on_fail: Annotated[OnFail | None, "What happens when the rule fails."] = None
    tolerance: Annotated[Allowance, "How many bad rows each rule accepts: a count, or such as 1%."] = Allowance()


class Deprecation(MetadataModel, frozen=True, kw_only=True):
    remove_after: Annotated[date, "The column stays until this day has passed."]
    reason: str | None = None


class Column(ColumnRules, frozen=True, kw_only=True):
    type: Annotated[DataType | None, "A Spark type, such as bigint or decimal(12,2)."] = None
    description: str | None = None
    unique: Annotated[bool, "No value repeats."] = False
    classification: Annotated[str | None, "How sensitive the values are, such as personal."] = None
    deprecated: Annotated[Deprecation | None, "Announces that the column will be removed."] = None
    renamed_from: Annotated[str | None, "Its former name. `lakegate schema apply` renames the table's column."] = None


class Volume(MetadataModel, frozen=True, kw_only=True):
    within: Annotated[Allowance, "How far from the usual number of rows, such as 30%."]


class Reconciles(MetadataModel, frozen=True, kw_only=True):
    table: Annotated[TableName, "The table to compare with."] = field(name="with")
    measure: Annotated[str, "A SQL aggregate, such as sum(amount)."] = "count(*)"
    within: Annotated[Margin, "How far the two may differ: a number, or such as 1% of the other's."] = Allowance()
    with_measure: Annotated[str | None, "The aggregate on the other table, if it differs."] = None
    with_where: Annotated[str | None, "A SQL condition: only those rows of the other table count."] = None


class CheckEntry(ColumnRules, frozen=True, kw_only=True):
    references: Annotated[
        ColumnReference | ForeignKey | None,
        "table.column, which holds every value of `column`. For several columns, `columns` and `to`.",
    ] = None  # type: ignore[assignment]
    name: Annotated[str | None, "Unique in the table. It is the reason code in quarantine."] = None
    description: str | None = None
    column: Annotated[str | None, "The column that the column rules of this check apply to."] = None
    where: Annotated[str | None, "A SQL condition: the rule looks only at rows for which it is true."] = None
    unique: Annotated[bool | tuple[str, ...], "Columns whose values do not repeat together."] = False
    row: Annotated[str | None, "A SQL condition that no row makes false."] = None
    sql: Annotated[str | None, "A query that gives one number, on {table} or on the {batch} being published."] = None
    expect_eq: Decimal | None = None
    expect_ne: Decimal | None = None
    expect_lt: Decimal | None = None
    expect_le: Decimal | None = None
    expect_gt: Decimal | None = None
    expect_ge: Decimal | None = None
    volume: Annotated[Volume | None, "Compares the rows with the number that earlier runs lead one to expect."] = None
    reconciles: Annotated[Reconciles | None, "Compares a count or a sum with another table's."] = None
    expectation: Annotated[str | None, "The name of a Great Expectations expectation."] = None
    kwargs: Annotated[dict[str, Any], "The expectation's arguments."] = {}


class Consumer(MetadataModel, frozen=True, kw_only=True):
    name: str
    contact: str | None = None
    columns: Annotated[tuple[str, ...], "The columns that it reads. All, if none is named."] = ()

    def reads(self, column: str) -> bool:
        """Whether it reads the column. Reading a struct counts as reading its fields, and the other way round."""
        asked, read = f"{column.lower()}.", [f"{name.lower()}." for name in self.columns]
        return not read or any(name.startswith(asked) or asked.startswith(name) for name in read)


class Change(MetadataModel, frozen=True, kw_only=True):
    version: Version
    summary: str | None = None
    effective: date | None = None
    notified: Annotated[tuple[str, ...], "The consumers who were told."] = ()
    approved_by: str | None = None


class Schema(MetadataModel, frozen=True, kw_only=True):
    required_columns: tuple[str, ...] = ()
    extra_columns: Annotated[ExtraColumns, "Whether the table may have other columns."] = ExtraColumns.ALLOW


class Contract(MetadataModel, frozen=True, kw_only=True):
    draft: Annotated[bool, "Written by `init`, and not yet reviewed. A draft alone blocks no pull request."] = False
    version: Version | None = None
    owner: Annotated[str | None, "Whom to tell when a check fails."] = None
    description: str | None = None
    compatibility: Annotated[Compatibility, "Which changes count as breaking."] = Compatibility.ADDITIVE
    timezone: Annotated[Zone, "The zone of dates, and of times that have none."] = "UTC"
    format: Annotated[FileFormat, "How a Files/ folder's files are written."] = FileFormat()
    delivery: Delivery = Delivery()
    consumers: Annotated[tuple[Consumer, ...], "Who reads the table from outside this repository."] = ()
    changes: Annotated[tuple[Change, ...], "The record of breaking changes."] = ()
    primary_key: Annotated[tuple[str, ...], "Columns that are not null, and are unique together."] = ()
    min_rows: Annotated[Count, "The fewest rows allowed. 0 turns it off."] = 0
    max_rows: Annotated[Count | None, "The most rows allowed."] = None
    row_count_mode: Annotated[RowCountMode | None, "Which rows min_rows and max_rows count."] = None
    min_rows_date_check: Annotated[int | None, "Business days from today, for business_offset."] = None
    freshness_hours: Annotated[Hours, "How old the newest row may be. 0 turns it off."] = Decimal(0)
    freshness_column: Annotated[str | None, "The date or time of each row."] = None
    execution_freshness_hours: Annotated[Hours | None, "How long ago the table's job may have last run."] = None
    on_fail: Annotated[OnFail, "The default for this table's row rules."] = OnFail.BLOCK
    max_quarantine: Annotated[Allowance | None, "A batch with more rejected rows than this is blocked."] = None
    schema: Schema = Schema()
    not_null_columns: tuple[str, ...] = ()
    columns: Annotated[dict[str, Column], "The columns that must exist, with their types and rules."] = {}
    checks: tuple[CheckEntry, ...] = ()
    monitor: Annotated[Monitor | None, "Compares rows, nulls, means and mixes with their own history."] = None
    diff: Annotated[DiffSettings, "Which differences `lakegate diff` leaves out."] = DiffSettings()

    @property
    def required_columns(self) -> tuple[str, ...]:
        return tuple({name.lower(): name for name in (*self.schema.required_columns, *self.columns)}.values())

    @property
    def renames(self) -> dict[str, str]:
        """The name of each renamed column, by its former name in lower case."""
        return {column.renamed_from.lower(): name for name, column in self.columns.items() if column.renamed_from}

    @property
    def hash(self) -> str:
        """A hash of the contract's content, which does not depend on its layout or comments."""
        return hashlib.sha256(json.encode(self, order="deterministic")).hexdigest()
