"""Tables that the base writes and the head does not."""

from collections import defaultdict
from collections.abc import Iterator

from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import Comparison
from lakegate.results import Finding
from lakegate.workspace import TableName, WriteKind
from lakegate.workspace.estate import Writer
from lakegate.workspace.items.catalog import real_id
from lakegate.workspace.tables import Table


def removed_tables(comparison: Comparison) -> Iterator[Finding]:
    base, head, names = comparison.base, comparison.head, comparison.names
    filled = [table for table in head.writers if head.fillers(table)]
    filled_names = {names[table] for table in filled}
    namesakes = defaultdict(list)
    for table in filled:
        namesakes["Files" if table.is_folder else table.name].append(table)
    for table in comparison.disturbed:
        if table.is_vague or not (writers := base.fillers(table)) or head.fillers(table):
            continue
        breakage = Breakage(comparison)
        for reader in head.readers.get(table, ()):
            if reader.read not in reader.script.code.optional_reads:
                breakage.add_reader(reader.reading, reader.script, reader.read.at, (table,))
        if (contract := comparison.head_columns.contracts.get(table)) and names[table] not in filled_names:
            breakage.promises[table] = (table,)
            breakage.consumers = dict.fromkeys(contract.consumers)
        if breakage:
            doubt = _doubt(comparison, table, namesakes["Files" if table.is_folder else table.name])
            verb = "may no longer be" if doubt else "is no longer"
            headline = f"{names[table]} {verb} written; {writers[0].item.name} wrote it at {writers[0].write.at}."
            yield breakage.finding("table-removed", table, None, writers[0].write.at, headline, doubt)


def _doubt(comparison: Comparison, table: Table, namesakes: list[Table]) -> str | None:
    if gap := comparison.hidden_write(table):
        return f"The write may be at {gap.at} ({gap.reason})."
    head = comparison.head
    ids = {_name_by_id(writer) for writer in comparison.base.fillers(table)} - {None}
    suspects = [
        writer
        for other in namesakes
        for writer in head.fillers(other)
        # A lakehouse that is renamed keeps its id, and only the notebooks that are saved again show the new name.
        if table.may_be(other) or (other not in comparison.base.writers and _name_by_id(writer) in ids)
    ]
    # An update may do a write's job. So may `CREATE IF NOT EXISTS`, after a DROP or over a folder that is written.
    for kind in (WriteKind.CHANGE, WriteKind.CREATE):
        suspects += comparison.added_writers(table, kind)
    return f"The gate could not resolve whether {suspects[0].write.at} writes it." if suspects else None


def _name_by_id(writer: Writer) -> tuple[str, TableName] | None:
    """The default lakehouse's id, and the name as the code spells it."""
    lakehouse = writer.script.code.lakehouse
    return (guid, writer.write.name) if lakehouse and (guid := real_id(lakehouse.id)) else None
