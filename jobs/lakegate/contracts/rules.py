"""Flattens a contract into a list of named rules, which checks, publication and the gate all work from."""

from collections.abc import Iterator
from datetime import time
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lakegate.contracts.contract import (
    CheckEntry,
    Column,
    Contract,
    ExtraColumns,
    ForeignKey,
    OnFail,
    Reconciles,
    Reference,
    RowCountMode,
)
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.delivery import HistoryColumns
from lakegate.contracts.scalars import Allowance
from lakegate.contracts.sql import names_batch
from lakegate.contracts.value_rules import ValueRules

COMPARISONS = ("expect_eq", "expect_ne", "expect_lt", "expect_le", "expect_gt", "expect_ge")
TABLE_CHECK_KEYS = ("sql", "volume", "reconciles", "expectation")


class Rule(Struct, frozen=True, kw_only=True):
    name: str
    on_fail: OnFail = OnFail.BLOCK
    at: tuple[str | int, ...] = ()
    """The keys that lead to it from the top of its contract."""


class RowRule(Rule, frozen=True, kw_only=True):
    """A rule that single rows pass or fail. Every other rule applies to the table as a whole."""

    where: str | None = None
    tolerance: Allowance = Allowance()


class ValueRule(RowRule, frozen=True, kw_only=True):
    column: str
    demands: dict[str, Any]
    """Keys of `ValueRules` and their arguments. A row is bad if it breaks any."""


class UniqueRule(RowRule, frozen=True, kw_only=True):
    columns: tuple[str, ...]


class ReferenceRule(RowRule, frozen=True, kw_only=True):
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    parent_is_current: str | None = None
    """If only the parent's current versions count, the column that marks them."""

    @property
    def column(self) -> str | None:
        return self.columns[0] if len(self.columns) == 1 else None

    @property
    def target(self) -> str:
        """The parent's columns as a message names them."""
        names = ", ".join(self.parent_columns)
        return f"{self.parent}.{names}" if self.column else f"{self.parent} ({names})"


class ConditionRule(RowRule, frozen=True, kw_only=True):
    condition: str


class HistoryRule(RowRule, frozen=True, kw_only=True):
    """The versions of each key in an scd2 table follow one another. This rule applies without being in the contract."""

    key: tuple[str, ...]
    history: HistoryColumns


class SchemaRule(Rule, frozen=True, kw_only=True):
    required: tuple[str, ...]
    forbids_extra: bool
    optional: tuple[str, ...] = ()
    """Columns that are neither required nor extra."""


class FormatRule(Rule, frozen=True, kw_only=True):
    """Every row of a folder of text files can be parsed. This rule applies without being in the contract."""


class TypeRule(Rule, frozen=True, kw_only=True):
    column: str
    type: DataType


class RowCountRule(Rule, frozen=True, kw_only=True):
    least: int
    most: int | None
    mode: RowCountMode
    column: str | None
    business_days: int


class FreshnessRule(Rule, frozen=True, kw_only=True):
    column: str | None
    hours: Decimal


class DeliveryRule(Rule, frozen=True, kw_only=True):
    due: time


class SqlRule(Rule, frozen=True, kw_only=True):
    sql: str
    expects: dict[str, Decimal]


class BatchSqlRule(SqlRule, frozen=True, kw_only=True):
    """Its query names `{batch}`, so it applies only to a publication."""


class ReconcileRule(Rule, frozen=True, kw_only=True):
    reconciles: Reconciles
    where: str | None


class VolumeRule(Rule, frozen=True, kw_only=True):
    within: Allowance


class ExpectationRule(Rule, frozen=True, kw_only=True):
    expectation: str
    kwargs: dict[str, Any]


def rules_of(contract: Contract) -> list[Rule]:
    """Returns every rule once. Two different rules may still share a name, which lint reports."""
    written = [rule for name, column in contract.columns.items() for rule in _column_rules(contract, name, column)]
    unnamed_queries = 0
    for index, check in enumerate(contract.checks):
        unnamed_queries += bool(check.sql and not check.name)
        written += _check_rules(contract, check, ("checks", index), unnamed_queries)
    # An explicit rule replaces the one that a key implies, since it may set its own on_fail or tolerance.
    names = {rule.name.lower() for rule in written if not (isinstance(rule, RowRule) and rule.where)}
    implied = {rule.name.lower(): rule for rule in _implied_rules(contract) if rule.name.lower() not in names}
    return [*_table_rules(contract), *implied.values(), *written]


def row_count_mode(contract: Contract) -> RowCountMode:
    if contract.row_count_mode or not contract.freshness_column:
        return contract.row_count_mode or RowCountMode.TOTAL
    has_offset = contract.min_rows_date_check is not None
    return RowCountMode.BUSINESS_OFFSET if has_offset else RowCountMode.LATEST_AVAILABLE_DATE


def value_demands(rules: ValueRules) -> dict[str, Any]:
    arguments = ((key, getattr(rules, key)) for key in ValueRules.__struct_fields__)
    return {key: argument for key, argument in arguments if argument is not None and argument is not False}


def comparisons(check: CheckEntry) -> dict[str, Decimal]:
    return {key: getattr(check, key) for key in COMPARISONS if getattr(check, key) is not None}


