"""Pins the two sides of a table's diff, and narrows them to the rows that need comparing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from msgspec import json
from sqlglot import exp

from lakegate.contracts import Contract
from lakegate.contracts.sql import OWN_TABLE, parse_condition
from lakegate.diff.options import DiffOptions, Source
from lakegate.errors import LakegateError, TableNotFound
from lakegate.lakehouse.folders.folder import FolderContract
from lakegate.lakehouse.folders.malformed_rows import refuse_loss
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.jvm.volatile_columns import is_repeatable
from lakegate.lakehouse.missing_files import DataFilesMissing
from lakegate.lakehouse.quoting import identifier, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.snapshots import Snapshot, pin
from lakegate.lakehouse.spark_errors import SparkFailed, redact_errors
from lakegate.publishing.local_frames import as_spark
from lakegate.quarantine.schema import refuse_repeated
from lakegate.results.diff import DiffSide

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PHYSICAL_NAME = "delta.columnMapping.physicalName"


@dataclass(frozen=True)
class Side:
    name: str
    rows: DataFrame
    snapshot: Snapshot | None = None

    @property
    def state(self) -> DeltaState | None:
        return self.snapshot.state if self.snapshot else None

    @property
    def schema(self) -> TableSchema:
        return TableSchema.from_spark(self.rows.schema)

    @property
    def described(self) -> DiffSide:
        return DiffSide(name=self.name, version=self.snapshot.version if self.snapshot else None)


@dataclass(frozen=True)
class Sides:
    base: Side
    """Its columns have the names that they have in the head."""
    head: Side
    renamed: dict[str, str]
    """The former name of each renamed column."""
    shared_rows: int
    """The rows of the files that two versions share. They are unchanged, and are in neither side."""


def pin_sides(session: IsolatedSession, table: str, contract: Contract, options: DiffOptions) -> Sides:
    base = _pin(session, table, options.base, "base")
    head = _pin(session, table, options.head, "head") if options.df is None else _given(session, options.df, contract)
    is_one_table = base.snapshot and head.snapshot and base.snapshot.address == head.snapshot.address
    if is_one_table and options.base.version is None and options.head.version is None:
        raise LakegateError(f"Both sides are the one table at {base.snapshot and base.snapshot.address}.")
    renamed = _renamed(base, head, contract)
    where = options.where and _at_one_moment(options.where, contract)

    def narrowed(side: Side, rows: DataFrame, role: str) -> Side:
        if where and side.snapshot:
            rows = rows.selectExpr(*side.snapshot.columns)
        if role == "base":
            names = {former: name for name, former in renamed.items()}
            rows = rows.toDF(*(names.get(name, name) for name in rows.columns))
        return replace(side, rows=_filtered(rows, where, role) if where else rows)

    shared_rows = 0
    if is_one_table and base.state and head.state and (shared := _shared_files(base.state, head.state, renamed)):
        counts = [head.state.files[file].statistics.rows for file in shared]
        if where or None in counts:
            shared_rows = narrowed(head, head.state.read(shared), "head").rows.count()
        else:
            shared_rows = sum(count or 0 for count in counts)
        base, head = (_without(side, shared) for side in (base, head))
    return Sides(narrowed(base, base.rows, "base"), narrowed(head, head.rows, "head"), renamed, shared_rows)


def _pin(session: IsolatedSession, table: str, source: Source, role: str) -> Side:
    lakehouse, version = source.lakehouse, source.version
    try:
        snapshot, rows = _pin_version(session, table, source)
    except TableNotFound as error:
        raise TableNotFound(f"The {role}{f', {source.env},' if source.env else ''} is missing. {error}") from None
    if version is not None and snapshot.version is None:
        raise LakegateError(f"{table} is not a Delta table, so it has no versions.")
    if snapshot.folder:
        refuse_loss(table, snapshot.folder, FolderContract.of(lakehouse.contracts.get(table, Contract())))
    if snapshot.state and (whole := snapshot.state.read_if_small()) is not None:
        rows = whole
    return Side(source.env or "the table", rows, snapshot)


def _pin_version(session: IsolatedSession, table: str, source: Source) -> tuple[Snapshot, DataFrame]:
    lakehouse, version = source.lakehouse, source.version
    try:
        return pin(lakehouse, session, session.spark, table, version, may_cache=False)
    except (DataFilesMissing, SparkFailed) as error:
        if version is None:
            raise
        latest = pin(lakehouse, session, session.spark, table, may_cache=False)[0].version
        if latest is not None and version > latest:
            raise LakegateError(f"{table} has no version {version}. Its latest is {latest}.") from None
        cause = "VACUUM has removed some of its data files." if isinstance(error, DataFilesMissing) else None
        cause = cause or f"It may have been vacuumed, or have expired from the table's log. {error}"
        raise LakegateError(f"Version {version} of {table} can no longer be read. {cause}") from None


def _given(session: IsolatedSession, given: Any, contract: Contract) -> Side:
    """It is evaluated once. Spark lets go of the rows when the result, and what `rows` gave, are dropped."""
    with redact_errors("evaluate the DataFrame"):
        rows = as_spark(session, given, contract)
        if rows.isStreaming:
            raise LakegateError("A stream cannot be compared with a table.")
        refuse_repeated(rows.columns)
        stored = (identifier(name) for name in rows.columns if not contract.delivery.is_control(name))
        return Side("the DataFrame", adopt(rows.selectExpr(*stored).localCheckpoint(), session.spark))


def _renamed(base: Side, head: Side, contract: Contract) -> dict[str, str]:
    """The contract tells of a rename and, between two versions of a table, so does Delta's column mapping."""
    old, new = ({name.lower(): name for name in side.rows.columns} for side in (base, head))
    pairs = [(former, name.lower()) for former, name in contract.renames.items()]
    if base.state and head.state and base.state.metadata["id"] == head.state.metadata["id"]:
        names = {physical: name for name, (physical, _) in _stored_columns(head.state).items()}
        pairs += [(name, names.get(physical, "")) for name, (physical, _) in _stored_columns(base.state).items()]
    gone, added = old.keys() - new.keys(), new.keys() - old.keys()
    return {new[name]: old[former] for former, name in dict(pairs).items() if former in gone and name in added}


