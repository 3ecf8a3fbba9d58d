"""Normalizes a contract's rules into single guarantees, so that rewording a rule does not count as a change."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from msgspec import json
from sqlglot import exp

from lakegate.contracts import rules
from lakegate.contracts.contract import Contract, RowCountMode
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.scalars import BOOLEANS, Allowance, is_number, parse_datetime, parse_number
from lakegate.contracts.sql import parse_condition, parse_query
from lakegate.wording import listed

_Normalizer = Callable[[str], str]


class Guarantee(NamedTuple):
    rule: rules.Rule
    kind: str
    """The contract key that it comes from, such as `min`, `unique` or `sql`."""
    argument: Any
    shown: str
    """The argument as a message shows it."""
    column: str | None = None
    basis: Hashable = None
    """The rows that it applies to: a `where`, or how rows are counted or dated. None means all rows."""

    @property
    def family(self) -> tuple[str, str]:
        """Only guarantees of the same family can replace one another."""
        return "not_null" if self.kind == "not_blank" else self.kind, (self.column or "").lower()

    @property
    def identity(self) -> Hashable:
        return self.kind, self.family, self.argument, self.basis

    @property
    def is_named(self) -> bool:
        return not self.rule.name.startswith(f"{self.kind}:")

    @property
    def label(self) -> str:
        if isinstance(self.rule, rules.ValueRule) and len(self.rule.demands) > 1:
            return f"{self.kind} in {self.rule.name}"
        return self.kind if isinstance(self.rule, rules.RowCountRule | rules.FreshnessRule) else self.rule.name

    @property
    def tolerance(self) -> Allowance:
        return self.rule.tolerance if isinstance(self.rule, rules.RowRule) else Allowance()


def guarantees_of(old: Contract, new: Contract) -> tuple[list[Guarantee], list[Guarantee]]:
    # Parsing SQL is most of the work of a comparison, and is needless unless some of it was edited.
    old_sql, new_sql = ({(c.sql, c.row, c.where, c.reconciles) for c in side.checks} for side in (old, new))
    normalize: _Normalizer = str if old_sql == new_sql else partial(_normalized_sql, renames=new.renames)
    return list(_guarantees(old, normalize)), list(_guarantees(new, normalize))


def _guarantees(contract: Contract, normalize: _Normalizer) -> Iterator[Guarantee]:
    types = {name.lower(): column.type for name, column in contract.columns.items()}
    for rule in rules.rules_of(contract):
        if not isinstance(rule, rules.RowRule):
            yield from _table_guarantees(rule, normalize)
            continue
        for guarantee in _row_guarantees(rule, types, normalize):
            if rule.where:
                guarantee = guarantee._replace(
                    basis=normalize(rule.where), shown=f"{guarantee.shown} where {rule.where}"
                )
            yield guarantee


def _row_guarantees(
    rule: rules.RowRule, types: dict[str, DataType | None], normalize: _Normalizer
) -> Iterator[Guarantee]:
    match rule:
        case rules.ValueRule(column=column):
            for kind, written in rule.demands.items():
                yield Guarantee(rule, kind, *_demand(kind, written, types.get(column.lower())), column)
        case rules.UniqueRule(columns=columns):
            yield Guarantee(rule, "unique", frozenset(map(str.lower, columns)), f"({', '.join(columns)})")
        case rules.ReferenceRule():
            pairs = zip(map(str.lower, rule.columns), map(str.lower, rule.parent_columns), strict=False)
            yield Guarantee(rule, "references", (rule.parent, frozenset(pairs)), rule.target, rule.column)
        case rules.ConditionRule():
            yield Guarantee(rule, "row", normalize(rule.condition), rule.condition)


def _table_guarantees(rule: rules.Rule, normalize: _Normalizer) -> Iterator[Guarantee]:
    match rule:
        case rules.RowCountRule():
            dated = rule.mode is not RowCountMode.TOTAL
            offset = f" {rule.business_days:+}" if rule.mode is RowCountMode.BUSINESS_OFFSET else ""
            basis = f" by {rule.mode}{offset} of {rule.column}".lower() if dated else ""
            for kind, count in (("min_rows", rule.least or None), ("max_rows", rule.most)):
                if count is not None:
                    yield Guarantee(rule, kind, count, f"{count:,}{basis}", basis=basis or None)
        case rules.FreshnessRule(column=str(column)):
            yield Guarantee(rule, "freshness_hours", rule.hours, f"{rule.hours} by {column}", basis=column.lower())
        case rules.DeliveryRule():
            yield Guarantee(rule, "due", rule.due, f"{rule.due:%H:%M}")
        case rules.VolumeRule():
            yield Guarantee(rule, "volume", rule.within, str(rule.within))
        case rules.SqlRule():
            shown = listed(f"{key} {bound}" for key, bound in rule.expects.items())
            yield Guarantee(rule, "sql", frozenset(rule.expects.items()), shown, basis=normalize(rule.sql))
        case rules.ReconcileRule(reconciles=other):
            parts = (other.measure, rule.where, other.with_measure or other.measure, other.with_where)
            compared = (other.table, *(normalize(sql or "true") for sql in parts))
            yield Guarantee(rule, "reconciles", other.within, f"within {other.within}", basis=compared)
        case rules.ExpectationRule():
            kwargs = json.encode(rule.kwargs, order="sorted").decode()
            yield Guarantee(rule, rule.expectation, kwargs, kwargs)


def _demand(kind: str, written: Any, data_type: DataType | None) -> tuple[Hashable, str]:
    if kind == "values":
        values = [value for value in written if value is not None]
        return frozenset(_typed(value, data_type) for value in values), f"[{', '.join(values)}]"
    if kind in ("min", "max"):
        return _bound(written), written
    return written, kind if written is True else str(written)


def _typed(value: str, data_type: DataType | None) -> Hashable:
    """`01` and `1` are one number, but two pieces of text."""
    if data_type is None or data_type.name == "string":
        return value
    return BOOLEANS.get(value.lower(), value) if data_type.name == "boolean" else _bound(value)


def _bound(text: str) -> Hashable:
    if is_number(text):
        return parse_number(text)
    with suppress(ValueError):
        return parse_datetime(text)
    return text


def _normalized_sql(text: str, renames: Mapping[str, str]) -> str:
    """Normalizes layout, comments, letter case and the names of renamed columns. Invalid SQL stays as it is."""
    for parse in (parse_query, parse_condition):
        with suppress(ValueError, RecursionError):
            tree = parse(text).tree.copy()
            for name in tree.find_all(exp.Identifier):
                name.set("this", renames.get(name.name.lower(), name.name).lower())
            return tree.sql("spark", copy=False, identify=True, comments=False)
    return text
