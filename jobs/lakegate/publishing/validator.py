"""Validates a batch against its contract and the table's current state. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec import structs

from lakegate.checks.metric_runner import MetricRunner
from lakegate.checks.metrics import ROWS
from lakegate.checks.plan import Batch, CheckContext
from lakegate.checks.planner import plan_rules, tables_consulted
from lakegate.checks.verdicts import judge, needs_of
from lakegate.contracts.contract import OnFail
from lakegate.contracts.rules import Rule, TypeRule, UniqueRule
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse.jvm.session import MOST_ROWS_TO_BROADCAST, IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier, identifiers
from lakegate.lakehouse.schema import MissingColumn, TableSchema, TableView
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.publishing.attempt import CUSTOM
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.limits import BatchLimits
from lakegate.publishing.policy import Policy
from lakegate.publishing.row_rules import RowRuleResults, breaks_any, evaluate_row_rules, name_array
from lakegate.publishing.schema_alignment import SchemaAlignment
from lakegate.quarantine.schema import QUARANTINED_AT, REASONS, RUN_ID
from lakegate.results import CheckResult, Status

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

POSITION = "_lakegate_position"
"""A column of the batch that differs in every row."""


class Guard(Protocol):
    """Extra constraints, such as a replay's, which need more columns than the aligned batch has."""

    @property
    def constraints(self) -> Sequence[Constraint]: ...

    def extend(self, aligned: DataFrame, schema: TableSchema, table: DataFrame) -> DataFrame: ...


class Effects(NamedTuple):
    """The table as it would be if these rows were the accepted ones."""

    accepted: DataFrame
    to_write: DataFrame
    """In a replay, only the newest for each merge key."""
    landing: DataFrame
    """The rows that change the table."""
    staying: DataFrame | None
    """The table's rows that are still there afterwards."""
    after: DataFrame


@dataclass(frozen=True)
class Validation:
    checks: list[CheckResult]
    alignment: SchemaAlignment
    batch: DataFrame | None = None
    """The aligned batch. It is None, like `effects`, if its columns were refused."""
    effects: Effects | None = None
    rejected: int = 0
    bad_rows: DataFrame | None = None
    """The rows that are rejected or, if the batch is blocked, copied."""

    @property
    def is_blocked(self) -> bool:
        return any(check.status.blocks for check in self.checks)


