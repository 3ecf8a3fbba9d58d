"""Checks after a commit whose result could not be validated first: one by `write=`, or one after another writer's."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from lakegate.checks.plan import CheckContext
from lakegate.checks.planner import tables_consulted
from lakegate.contracts import Metadata
from lakegate.contracts.contract import OnFail
from lakegate.contracts.rules import HistoryRule, Rule, UniqueRule
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.publishing.attempt import CUSTOM, Attempt
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.policy import Policy
from lakegate.publishing.validator import table_checks
from lakegate.results import CheckResult, Status


def check_after_commit(
    metadata: Metadata, lakehouse: Lakehouse, parent: IsolatedSession, attempt: Attempt, before: int, after: int
) -> list[CheckResult]:
    """Check the version `after`. A row rule is reported only if it finds more bad rows there than in `before`."""
    table = attempt.receipt.table
    if table not in metadata.contracts:
        return []
    now = datetime.now(ZoneInfo(metadata.contracts[table].timezone))
    policy = Policy(metadata, table, WriteStrategy(), now.date(), is_at_rest=True)

    def check_version(rules: list[Rule], version: int) -> list[CheckResult]:
        with parent.fork() as session:
            snapshots = Snapshots(lakehouse, session, [table, *tables_consulted(rules)], versions={table: version})
            session.define(OWN_TABLE, session.spark.table(snapshots[table].view))
            context = CheckContext(schema=snapshots[table].schema, now=now, source=snapshots.source)
            return table_checks(session, policy, rules, context)

    # It is too late to reject a row.
    row_rules = [
        replace(rule, on_fail=OnFail.BLOCK) if rule.on_fail is OnFail.QUARANTINE else rule
        for rule in policy.row_rules
        if attempt.mode == CUSTOM or isinstance(rule, UniqueRule | HistoryRule)
    ]
    results = check_version([*row_rules, *policy.schema_rules, *policy.table_rules], after)
    violated = [each for each in zip(row_rules, results, strict=False) if each[1].status is not Status.PASSED]
    earlier = check_version([rule for rule, _ in violated], before) if violated and before >= 0 else []
    bad_before = {check.name: check.bad_rows or 0 for check in earlier}
    worse = [
        replace(check, name=f"afterwards:{check.name}")
        for _, check in violated
        if check.status is Status.ERROR or (check.bad_rows or 0) > bad_before.get(check.name, 0)
    ]
    return [*worse, *results[len(row_rules) :]]
