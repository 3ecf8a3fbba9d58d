"""The diff of one table: pin both sides, match their columns and rows, and explain what differs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.diff.column_summary import summarize_columns
from lakegate.diff.fairness import different_days, different_inputs, stale_head
from lakegate.diff.field_comparison import Field, MatchedColumns, match_columns
from lakegate.diff.matching import Differences, RowMatcher
from lakegate.diff.options import DiffOptions
from lakegate.diff.row_summary import as_day, day_number, repeated_keys, what_rows_share
from lakegate.diff.samples import samples
from lakegate.diff.sides import Sides, pin_sides
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import literal
from lakegate.results.diff import DiffSide, TableDiff
from lakegate.wording import counted, listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class ComparedTable(NamedTuple):
    diff: TableDiff
    rows: Callable[[str], DataFrame] | None = None
    """The added, the removed or the changed rows."""


class _Extent(NamedTuple):
    rows: int
    side: DiffSide


class _Counts(NamedTuple):
    added: int
    removed: int
    changed: int
    added_with_repeated_key: int
    by_field: dict[Field, int]


def diff_table(session: IsolatedSession, table: str, contract: Contract, options: DiffOptions) -> ComparedTable:
    sides = pin_sides(session, table, contract, options)
    columns = match_columns(sides.base.schema, sides.head.schema, contract, sides.renamed, options.key, options.ignore)
    matcher = RowMatcher(session, sides, columns.fields)
    is_between_versions = options.df is None and not options.compares_environments
    base, head = _extents(session, matcher.rows, sides, None if is_between_versions else columns.day)
    if options.where and not base.rows + head.rows + sides.shared_rows:
        raise LakegateError("Neither side has any row that meets `where`, so nothing was compared.")
    differences = matcher.differences()
    counts = _count(session, differences.view, columns.fields)
    unchanged = base.rows - counts.removed - counts.changed
    if unchanged != head.rows - counts.added - counts.changed:
        raise LakegateError("A side gave other rows when it was read again, as a view or a folder can. Try again.")

    patterns = list(repeated_keys(differences.duplicate_keys, counts.added_with_repeated_key))
    for change, count, extent in (("removed", counts.removed, base), ("added", counts.added, head)):
        if count:
            patterns += what_rows_share(session, matcher.rows, differences.view, columns, change, count, extent.side)
    warnings = []
    if options.compares_environments:
        warnings += [*stale_head(session, sides, options.changed_at), *different_inputs(session, table, sides, options)]
    # If only the dates of matched rows have changed, both sides still cover the same rows.
    has_unmatched_rows = counts.added or counts.removed
    days, overlap = (
        different_days(columns.day, base.side, head.side) if columns.day and has_unmatched_rows else (None, None)
    )
    if not base.rows + head.rows + sides.shared_rows:
        warnings.append("Neither side has any row.")
    diff = TableDiff(
        table=table,
        base=base.side,
        head=head.side,
        warnings=(*warnings, *filter(None, [days])),
        overlap=overlap,
        base_rows=base.rows + sides.shared_rows,
        head_rows=head.rows + sides.shared_rows,
        key=columns.key,
        added=counts.added,
        removed=counts.removed,
        changed=counts.changed,
        unchanged=unchanged + sides.shared_rows,
        duplicate_keys=differences.duplicate_keys,
        schema=tuple(columns.changes),
        columns=tuple(summarize_columns(session, differences.view, counts.by_field)),
        patterns=tuple(patterns),
        notes=tuple(_notes(sides, columns, contract, options)),
    )
    if options.show_values and (has_unmatched_rows or counts.changed):
        with_rows = session.view(session.materialize(differences.with_rows()).frame)
        diff = replace(diff, samples=tuple(samples(session, with_rows, columns, [each.name for each in diff.columns])))
    return ComparedTable(diff, lambda change: _rows(differences, columns.fields, change))


def _extents(session: IsolatedSession, rows: str, sides: Sides, day: Field | None) -> Iterator[_Extent]:
    number = day_number(day) if day else "0"
    query = f"SELECT is_head, count(*), min({number}), max({number}) FROM {rows} GROUP BY is_head"
    found: dict[bool, Sequence[Any]] = {is_head: rest for is_head, *rest in session.sql(query).collect()}
    for is_head, side in ((False, sides.base.described), (True, sides.head.described)):
        count, first, last = found.get(is_head, (0, None, None))
        has_days = day and first is not None
        yield _Extent(count, replace(side, first_day=as_day(first), last_day=as_day(last)) if has_days else side)


def _count(session: IsolatedSession, differences: str, fields: list[Field]) -> _Counts:
    conditions = [f"change = '{change}'" for change in ("added", "removed", "changed")]
    conditions += ["change = 'added' AND is_repeated", *(f"change = 'changed' AND {each.differs}" for each in fields)]
    counts = ", ".join(f"count_if({condition})" for condition in conditions)
    added, removed, changed, repeated, *by_field = session.only_row(f"SELECT {counts} FROM {differences}")
    return _Counts(added, removed, changed, repeated, {f: n for f, n in zip(fields, by_field, strict=True) if n})


def _notes(sides: Sides, columns: MatchedColumns, contract: Contract, options: DiffOptions) -> Iterator[str]:
    if not columns.key:
        yield "There is no key, so a row that changed counts as one removed and one added."
    if options.where:
        yield "Only the rows that meet `where` were compared."
    if columns.ignored:
        yield f"Not compared: {listed(columns.ignored, most=30)}."
    if columns.unknown:
        yield f"Neither side has {listed(columns.unknown, 'or')}, which the options or the contract's `diff` name."
    if tolerant := [field.name for field in columns.fields if field.absolute or field.relative]:
        yield f"Compared within a tolerance: {listed(tolerant, most=30)}."
    retyped = (field for field in columns.fields if field.base.type.name != field.head.type.name)
    if zoneless := [each.name for each in retyped if "timestamp" in (each.base.type.name, each.head.type.name)]:
        yield f"In {listed(zoneless)}, a value without a time zone was read as {contract.timezone}."
    if sides.shared_rows:
        yield f"The files that both versions have, with {counted(sides.shared_rows, 'row')}, were not compared."


def _rows(differences: Differences, fields: list[Field], change: str) -> DataFrame:
    rows = differences.with_rows().where(f"change = {literal(change)}")
    if change != "changed":
        return rows.selectExpr("head.head_row.*" if change == "added" else "base.base_row.*")
    names = ", ".join(f"if({field.differs}, {literal(field.name)}, NULL)" for field in fields)
    changed = f"filter(array({names}), name -> name IS NOT NULL) AS _lakegate_changed"
    return rows.selectExpr("head.head_row.*", "base.base_row AS _lakegate_base", changed)