class BatchValidator:
    def __init__(
        self,
        session: IsolatedSession,
        policy: Policy,
        snapshots: Snapshots,
        definition: TableDefinition | None,
        now: datetime,
    ) -> None:
        self._session = session
        self._policy = policy
        self._write = policy.write
        self._contract = policy.metadata.contracts[policy.table]
        self._snapshots = snapshots
        self._definition = definition
        self._table = session.spark.table(snapshots[policy.table].view) if definition else None
        self._now = now

    def validate(
        self, given: DataFrame, rows_in: int, usual_rows: Sequence[int] = (), guard: Guard | None = None
    ) -> Validation:
        """`given` has `POSITION` and, in a replay, the quarantine's `ROW_ID`, `RUN_ID` and `QUARANTINED_AT`."""
        columns = TableSchema.from_spark(given.schema).without_reserved()
        alignment = SchemaAlignment(columns, self._definition, self._contract, self._write, self._policy.is_replay)
        schema = alignment.schema
        checks = self._schema_checks(alignment)
        if any(check.status.blocks for check in checks):
            return Validation(checks, alignment)

        batch, constraints = alignment.apply(given), alignment.constraints
        if guard and self._table is not None:
            batch = alignment.complete(guard.extend(batch, schema, self._table))
            constraints = [*constraints, *guard.constraints]
        row_checks, evaluated, rejecting, effects = self._row_checks(batch, rows_in, alignment, constraints)
        checks += row_checks
        if not self._policy.is_replay and not any(
            check.status.blocks for check in checks if check.kind == "constraint"
        ):
            limit, accepted = self._contract.max_quarantine, effects.accepted
            checks += BatchLimits(
                session=self._session, write=self._write, limit=limit, batch=batch, accepted=accepted, table=self._table
            ).checks(rows_in, evaluated.rejected)
        context = self._context(schema, effects)
        for each in plan_rules(self._policy.batch_rules, replace(context, usual_rows=lambda: usual_rows)):
            checks.append(self._policy.outcome(each.rule, judge(each, {ROWS: rows_in})))
        if self._write.mode != CUSTOM and not any(check.status.blocks for check in checks):
            self._session.define(OWN_TABLE, effects.after)
            checks += table_checks(self._session, self._policy, self._policy.table_rules, context)

        reasons = [
            each.name
            for each in row_checks
            if each.bad_rows and (each.name in rejecting or each.status is Status.FAILED)
        ]
        bad_rows = None
        if reasons:
            named = f"array_intersect({REASONS}, {name_array(reasons)}) AS {REASONS}"
            bad_rows = evaluated.bad_rows.where(breaks_any(reasons)).selectExpr(*alignment.as_given, named)
        return Validation(checks, alignment, batch, effects, evaluated.rejected, bad_rows)

    def _schema_checks(self, alignment: SchemaAlignment) -> list[CheckResult]:
        rules = self._policy.schema_rules
        if self._write.mode == CUSTOM:
            # The caller's function may add columns, so only those that are here can be checked yet.
            rules = [rule for rule in rules if isinstance(rule, TypeRule) and alignment.schema.find(rule.column)]
        context = CheckContext(schema=alignment.schema, now=self._now, source=self._snapshots.source)
        results = [self._policy.outcome(each.rule, judge(each, {})) for each in plan_rules(rules, context)]
        return list({check.name.lower(): check for check in (*results, *alignment.mismatches)}.values())

    def _row_checks(
        self, batch: DataFrame, rows_in: int, alignment: SchemaAlignment, constraints: Sequence[Constraint]
    ) -> tuple[list[CheckResult], RowRuleResults, list[str], Effects]:
        self._session.define(OWN_TABLE, batch)
        schema, effects = alignment.schema, self._effects(batch, alignment.schema)
        rules = [rule for rule in self._policy.row_rules if not _names_any(rule, alignment.unknown)]
        constraint_checks = [each.planned(self._policy.on_violation_of(each)) for each in constraints]
        rejected_before = 0
        while True:
            planned = plan_rules(rules, replace(self._context(schema, effects), batch=self._batch(schema, effects)))
            if self._write.mode == CUSTOM:
                planned = [each for each in planned if not isinstance(each.plan, MissingColumn)]
            rejecting = [rule.name for rule, _ in planned if self._policy.rejects_rows(rule)]
            rejecting += [rule.name for rule, _ in constraint_checks if rule.on_fail is OnFail.QUARANTINE]
            evaluated = evaluate_row_rules(self._session, planned + constraint_checks, rejecting, rows_in)
            if evaluated.rejected or rejected_before:
                effects = self._effects(self._without_rejected(batch, evaluated, rejecting), schema)
            # Rejecting a row can make another bad: its child is now an orphan, or its old version keeps a unique value.
            if evaluated.rejected <= rejected_before or not self._depends_on_what_lands(rules):
                break
            rejected_before = evaluated.rejected
        results = [
            self._policy.outcome(each.rule, result) for each, result in zip(planned, evaluated.results, strict=False)
        ]
        results += [_constraint_outcome(result, evaluated, rejecting) for result in evaluated.results[len(planned) :]]
        return results, evaluated, rejecting, effects

    def _without_rejected(self, batch: DataFrame, evaluated: RowRuleResults, rejecting: list[str]) -> DataFrame:
        positions = evaluated.bad_rows.where(breaks_any(rejecting)).select(POSITION)
        if evaluated.rejected <= MOST_ROWS_TO_BROADCAST:
            return batch.join(positions.hint("broadcast"), POSITION, "left_anti")
        return self._session.materialize(batch.join(positions, POSITION, "left_anti")).frame

    def _effects(self, accepted: DataFrame, schema: TableSchema) -> Effects:
        session, write, table = self._session, self._write, self._table
        to_write = self._newest_of_each_key(accepted) if self._policy.is_replay and write.merge_key else accepted
        landing = to_write if table is None else write.landing(session, to_write, table)
        after = landing.selectExpr(*map(identifier, schema.columns))
        staying = None if table is None else write.staying(session, landing, table)
        if staying is not None:
            # The union gives the staying rows any column that the batch adds.
            staying = after.limit(0).unionByName(staying, allowMissingColumns=True)
            after = after.unionByName(staying)
        elif table is not None and write.mode == CUSTOM:
            after = after.unionByName(table, allowMissingColumns=True)
        return Effects(accepted, to_write, landing, staying, after)

    def _newest_of_each_key(self, rows: DataFrame) -> DataFrame:
        order = ", ".join(f"{identifier(column)} DESC" for column in (*self._write.sequence_by, QUARANTINED_AT))
        rank = f"row_number() OVER (PARTITION BY {identifiers(self._write.key)} ORDER BY {order}) AS _lakegate_rank"
        return rows.selectExpr("*", rank).where("_lakegate_rank = 1")

    def _batch(self, schema: TableSchema, effects: Effects) -> Batch:
        staying = None if effects.staying is None else TableView(self._session.view(effects.staying), schema)
        return Batch(staying, self._write.merge_key, RUN_ID if self._policy.is_replay else None)

    def _context(self, schema: TableSchema, effects: Effects) -> CheckContext:
        """A rule that names the table itself means the table as it would be."""

        def source(name: str) -> TableView:
            is_own = name == self._policy.table
            return TableView(self._session.view(effects.after), schema) if is_own else self._snapshots.source(name)

        return CheckContext(schema=schema, now=self._now, source=source)

    def _depends_on_what_lands(self, rules: list[Rule]) -> bool:
        keys = [{column.lower() for column in rule.columns} for rule in rules if isinstance(rule, UniqueRule)]
        # The columns by which a landing row takes the place of the table's.
        by_partition = self._write.mode == "overwrite_partitions"
        replacing = {column.lower() for column in (self._write.partition_by if by_partition else self._write.merge_key)}
        has_second_key = bool(replacing) and self._table is not None and not all(replacing <= key for key in keys)
        return has_second_key or self._policy.table in tables_consulted(rules)


def table_checks(
    session: IsolatedSession, policy: Policy, rules: list[Rule], context: CheckContext
) -> list[CheckResult]:
    """Check the rows of the session's view `OWN_TABLE`."""
    planned = plan_rules(rules, context)
    measurements = MetricRunner(session).measure(needs_of(planned))
    return [policy.outcome(each.rule, judge(each, measurements)) for each in planned]


def _names_any(rule: Rule, columns: set[str]) -> bool:
    named = getattr(rule, "columns", None) or [getattr(rule, "column", "")]
    return not {name.lower() for name in named}.isdisjoint(map(str.lower, columns))


def _constraint_outcome(result: CheckResult, evaluated: RowRuleResults, rejecting: list[str]) -> CheckResult:
    """A row that another rule rejects never reaches Delta, and so blocks nothing."""
    result = structs.replace(result, kind="constraint")
    if not result.bad_rows:
        return result
    remaining = evaluated.bad_rows.where(f"{breaks_any([result.name])} AND NOT {breaks_any(rejecting)}")
    return structs.replace(result, status=Status.WARNED) if result.name in rejecting or remaining.isEmpty() else result
