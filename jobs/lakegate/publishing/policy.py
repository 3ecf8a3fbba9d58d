"""Sorts a contract's rules by when they apply in a publication, and decides what a failure of each does."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from lakegate.contracts import Contract, Metadata
from lakegate.contracts.applicable_rules import rules_at_rest, rules_on_batch
from lakegate.contracts.contract import OnFail, RowCountMode
from lakegate.contracts.delivery import is_among
from lakegate.contracts.rule_columns import columns_of
from lakegate.contracts.rules import (
    BatchSqlRule,
    ConditionRule,
    DeliveryRule,
    FreshnessRule,
    RowCountRule,
    RowRule,
    Rule,
    SchemaRule,
    TypeRule,
    ValueRule,
    VolumeRule,
)
from lakegate.contracts.scalars import Allowance
from lakegate.contracts.waivers import find_waiver, waive_check
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.overwrite import Overwrite
from lakegate.results import CheckResult, Status


@dataclass(frozen=True)
class Policy:
    metadata: Metadata
    table: str
    write: WriteStrategy
    today: date
    is_replay: bool = False
    is_forced: bool = False
    """Whether a replay may go ahead where it cannot be known what has happened to a key."""
    is_at_rest: bool = False
    """Whether the rows are the table's own, after a commit."""
    absent_columns: tuple[str, ...] = ()
    """The control columns that the rows lack and need not have, and whose rules therefore do not apply."""

    @property
    def contract(self) -> Contract:
        return self.metadata.contracts[self.table]

    def for_columns(self, names: Sequence[str]) -> Self:
        """Only a change feed has to bring its control columns. A full load of the same table may leave them out."""
        control = () if self.write.merge_key else self.contract.delivery.control_columns
        return dataclasses.replace(
            self, absent_columns=tuple(name for name in control if not is_among(name, tuple(names)))
        )

    @property
    def schema_rules(self) -> list[Rule]:
        return [rule for rule in self._rules if isinstance(rule, SchemaRule | TypeRule)]

    @property
    def row_rules(self) -> list[Rule]:
        rules: list[Rule] = [self._for_rows(rule) for rule in self._rules if isinstance(rule, RowRule)]
        if self._replace_where:
            rules.append(ConditionRule(name="replace_where", condition=f"{self._replace_where} IS TRUE"))
        return rules

    @property
    def batch_rules(self) -> list[Rule]:
        """They do not apply to a replay, whose rows say nothing about the source."""
        return [rule for rule in self._rules if isinstance(rule, VolumeRule | BatchSqlRule) and not self.is_replay]

    @property
    def table_rules(self) -> list[Rule]:
        others = RowRule | SchemaRule | TypeRule | VolumeRule | BatchSqlRule | DeliveryRule
        return [_for_table(rule) for rule in self._rules if not isinstance(rule, others)]

    def rejects_rows(self, rule: Rule) -> bool:
        is_waived = self._is_waivable(rule.name) and find_waiver(
            self.metadata.waivers, self.table, rule.name, self.today
        )
        return isinstance(rule, RowRule) and rule.on_fail is OnFail.QUARANTINE and not is_waived

    def outcome(self, rule: Rule, result: CheckResult) -> CheckResult:
        """A check's result as it counts in a publication, where rejected rows and waivers let the batch through."""
        if self._replace_where and rule.name == "replace_where":
            return _without_condition(result)
        if self.rejects_rows(rule) and result.bad_rows:
            return replace(result, status=Status.WARNED, message=result.found or result.message)
        if self._is_waivable(rule.name):
            return waive_check(self.metadata.waivers, self.table, result, self.today)
        return result

    def on_violation_of(self, constraint: Constraint) -> OnFail:
        """Delta refuses such a row, so it cannot be published with a warning."""
        contract = self.contract
        own = (
            each.on_fail for name, each in contract.columns.items() if name.lower() == str(constraint.column).lower()
        )
        on_fail = next(own, None) or contract.on_fail
        rejects = self.is_replay or constraint.always_rejects or on_fail is OnFail.QUARANTINE
        return OnFail.QUARANTINE if rejects else OnFail.BLOCK

    @property
    def _replace_where(self) -> str | None:
        return self.write.replace_where if isinstance(self.write, Overwrite) else None

    @cached_property
    def _rules(self) -> list[Rule]:
        applicable = rules_at_rest if self.is_at_rest else rules_on_batch
        rules = {rule.name.lower(): rule for rule in applicable(self.contract, self.metadata.contracts)}
        for column in self.write.sequence_by if self.write.merge_key else ():
            name, on_fail = f"not_null:{column}", self.contract.on_fail
            if getattr(rules.get(name.lower()), "where", True):
                rules[name.lower()] = ValueRule(name=name, on_fail=on_fail, column=column, demands={"not_null": True})
        absent = self.absent_columns
        return [
            replace(rule, required=tuple(name for name in rule.required if not is_among(name, absent)))
            if isinstance(rule, SchemaRule)
            else rule
            for rule in rules.values()
            if not (absent and any(is_among(name, absent) for name in columns_of(rule)))
        ]

    def _for_rows(self, rule: RowRule) -> RowRule:
        if self._guards_merge(rule.name):
            on_fail = OnFail.BLOCK if rule.on_fail is OnFail.WARN else rule.on_fail
            rule = replace(rule, on_fail=on_fail, tolerance=Allowance())
        # A replay's rows are held already. A bad one stays held, and does not block the others.
        return replace(rule, on_fail=OnFail.QUARANTINE) if self.is_replay and rule.on_fail is OnFail.BLOCK else rule

    def _guards_merge(self, name: str) -> bool:
        """A merge has no meaning for a null or repeated key or a null sequence, whatever the contract tolerates."""
        key = self.write.merge_key
        guards = (f"unique:{','.join(key)}", *(f"not_null:{column}" for column in (*key, *self.write.sequence_by)))
        return bool(key) and name.lower() in map(str.lower, guards)

    def _is_waivable(self, name: str) -> bool:
        return not self._guards_merge(name) and name != "replace_where"


def _without_condition(result: CheckResult) -> CheckResult:
    """A `replace_where` condition quotes cell values, and so do Spark's complaints about it."""
    if result.status is Status.ERROR:
        return replace(result, message="Spark could not evaluate the condition. To see why, pass it to df.where().")
    found = f"{result.bad_rows:,} of {result.rows_looked_at:,} rows are outside replace_where"
    return replace(result, message=found, found=found, expected="all rows meet replace_where")


def _for_table(rule: Rule) -> Rule:
    """Rules about dates only warn, so that a backfill or a day's first batch can be published."""
    is_by_date = isinstance(rule, RowCountRule) and rule.mode is not RowCountMode.TOTAL
    return replace(rule, on_fail=OnFail.WARN) if is_by_date or isinstance(rule, FreshnessRule) else rule
