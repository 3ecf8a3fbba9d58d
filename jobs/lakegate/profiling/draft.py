"""Drafts a contract that the table meets today, and should still meet after its next load."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from lakegate.contracts.contract import Column, Contract, RowCountMode
from lakegate.contracts.datatypes import DataType, parse_type
from lakegate.contracts.monitor import Monitor
from lakegate.contracts.scalars import is_number, parse_datetime
from lakegate.profiling.facts import ColumnFacts, TableFacts
from lakegate.profiling.keys import words_of
from lakegate.wording import listed

_FRESHNESS_HOURS = (24, 48, 72, 7 * 24, 14 * 24, 35 * 24)
_UPDATE_WORDS = {"updated", "update", "modified", "changed"}
_LOAD_WORDS = {*_UPDATE_WORDS, "loaded", "load", "ingested", "ingestion", "inserted", "etl"}
_NOT_LOAD_WORDS = {"birth", "birthdate", "dob", "due", "expiry", "expires", "expiration", "end", "until", "to"}


def draft_contract(facts: TableFacts, comments: Mapping[str, str], now: datetime) -> tuple[Contract, list[str]]:
    """The contract, and what its reader should know about it."""
    spelt = {name: spelling for name in facts.columns if (spelling := _spelling(name))}
    key = facts.key if spelt.keys() >= set(facts.key) else ()
    columns = {
        spelling: _column(facts.columns[name], facts.rows, name in key, comments.get(name))
        for name, spelling in spelt.items()
    }
    clock = _freshness_column({name: facts.columns[name] for name in spelt}, now)
    hours = _freshness_hours(facts.columns[clock], now) if clock else 0
    by = _day_column({name: facts.columns[name] for name in spelt}, now)
    contract = Contract(
        primary_key=tuple(spelt[name] for name in key),
        min_rows=_round_down(max(facts.rows // 2, 1)) if facts.rows else 0,
        row_count_mode=RowCountMode.TOTAL if clock else None,
        freshness_column=spelt[clock] if clock else None,
        freshness_hours=Decimal(hours),
        columns=columns,
        monitor=Monitor(by=spelt[by]) if by else None,
    )
    return contract, list(_remarks(facts, contract, [name for name in facts.columns if name not in spelt]))


def _spelling(name: str) -> str | None:
    """A registry drops the spaces around a name, unless backticks keep them."""
    if name == name.strip() != "":
        return name
    return None if "`" in name else f"`{name}`"


def _column(facts: ColumnFacts, rows: int, is_key: bool, comment: str | None) -> Column:
    """A key's values grow with the table, so they get no range or list."""
    return Column(
        type=facts.type if _can_be_written(facts.type) else None,
        not_null=0 < rows == facts.filled and not is_key,
        description=(comment or "").strip() or None,
        **({} if is_key else _value_rules(facts)),
    )


def _can_be_written(data_type: DataType) -> bool:
    with suppress(ValueError):
        return parse_type(str(data_type)) == data_type
    return False


def _value_rules(facts: ColumnFacts) -> dict[str, Any]:
    if facts.type.is_time:
        with suppress(ValueError):
            return {"min": str(parse_datetime(facts.least or "").date())}
    elif facts.most and facts.most != "NaN":  # It is Spark's greatest value, and would break both bounds.
        return {key: bound for key, bound in (("min", facts.least), ("max", facts.most)) if bound and is_number(bound)}
    # Values that do not repeat are no closed set. U+FFFD stands for bytes that are not text, and would not match them.
    elif facts.values and facts.filled >= 2 * len(facts.values) and "\ufffd" not in "".join(facts.values):
        return {"values": facts.values}
    return {}


def _freshness_column(columns: Mapping[str, ColumnFacts], now: datetime) -> str | None:
    """One whose name speaks of loading, else the one with the latest day."""
    ranks = {
        name: (_LOAD_WORDS.isdisjoint(words_of(name)), max((now - facts.newest).days, 0), -facts.filled)
        for name, facts in columns.items()
        if facts.newest and _NOT_LOAD_WORDS.isdisjoint(words_of(name))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _day_column(columns: Mapping[str, ColumnFacts], now: datetime) -> str | None:
    """The day that a row is about, else the day of its load. A time of update would move rows from day to day."""
    ranks = {
        name: (not _LOAD_WORDS.isdisjoint(words_of(name)), -facts.filled, facts.type.name != "date")
        for name, facts in columns.items()
        if facts.newest
        and _freshness_hours(facts, now)
        and (_NOT_LOAD_WORDS | _UPDATE_WORDS).isdisjoint(words_of(name))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _freshness_hours(facts: ColumnFacts, now: datetime) -> int:
    """With half a day to spare. 0 for a table that does not seem to be loaded any more."""
    age = now + timedelta(hours=12) - (facts.newest or now)
    return next((hours for hours in _FRESHNESS_HOURS if age <= timedelta(hours=hours)), 0)


def _round_down(number: int) -> int:
    """To one significant digit."""
    return int(str(number)[0].ljust(len(str(number)), "0"))


def _remarks(facts: TableFacts, contract: Contract, unnamed: list[str]) -> Iterator[str]:
    if not facts.rows:
        yield "With no rows, only the types could be drafted."
    elif not contract.primary_key:
        yield "No key was found."
    if contract.freshness_column and not contract.freshness_hours:
        yield f"{contract.freshness_column} holds nothing from the last five weeks, so there is no freshness_hours."
        yield f"Once it is loaded again, `monitor: {{by: {contract.freshness_column}}}` would watch it."
    if untyped := [name for name, column in contract.columns.items() if column.type is None]:
        yield f"A contract cannot state the type of {listed(untyped)}."
    if unnamed:
        yield f"A contract cannot name {listed(map(repr, unnamed))}."
