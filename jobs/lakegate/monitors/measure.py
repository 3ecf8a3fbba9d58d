"""Measures the totals of each day on Spark: one scan for counts and sums, and one of the text columns for mixes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import islice
from typing import Any

from lakegate.checks.metrics import Watched
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.totals import BUCKETS, MOST_VALUES, Sums, Totals, add_up

MOST_GROUPS = 100_000
"""Of days, or of files and days. It bounds what comes to the driver."""
_SAMPLE_ROWS = 2_000
_MOST_COUNTED_TOGETHER = 3
"""So few columns have few combinations of values, and counting those first leaves little to explode."""
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_DAY, _LAST_DAY = (date(year, 1, 1).toordinal() - _EPOCH for year in (1000, 9000))

DailyTotals = list[tuple[int | None, Totals]]
"""By days since 1970. Rows that have no day are under None, as all are without `by`."""


def measure(session: IsolatedSession, rows: str, watched: Watched) -> DailyTotals:
    return measure_parts(session, rows, watched, "''").get("", [])


def measure_parts(
    session: IsolatedSession, rows: str, watched: Watched, part: str, has_many_rows: bool = False
) -> dict[str, DailyTotals]:
    """`part` is SQL that splits the rows further, by their file."""
    number = f"unix_date({watched.day})"
    day = f"if({number} BETWEEN {_FIRST_DAY} AND {_LAST_DAY}, {number}, NULL)" if watched.day else "int(NULL)"
    values = [f"{part} AS part", f"{day} AS day"]
    values += [f"{_is_missing(each)} AS null_{index}" for index, each in enumerate(watched.nulls)]
    aggregates = ["count(*)", *(f"count_if(null_{index})" for index in range(len(watched.nulls)))]
    for index, each in enumerate(watched.means):
        value, name = f"CAST({each.sql} AS DOUBLE)", f"number_{index}"
        values.append(f"if(abs({value}) < 1e100D, {value}, NULL) AS {name}")
        aggregates += [f"count({name})", f"sum({name})", f"sum(abs({name}))", f"sum({name} * {name})"]
    source = f"(SELECT {', '.join(values)} FROM {rows})"
    query = f"SELECT part, xxhash64(part), day, {', '.join(aggregates)} FROM {source} GROUP BY part, day"
    groups = session.sql(query).limit(MOST_GROUPS + 1).collect()
    if len(groups) > MOST_GROUPS:
        raise LakegateError(f"The monitor's `by` has more than {MOST_GROUPS:,} different days.")

    mixed = _with_few_values(session, rows, watched.mixes) if has_many_rows else watched.mixes
    mixes = _mixes(session, rows, mixed, f"xxhash64({part})", day) if mixed and groups else {}
    parts: dict[str, DailyTotals] = defaultdict(list)
    for name, part_hash, own_day, count, *rest in groups:
        numbers = iter(rest)
        nulls = {each.name: next(numbers) for each in watched.nulls}
        sums = {each.name: Sums(*(sum_ or 0 for sum_ in islice(numbers, 4))).blurred() for each in watched.means}
        found = ((each.name, mixes.get((part_hash, own_day, index), ())) for index, each in enumerate(mixed))
        own_mixes = {column: dict(mix) for column, mix in found if mix is not None}
        parts[name].append((own_day, Totals(count, nulls, sums, own_mixes)))
    return parts


def combine(parts: Iterable[DailyTotals]) -> DailyTotals:
    days: dict[int | None, list[Totals]] = defaultdict(list)
    for part in parts:
        for day, totals in part:
            days[day].append(totals)
    return [(day, add_up(totals)) for day, totals in days.items()]


def dated(totals: DailyTotals) -> dict[date, Totals]:
    return {date.fromordinal(day + _EPOCH): each for day, each in totals if day is not None}


def by_day(totals: DailyTotals, by: str) -> dict[date, Totals]:
    days = dated(totals)
    if totals and not days:
        raise LakegateError(f"{by} holds no dates, so the monitor cannot tell which day a row is for.")
    return days


def undated_rows(totals: DailyTotals, today: date) -> int:
    """Tomorrow may have begun in another time zone."""
    tomorrow = today.toordinal() + 1 - _EPOCH
    return sum(each.rows for day, each in totals if day is None or day > tomorrow)


def whole(totals: DailyTotals) -> Totals:
    return totals[0][1] if totals else Totals()


def _is_missing(field: SchemaField) -> str:
    """NaN and the infinities are in no mean, so they count here."""
    return f"(abs({field.sql}) < double('Infinity')) IS NOT TRUE" if field.type.is_float else f"{field.sql} IS NULL"


def _mixes(session: IsolatedSession, rows: str, fields: Sequence[SchemaField], part: str, day: str) -> dict[Any, Any]:
    """By part, day and the field's index. None where there are too many values."""
    buckets = ", ".join(
        f"if({each.sql} IS NULL, NULL, pmod(hash(CAST({each.sql} AS STRING)), {BUCKETS}))" for each in fields
    )
    names = ", ".join(f"bucket_{index}" for index in range(len(fields)))
    hashed = f"(SELECT {part}, {day}, {buckets}, 1L FROM {rows}) AS hashed(part, day, {names}, rows)"
    if len(fields) <= _MOST_COUNTED_TOGETHER:
        hashed = f"(SELECT part, day, {names}, count(*) AS rows FROM {hashed} GROUP BY part, day, {names})"
    apart = f"SELECT part, day, rows, posexplode(array({names})) AS (field, bucket) FROM {hashed}"
    counts = f"SELECT part, day, field, bucket, sum(rows) AS rows FROM ({apart}) WHERE bucket >= 0 GROUP BY 1, 2, 3, 4"
    mix = f"if(count(*) <= {MOST_VALUES}, collect_list(array(bucket, rows)), NULL)"
    found = session.sql(f"SELECT part, day, field, {mix} FROM ({counts}) GROUP BY 1, 2, 3").collect()
    return {tuple(row[:3]): row[3] for row in found}


def _with_few_values(session: IsolatedSession, rows: str, fields: Sequence[SchemaField]) -> Sequence[SchemaField]:
    """A glance at some rows spares a large table the counting of names and addresses."""
    if not fields:
        return fields
    counts = ", ".join(f"size(collect_set({each.sql}))" for each in fields)
    distinct = session.only_row(f"SELECT {counts} FROM (SELECT * FROM {rows} LIMIT {_SAMPLE_ROWS})")
    return [field for field, count in zip(fields, distinct, strict=True) if count <= BUCKETS]
