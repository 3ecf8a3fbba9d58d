"""Models copies, shortcuts and other items without code as scripts, so that their columns are traced the same way."""

from collections.abc import Sequence
from typing import NamedTuple

from lakegate.scanner.columns.expressions import Alias, Cast, ColumnRef
from lakegate.scanner.columns.relations import UNKNOWN_ROWS, BaseTable, Opaque, Project, Relation
from lakegate.scanner.items.model import MissingItem, Script
from lakegate.scanner.located_text import located
from lakegate.scanner.model import (
    CodeSummary,
    QueryStep,
    SourceLine,
    TableRead,
    TableRef,
    TableWrite,
    Unresolved,
    WriteKind,
)
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.scripts import run_script


class ColumnMapping(NamedTuple):
    """A source column, and its name in the destination."""

    old: str
    new: str
    at: SourceLine


class CopyDestination(NamedTuple):
    name: TableRef
    at: SourceLine
    kind: WriteKind


def table_in(store: str, schema: str, table: str) -> TableRef:
    return TableRef(table.lower(), (store, schema) if schema else (store,), store, is_path=True)


def folder_in(store: str, path: str) -> TableRef:
    return TableRef("/".join(["Files", *filter(None, path.split("/"))]), (store,), store, is_path=True)


def transfer(
    read: TableRead | None,
    target: CopyDestination | None,
    mappings: Sequence[ColumnMapping] | None = (),
    feeding: Sequence[TableRead] = (),
) -> Script:
    """An empty `mappings` copies all columns, and None means unknown ones. `feeding` reads are listed elsewhere."""
    rows: Relation = BaseTable((), read) if read else UNKNOWN_ROWS
    steps: tuple[QueryStep, ...] = ()
    if mappings is None or not all(mapping.old and mapping.new for mapping in mappings):
        rows = Opaque((rows,))
    elif mappings:
        # A mapping may convert a column, so its type is not passed on.
        items = tuple(Alias(Cast(ColumnRef((old,), at), None, at), (new,), at) for old, new, at in mappings)
        rows = Project((rows,), items, mappings[0].at)
        steps = (QueryStep(rows, certain=True),)
    reads = (read,) if read else ()
    writes = (TableWrite(target.name, target.at, target.kind, (*reads, *feeding), rows),) if target else ()
    return Script(CodeSummary(reads=reads, writes=writes, steps=steps))


def query_into(target: CopyDestination | None, sql: str, at: SourceLine, keeps_columns: bool = True) -> CodeSummary:
    """Reads T-SQL that stands on one line of its file, as it does in JSON, and writes its result to `target`."""
    session = ScanSession()
    rows = run_script(session, located(sql, at), "tsql", is_top=True)
    if target:
        session.write(target.name, target.at, target.kind, rows if keeps_columns else Opaque((rows,)))
    return session.code()


def unresolved(at: SourceLine, reason: str, may_write: bool = True, partial_target: TableRef | None = None) -> Script:
    return Script(CodeSummary(unresolved=(Unresolved(at, reason, may_write=may_write, partial_target=partial_target),)))


def not_in_repository(at: SourceLine, what: str) -> Unresolved:
    return MissingItem(at, f"the {what} is not in the repository", may_write=False)
