"""Finds columns whose names change only in letter case. Spark does not notice that, but Power Query does."""

from collections import defaultdict
from collections.abc import Iterator

from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Finding
from lakegate.scanner import WriteKind
from lakegate.scanner.items.model import ItemKind
from lakegate.scanner.name_resolution import TableId

_CASE_SENSITIVE = (ItemKind.DATAFLOW, ItemKind.SEMANTIC_MODEL)


def respelled_columns(comparison: CodeComparison) -> Iterator[Finding]:
    base, head, changed = comparison.base_columns, comparison.head_columns, set(comparison.possibly_changed)
    readers = (each for table in comparison.possibly_changed for each in comparison.head.readers.get(table, ()))
    scripts = {each.script: each.item_scan for each in readers if each.item_scan.item.kind in _CASE_SENSITIVE}
    broken: dict[tuple[TableId, str, str], Breakage] = defaultdict(lambda: Breakage(comparison))
    for script, item_scan in scripts.items():
        name, is_model = item_scan.item.name, item_scan.item.kind is ItemKind.SEMANTIC_MODEL
        caveat = f"The gate could not resolve whether {name} ignores letter case." if is_model else None
        for required, tables in head.expected_by(script):
            for table in (each for each in tables if each in changed and not required.detail):
                old, new = (columns.schema(table).column(required.column) for columns in (base, head))
                if old and new and required.column == old.name != new.name:
                    breakage = broken[table, old.name, new.name]
                    breakage.add_reader(item_scan, script, table, required.at, (table,), caveat=caveat)
    for (table, old_name, new_name), breakage in broken.items():
        writes = [writer.write for writer in comparison.head.row_writers(table)]
        if not writes:
            continue
        is_replaced = any(write.kind is WriteKind.REPLACE for write in writes)
        caveat = None if is_replaced else "The table keeps the old spelling only until it is created again."
        headline = f"{comparison.names[table]}: the column {old_name} is now written as {new_name}."
        yield breakage.finding("column-removed", table, old_name, writes[0].at, headline, caveat)
