"""Finds tables that a write of the base fills, and whose counterpart at the head is gone or names another table."""

from collections.abc import Iterator

from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.copied_items import is_copy_of
from lakegate.gate.code.traced_write import TracedWrite
from lakegate.gate.drafts import is_misnamed_draft
from lakegate.results import Finding
from lakegate.scanner import Unresolved, WriteKind
from lakegate.scanner.items.catalog import valid_id
from lakegate.scanner.items.model import ItemFile, Script
from lakegate.scanner.model import TableRead
from lakegate.scanner.name_resolution import TableId


def removed_tables(comparison: CodeComparison) -> Iterator[Finding]:
    names, namesakes = comparison.names, comparison.namesakes
    filled_names = {
        names[table]
        for table in comparison.head.writers
        if _fillers(comparison, table) and not is_misnamed_draft(names[table], table, comparison.revisions.head)
    }
    for table in dict.fromkeys(comparison.rewritten):
        if not (lost := _lost_write(comparison, table)):
            continue
        old, new = lost
        breakage = Breakage(comparison)
        still_writing = {
            each.writer.script for each in comparison.head_writes.rows_of(table) if each.sources != {table}
        }
        if is_dropped := _is_dropped(comparison, table):
            still_writing = set()
            for item_scan, script, write in comparison.head.writers.get(table, ()):
                breakage.add_reader(item_scan, script, table, write.at, (table,))
        for named, (item_scan, script, read) in namesakes.readers([table]):
            is_spared = script in still_writing or (new and _follows_renamed_lakehouse(script, read, old, new))
            if not (is_spared or read in script.code.optional_reads or namesakes.is_upstream(named, table, item_scan)):
                usages = [each for each, tables in comparison.head_columns.expected_by(script) if named in tables]
                for at, detail in [(each.at, each.detail) for each in usages if each.detail] or [(read.at, "")]:
                    breakage.add_reader(item_scan, script, named, at, (table,), detail)
        if (contract := comparison.head_columns.contracts.get(table)) and names[table] not in filled_names:
            breakage.add_contract((table,), contract.consumers, not comparison.revisions.is_draft(names[table]))
        if breakage:
            caveat = _why_rename_may_be_safe(comparison, old, new) if new else _possible_writer(comparison, table)
            caveat = None if is_dropped and not new else caveat
            at, item = (new or old).writer.write.at, (new or old).writer.item.name
            cause = f"{item} now writes {_name_of(comparison, new, old)} at {at}" if new else f"{item} wrote it at {at}"
            headline = f"{names[table]} {'may no longer be' if caveat else 'is no longer'} written; {cause}."
            yield breakage.finding("table-removed", table, None, at, headline, caveat)


def _fillers(comparison: CodeComparison, table: TableId) -> list[TracedWrite]:
    return [each for each in comparison.head_writes.rows_of(table) if _fills(each)]


def _fills(write: TracedWrite) -> bool:
    """Whether it leaves rows in its table, and does more than write back what it read from there."""
    return write.sources != {write.table} and not write.writer.write.is_dropped


def _lost_loader(comparison: CodeComparison, table: TableId) -> TracedWrite | None:
    """Finds the deleted load of a warehouse's table, if only the table's own file is left."""
    if all(each.defines_table for each in comparison.head_writes.all_of(table)):
        return next((each for each in comparison.base_writes.rows_of(table) if not each.defines_table), None)
    return None


def _is_dropped(comparison: CodeComparison, table: TableId) -> bool:
    """Whether a warehouse's table has lost its file, while code that cannot create it still writes to it."""
    before, after = comparison.base_writes.all_of(table), comparison.head_writes.all_of(table)
    makes_it = (
        each.writer.write.kind in (WriteKind.CREATE, WriteKind.REPLACE) or not each.writer.script.is_tsql
        for each in after
    )
    return bool(after) and any(each.defines_table for each in before) and not any(makes_it)


