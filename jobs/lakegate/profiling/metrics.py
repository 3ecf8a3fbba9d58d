"""The facts about a table in at most four scans, however many columns it has.

One scan counts and estimates. The others are exact, and look only at what the estimates leave open.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.quoting import identifier, identifiers, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.profiling.facts import ColumnFacts, TableFacts
from lakegate.profiling.keys import Key, candidate_keys
from lakegate.profiling.text_types import narrowest_type, readable_types

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

MOST_VALUES = 20
LONGEST_VALUE = 100
_MOST_KEYS_CONFIRMED = 4
# Four standard deviations of Spark's estimate of distinct values.
_ESTIMATE_ERROR = 0.2

Measured = dict[Hashable, Any]


def measure_table(
    frame: DataFrame, schema: TableSchema, now: datetime, show_values: bool, csv: FileFormat | None = None
) -> TableFacts:
    columns = schema.columns
    if csv:
        frame, columns = _typed(frame, list(columns), csv)
    candidates = candidate_keys(columns)
    aggregates: dict[Hashable, str] = {"rows": "count(*)"}
    aggregates |= {key: f"approx_count_distinct(xxhash64({identifiers(key)}))" for key in candidates}
    for name, data_type in columns.items():
        aggregates |= {f"{fact}:{name}": sql for fact, sql in _aggregates(name, data_type, now)}
        if show_values and not (csv and data_type.is_float):  # A double is not exactly its text.
            aggregates |= {f"{fact}:{name}": sql for fact, sql in _value_aggregates(name, data_type)}
    found = _scan(frame, aggregates)
    values = _few_values(frame, [name for name in columns if f"distinct:{name}" in found], found)
    facts = {
        name: ColumnFacts(
            type=data_type,
            filled=found[f"filled:{name}"],
            newest=_moment(found.get(f"newest:{name}")),
            least=found.get(f"least:{name}"),
            most=found.get(f"most:{name}"),
            values=values.get(name, ()),
        )
        for name, data_type in columns.items()
    }
    return TableFacts(rows=found["rows"], columns=facts, key=_confirmed_key(frame, candidates, found))


def _scan(frame: DataFrame, aggregates: dict[Any, str]) -> Measured:
    if not aggregates:
        return {}
    [row] = frame.selectExpr(*(f"{sql} AS measure_{index}" for index, sql in enumerate(aggregates.values()))).collect()
    return dict(zip(aggregates, row, strict=True))


def _typed(frame: DataFrame, names: list[str], csv: FileFormat) -> tuple[DataFrame, dict[str, DataType]]:
    bits = _scan(frame, {name: readable_types(name, csv) for name in names})
    columns = {name: DataType(narrowest_type(bits[name])) for name in names}
    casts = (f"{parsed(identifier(name), each, csv)} AS {identifier(name)}" for name, each in columns.items())
    return frame.selectExpr(*casts), columns


def _aggregates(name: str, data_type: DataType, now: datetime) -> Iterator[tuple[str, str]]:
    column = identifier(name)
    yield "filled", f"count({column})"
    if data_type.is_time:
        moment, horizon = f"CAST({column} AS TIMESTAMP)", timestamp(now + timedelta(days=1))
        yield "newest", f"unix_seconds(max(if({moment} BETWEEN '0002-01-01' AND {horizon}, {moment}, NULL)))"


def _value_aggregates(name: str, data_type: DataType) -> Iterator[tuple[str, str]]:
    column = identifier(name)
    if data_type.is_time:
        yield "least", f"CAST(CAST(min({column}) AS DATE) AS STRING)"
    elif data_type.is_exact_number or data_type.is_float:
        # A file's statistics may leave NaN out, and nanvl keeps Spark from answering from them.
        number = f"nanvl({column}, {column})" if data_type.is_float else column
        yield "least", f"CAST(min({number}) AS STRING)"
        yield "most", f"CAST(max({number}) AS STRING)"
    elif data_type.name == "string":
        yield "distinct", f"approx_count_distinct({column})"
        yield "longest", f"max(length({column}))"


def _moment(seconds: int | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)


def _few_values(frame: DataFrame, names: list[str], found: Measured) -> dict[str, tuple[str, ...]]:
    most = MOST_VALUES * (1 + _ESTIMATE_ERROR)
    short = [
        name for name in names if 0 < found[f"distinct:{name}"] <= most and found[f"longest:{name}"] <= LONGEST_VALUE
    ]
    # By way of bytes, since Spark cannot collect text that has a collation.
    sets = _scan(frame, {name: f"collect_set(string(binary({identifier(name)})))" for name in short})
    return {name: tuple(sorted(sets[name])) for name in short if len(sets[name]) <= MOST_VALUES}


def _confirmed_key(frame: DataFrame, candidates: list[Key], found: Measured) -> Key:
    rows = found["rows"]
    likely = [
        key
        for key in candidates
        if found[key] >= rows * (1 - _ESTIMATE_ERROR) and all(found[f"filled:{name}"] == rows > 1 for name in key)
    ]
    # Some of each size, as a column that is nearly unique is often one part of the key.
    tried = [key for size in (1, 2, 3) for key in [key for key in likely if len(key) == size][:_MOST_KEYS_CONFIRMED]]
    counts = _scan(frame, {key: f"count(DISTINCT {identifiers(key)})" for key in tried})
    return next((key for key in tried if counts[key] == rows), ())
