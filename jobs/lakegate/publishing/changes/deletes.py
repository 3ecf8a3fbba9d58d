"""Marks the rows of a batch that are deletes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegate.contracts.delivery import is_among
from lakegate.contracts.rule_columns import columns_in
from lakegate.contracts.sql import own_condition
from lakegate.lakehouse.jvm.read_only import require_own_condition
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.attempt import CUSTOM, builtin_check
from lakegate.publishing.batch_columns import IS_DELETE
from lakegate.publishing.policy import Policy
from lakegate.results import CheckResult
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def mark_deletes(
    session: IsolatedSession, policy: Policy, given: DataFrame, table: TableDefinition | None
) -> tuple[DataFrame, list[CheckResult]]:
    """The batch with `IS_DELETE`, if it can hold deletes, and a failed check if `delete_when` cannot be evaluated."""
    condition, is_feed = policy.contract.delivery.delete_when, bool(policy.write.merge_key)
    if condition is None or policy.write.mode == CUSTOM:
        return given.selectExpr("*", f"false AS {IS_DELETE}") if is_feed else given, []
    schema = TableSchema.from_spark(given.schema)
    if missing := [name for name in sorted(columns_in(condition)) if not schema.find(name)]:
        message = f"the batch has no {listed(missing, 'or')}, which delete_when needs"
        return given, [builtin_check("schema", message)] if is_feed else []
    require_own_condition("delete_when", condition)
    # The condition may read the clock, and every later query must get the same answer.
    marked = session.materialize(
        given.selectExpr("*", f"{own_condition('delete_when', condition)} IS TRUE AS {IS_DELETE}")
    ).frame
    absent = _absent_columns(policy, schema, table)
    if is_feed and absent and marked.where(f"NOT {IS_DELETE}").isEmpty():
        marked = marked.selectExpr("*", *absent)
    return marked, []


def _absent_columns(policy: Policy, batch: TableSchema, table: TableDefinition | None) -> list[str]:
    """Nulls for the columns that a batch of nothing but deletes may leave out."""
    write, contract = policy.write, policy.contract
    types = {
        name.lower(): (name, each.type) for name, each in contract.columns.items() if each.type and "." not in name
    }
    types |= {name.lower(): (name, each) for name, each in (table.schema.columns if table else {}).items()}
    computed = (*table.generated, *table.identities) if table else ()
    unfilled = (*write.key, *write.sequence_by, *contract.delivery.history_columns, *computed)
    return [
        f"CAST(NULL AS {data_type}) AS {identifier(name)}"
        for name, data_type in types.values()
        if not batch.type_of(name) and not is_among(name, unfilled)
    ]
