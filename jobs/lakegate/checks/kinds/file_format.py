"""Whether the rows of CSV and JSON files can be parsed, and their values read as the contract's types."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lakegate.checks.metrics import Query
from lakegate.checks.plan import ORIGINS, BadRows, CheckContext, Plan, Verdict
from lakegate.contracts.rules import FormatRule, TypeRule
from lakegate.lakehouse.folders import malformed_rows
from lakegate.lakehouse.folders.folder import MALFORMED, FolderData


def plan(rule: FormatRule, context: CheckContext) -> Plan:
    assert context.folder
    describe = partial(malformed_rows.malformed_message, context.folder)
    return _plan(context.folder, MALFORMED, f"every row is well-formed {context.folder.format.type}", describe)


def plan_type(rule: TypeRule, folder: FolderData, flag: str) -> Plan:
    describe = partial(malformed_rows.type_error_message, rule.column, rule.type)
    return _plan(folder, flag, f"every value in {rule.column} reads as {rule.type}", describe)


def _plan(folder: FolderData, flag: str, expected: str, describe: Callable[[malformed_rows.Found], str]) -> Plan:
    def judge(answer: Sequence[Any]) -> Verdict:
        found = malformed_rows.found_in(answer, folder, flag)
        message = describe(found) if found[0] else expected
        return Verdict(not found[0], message, expected, message.partition(". ")[0], bad_rows=found[0])

    aggregates = malformed_rows.aggregates(folder)
    return Plan((Query(f"SELECT {', '.join(aggregates)} FROM {ORIGINS}", len(aggregates)),), judge, BadRows(flag))
