"""Judges a batch against its contract and the table as it stands. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from lakegate.checks.judging import judge, needs_of
from lakegate.checks.marking import REASONS
from lakegate.checks.measures import ROWS, BadKeys, rows_where
from lakegate.checks.measuring import Meter
from lakegate.checks.plan import Batch, Subject, row_plan
from lakegate.checks.planning import Planned, plan_rules, tables_consulted
from lakegate.contracts.contract import OnFail
from lakegate.contracts.rules import Rule, TypeRule, UniqueRule
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse.quoting import identifier, identifiers
from lakegate.lakehouse.shape import Shape, Source
from lakegate.lakehouse.snapshots import Snapshot, Snapshots
from lakegate.lakehouse.workbench import MOST_ROWS_TO_BROADCAST, Workbench
from lakegate.publishing.conforming import conform
from lakegate.publishing.layout import QUARANTINED_AT, RUN_ID
from lakegate.publishing.marking import MARKED, breaks_any, mark, name_array
from lakegate.publishing.policy import Policy
from lakegate.publishing.writing import CUSTOM
from lakegate.results import CheckResult, Status

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

GIVEN = "lakegate_given"
"""The batch as it came, and `POSITION`. A replay's also has `ROW_ID`, `RUN_ID`, `QUARANTINED_AT` and `MAY_UPDATE`."""
POSITION = "_lakegate_position"
"""Differs in every row."""
ACCEPTED = "lakegate_accepted"
TO_WRITE = "lakegate_to_write"
"""The accepted rows; in a replay, only the newest for each merge key."""
LANDING = "lakegate_landing"
_STAYING = "lakegate_staying"
_AFTER = "lakegate_after"
MAY_UPDATE = "_lakegate_may_update"


@dataclass(frozen=True)
class Screened:
    """The verdict. Unless the batch's columns were refused, the workbench has the views above."""

    checks: list[CheckResult]
    shape: Shape
    held: int = 0
    bad_rows: str | None = None
    """A query for the rows that are held or, if the batch is blocked, copied."""

    @property
    def is_blocked(self) -> bool:
        return any(check.status.blocks for check in self.checks)


