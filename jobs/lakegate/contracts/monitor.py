"""A contract's `monitor`: which of its table's metrics are compared with their own history."""

import re
from contextlib import suppress
from datetime import date
from enum import StrEnum
from typing import Annotated

from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import ScalarParser, parse_date


class MonitoredMetric(StrEnum):
    ROWS = "rows"
    NULLS = "nulls"
    MEAN = "mean"
    VALUES = "values"


class Sensitivity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class OnAnomaly(StrEnum):
    WARN = "warn"
    BLOCK = "block"


def _parse_skipped_day(text: str) -> str:
    if not (yearly := re.fullmatch(r"(\d\d?)-(\d\d?)", text)):
        return parse_date(text).isoformat()
    with suppress(ValueError):
        return f"{date(2000, int(yearly[1]), int(yearly[2])):%m-%d}"
    raise ValueError(f"{text!r} is not a day of the year. Write the month first, as in 12-25")


class Monitor(MetadataModel, frozen=True, kw_only=True):
    by: Annotated[str | None, "The column with each row's day. Without it, runs are compared."] = None
    metrics: Annotated[tuple[MonitoredMetric, ...], "All four, by default."] = tuple(MonitoredMetric)
    columns: Annotated[tuple[str, ...], "The columns to watch. All, if none is named."] = ()
    sensitivity: Annotated[Sensitivity, "A higher one finds smaller changes, and raises more false alarms."] = (
        Sensitivity.MEDIUM
    )
    skip_days: Annotated[
        tuple[Annotated[str, ScalarParser(_parse_skipped_day)], ...], "Dates, or 12-25 for every year."
    ] = ()
    on_fail: Annotated[OnAnomaly, "block fails a check, and keeps a batch out."] = OnAnomaly.WARN

    def skips(self, day: date) -> bool:
        return bool(self.skip_days) and (day.isoformat() in self.skip_days or day.isoformat()[5:] in self.skip_days)
