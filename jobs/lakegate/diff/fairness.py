"""Finds the reasons why two sides may differ that have nothing to do with the change under review."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from lakegate.diff.field_comparison import Field
from lakegate.diff.options import DiffOptions, Source
from lakegate.diff.sides import Side, Sides
from lakegate.errors import LakegateError
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import EPOCH, PublicationRow
from lakegate.lakehouse import delta
from lakegate.lakehouse.fingerprint import content_hash
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.lakehouse.snapshots import pin
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.attempt import AttemptKind, AttemptStep, read_attempt
from lakegate.results.diff import DiffSide
from lakegate.wording import listed


def stale_head(session: IsolatedSession, sides: Sides, changed_at: datetime | None) -> Iterator[str]:
    base, head = sides.base, sides.head
    if base.state and head.state and base.state.identity == head.state.identity:
        yield f"{head.name} has the very commit that {base.name} has, as a shortcut or a copy does. It was not rebuilt."
    elif changed_at and head.snapshot and head.snapshot.version is not None:
        micros = delta.last_written(session, head.snapshot.address, head.snapshot.version)
        if micros is not None and (written := EPOCH + timedelta(microseconds=micros)) < changed_at:
            yield (
                f"The table in {head.name} is older than the change: it was written at {written:%Y-%m-%d %H:%M} UTC, "
                f"and the code was committed at {changed_at:%Y-%m-%d %H:%M} UTC. Unless that run had this code, "
                "run it again."
            )


def different_inputs(session: IsolatedSession, table: str, sides: Sides, options: DiffOptions) -> Iterator[str]:
    """Compares what the latest publication of each side read. A side that was written in another way has no record."""
    try:
        base, head = _inputs(table, sides.base, options.base), _inputs(table, sides.head, options.head)
    except LakegateError as error:
        yield f"The evidence does not tell whether the two sides had the same inputs. {error}"
        return
    if not base or not head:
        return
    causes = [
        f"only {side.name} read {listed(sorted(own.keys() - other.keys()))}"
        for side, own, other in ((sides.base, base, head), (sides.head, head, base))
        if own.keys() - other.keys()
    ]
    for name in sorted(base.keys() & head.keys()):
        old, new = options.base._replace(version=base[name]), options.head._replace(version=head[name])
        if None not in (old.version, new.version) and (doubt := _differs(session, name, old, new)):
            versions = f"version {old.version} in {sides.base.name} and version {new.version} in {sides.head.name}"
            causes.append(f"{name} {doubt} at {versions}")
    if causes:
        yield f"The two sides were built from different inputs: {'; '.join(causes)}."


def different_days(day: Field, base: DiffSide, head: DiffSide) -> tuple[str | None, str | None]:
    """A warning, and a condition for the days that both sides have."""
    if not (base.first_day and base.last_day and head.first_day and head.last_day):
        return None, None
    if (base.first_day, base.last_day) == (head.first_day, head.last_day):
        return None, None
    warning = (
        f"The two sides cover different dates: {day.name} runs from {base.first_day} to {base.last_day} in the base, "
        f"and from {head.first_day} to {head.last_day} in the head."
    )
    first, last = max(base.first_day, head.first_day), min(base.last_day, head.last_day)
    if first > last:
        return f"{warning} They have no day in common.", None
    column = ".".join(part if re.fullmatch(r"[A-Za-z_]\w*", part) else identifier(part) for part in day.head.path)
    if day.type.name == "bigint":
        return warning, f"{column} BETWEEN {first:%Y%m%d} AND {last:%Y%m%d}"
    return warning, f"{column if day.type.name == 'date' else f'to_date({column})'} BETWEEN '{first}' AND '{last}'"


def _inputs(table: str, side: Side, source: Source) -> dict[str, int | None]:
    if side.state is None:
        return {}
    evidence = EvidenceStore(source.lakehouse, source.metadata.payload)
    found = evidence.rows(
        PublicationRow,
        f"table_name = {literal(table)} AND kind = '{AttemptKind.PUBLISH}' AND state = '{AttemptStep.COMMITTED}'",
        f"coalesce(table_id = {literal(side.state.metadata['id'])}, true) AND NOT {evidence.of_other_environments}",
        f"delta_version <= {side.state.version}",
        order="recorded_at DESC",
        limit=1,
    )
    edges = (edge for row in found for result in read_attempt(row.attempt).run.tables for edge in result.inputs)
    return {
        edge.source: edge.version
        for edge in edges
        if edge.role == "input" and edge.how != "declared" and edge.source != table
    }


def _differs(session: IsolatedSession, name: str, base: Source, head: Source) -> str | None:
    """Each environment has its own copy of an input, so only the rows can tell. Counting them is usually enough."""
    try:
        with redact_errors(f"read {name}"):
            (old, old_rows), (new, new_rows) = (
                pin(each.lakehouse, session, session.spark, name, each.version, may_cache=False)
                for each in (base, head)
            )
            if old.state and new.state and old.state.identity == new.state.identity:
                return None
            if old_rows.count() != new_rows.count():
                return "had other rows"
            hashes = (rows.selectExpr(content_hash(each.schema)) for each, rows in ((old, old_rows), (new, new_rows)))
            return "had other rows" if len({each.collect()[0][0] for each in hashes}) > 1 else None
    except LakegateError:
        return "can no longer be read, and was"
