"""Finds tables that the base writes and the head does not."""

from collections import defaultdict
from collections.abc import Iterator

from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Finding
from lakegate.scanner import TableRef, WriteKind
from lakegate.scanner.items.catalog import valid_id
from lakegate.scanner.lineage_graph import Writer
from lakegate.scanner.name_resolution import TableId


def removed_tables(comparison: CodeComparison) -> Iterator[Finding]:
    base, head, names = comparison.base, comparison.head, comparison.names
    filled = [table for table in head.writers if head.row_writers(table)]
    filled_names = {names[table] for table in filled}
    same_name = defaultdict(list)
    for table in filled:
        same_name["Files" if table.is_folder else table.name].append(table)
    for table in comparison.possibly_changed:
        if table.is_ambiguous or not (writers := base.row_writers(table)) or head.row_writers(table):
            continue
        breakage = Breakage(comparison)
        for reader in head.readers.get(table, ()):
            if reader.read not in reader.script.code.optional_reads:
                breakage.add_reader(reader.item_scan, reader.script, reader.read.at, (table,))
        if (contract := comparison.head_columns.contracts.get(table)) and names[table] not in filled_names:
            breakage.contracts[table] = (table,)
            breakage.consumers = dict.fromkeys(contract.consumers)
        if breakage:
            caveat = _caveat(comparison, table, same_name["Files" if table.is_folder else table.name])
            verb = "may no longer be" if caveat else "is no longer"
            headline = f"{names[table]} {verb} written; {writers[0].item.name} wrote it at {writers[0].write.at}."
            yield breakage.finding("table-removed", table, None, writers[0].write.at, headline, caveat)


def _caveat(comparison: CodeComparison, table: TableId, same_name: list[TableId]) -> str | None:
    if site := comparison.hidden_write(table):
        return f"The write may be at {site.at} ({site.reason})."
    head = comparison.head
    ids = {_name_by_id(writer) for writer in comparison.base.row_writers(table)} - {None}
    suspects = [
        writer
        for other in same_name
        for writer in head.row_writers(other)
        # A lakehouse that is renamed keeps its id, and only the notebooks that are saved again show the new name.
        if table.may_be(other) or (other not in comparison.base.writers and _name_by_id(writer) in ids)
    ]
    # An update may do a write's job. So may `CREATE IF NOT EXISTS`, after a DROP or over a folder that is written.
    for kind in (WriteKind.CHANGE, WriteKind.CREATE):
        suspects += comparison.added_writers(table, kind)
    return f"The gate could not resolve whether {suspects[0].write.at} writes it." if suspects else None


def _name_by_id(writer: Writer) -> tuple[str, TableRef] | None:
    """Returns the default lakehouse's id, and the table's name as the code writes it."""
    lakehouse = writer.script.code.lakehouse
    return (guid, writer.write.name) if lakehouse and (guid := valid_id(lakehouse.id)) else None
