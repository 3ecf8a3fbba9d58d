"""Parsers for the scalar values of the metadata: numbers, dates, times, versions and so on.

YAML's implicit types are not used: a value stays text until the key that it belongs to says what it is. So `NO` can be
Norway, and `1.10` a version. Each parser raises ValueError with a phrase for the person who typed the value.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from msgspec import Struct

from lakegate.contracts.datatypes import DataType, parse_type
from lakegate.contracts.names import table_name
from lakegate.errors import UsageError
from lakegate.wording import did_you_mean

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"[-+]?(\d[\d_]{0,399}\.?\d{0,400}|\.\d{1,400})([eE][-+]?\d{1,3})?", re.ASCII)
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d %Y", "%b %d %Y")


class Allowance(Struct, frozen=True):
    """A number of rows, or a percentage of some total."""

    amount: Decimal = Decimal(0)
    is_percentage: bool = False

    def of(self, total: int | Decimal) -> Decimal:
        return self.amount * total / 100 if self.is_percentage else self.amount

    def __str__(self) -> str:
        return f"{self.amount:,f}{'%' if self.is_percentage else ''}"


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def parse_number(text: str) -> Decimal:
    if not is_number(text):
        advice = ". Write it without thousands separators, and with a point for decimals" if "," in text else ""
        raise ValueError(f"{text!r} is not a number{advice}")
    return Decimal(text.replace("_", ""))


def parse_integer(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError(f"{text!r} could mean {text[:-4]} or {text.replace('.', '')}. Write it without the point")
    number = parse_number(text)
    if number != number.to_integral_value():
        raise ValueError(f"{text!r} is not a whole number")
    return int(number)


def parse_boolean(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise ValueError(f"{text!r} is neither true nor false")
    return BOOLEANS[text.lower()]


def parse_date(text: str) -> date:
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", " ").strip(), date_format).date()  # noqa: DTZ007
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    if spelt := re.fullmatch(r"(\d\d?)[./-](\d\d?)[./-](\d{4})", text):
        first, second, year = map(int, spelt.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"{text!r} could be day first or month first. Write it as YYYY-MM-DD")
        with suppress(ValueError):
            return date(year, min(first, second), max(first, second))
    raise ValueError(f"{text!r} is not a date. Write it as YYYY-MM-DD")


def parse_datetime(text: str) -> datetime:
    """Parses a date with an optional time and zone. Without a zone the result is naive."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    return datetime.combine(parse_date(text), time())


def as_utc(moment: datetime | str) -> datetime:
    """Converts a time that was given as an argument to UTC. A time without a zone is taken to be in UTC."""
    try:
        parsed = moment if isinstance(moment, datetime) else parse_datetime(str(moment))
    except ValueError as error:
        raise UsageError(f"{error}, with a time and a zone if you like: 2026-12-24T06:00Z.") from None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def parse_clock(text: str) -> time:
    for clock_format in ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"):
        with suppress(ValueError):
            return datetime.strptime(text.replace(" ", ""), clock_format).time()  # noqa: DTZ007
    raise ValueError(f"{text!r} is not a time of day such as 06:00")


def _parse_allowance(text: str) -> Allowance:
    return Allowance(_not_negative(parse_number)(text[:-1]), True) if text.endswith("%") else _row_allowance(text)


def _parse_margin(text: str) -> Allowance:
    return Allowance(_not_negative(parse_number)(text.removesuffix("%")), text.endswith("%"))


def _row_allowance(text: str) -> Allowance:
    if is_number(text) and 0 < (share := parse_number(text)) < 1:
        raise ValueError(f"{text!r} is not a whole number of rows. For a share, write {(share * 100).normalize():f}%")
    return Allowance(Decimal(_not_negative(parse_integer)(text)))


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in (*available_timezones(), "UTC")}


def _parse_zone(text: str) -> str:
    if text.lower() not in _zones():
        raise ValueError(f"{text!r} is not a time zone such as Europe/Oslo.{did_you_mean(text, _zones().values())}")
    return _zones()[text.lower()]


def _parse_version(text: str) -> str:
    if not re.fullmatch(r"[vV]?\d{1,9}(\.\d+){0,2}([-+][\w.+-]+)?", text):
        raise ValueError(f"{text!r} is not a version such as 2.1.0")
    return text


def _not_negative(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parse_not_negative(text: str) -> Any:
        if (number := parse(text)) < 0:
            raise ValueError(f"{text!r} is negative")
        return number

    return parse_not_negative


@dataclass(frozen=True, eq=False)
class ScalarParser:
    """Parses one kind of scalar from its text, and describes it for the JSON Schema."""

    parse: Callable[[str], Any]
    schema: dict[str, Any] = field(default_factory=lambda: {"type": "string"})
    keeps_spaces: bool = False


_ANY_SCALAR = {"type": ["string", "number", "boolean"]}
_AMOUNT = {"minimum": 0, "pattern": r"^[\d.]+ ?%?$"}

SCALAR_PARSERS: dict[Any, ScalarParser] = {
    str: ScalarParser(str, _ANY_SCALAR),
    bool: ScalarParser(parse_boolean, {"type": "boolean"}),
    int: ScalarParser(parse_integer, {"type": "integer"}),
    Decimal: ScalarParser(parse_number, {"type": "number"}),
    date: ScalarParser(parse_date),
    time: ScalarParser(parse_clock),
    DataType: ScalarParser(parse_type),
    Allowance: ScalarParser(_parse_allowance, {"type": ["integer", "string"], **_AMOUNT}),
}

Count = Annotated[int, ScalarParser(_not_negative(parse_integer), {"type": "integer", "minimum": 0})]
Hours = Annotated[Decimal, ScalarParser(_not_negative(parse_number), {"type": "number", "minimum": 0})]
Margin = Annotated[Allowance, ScalarParser(_parse_margin, {"type": ["number", "string"], **_AMOUNT})]
TableName = Annotated[str, ScalarParser(table_name)]
Verbatim = Annotated[str, ScalarParser(str, _ANY_SCALAR, keeps_spaces=True)]
Version = Annotated[str, ScalarParser(_parse_version, {"type": ["string", "number"]})]
Zone = Annotated[str, ScalarParser(_parse_zone)]