def _table_rules(contract: Contract) -> Iterator[Rule]:
    forbids_extra = contract.schema.extra_columns is ExtraColumns.FORBID
    if (required := contract.required_columns) or forbids_extra:
        yield SchemaRule(name="schema", at=("schema",), required=required, forbids_extra=forbids_extra)
    if contract.min_rows or contract.max_rows is not None:
        yield RowCountRule(
            name="row_count",
            at=("min_rows" if contract.min_rows else "max_rows",),
            least=contract.min_rows,
            most=contract.max_rows,
            mode=row_count_mode(contract),
            column=contract.freshness_column,
            business_days=contract.min_rows_date_check or 0,
        )
    if hours := contract.freshness_hours:
        yield FreshnessRule(name="freshness", at=("freshness_hours",), column=contract.freshness_column, hours=hours)
    if contract.delivery.due is not None:
        yield DeliveryRule(name="delivery", at=("delivery", "due"), due=contract.delivery.due)


def _implied_rules(contract: Contract) -> Iterator[Rule]:
    on_fail = contract.on_fail
    for key in ("primary_key", "not_null_columns"):
        for column in getattr(contract, key):
            name = f"not_null:{column}"
            yield ValueRule(name=name, on_fail=on_fail, at=(key, column), column=column, demands={"not_null": True})
    if columns := contract.primary_key:
        yield UniqueRule(name=f"unique:{','.join(columns)}", on_fail=on_fail, at=("primary_key",), columns=columns)


def _column_rules(contract: Contract, name: str, column: Column) -> Iterator[Rule]:
    at = ("columns", name)
    if column.type:
        yield TypeRule(name=f"type:{name}", at=(*at, "type"), column=name, type=column.type)
    shared: dict[str, Any] = {"on_fail": column.on_fail or contract.on_fail, "tolerance": column.tolerance}
    for key, argument in value_demands(column).items():
        yield ValueRule(name=f"{key}:{name}", at=(*at, key), column=name, demands={key: argument}, **shared)
    if column.unique:
        yield UniqueRule(name=f"unique:{name}", at=(*at, "unique"), columns=(name,), **shared)
    if column.references:
        yield _reference_rule(name, column.references, at=(*at, "references"), **shared)


def _reference_rule(column: str, key: Reference | ForeignKey, **shared: Any) -> ReferenceRule:
    if isinstance(key, Reference):
        key = ForeignKey(columns=(column,), to=key.table, to_columns=(key.column,))
    name, parent_columns = f"references:{','.join(key.columns)}", key.to_columns or key.columns
    return ReferenceRule(name=name, columns=key.columns, parent=key.to, parent_columns=parent_columns, **shared)


def _check_rules(contract: Contract, check: CheckEntry, at: tuple[str, int], query_number: int) -> list[Rule]:
    rules = [*_row_checks(contract, check, at), *_table_checks(check, at, query_number)]
    if not check.name:
        return rules
    # A check that is more than one rule gives its name to the first, and `name:unique` and so on to the others.
    return [
        replace(rule, name=f"{check.name}:{rule.name.partition(':')[0]}" if index else check.name)
        for index, rule in enumerate(rules)
    ]


def _row_checks(contract: Contract, check: CheckEntry, at: tuple[str, int]) -> Iterator[Rule]:
    on_fail = check.on_fail or contract.on_fail
    shared: dict[str, Any] = {"on_fail": on_fail, "tolerance": check.tolerance, "where": check.where, "at": at}
    if (column := check.column) and (demands := value_demands(check)):
        for group in [demands] if check.name else [{key: argument} for key, argument in demands.items()]:
            yield ValueRule(name=f"{next(iter(group))}:{column}", column=column, demands=group, **shared)
    if key := ((column,) if column else ()) if check.unique is True else check.unique:
        yield UniqueRule(name=f"unique:{','.join(key)}", columns=key, **shared)
    if check.references and (column or isinstance(check.references, ForeignKey)):
        yield _reference_rule(column or "", check.references, **shared)
    if check.row:
        yield ConditionRule(name=f"row:{column or ' '.join(check.row.split())}", condition=check.row, **shared)


def _table_checks(check: CheckEntry, at: tuple[str, int], query_number: int) -> Iterator[Rule]:
    shared: dict[str, Any] = {"on_fail": check.on_fail or OnFail.BLOCK, "at": at}
    if check.sql:
        kind = BatchSqlRule if names_batch(check.sql) else SqlRule
        yield kind(name=f"sql:{query_number}", sql=check.sql, expects=comparisons(check), **shared)
    if other := check.reconciles:
        yield ReconcileRule(name=f"reconciles:{other.table}", reconciles=other, where=check.where, **shared)
    if check.volume:
        yield VolumeRule(name="volume", within=check.volume.within, **shared)
    if expectation := check.expectation:
        kwargs = ({"column": check.column} if check.column else {}) | check.kwargs
        name = f"{expectation}:{kwargs['column']}" if "column" in kwargs else expectation
        yield ExpectationRule(name=name, expectation=expectation, kwargs=kwargs, **shared)