class Screening:
    def __init__(
        self, bench: Workbench, policy: Policy, snapshots: Snapshots, target: Snapshot | None, now: datetime
    ) -> None:
        self._bench = bench
        self._policy = policy
        self._write = policy.write
        self._snapshots = snapshots
        self._target = None if policy.write.replaces_all else target
        given = Shape.from_spark(bench.session.table(GIVEN).schema)
        contract = policy.metadata.contracts[policy.table]
        self._conformed = conform(given.without_reserved(), target.shape if target else None, contract, policy.write)
        self._carried = [name for name in given.columns if name not in given.without_reserved().columns]
        self._subject = Subject(shape=self._conformed.shape, now=now, source=self._source)

    def screen(self, rows_in: int, usual_rows: Sequence[int]) -> Screened:
        shape = self._conformed.shape
        checks = self._shape_checks()
        if any(check.status.blocks for check in checks):
            return Screened(checks, shape)

        row_checks, held, holding = self._row_checks(rows_in)
        checks += row_checks + self._policy.limits(rows_in, held)
        for each in plan_rules(self._policy.batch_rules, replace(self._subject, usual_rows=lambda: usual_rows)):
            checks.append(self._policy.outcome(each.rule, judge(each, {ROWS: rows_in})))
        if self._write.mode != CUSTOM and not any(check.status.blocks for check in checks):
            checks += self._table_checks()

        reasons = [
            each.name for each in row_checks if each.bad_rows and (each.name in holding or each.status is Status.FAILED)
        ]
        bad_rows = (
            f"SELECT {identifiers(shape.columns)}, array_intersect({REASONS}, {name_array(reasons)}) AS {REASONS} "
            f"FROM {MARKED} WHERE {breaks_any(reasons)}"
        )
        return Screened(checks, shape, held, bad_rows if reasons else None)

    def _shape_checks(self) -> list[CheckResult]:
        rules = self._policy.shape_rules
        if self._write.mode == CUSTOM:
            # The caller's function may add columns, so only those that are here can be judged yet.
            rules = [rule for rule in rules if isinstance(rule, TypeRule) and self._subject.shape.find(rule.column)]
        results = [self._policy.outcome(each.rule, judge(each, {})) for each in plan_rules(rules, self._subject)]
        return list({check.name.lower(): check for check in (*results, *self._conformed.misfits)}.values())

    def _row_checks(self, rows_in: int) -> tuple[list[CheckResult], int, list[str]]:
        self._bench.define(OWN_TABLE, f"SELECT {', '.join(self._conformed.columns + self._carried)} FROM {GIVEN}")
        self._suppose_accepted(self._bench.session.table(OWN_TABLE))
        rules, held_before = self._policy.row_rules, 0
        while True:
            planned = plan_rules(rules, replace(self._subject, batch=self._batch())) + self._replay_guard()
            holding = [rule.name for rule, _ in planned if self._policy.holds_rows(rule)]
            marked = mark(self._bench, planned, holding, rows_in)
            if marked.held or held_before:
                self._suppose_accepted(self._without_held(holding, marked.held))
            # Holding a row back can spoil another: its child is now an orphan, or its old version keeps a unique value.
            if marked.held <= held_before or not self._depends_on_what_lands(rules):
                break
            held_before = marked.held
        results = [
            self._policy.outcome(rule, result) for (rule, _), result in zip(planned, marked.results, strict=True)
        ]
        return results, marked.held, holding

    def _table_checks(self) -> list[CheckResult]:
        with self._bench.fork() as bench:
            bench.define(OWN_TABLE, bench.session.table(_AFTER))
            return table_checks(bench, self._policy, self._policy.table_rules, self._subject)

    def _without_held(self, holding: list[str], held: int) -> DataFrame:
        positions = self._bench.sql(f"SELECT {POSITION} FROM {MARKED} WHERE {breaks_any(holding)}")
        batch = self._bench.session.table(OWN_TABLE)
        if held <= MOST_ROWS_TO_BROADCAST:
            return batch.join(positions.hint("broadcast"), POSITION, "left_anti")
        return self._bench.hold(batch.join(positions, POSITION, "left_anti")).frame

    def _suppose_accepted(self, rows: DataFrame) -> None:
        """Define the views that follow from these rows being the accepted ones."""
        bench, target = self._bench, self._target.view if self._target else None
        bench.define(ACCEPTED, rows)
        bench.define(TO_WRITE, self._newest_of_each_key() if self._policy.is_replay and self._write.merge_key else rows)
        bench.define(LANDING, self._write.landing(TO_WRITE, target))
        after = bench.sql(f"SELECT {identifiers(self._subject.shape.columns)} FROM {LANDING}")
        if staying := self._write.staying(LANDING, target):
            # The union gives the staying rows any column that the batch adds.
            bench.define(_STAYING, after.limit(0).unionByName(bench.sql(staying), allowMissingColumns=True))
            after = after.unionByName(bench.session.table(_STAYING))
        elif target:
            after = after.unionByName(bench.session.table(target), allowMissingColumns=True)
        bench.define(_AFTER, after)

    def _newest_of_each_key(self) -> DataFrame:
        order = ", ".join(f"{identifier(column)} DESC" for column in (*self._write.sequence_by, QUARANTINED_AT))
        rank = f"row_number() OVER (PARTITION BY {identifiers(self._write.key)} ORDER BY {order}) AS _lakegate_rank"
        return self._bench.sql(f"SELECT *, {rank} FROM {ACCEPTED}").where("_lakegate_rank = 1")

    def _batch(self) -> Batch:
        has_staying = self._target is not None and self._write.mode != CUSTOM
        staying = Source(_STAYING, self._subject.shape) if has_staying else None
        return Batch(staying, self._write.merge_key, RUN_ID if self._policy.is_replay else None)

    def _source(self, name: str) -> Source:
        if name == self._policy.table:
            return Source(_AFTER, self._conformed.shape)
        return self._snapshots.source(name)

    def _depends_on_what_lands(self, rules: list[Rule]) -> bool:
        key = {column.lower() for column in self._write.merge_key}
        keys = [{column.lower() for column in rule.columns} for rule in rules if isinstance(rule, UniqueRule)]
        has_second_key = bool(key and self._target) and not all(key <= columns for columns in keys)
        return has_second_key or self._policy.table in tables_consulted(rules)

    def _replay_guard(self) -> list[Planned]:
        """A replayed row may replace the table's row only if it was meant to, and is known not to be the older."""
        if not (self._policy.is_replay and self._write.merge_key and self._target):
            return []
        rule = UniqueRule(name="key_exists", columns=self._write.key, on_fail=OnFail.QUARANTINE)
        key, may_not = identifiers(rule.columns), f"NOT {MAY_UPDATE}"
        taken = BadKeys(
            f"SELECT {key}, count(*) FROM (SELECT {key} {rows_where(may_not)}) "
            f"LEFT SEMI JOIN {self._target.view} USING ({key}) GROUP BY {key}",
            tuple(map(identifier, rule.columns)),
        )
        return [
            Planned(rule, row_plan(rule, may_not, taken, "have a new key", "would replace a row that may be newer"))
        ]


def table_checks(bench: Workbench, policy: Policy, rules: list[Rule], subject: Subject) -> list[CheckResult]:
    """Judge the rows that the workbench knows as `OWN_TABLE`."""
    planned = plan_rules(rules, subject)
    measurements = Meter(bench).measure(needs_of(planned))
    return [policy.outcome(each.rule, judge(each, measurements)) for each in planned]
