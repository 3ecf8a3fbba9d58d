"""Says what the added rows, and the removed ones, have in common."""

from calendar import day_name
from collections.abc import Iterator
from datetime import date
from typing import Any

from lakegate.diff.field_comparison import Field, MatchedColumns
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.results.diff import DiffSide, DuplicateKeys
from lakegate.wording import counted, listed

_MOST_DAYS_LISTED = 7
_MOST_WEEKDAYS_LISTED = 3
_FEWEST_ROWS = 10
"""Fewer rows share a value by chance too often, and their days would be cell values."""
_MOST_FIELDS = 40


def repeated_keys(keys: DuplicateKeys, added: int) -> Iterator[str]:
    """`added` counts the added rows whose key repeats."""
    if keys.head > keys.base:
        before = f"{keys.base:,} in the base" if keys.base else "none in the base"
        rows = f" They account for {counted(added, 'added row')}, as a join that fans out would." if added else ""
        yield f"Keys now repeat: {keys.head:,} in the head, and {before}.{rows}"
    elif keys.base:
        yield f"Keys repeat: {keys.base:,} in the base, and {keys.head:,} in the head."


def what_rows_share(
    session: IsolatedSession,
    both_sides: str,
    differences: str,
    columns: MatchedColumns,
    change: str,
    count: int,
    side: DiffSide,
) -> Iterator[str]:
    """`side` is the one that has these `count` rows."""
    role = "head" if change == "added" else "base"
    rows = f"(SELECT {role} AS record FROM {differences} WHERE change = '{change}')"
    fields = [each for each in columns.fields if each is not columns.day and not each.type.children][:_MOST_FIELDS]
    if count < _FEWEST_ROWS or not (fields or columns.day):
        return
    days, *states = session.only_row(f"SELECT {', '.join([_days(columns.day), *map(_state, fields)])} FROM {rows}")
    if columns.day and days.known == count and (when := _when(days, side)):
        yield f"The {change} rows are all {when}, by {columns.day.name}."
    if not (uniform := {field: state for field, state in zip(fields, states, strict=True) if state}):
        return
    in_side = f"{both_sides} WHERE is_head = {role == 'head'}"
    everywhere = session.only_row(f"SELECT {', '.join(map(_state, uniform))} FROM {in_side}")
    for state, words in (("null", "a null in"), ("same", "the same value in")):
        pairs = zip(uniform.items(), everywhere, strict=True)
        if names := [field.name for (field, own), usual in pairs if own == state and not usual]:
            yield f"Every {change} row has {words} {listed(names)}."


def _state(field: Field) -> str:
    value = f"record.{field.alias}"
    is_same = f"count({value}) = count(*) AND min(xxhash64({value})) = max(xxhash64({value}))"
    return f"CASE WHEN count({value}) = 0 THEN 'null' WHEN {is_same} THEN 'same' END"


def _days(field: Field | None) -> str:
    if field is None:
        return "NULL"
    day = day_number(field)
    return (
        f"named_struct('known', count({day}), 'last', max({day}), 'weekdays', collect_set(pmod({day} + 3, 7)), "
        f"'first', slice(sort_array(collect_set({day})), 1, {_MOST_DAYS_LISTED + 1}))"
    )


def day_number(field: Field) -> str:
    """Days since 1970, which Python can take even where it could not take the date."""
    return f"unix_date({field.day('record')})"


def as_day(number: int) -> date:
    return date.fromordinal(min(max(number + date(1970, 1, 1).toordinal(), 1), date.max.toordinal()))


def _when(days: Any, side: DiffSide) -> str | None:
    first, last = as_day(days.first[0]), as_day(days.last)
    if len(days.first) <= _MOST_DAYS_LISTED:
        is_every_day = (first, last) == (side.first_day, side.last_day) and len(days.first) > (last - first).days
        return None if is_every_day else f"on {listed(str(as_day(each)) for each in days.first)}"
    if len(days.weekdays) <= _MOST_WEEKDAYS_LISTED:
        return f"on {listed(f'{day_name[each]}s' for each in sorted(days.weekdays))}"
    if side.first_day and side.last_day and (last - first) > 0.8 * (side.last_day - side.first_day):
        return None
    return f"between {first} and {last}"
