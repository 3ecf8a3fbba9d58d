"""Builds a contract piece by piece, and refuses any piece that would not pass lint."""

import dataclasses
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import count
from typing import Any

from msgspec.structs import replace

from lakegate.contracts.contract import CheckEntry, Column, Contract, RowCountMode
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.lint import lint
from lakegate.contracts.loading import decode_metadata
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.payload import Payload
from lakegate.contracts.rules import Rule, row_count_mode, rules_of, value_demands
from lakegate.contracts.writing import as_written
from lakegate.interop.element import decoded, tree_of
from lakegate.results import Severity

_TABLE = "table"


class ContractDraft:
    """Its methods take keys as they are written in a registry, and raise ValueError if the result is invalid."""

    def __init__(self, start: Contract | None = None) -> None:
        start = start or Contract()
        self.settings = replace(start, columns={}, checks=())
        """The contract without its columns and checks."""
        self._columns: dict[str, tuple[str, Column]] = {
            name.lower(): (name, each) for name, each in start.columns.items()
        }
        self._checks = list(start.checks)

    def set(self, **keys: Any) -> None:
        settings = _with(self.settings, keys)
        names = self._columns if settings.delivery.delete_when else ()
        valid(replace(settings, columns=dict.fromkeys(names, Column())))
        self.settings = settings

    def limit_rows(self, least: int, most: int | None) -> None:
        limits = [limit for limit in (most, self.settings.max_rows) if limit is not None]
        self.set(min_rows=max(least, self.settings.min_rows), max_rows=min(limits, default=None))

    @property
    def counts_by_date(self) -> bool:
        return row_count_mode(self.settings) is not RowCountMode.TOTAL

    def count_all_rows(self) -> None:
        """A freshness column would otherwise make the limits apply to the rows of its latest date."""
        if self.counts_by_date and (self.settings.min_rows or self.settings.max_rows is not None):
            self.set(row_count_mode="total")

    def column(self, name: str) -> Column:
        return self._columns.get(name.lower(), (name, Column()))[1]

    def type_of(self, name: str) -> DataType | None:
        """Returns the type of a column, or of the struct field that a dotted name leads to."""
        parent, _, field = name.rpartition(".")
        if (own := self.column(name).type) or not parent or not (struct := self.type_of(parent)):
            return own
        return next((child for label, child in struct.children if label.lower() == field.lower()), None)

    def set_column(self, name: str, /, **keys: Any) -> None:
        name, column = self._columns.get(name.lower(), (name, Column()))
        self._columns[name.lower()] = (name, valid(Contract(columns={name: _with(column, keys)})).columns[name])

    def check(self, **keys: Any) -> CheckEntry:
        """Builds and validates a check, without adding it."""
        check = decoded(CheckEntry, tree_of(keys))
        typed = {check.column: Column(type=self.column(check.column).type)} if check.column else {}
        valid(Contract(columns=typed, checks=(check,)))
        return check

    def add(self, check: CheckEntry) -> None:
        self._checks.append(check)

    def merge_check(self, check: CheckEntry) -> None:
        """Adds a check, as rules of its column if that means the same."""
        keys = as_written(check)
        name, tolerance = keys.pop("column", None), keys.pop("tolerance", 0)
        has_only_column_rules = keys.keys() <= {*value_demands(check), "references", "unique"}
        if name and has_only_column_rules and not isinstance(keys.get("unique"), list):
            column = self.column(name)
            written = as_written(column)
            has_rules = bool(value_demands(column) or column.unique or column.references)
            # A column's rule stands in for the one that the key implies, which must not gain a tolerance.
            loosens_key = tolerance and (check.not_null or check.unique) and self._is_key(name)
            fits = not loosens_key and (check.tolerance == column.tolerance or not has_rules)
            if fits and all(written.get(key, value) == value for key, value in keys.items()):
                self.set_column(name, **keys, tolerance=tolerance)
                return
        self.add(check if check.on_fail or not name else replace(check, on_fail=self.column(name).on_fail))

    def contract(self) -> Contract:
        contract = replace(self.settings, columns=dict(self._columns.values()))
        return replace(contract, checks=tuple(_with_unique_names(self._checks, rules_of(contract))))

    def _is_key(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.settings.primary_key)


def valid(contract: Contract) -> Contract:
    """Raises ValueError with the first error that lint finds."""
    metadata = dataclasses.replace(_no_metadata(), contracts={_TABLE: contract})
    for finding in lint(metadata, date.min, across_files=False):
        if finding.severity is Severity.ERROR:
            message = finding.message.removeprefix(f"{_TABLE}: ")
            raise ValueError(message[0].lower() + message[1:])
    return contract


@cache
def _no_metadata() -> Metadata:
    return decode_metadata(Payload(files={}))[0]


def _with(section: Any, keys: dict[str, Any]) -> Any:
    """A key that is None stays as it was."""
    given = decoded(type(section), tree_of(keys))
    return replace(section, **{key: getattr(given, key) for key, value in keys.items() if value is not None})


def _with_unique_names(checks: list[CheckEntry], others: list[Rule]) -> Iterator[CheckEntry]:
    taken = {rule.name.lower() for rule in others}
    numbers: dict[str, Iterator[int]] = {}
    unnamed_queries = 0
    for check in checks:
        names = [f"sql:{unnamed_queries + 1}"] if check.sql and not check.name else _rule_names(check)
        stem = names[0]
        while not taken.isdisjoint(map(str.lower, names)):
            check = replace(check, name=f"{stem}_{next(numbers.setdefault(stem.lower(), count(2)))}")
            names = _rule_names(check)
        unnamed_queries += bool(check.sql and not check.name)
        taken.update(map(str.lower, names))
        yield check


def _rule_names(check: CheckEntry) -> list[str]:
    return [rule.name for rule in rules_of(Contract(checks=(check,)))]
