"""Scans a folder, and finds the table and column that someone has named."""

from pathlib import Path

from msgspec.structs import replace

from lakegate.contracts import Metadata, Payload
from lakegate.contracts.loading import decode_metadata
from lakegate.contracts.names import join_parts, name_parts
from lakegate.errors import UsageError
from lakegate.results.impact import ImpactReport
from lakegate.scanner.contract_names import name_tables
from lakegate.scanner.impact.search import ImpactSearch
from lakegate.scanner.items.files import Files
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.model import DEFAULT_SCHEMA
from lakegate.scanner.name_resolution import NameResolver, TableId
from lakegate.scanner.scan import Scanner
from lakegate.scanner.table_columns import TableColumns
from lakegate.wording import did_you_mean, listed


def find_impact(subject: str, files: Files, contracts: Path | None = None, upstream: bool = False) -> ImpactReport:
    """Contracts are optional. They give tables their names, and the columns of those that no code writes."""
    scan = Scanner().scan(files)
    graph = LineageGraph(scan, NameResolver([scan]))
    metadata: list[Metadata] = (
        [decode_metadata(Payload.from_folder(contracts))[0]] if contracts and contracts.is_dir() else []
    )
    names = name_tables([graph], metadata)
    known = {
        table: each.contracts[name] for each in metadata for table, name in names.items() if name in each.contracts
    }
    search = ImpactSearch(TableColumns(graph, known), names)
    tables, column = _subject(subject.strip(), search)
    if column is None:
        return search.report(tables, None, upstream)
    spellings = (name for table in tables for name in search.known_columns(table) if name.lower() == column.lower())
    if spelled := next(spellings, None):
        return search.report(tables, spelled, upstream)
    name, advice = names[tables[0]], did_you_mean(column, search.known_columns(tables[0]))
    if all(search.columns.schema(table).closed for table in tables):
        raise UsageError(f"{name} has no column {column}.{advice}")
    advice = f"No code names the column {column} of {name}, whose columns are not all known.{advice}"
    return replace(search.report(tables, column, upstream), advice=advice)


def _subject(text: str, search: ImpactSearch) -> tuple[list[TableId], str | None]:
    """`a.b` is a table if there is one of that name, and otherwise a column of `a`."""
    if tables := _tables_called(text, search):
        return tables, None
    *parts, column = name_parts(text) or [""]
    for start in range(len(parts) - 1, 0, -1) if not _tables_called(join_parts(parts), search) else ():
        if tables := _tables_called(join_parts(parts[:start]), search):  # Power Query makes names like `port.name`.
            return tables, ".".join((*parts[start:], column))
    table = text.rpartition(".")[0] if "/" in text else join_parts(parts)
    if not (parts and (tables := _tables_called(table, search))):
        advice = did_you_mean(table, search.names.values()) or did_you_mean(text, search.names.values())
        raise UsageError(f"Nothing here reads or writes {text}.{advice or ' `lakegate scan` lists the tables.'}")
    return tables, column


def _tables_called(text: str, search: ImpactSearch) -> list[TableId]:
    """A table answers to its own name, and else to any ending of `lakehouse.schema.table`."""
    parts = tuple(part.lower() for part in name_parts(text))
    exact = [table for table, name in search.names.items() if name == text or tuple(name_parts(name)) == parts]
    found = exact or [
        table
        for table in search.names
        if parts and not table.is_ambiguous
        if parts
        in ((table.store, table.name), (table.store, table.schema or DEFAULT_SCHEMA, table.name)[-len(parts) :])
    ]
    if len(names := sorted({search.names[table] for table in found})) > 1:
        raise UsageError(f"{text} could be {listed(names, 'or')}. Name one of them.")
    return found
