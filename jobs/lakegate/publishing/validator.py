"""Validates a batch against its contract and the table's current state. Nothing here writes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import structs

from lakegate.checks.metric_runner import MetricRunner
from lakegate.checks.metrics import ROWS, Metric
from lakegate.checks.plan import Batch, CheckContext
from lakegate.checks.planner import plan_rules
from lakegate.checks.verdicts import judge, needs_of
from lakegate.contracts.contract import OnFail
from lakegate.contracts.delivery import WriteMode, is_among
from lakegate.contracts.rules import Rule, TypeRule
from lakegate.contracts.sql import BATCH, OWN_TABLE
from lakegate.contracts.waivers import waive_check
from lakegate.lakehouse.jvm.session import MOST_ROWS_TO_BROADCAST, IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import MissingColumn, SchemaField, TableSchema, TableView
from lakegate.monitors.history import PUBLISH, RunHistory
from lakegate.monitors.outcome import Measurement, MonitorOutcome
from lakegate.monitors.runs import batch_key
from lakegate.publishing.appended_metrics import CachedTable
from lakegate.publishing.attempt import CUSTOM
from lakegate.publishing.batch_columns import POSITION
from lakegate.publishing.batch_monitor import monitor_publication
from lakegate.publishing.changes.deletes import mark_deletes
from lakegate.publishing.changes.feed import ChangeFeed
from lakegate.publishing.changes.remembered import Recall, Recollection
from lakegate.publishing.changes.versions import VersionedFeed
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.key_ranges import within_keys_of
from lakegate.publishing.limits import BatchLimits
from lakegate.publishing.policy import Policy
from lakegate.publishing.preview import BatchPreview, Effects, RowChanges
from lakegate.publishing.row_rules import RowRuleResults, breaks_any, evaluate_row_rules, name_array
from lakegate.publishing.schema_alignment import SchemaAlignment
from lakegate.quarantine.schema import REASONS, RUN_ID
from lakegate.results import CheckResult, Status

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Guard(Protocol):
    """Extra constraints, such as a replay's, which need more columns than the aligned batch has."""

    @property
    def constraints(self) -> Sequence[Constraint]: ...

    def extend(self, aligned: DataFrame, schema: TableSchema, table: DataFrame) -> DataFrame: ...


@dataclass(frozen=True)
class Validation:
    checks: list[CheckResult]
    alignment: SchemaAlignment
    preview: BatchPreview | None = None
    """It is None, like `effects`, if the batch's columns were refused."""
    effects: Effects | None = None
    accepted: int = 0
    rejected: int = 0
    bad_rows: DataFrame | None = None
    """The rows that are rejected or, if the batch is blocked, copied."""
    bad_positions: DataFrame | None = None
    measurements: tuple[Measurement, ...] = ()

    @property
    def is_blocked(self) -> bool:
        return any(check.status.blocks for check in self.checks)

    def row_changes(self) -> RowChanges:
        assert self.preview, "a batch that is not blocked has a preview"
        assert self.effects
        return self.preview.row_changes(self.effects, self.accepted)


