"""Finds writes that no longer go through their table's contract, or that now replace the whole table."""

from collections.abc import Iterator

from lakegate.contracts.delivery import WriteMode
from lakegate.gate.code.breakage import finding_at
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Finding, Severity
from lakegate.scanner import UNKNOWN, TableWrite, WriteKind
from lakegate.scanner.model import Arguments
from lakegate.scanner.name_resolution import TableId


def changed_delivery(comparison: CodeComparison) -> Iterator[Finding]:
    for table in dict.fromkeys(comparison.rewritten):
        name, before = comparison.names[table], comparison.base.row_writers(table)
        if comparison.severity([table]) is Severity.NOTE:
            continue
        after = comparison.head.row_writers(table)
        for new in after:
            earlier, write = comparison.predecessors.get(new), new.write
            old = earlier.write if earlier and earlier in before else None
            was_published = old.published if old else any(each.write.published for each in before)
            # A function that is passed as `write=` writes inside the publication.
            is_inside = any(each.script is new.script and "write" in each.write.arguments for each in after)
            if was_published and write.certain and not (write.published or is_inside):
                message = (
                    f"{new.item.name} now writes {name} without `lake.publish`, so its contract stops no bad rows."
                )
                yield finding_at(write.at, "publish-bypassed", Severity.WARNING, message, table=name)
            if (
                old
                and _is_partial(old.arguments)
                and not _is_partial(write.arguments)
                and _overwrites(comparison, table, write)
            ):
                message = f"{new.item.name} no longer has `replace_where`, so it replaces every row of {name}."
                yield finding_at(write.at, "replace-where-removed", Severity.WARNING, message, table=name)


def _is_partial(arguments: Arguments) -> bool:
    return str(arguments.get("replace_where", "true")).strip().lower() != "true"


def _overwrites(comparison: CodeComparison, table: TableId, write: TableWrite) -> bool:
    if not write.published:
        return write.kind in (WriteKind.REPLACE, WriteKind.OVERWRITE)
    contract = comparison.head_columns.contracts.get(table)
    return write.arguments.get("mode", contract and contract.delivery.mode) in (WriteMode.OVERWRITE, UNKNOWN)