def _stored_columns(state: DeltaState) -> dict[str, tuple[str, Any]]:
    """Each column's name in the data files, and its type."""
    return {
        field["name"].lower(): (field["metadata"].get(_PHYSICAL_NAME, field["name"]), field["type"])
        for field in json.decode(state.metadata["schemaString"])["fields"]
    }


def _shared_files(base: DeltaState, head: DeltaState, renamed: dict[str, str]) -> frozenset[str]:
    """A file gives the same rows in both versions, unless a column was retyped, or dropped and added again."""
    old, new = _stored_columns(base), _stored_columns(head)
    old |= {name.lower(): old[former.lower()] for name, former in renamed.items()}
    if base.metadata["id"] != head.metadata["id"] or any(old[name] != new[name] for name in old.keys() & new.keys()):
        return frozenset()
    try:
        return frozenset(base.files.keys() & head.files.keys())
    except Exception:  # Too many files, or another build of Delta.
        return frozenset()


def _without(side: Side, files: frozenset[str]) -> Side:
    assert side.state
    own = side.state.files.keys() - files
    return replace(side, rows=side.state.read(own) if own else side.rows.limit(0))


def _at_one_moment(where: str, contract: Contract) -> str:
    """A diff makes several queries, which must all see the same clock."""
    written, now = parse_condition(where), datetime.now(UTC).astimezone(ZoneInfo(contract.timezone))

    def fixed(node: exp.Expr) -> str | None:
        if isinstance(node, exp.CurrentDate):
            return f"DATE '{now.date()}'"
        is_now = isinstance(node, exp.Anonymous) and node.name.lower() == "now"
        return timestamp(now) if is_now or isinstance(node, exp.CurrentTimestamp) else None

    if any(map(fixed, written.tree.walk())):
        tree = written.tree.transform(lambda node: exp.Var(this=text) if (text := fixed(node)) else node)
        written = parse_condition(tree.sql("spark"))
    return written.bound(str)


def _filtered(rows: DataFrame, where: str, role: str) -> DataFrame:
    with redact_errors(f"apply `where` to the {role}"):
        filtered = rows.alias(OWN_TABLE).where(where)
        if is_repeatable(rows) and not is_repeatable(filtered):
            raise LakegateError("`where` is not deterministic, so it would not choose the same rows on both sides.")
        return filtered
