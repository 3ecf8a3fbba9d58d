"""Models copies, shortcuts and other items without code as scripts, so that their columns are traced the same way."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import Alias, Cast, ColumnExpr, ColumnRef
from lakegate.scanner.columns.relations import (
    UNKNOWN_ROWS,
    BaseTable,
    Opaque,
    PassThrough,
    Project,
    Relation,
    WithColumns,
)
from lakegate.scanner.items.model import MissingItem, Script
from lakegate.scanner.located_text import located
from lakegate.scanner.model import (
    CodeSummary,
    SourceLine,
    TableRead,
    TableRef,
    Unresolved,
    WriteKind,
)
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.scripts import run_script


class ColumnMapping(NamedTuple):
    """A value of the source, and its column in the destination."""

    source: ColumnExpr
    new: str
    at: SourceLine


class CopiedColumns(NamedTuple):
    mappings: Sequence[ColumnMapping] | None = ()
    """An empty list copies every column, and None stands for mappings that are only known at run time."""
    added: tuple[Alias, ...] = ()
    """The columns that the copy adds to its source."""
    watermarks: tuple[ColumnRef, ...] = ()
    """The columns by which an incremental copy finds its new rows."""


ALL_COLUMNS = CopiedColumns()


class CopyDestination(NamedTuple):
    name: TableRef
    at: SourceLine
    kind: WriteKind


def table_in(store: str, schema: str, table: str) -> TableRef:
    return TableRef(table.lower(), (store, schema) if schema else (store,), store, is_path=True)


def folder_in(store: str, path: str) -> TableRef:
    return TableRef("/".join(["Files", *filter(None, path.split("/"))]), (store,), store, is_path=True)


def name_at(store: str, path: str) -> TableRef | None:
    """Returns the table or folder at a path inside a lakehouse."""
    top, *steps = [step for step in path.split("/") if step] or [""]
    if top.lower() == "files" and steps:
        return folder_in(store, "/".join(steps))
    if top.lower() == "tables" and len(steps) in (1, 2):
        return table_in(store, "".join(steps[:-1]), steps[-1])
    return None


def transfer(
    read: TableRead | None,
    target: CopyDestination | None,
    columns: CopiedColumns = ALL_COLUMNS,
    outside: Relation = UNKNOWN_ROWS,
) -> Script:
    """Without a read, it copies the rows `outside`, which are in no lakehouse or warehouse."""
    session, reads = ScanSession(), (read,) if read else ()
    rows = _copied(BaseTable((), read) if read else outside, columns, session)
    if target:
        session.write(target.name, target.at, target.kind, rows)
    return Script(replace(session.code(), reads=reads))


def query_into(target: CopyDestination | None, sql: str, at: SourceLine, columns: CopiedColumns) -> CodeSummary:
    """Reads T-SQL that stands on one line of its file, as it does in JSON, and writes its result to `target`."""
    session = ScanSession()
    rows = _copied(run_script(session, located(sql, at), "tsql", is_top=True), columns, session)
    if target:
        session.write(target.name, target.at, target.kind, rows)
    return session.code()


def foreign_query(sql: str, at: SourceLine) -> Relation:
    """Returns the columns that a query of another database selects. Its tables are no part of the lineage."""
    session = ScanSession()
    schema = session.tracer.schema(run_script(session, located(sql, at), "tsql", is_top=True))
    items = tuple(Alias(ColumnRef((each.name,), at), (each.name,), at) for each in schema.columns)
    return Project((Opaque((), at),), items, at) if schema.closed else WithColumns((Opaque((), at),), items)


def _copied(rows: Relation, columns: CopiedColumns, session: ScanSession) -> Relation:
    rows = session.step(PassThrough((rows,), columns.watermarks)) if columns.watermarks else rows
    rows = session.step(WithColumns((rows,), columns.added)) if columns.added else rows
    if columns.mappings is None:
        return Opaque((rows,))
    if not columns.mappings:
        return rows
    # A mapping may convert a column, so its type is not passed on.
    items = tuple(Alias(Cast(source, None, at), (new,), at) for source, new, at in columns.mappings)
    return session.step(Project((rows,), items, columns.mappings[0].at))


def unresolved(at: SourceLine, reason: str, may_write: bool = True, partial_target: TableRef | None = None) -> Script:
    return Script(CodeSummary(unresolved=(Unresolved(at, reason, may_write=may_write, partial_target=partial_target),)))


def not_in_repository(at: SourceLine, what: str) -> Unresolved:
    return MissingItem(at, f"the {what} is not in the repository", may_write=False)
