"""`plan_schema` and `apply_schema`, over any number of tables. A table that cannot be changed stops no other."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from lakegate.checks.request import select_tables
from lakegate.checks.run import record
from lakegate.contracts import Contract, Metadata, ScopeMode
from lakegate.contracts.names import is_folder
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence.store import EvidenceStore
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.transaction import TableTransaction
from lakegate.results import CheckResult, Run, Status, TableResult
from lakegate.results.schema import SchemaNotApplied, SchemaPlan, TablePlan
from lakegate.schema.migrator import TableMigrator

Tables = str | Iterable[str] | None


def plan_schema(metadata: Metadata, lakehouse: Lakehouse, tables: Tables, *, allow_drop: bool) -> SchemaPlan:
    plan = partial(_outcome, metadata, lakehouse, allow_drop, TableMigrator.plan)
    return SchemaPlan(tables=tuple(parallel_map(lakehouse.spark, plan, _selected(metadata, tables))))


def apply_schema(
    metadata: Metadata, lakehouse: Lakehouse, run: Run, tables: Tables, *, allow_drop: bool, allow_upgrade: bool
) -> SchemaPlan:
    apply = partial(TableMigrator.apply, run_id=run.run_id, allow_upgrade=allow_upgrade)
    plans = tuple(_outcome(metadata, lakehouse, allow_drop, apply, table) for table in _selected(metadata, tables))
    results = [_result(plan, metadata.contracts[plan.table]) for plan in plans if plan.steps or plan.status.blocks]
    if not results:
        return SchemaPlan(tables=plans)
    run = record(EvidenceStore(lakehouse, metadata.payload), replace(run, tables=tuple(results)))
    plan = SchemaPlan(tables=plans, run_id=run.run_id)
    if plan.status.blocks:
        raise SchemaNotApplied(plan)
    if run.errors:
        raise LakegateError(f"{plan.summary} The run could not be recorded. {run.errors[0]}")
    return plan


def _selected(metadata: Metadata, tables: Tables) -> list[str]:
    selected = select_tables(metadata, tables, ScopeMode.AFFECTED_ONLY)
    if tables is not None and (folders := list(filter(is_folder, selected))):
        raise UsageError(f"{folders[0]} is a folder. Only tables have a schema to change.")
    return [table for table in selected if not is_folder(table)]


def _outcome(
    metadata: Metadata, lakehouse: Lakehouse, allow_drop: bool, work: Callable[[TableMigrator], TablePlan], table: str
) -> TablePlan:
    try:
        timezone = metadata.contracts[table].timezone
        with redact_errors(f"work on the schema of {table}"), IsolatedSession(lakehouse.spark, timezone) as session:
            return work(TableMigrator(TableTransaction(metadata, lakehouse, session, table), allow_drop))
    except LakegateError as error:
        return TablePlan(table=table, error=str(error))


def _result(plan: TablePlan, contract: Contract) -> TableResult:
    """Each step is recorded as a check, which is skipped if it was not applied."""
    checks = [
        CheckResult(
            name=f"{number}:{step.action}",
            kind=step.action,
            column=step.column,
            status=Status.PASSED if step.applied else Status.SKIPPED,
            message=step.description,
        )
        for number, step in enumerate(plan.steps, 1)
    ]
    if plan.status.blocks:
        message = plan.error or "; ".join(plan.refusals)
        checks.append(CheckResult(name="schema", kind="schema", status=plan.status, message=message))
    return TableResult(
        table=plan.table,
        delta_version=plan.delta_version,
        contract_version=contract.version,
        contract_hash=contract.hash,
        owner=contract.owner,
        checks=tuple(checks),
    )
