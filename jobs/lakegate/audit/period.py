"""The period that `--from` and `--to` give."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.evidence.records import Records, among, between, equal
from lakegate.evidence.tables import NOT_PULL_REQUEST, RunRow
from lakegate.lakehouse.quoting import all_of
from lakegate.results.run import PULL_REQUEST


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
        raise UsageError(f"--to {last} is not after --from {first}.")
    return Period(start, end)


def production_results(records: Records, period: Period) -> str:
    """A SQL condition for the period's results, without those of pull requests' runs."""
    # Results of format 1 have no trigger of their own, and an audit reaches back to them.
    wanted = all_of([period.of(), equal(trigger=PULL_REQUEST)])
    proposed = [row["run_id"] for row in records.query(RunRow, f"SELECT run_id FROM records WHERE {wanted}")]
    return all_of([period.of(), NOT_PULL_REQUEST, f"trigger IS NOT NULL OR NOT ({among('run_id', proposed)})"])
