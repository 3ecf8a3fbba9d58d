"""The period that `--from` and `--to` give."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.evidence.records import between


class Period(NamedTuple):
    start: datetime
    end: datetime
    """The first moment after the period."""

    def of(self, column: str = "started_at") -> str:
        return between(column, self.start, self.end)


def period(first: str | None, last: str | None) -> Period:
    """A last day with no time is included whole."""
    start = datetime.min.replace(tzinfo=UTC) if first is None else as_utc(first)
    end = datetime.max.replace(tzinfo=UTC) if last is None else as_utc(last)
    if last and not re.search(r"\d[T:]\d", last, re.IGNORECASE) and end.time() == time():
        with suppress(OverflowError):
            end += timedelta(days=1)
    if end <= start:
        raise UsageError(f"The end, {last}, is not after the start, {first}.")
    return Period(start, end)