@dataclass(frozen=True, kw_only=True)
class BatchValidator:
    session: IsolatedSession
    policy: Policy
    now: datetime
    source: Callable[[str], TableView]
    """Another table, by its logical name."""
    definition: TableDefinition | None = None
    table: DataFrame | None = None
    large_table: CachedTable | None = None
    """The same table, if it is too large to be read whole for each batch."""
    history: RunHistory | None = None
    batch_id: str | None = None
    recall: Recall = lambda *_: Recollection()

    def validate(self, given: DataFrame, rows_in: int, guard: Guard | None = None) -> Validation:
        """`given` has `POSITION` and, in a replay, the quarantine's `ROW_ID`, `RUN_ID` and `QUARANTINED_AT`."""
        return replace(self, policy=self.policy.for_columns(given.columns))._validate(given, rows_in, guard)

    def _validate(self, given: DataFrame, rows_in: int, guard: Guard | None) -> Validation:
        policy, write, session = self.policy, self.policy.write, self.session
        given, problems = mark_deletes(session, policy, given, self.definition)
        columns = TableSchema.from_spark(given.schema).without_reserved()
        alignment = SchemaAlignment(columns, self.definition, policy.contract, write, policy.is_replay)
        checks = self._schema_checks(alignment, problems)
        if any(check.status.blocks for check in checks):
            return Validation(checks, alignment)

        batch, constraints = alignment.apply(given), alignment.constraints
        if guard and self.table is not None:
            batch = alignment.complete(guard.extend(batch, alignment.schema, self.table))
            constraints = [*constraints, *guard.constraints]
        preview = self._preview(alignment, batch, columns, rows_in)
        row_checks, evaluated, rejecting, effects = self._row_checks(preview, rows_in, preview.constraints(constraints))
        checks += row_checks
        if not policy.is_replay and not any(check.status.blocks for check in checks if check.kind == "constraint"):
            limit, accepted = policy.contract.max_quarantine, effects.accepted
            checks += BatchLimits(
                session=session, write=write, limit=limit, batch=batch, accepted=accepted, table=self.table
            ).checks(rows_in, evaluated.rejected)
        context = self._context(alignment.stored, alignment, effects)
        session.define(OWN_TABLE, effects.after)
        if policy.batch_rules:
            session.define(BATCH, batch.selectExpr(*map(identifier, alignment.schema.columns)))
            of_batch = replace(
                context,
                row_counts=partial(self.history.row_counts, PUBLISH) if self.history else tuple,
                run_key=lambda _: batch_key(self.batch_id, policy.today),
                batch_rows=rows_in,
            )
            checks += table_checks(session, policy, policy.batch_rules, of_batch, {ROWS: rows_in})
        monitor = MonitorOutcome() if policy.is_replay else self._monitor(alignment.stored, batch, effects)
        checks += [waive_check(policy.metadata.waivers, policy.table, each, policy.today) for each in monitor.checks]
        if write.mode != CUSTOM and not any(check.status.blocks for check in checks):
            checks += self._table_checks(context, effects, rows_in - evaluated.rejected)

        validation = Validation(
            checks,
            alignment,
            preview,
            effects,
            rows_in - evaluated.rejected,
            evaluated.rejected,
            measurements=monitor.measurements,
        )
        failed = (each for each in row_checks if each.name in rejecting or each.status is Status.FAILED)
        if not (reasons := [each.name for each in failed if each.bad_rows]):
            return validation
        named = f"array_intersect({REASONS}, {name_array(reasons)}) AS {REASONS}"
        bad = evaluated.bad_rows.where(breaks_any(reasons))
        return replace(
            validation, bad_rows=bad.selectExpr(*alignment.as_given, named), bad_positions=bad.select(POSITION)
        )

    def _table_checks(self, context: CheckContext, effects: Effects, accepted: int) -> list[CheckResult]:
        policy, table, known = self.policy, self.large_table, {}
        if table and policy.write.mode == WriteMode.APPEND and context.schema.columns == table.snapshot.schema.columns:
            batch = effects.accepted.selectExpr(*table.snapshot.columns)
            known = table.with_appended(self.session, plan_rules(policy.table_rules, context), batch, accepted)
        return table_checks(self.session, policy, policy.table_rules, context, known)

    def _monitor(self, schema: TableSchema, batch: DataFrame, effects: Effects) -> MonitorOutcome:
        return monitor_publication(
            self.session,
            self.policy.contract,
            schema,
            batch=batch,
            table=self.table,
            effects=effects,
            removes_rows=self.policy.write.mode not in (WriteMode.APPEND, CUSTOM),
            stored=lambda: self.history.totals if self.history else (),
            batch_id=self.batch_id,
            today=self.policy.today,
        )

    def _schema_checks(self, alignment: SchemaAlignment, problems: list[CheckResult]) -> list[CheckResult]:
        rules = self.policy.schema_rules
        if self.policy.write.mode == CUSTOM:
            # The caller's function may add columns, so only those that are here can be checked yet.
            rules = [rule for rule in rules if isinstance(rule, TypeRule) and alignment.schema.find(rule.column)]
        context = CheckContext(schema=alignment.schema, now=self.now, source=self.source)
        results = [
            alignment.explained(self.policy.outcome(each.rule, judge(each, {}))) for each in plan_rules(rules, context)
        ]
        return list({check.name.lower(): check for check in (*results, *alignment.mismatches, *problems)}.values())

    def _preview(self, alignment: SchemaAlignment, batch: DataFrame, given: TableSchema, rows_in: int) -> BatchPreview:
        write, delivery = self.policy.write, self.policy.contract.delivery
        fields: dict[str, Any] = {"session": self.session, "policy": self.policy, "table": self.table}
        if not write.merge_key:
            return BatchPreview(alignment=alignment, aligned=batch, **fields)
        generated = self.definition.generated if self.definition else ()
        ignored = (*write.key, *write.sequence_by, *delivery.volatile_columns, *generated)
        compared = [name for name in alignment.stored.columns if given.type_of(name) and not is_among(name, ignored)]
        feed = VersionedFeed if write.mode == WriteMode.SCD2 else ChangeFeed
        return feed(
            alignment=alignment, aligned=batch, rows_in=rows_in, compared=compared, recall=self.recall, **fields
        )

    def _row_checks(
        self, preview: BatchPreview, rows_in: int, constraints: Sequence[Constraint]
    ) -> tuple[list[CheckResult], RowRuleResults, list[str], Effects]:
        policy, alignment, effects = self.policy, preview.alignment, preview.effects(preview.batch)
        rules = [rule for rule in policy.row_rules if not _names_any(rule, alignment.unknown)]
        constraint_checks = [each.planned(policy.on_violation_of(each)) for each in constraints]
        rejected_before = 0
        while True:
            self.session.define(OWN_TABLE, preview.rows_to_check(rules, effects))
            context = self._context(alignment.schema, alignment, effects)
            planned = preview.plan(rules, replace(context, batch=self._batch(preview.batch, effects.staying)))
            if policy.write.mode == CUSTOM:
                planned = [each for each in planned if not isinstance(each.plan, MissingColumn)]
            rejecting = [rule.name for rule, _ in planned if policy.rejects_rows(rule)]
            rejecting += [rule.name for rule, _ in constraint_checks if rule.on_fail is OnFail.QUARANTINE]
            evaluated = evaluate_row_rules(self.session, planned + constraint_checks, rejecting, rows_in)
            if evaluated.rejected or rejected_before:
                effects = preview.effects(self._without_rejected(preview.batch, evaluated, rejecting))
            if evaluated.rejected <= rejected_before or not preview.depends_on_what_lands(rules):
                break
            rejected_before = evaluated.rejected
        results = [policy.outcome(each.rule, result) for each, result in zip(planned, evaluated.results, strict=False)]
        results += [_constraint_outcome(result, evaluated, rejecting) for result in evaluated.results[len(planned) :]]
        return results, evaluated, rejecting, effects

    def _without_rejected(self, batch: DataFrame, evaluated: RowRuleResults, rejecting: list[str]) -> DataFrame:
        positions = evaluated.bad_rows.where(breaks_any(rejecting)).select(POSITION)
        if evaluated.rejected <= MOST_ROWS_TO_BROADCAST:
            return batch.join(positions.hint("broadcast"), POSITION, "left_anti")
        return self.session.materialize(batch.join(positions, POSITION, "left_anti")).frame

    def _batch(self, rows: DataFrame, staying: DataFrame | None) -> Batch:
        def view(table: DataFrame, key: Sequence[SchemaField]) -> str:
            return self.session.view(within_keys_of(rows, table, key) if self.large_table else table)

        origin = RUN_ID if self.policy.is_replay else None
        return Batch(None if staying is None else partial(view, staying), self.policy.write.merge_key, origin)

    def _context(self, schema: TableSchema, alignment: SchemaAlignment, effects: Effects) -> CheckContext:
        """A rule that names the table itself means the table as it would be."""

        def source(name: str) -> TableView:
            is_own = name == self.policy.table
            return TableView(self.session.view(effects.after), alignment.stored) if is_own else self.source(name)

        return CheckContext(schema=schema, now=self.now, source=source)


def table_checks(
    session: IsolatedSession, policy: Policy, rules: list[Rule], context: CheckContext, known: Mapping[Metric, Any] = {}
) -> list[CheckResult]:
    """Check the rows of the session's view `OWN_TABLE`."""
    planned = plan_rules(rules, context)
    measurements = {**MetricRunner(session).measure(each for each in needs_of(planned) if each not in known), **known}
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