def _lost_write(comparison: CodeComparison, table: TableId) -> tuple[TracedWrite, TracedWrite | None] | None:
    """A write that names another table counts whatever else writes this one. A deleted one counts if nothing does."""
    rows, is_filled = comparison.base_writes.rows_of(table), bool(_fillers(comparison, table))
    declarations = [each for each in comparison.base_writes.all_of(table) if each.writer.write.kind is WriteKind.CREATE]
    fillers = [each for each in rows if _fills(each)]
    is_dropped = _is_dropped(comparison, table)
    for old in fillers if fillers or is_filled else rows or declarations:
        counterpart = comparison.successors.get(old.writer)
        new = counterpart and comparison.head_writes.of(counterpart)
        if is_dropped and old.defines_table:
            return old, new if new and new.table != table else None
        if new and new.table != table and (old.writer.write.certain or not is_filled):
            return old, new
    is_abandoned = not is_filled if fillers else rows and not comparison.head.row_writers(table)
    lost = (fillers or rows)[0] if is_abandoned else _lost_loader(comparison, table) if is_filled else None
    return (lost, None) if lost else None


def _follows_renamed_lakehouse(script: Script, read: TableRead, old: TracedWrite, new: TracedWrite) -> bool:
    """A renamed lakehouse keeps its id, and only the notebooks that are saved again show its new name."""
    defaults = (each.code.lakehouse for each in (script, old.writer.script, new.writer.script))
    first, *others = (each and valid_id(each.id) for each in defaults)
    is_named = old.table.store in map(str.lower, read.name.qualifiers)
    return bool(first) and others == [first] * 2 and old.table[1:3] == new.table[1:3] and not is_named


def _name_of(comparison: CodeComparison, new: TracedWrite, old: TracedWrite) -> str:
    name = comparison.names[new.table]
    return f"it in {new.table.store or 'another lakehouse'}" if name == comparison.names[old.table] else name


def _why_rename_may_be_safe(comparison: CodeComparison, old: TracedWrite, new: TracedWrite) -> str | None:
    if _may_be_same(old.table, new.table):
        return "The gate could not resolve whether that is the same table."
    writes = new.writer.script.code.writes
    for other in _fillers(comparison, old.table):
        at = other.writer.write.at
        if other.writer.script is new.writer.script:
            if other.replaces and writes.index(other.writer.write) > writes.index(new.writer.write):
                return f"{at} still overwrites it afterwards."
        elif _is_spare(old.writer.item, other.writer.item):
            return f"{at} still writes it, and {old.writer.item.name} looks like a copy of that item."
    # The write may now go to a staging table, from which new code fills the old one.
    return _new_writer(comparison, old.table) or _hidden(comparison.hidden_write(old.table, only_new=True))


def _possible_writer(comparison: CodeComparison, table: TableId) -> str | None:
    if hidden := _hidden(comparison.hidden_write(table)):
        return hidden
    if definition := next((each for each in _fillers(comparison, table) if each.defines_table), None):
        return f"{definition.writer.item.path} still defines it, but nothing here loads it."
    for other in comparison.head.writers:
        if other != table and _may_be_same(table, other) and (writers := comparison.head.row_writers(other)):
            return f"The gate could not resolve whether {writers[0].write.at} writes it."
    return _new_writer(comparison, table)


def _new_writer(comparison: CodeComparison, table: TableId) -> str | None:
    """An update may do a write's job. So may `CREATE IF NOT EXISTS`, after a DROP or over a folder that is written."""
    added = [
        writer for kind in (WriteKind.CHANGE, WriteKind.CREATE) for writer in comparison.added_writers(table, kind)
    ]
    return f"The gate could not resolve whether {added[0].write.at} writes it." if added else None


def _hidden(site: Unresolved | None) -> str | None:
    return f"The write may be at {site.at} ({site.reason})." if site else None


def _is_spare(item: ItemFile, other: ItemFile) -> bool:
    return is_copy_of(item, other) or (item.folder is None and other.folder is not None)


def _may_be_same(table: TableId, other: TableId) -> bool:
    return (table.name == other.name or (table.is_folder and other.is_folder)) and table.may_be(other)
