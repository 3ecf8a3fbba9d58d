"""What an item that is not code does, put in the terms of code, so that its columns are followed in the same way."""

from collections.abc import Sequence
from typing import NamedTuple

from lakegate.workspace.columns.relations import UNTRACED, Opaque, Project, Relation, Source
from lakegate.workspace.columns.scalars import Cast, Named, Ref
from lakegate.workspace.items.model import Absent, Script
from lakegate.workspace.model import Code, Place, Read, Step, TableName, Unresolved, Write, WriteKind
from lakegate.workspace.session import Session
from lakegate.workspace.sql.scripts import run_script
from lakegate.workspace.texts import located


class Pick(NamedTuple):
    """A column that is taken, and the name that it is given."""

    old: str
    new: str
    at: Place


class Destination(NamedTuple):
    name: TableName
    at: Place
    kind: WriteKind


def table_in(store: str, schema: str, table: str) -> TableName:
    return TableName(table.lower(), (store, schema) if schema else (store,), store, is_path=True)


def folder_in(store: str, path: str) -> TableName:
    return TableName("/".join(["Files", *filter(None, path.split("/"))]), (store,), store, is_path=True)


def transfer(
    read: Read | None, target: Destination | None, picks: Sequence[Pick] | None = (), feeding: Sequence[Read] = ()
) -> Script:
    """With no picks every column is taken, and with None the columns are unknown. `feeding` is listed elsewhere."""
    rows: Relation = Source((), read) if read else UNTRACED
    steps: tuple[Step, ...] = ()
    if picks is None or not all(pick.old and pick.new for pick in picks):
        rows = Opaque((rows,))
    elif picks:
        # A mapping may convert a column, so its type is not passed on.
        items = tuple(Named(Cast(Ref((old,), at), None, at), (new,), at) for old, new, at in picks)
        rows = Project((rows,), items, picks[0].at)
        steps = (Step(rows, sure=True),)
    reads = (read,) if read else ()
    writes = (Write(target.name, target.at, target.kind, (*reads, *feeding), rows),) if target else ()
    return Script(Code(reads=reads, writes=writes, steps=steps))


def query_into(target: Destination | None, sql: str, at: Place, keeps_columns: bool = True) -> Code:
    """T-SQL that stands on one line of its file, as it does in JSON."""
    session = Session()
    rows = run_script(session, located(sql, at), "tsql", is_top=True)
    if target:
        session.write(target.name, target.at, target.kind, rows if keeps_columns else Opaque((rows,)))
    return session.code()


def unresolved(at: Place, reason: str, may_write: bool = True, fills: TableName | None = None) -> Script:
    return Script(Code(unresolved=(Unresolved(at, reason, may_write=may_write, fills=fills),)))


def not_in_repository(at: Place, what: str) -> Unresolved:
    return Absent(at, f"the {what} is not in the repository", may_write=False)
