"""`lake.validate`: the verdicts of a publication, and its good and bad rows. It writes nothing and takes no lock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from zoneinfo import ZoneInfo

from msgspec import structs

from lakegate.checks.planner import tables_consulted
from lakegate.contracts import Metadata
from lakegate.contracts.delivery import is_among
from lakegate.contracts.rules import UniqueRule, rules_of
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.detached_rows import detach
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema, TableView
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.batch_columns import POSITION
from lakegate.publishing.batch_verdict import validator_for
from lakegate.publishing.local_frames import as_batch
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.policy import Policy
from lakegate.publishing.publish import require_batch
from lakegate.publishing.row_rules import name_array
from lakegate.publishing.transaction import TableTransaction
from lakegate.publishing.validator import BatchValidator, Validation
from lakegate.quarantine.schema import REASONS
from lakegate.reports.notebook import NotebookReceipt
from lakegate.results import CheckResult, Status
from lakegate.results.receipt import PublicationBlocked

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True, repr=False)
class ValidationResult:
    """Each row of the batch is in `valid` or in `invalid`. Only `status` says whether the batch would be published."""

    receipt: NotebookReceipt
    valid: DataFrame
    invalid: DataFrame
    """With `_lakegate_reasons`."""

    @property
    def status(self) -> Status:
        return self.receipt.status

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return self.receipt.checks

    def raise_for_status(self) -> None:
        """Raise `PublicationBlocked` if `publish` would."""
        if self.status.blocks:
            raise PublicationBlocked(self.receipt)

    def __repr__(self) -> str:
        return str(self.receipt)

    def _repr_html_(self) -> str:
        return self.receipt._repr_html_()


def validate(
    metadata: Metadata,
    lakehouse: Lakehouse,
    session: IsolatedSession,
    table: str,
    batch: Any,
    write: WriteStrategy,
    supplied: Mapping[str, DataFrame],
) -> ValidationResult:
    """`supplied` tables are used in place of the stored ones, and may include `table` itself."""
    transaction, unreachable = None, None
    if table not in supplied:
        try:
            transaction = _open(metadata, lakehouse, session, table)
        except LakegateError as error:
            unreachable = error
    own = TableSchema.from_spark(supplied[table].schema) if table in supplied else None
    columns = transaction.target.schema if transaction else lambda: own
    frame, write, _ = as_batch(session, batch, metadata.contracts[table], write, columns)
    require_batch(frame)
    with redact_errors("evaluate the batch"):
        given, rows_in = session.materialize(frame.selectExpr("*", f"monotonically_increasing_id() AS {POSITION}"))

    with redact_errors(f"check the batch for {table}"):
        views = {
            name: TableView(session.view(rows), TableSchema.from_spark(rows.schema)) for name, rows in supplied.items()
        }
        consulted = tables_consulted(rules_of(metadata.contracts[table]))
        stored = [name for name in consulted if name != table and name not in views]
        if transaction:
            validator, _ = validator_for(transaction, session, write.into(transaction.definition), stored, dry_run=True)
        else:
            now = datetime.now(ZoneInfo(metadata.contracts[table].timezone))
            validator = BatchValidator(
                session=session,
                policy=Policy(metadata, table, write.into(None), now.date()),
                now=now,
                source=Snapshots(lakehouse, session, stored, may_cache=False).source,
                table=adopt(supplied[table], session.spark) if table in supplied else None,
            )
        with_supplied = replace(validator, source=lambda name: views.get(name) or validator.source(name))
        validation = with_supplied.validate(given := adopt(given, session.spark), rows_in)
        valid, invalid = (detach(session, rows, rows_in, lakehouse.spark) for rows in _split(validation, given))

    checks = _without_verdict(validation.checks, validator.policy, unreachable) if unreachable else validation.checks
    is_blocked = any(check.status.blocks for check in checks)
    counts = {"blocked": rows_in} if is_blocked else {"accepted": validation.accepted, "rejected": validation.rejected}
    receipt = NotebookReceipt(run_id=str(uuid4()), table=table, rows_in=rows_in, dry_run=True, checks=tuple(checks))
    return ValidationResult(structs.replace(receipt, **counts), valid, invalid)


def _open(metadata: Metadata, lakehouse: Lakehouse, session: IsolatedSession, table: str) -> TableTransaction | None:
    """None if there is no such table yet."""
    with redact_errors(f"read {table}"):
        transaction = TableTransaction(metadata, lakehouse, session, table)
        if transaction.target.definition() is None:
            transaction.target.require_delta(None)
            return None
        with transaction.unlocked():
            transaction.read(may_be_routine=True)
    return transaction


def _split(validation: Validation, given: DataFrame) -> tuple[DataFrame, DataFrame]:
    """If the batch's columns were refused, no row is valid."""
    columns = list(map(identifier, given.drop(POSITION).columns))
    refused = name_array([check.name for check in validation.checks if check.status.blocks])
    as_given = given.selectExpr(*columns, f"CAST({refused} AS ARRAY<STRING>) AS {REASONS}")
    if validation.preview is None:
        return given.selectExpr(*columns).limit(0), as_given
    aligned = validation.preview.aligned
    if validation.bad_rows is None or validation.bad_positions is None:
        return aligned.selectExpr(*columns), as_given.limit(0)
    valid = aligned.join(validation.bad_positions, POSITION, "left_anti")
    return valid.selectExpr(*columns), validation.bad_rows.selectExpr(*columns, REASONS)


def _without_verdict(checks: list[CheckResult], policy: Policy, cause: LakegateError) -> list[CheckResult]:
    """The batch was validated as the table's first. A check that the table's rows could fail has then not passed."""
    write = policy.write
    if write.replaces_all:
        return checks
    keys = (rule for rule in policy.row_rules if isinstance(rule, UniqueRule))
    needing = [rule for rule in keys if not (write.merge_key and all(is_among(n, rule.columns) for n in write.key))]
    needing_table = {rule.name for rule in (*needing, *policy.table_rules)}
    needing_table |= {rule.name for rule in policy.row_rules if policy.table in tables_consulted([rule])}
    message = f"{cause} Pass its rows in tables=, or connect to a lakehouse that can be reached."
    return [
        CheckResult(name=check.name, kind=check.kind, status=Status.ERROR, on_fail=check.on_fail, message=message)
        if check.name in needing_table
        else check
        for check in checks
    ]
