"""Checks that the keys of each contract agree with one another."""

import re
from collections.abc import Iterator

from lakegate.contracts.contract import Contract, OnFail, RowCountMode
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileFormat
from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.contracts.names import is_folder
from lakegate.contracts.rules import RowRule, Rule, ValueRule, rules_of
from lakegate.contracts.scalars import is_number, parse_datetime, parse_number
from lakegate.contracts.value_rules import ValueRules
from lakegate.results import Finding, Severity

_Problem = tuple[str, KeyPath, str]


def lint_tables(metadata: Metadata) -> Iterator[Finding]:
    for table, contract in metadata.contracts.items():
        rules = rules_of(contract)
        errors = (
            *_contradictions(contract),
            *_format_problems(table, contract.format),
            *_unclear_renames(contract),
            *_repeated_names(contract, rules),
            *_unusable_values(contract, rules),
            *_crossed_bounds(contract),
        )
        for severity, problems in ((Severity.ERROR, errors), (Severity.WARNING, _warnings(contract, rules))):
            for code, at, message in problems:
                yield metadata.finding(code, f"{table}: {message}.", ("tables", table, *at), severity, table)


def _contradictions(contract: Contract) -> Iterator[_Problem]:
    if contract.max_rows is not None and contract.min_rows > contract.max_rows:
        yield "invalid-contract", ("max_rows",), "max_rows is less than min_rows"
    counts_by_date = contract.row_count_mode not in (None, RowCountMode.TOTAL)
    if counts_by_date and not contract.freshness_column and (contract.min_rows or contract.max_rows is not None):
        yield "invalid-contract", ("row_count_mode",), f"{contract.row_count_mode} needs a freshness_column"
    if abs(contract.min_rows_date_check or 0) > 10_000:
        yield "invalid-contract", ("min_rows_date_check",), "min_rows_date_check may be at most 10,000 days away"
    if len({column.lower() for column in contract.primary_key}) < len(contract.primary_key):
        yield "invalid-contract", ("primary_key",), "the primary_key names a column twice"


def _format_problems(table: str, file_format: FileFormat) -> Iterator[_Problem]:
    if file_format != FileFormat() and not is_folder(table):
        yield "invalid-contract", ("format",), "only a Files/ folder has a format"
    if file_format.thousands == file_format.decimal:
        yield "invalid-contract", ("format", "thousands"), "thousands is also the decimal mark. Set decimal too"
    if file_format.separator in ('"', file_format.escape or '"'):
        yield "invalid-contract", ("format", "separator"), "the separator cannot be the quote or the escape"
    for key in ("date_format", "timestamp_format"):
        letters = re.sub("'[^']*'", "", getattr(file_format, key) or "yMd")
        if not set(letters) >= set("yMd") or "Y" in letters:
            message = f"{key} needs y for the year, M for the month and d for the day, such as dd.MM.yyyy"
            yield "invalid-contract", ("format", key), message


def _unclear_renames(contract: Contract) -> Iterator[_Problem]:
    declared, claimed = set(map(str.lower, contract.required_columns)), dict[str, str]()
    for name, column in contract.columns.items():
        at, former = ("columns", name, "renamed_from"), column.renamed_from
        if former is None:
            continue
        if former.lower() in declared:
            message = f"{name} is renamed from {former}, which the contract still has. Remove one of the two"
            yield "invalid-rename", at, message
        elif (other := claimed.setdefault(former.lower(), name)) != name:
            yield "invalid-rename", at, f"both {other} and {name} are renamed from {former}"


def _repeated_names(contract: Contract, rules: list[Rule]) -> Iterator[_Problem]:
    seen = {"history"} if contract.delivery.history_columns else set()
    for rule in rules:
        if rule.name.lower() in seen:
            yield "duplicate-check", rule.at, f"two checks are called {rule.name}. Give this one a name of its own"
        seen.add(rule.name.lower())


def _unusable_values(contract: Contract, rules: list[Rule]) -> Iterator[_Problem]:
    types = {name.lower(): column.type for name, column in contract.columns.items()}
    for rule in rules:
        if not isinstance(rule, ValueRule):
            continue
        values = [value for value in rule.demands.get("values", ()) if value is not None]
        if "values" in rule.demands and not values:
            yield "invalid-value", rule.at, f"{rule.name} allows no value at all"
        try:
            for value in (*values, *(rule.demands[key] for key in ("min", "max") if key in rule.demands)):
                _parse_as(value, types.get(rule.column.lower()))
        except ValueError as error:
            yield "invalid-value", rule.at, f"in {rule.name}, {error}"


def _crossed_bounds(contract: Contract) -> Iterator[_Problem]:
    holders: list[tuple[KeyPath, ValueRules]] = [(("columns", name), each) for name, each in contract.columns.items()]
    holders += [(("checks", index), check) for index, check in enumerate(contract.checks)]
    for at, holder in holders:
        for low_key, high_key in (("min", "max"), ("min_length", "max_length")):
            low, high = getattr(holder, low_key), getattr(holder, high_key)
            if low is not None and high is not None and _is_above(str(low), str(high)):
                yield "invalid-value", (*at, high_key), f"{high_key} is less than {low_key}"


def _is_above(low: str, high: str) -> bool:
    return is_number(low) and is_number(high) and parse_number(low) > parse_number(high)


def _parse_as(value: str, data_type: DataType | None) -> None:
    if data_type and (data_type.is_exact_number or (data_type.is_float and value.lower() != "nan")):
        parse_number(value)
    elif data_type and data_type.is_time:
        parse_datetime(value)


def _warnings(contract: Contract, rules: list[Rule]) -> Iterator[_Problem]:
    quarantining = [rule for rule in rules if rule.on_fail is OnFail.QUARANTINE]
    if contract.max_quarantine is None and any(isinstance(rule, RowRule) for rule in quarantining):
        message = "there is no max_quarantine, so a batch is published however few of its rows are good"
        yield "no-quarantine-limit", ("on_fail",), message
    for rule in quarantining:
        if not isinstance(rule, RowRule):
            yield "cannot-quarantine", rule.at, f"{rule.name} is a table rule, so it blocks a batch and rejects no rows"
    if contract.freshness_hours and not contract.freshness_column:
        yield "no-freshness-column", ("freshness_hours",), "freshness_hours is not checked without a freshness_column"
