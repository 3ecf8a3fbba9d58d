"""Plans one table's steps against the table as it is, and applies them."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from lakegate.errors import LakegateError
from lakegate.lakehouse import column_changes
from lakegate.lakehouse.column_changes import SCHEMA_RUN, ColumnChange
from lakegate.lakehouse.jvm.session import COMMIT_METADATA, IsolatedSession, as_active
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifiers, literal
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.commit_protocol import CommitProtocol
from lakegate.publishing.transaction import TableTransaction
from lakegate.results.schema import SchemaStep, TablePlan
from lakegate.schema.redefine import losses, rename, rewrite
from lakegate.schema.steps import Migration, plan_alteration, plan_creation
from lakegate.wording import listed


class TableMigrator:
    def __init__(self, transaction: TableTransaction, allow_drop: bool) -> None:
        self._transaction = transaction
        self._target = transaction.target
        self._allow_drop = allow_drop

    def plan(self) -> TablePlan:
        return self._planned(self._target.definition())[1]

    def apply(self, run_id: str, allow_upgrade: bool) -> TablePlan:
        """Under the table's lock, so that no batch is validated against one schema and committed to another."""
        with self._transaction.locked():
            migration, plan = self._planned(table := self._target.definition())
            allowed = {None, "--allow-drop" if self._allow_drop else None, "--allow-upgrade" if allow_upgrade else None}
            if unasked := sorted({str(step.needs) for step in plan.steps if step.needs not in allowed}):
                arguments = (f"{option[2:].replace('-', '_')}=True" for option in unasked)
                refusal = f"its steps need {listed(unasked)} ({listed(arguments)} in Python), so none was applied"
                plan = replace(plan, refusals=(*plan.refusals, refusal))
            return plan if plan.refusals or not plan.steps else self._applied(table, migration, plan, run_id)

    def _planned(self, table: TableDefinition | None) -> tuple[Migration, TablePlan]:
        transaction, target = self._transaction, self._target
        contract = transaction.metadata.contracts[target.name]
        if table is None:
            if transaction.lakehouse.exists(target.address):
                raise LakegateError("It is not a Delta table.")
            migration = plan_creation(contract, target.address)
            migration.steps[:0] = self._schema_creation() if migration.steps else ()
        else:
            rows = partial(target.read, table.version)
            migration = plan_alteration(
                contract,
                table,
                target.address,
                allow_drop=self._allow_drop,
                can_widen=not transaction.session.spark.version.startswith("3."),
                has_rows=lambda condition: not rows().where(condition).isEmpty(),
            )
            if retypes := migration.differences.retypes:
                migration.refusals.extend(losses(rows(), table, retypes, migration.differences.renames))
        if migration.steps:
            target.address.require_writable()
        return migration, TablePlan(
            table=target.name,
            delta_version=table.version if table else None,
            steps=tuple(migration.steps),
            refusals=tuple(migration.refusals),
            notes=tuple(migration.notes),
        )

    def _schema_creation(self) -> Iterator[SchemaStep]:
        parts = (self._target.address.written or self._target.address.parts)[:-1]
        if parts and not self._transaction.session.spark.catalog.databaseExists(identifiers(parts)):
            sql = f"CREATE SCHEMA IF NOT EXISTS {identifiers(parts)}"
            yield SchemaStep(action="create", description=f"Create the schema {parts[-1]}", sql=sql)

    def _applied(self, table: TableDefinition | None, migration: Migration, plan: TablePlan, run_id: str) -> TablePlan:
        transaction, target = self._transaction, self._target
        if table is None:
            transaction.lakehouse.clear_cancelled_creation(target.address)
        elif target.history(table).newest_metadata():
            # To go back from an interrupted `write=` takes a RESTORE, which would undo these steps too.
            CommitProtocol(transaction).recover(may_be_routine=True)
        session, steps, error = transaction.session.fork(), list(plan.steps), None
        session.configure({COMMIT_METADATA: json.dumps({SCHEMA_RUN: run_id})})
        if table and (changes := list(_column_changes(migration))):
            record = f"{literal(column_changes.PROPERTY)} = {literal(column_changes.with_changes(table, changes))}"
            with as_active(session.spark):
                session.sql(f"ALTER TABLE {target.address.sql} SET TBLPROPERTIES ({record})")
        try:
            for index, step in enumerate(plan.steps):
                with redact_errors(step.description[0].lower() + step.description[1:]), as_active(session.spark):
                    self._run(session, step, migration)
                steps[index] = replace(step, applied=True)
        except LakegateError as failure:
            error = str(failure)
        after = target.definition()
        return replace(plan, steps=tuple(steps), error=error, delta_version=after.version if after else None)

    def _run(self, session: IsolatedSession, step: SchemaStep, migration: Migration) -> None:
        if step.sql:
            session.sql(step.sql)
        elif (table := self._target.definition()) is None:
            raise LakegateError("The table was dropped meanwhile.")
        elif step.rewrites:
            rewrite(session, self._target.read(table.version), table, migration.differences.retypes)
        else:
            [former] = (former for former, name in migration.differences.renames.items() if name == step.column)
            rename(session, table, former, str(step.column))


def _column_changes(migration: Migration) -> Iterator[ColumnChange]:
    now, differences = datetime.now(UTC), migration.differences
    yield from (ColumnChange(column=name, at=now, is_dropped=True) for name in migration.drops)
    yield from (ColumnChange(column=name, at=now, former_name=former) for former, name in differences.renames.items())
    whole_columns = (each for each in differences.retypes if len(each.path) == 1)
    yield from (ColumnChange(column=each.path[0], at=now, former_type=str(each.old)) for each in whole_columns)
