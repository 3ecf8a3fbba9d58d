"""Finds columns that the code certainly writes with a type other than the one in the contract."""

from collections.abc import Iterator

from lakegate.contracts.datatypes import DataType
from lakegate.gate.code.breakage import finding_at
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.retyped_columns import retyped_columns
from lakegate.gate.drafts import REMEDY
from lakegate.results import Finding, Severity
from lakegate.scanner import KnownColumn, TableWrite, WriteKind
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns


def changed_types(comparison: CodeComparison) -> Iterator[Finding]:
    breaks = list(retyped_columns(comparison))
    yield from breaks
    reported = {(each.table, each.column) for each in breaks if each.severity is Severity.ERROR}
    rewritten = set(comparison.head.with_descendants(comparison.rewritten))
    for table in comparison.possibly_changed:
        contract, name = comparison.head_columns.contracts.get(table), comparison.names[table]
        if contract is None or name not in comparison.governed:
            continue
        is_draft = comparison.revisions.is_draft(name)
        typed = {
            field.key
            for write in comparison.base_writes.rows_of(table)
            for field in write.schema.fields
            if field.column.type
        }
        declared = {column.lower(): rules.type for column, rules in contract.columns.items() if rules.type}
        earlier = {(each.name.lower(), each.type) for _, each in _mismatches(comparison.base_columns, table, declared)}
        for write, column in _mismatches(comparison.head_columns, table, declared):
            if (name, column.name) in reported:
                continue
            at, key = column.at or write.at, column.name.lower()
            # A merge casts its input, and code in a disabled branch writes nothing.
            blocks = write.certain and (write.published or write.kind is not WriteKind.MERGE) and not is_draft
            # If the code is unchanged, a type that has only now become inferable is not a change.
            is_new = (key, column.type) not in earlier and (table in rewritten or key in typed)
            code = "type-changed" if is_new else "type-differs"
            severity = Severity.ERROR if blocks and is_new else Severity.WARNING
            found = f"{write.at} {'now ' if is_new else ''}writes {column.type}"
            message = f"{name}: the contract says that {column.name} is {declared[key]}, but {found}."
            message += f" It is only a draft. {REMEDY}" if is_draft and is_new else ""
            yield finding_at(at, code, severity, message, table=name, column=column.name)


def _mismatches(
    columns: TableColumns, table: TableId, declared: dict[str, DataType]
) -> Iterator[tuple[TableWrite, KnownColumn]]:
    """A write that replaces the table sets its types. Any other need only fit into them."""
    for writer, schema in columns.written_to(table) if declared else ():
        sets_types = writer.write.kind is WriteKind.REPLACE and not writer.write.published
        for field in schema.fields:
            given, wanted = field.column.type, declared.get(field.key)
            if (
                field.certain
                and given
                and wanted
                and not (given.same_as(wanted) if sets_types else given.widens_to(wanted))
            ):
                yield writer.write, field.column
