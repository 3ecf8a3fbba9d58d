"""Rows that are for no day that a monitor judges. If their number jumps, the days' metrics are not the whole story."""

from collections.abc import Iterator, Mapping
from datetime import date
from statistics import median

from lakegate.contracts.monitor import Monitor
from lakegate.monitors.baseline import HISTORY_NEEDED
from lakegate.monitors.outcome import breach_of
from lakegate.monitors.totals import Totals
from lakegate.results import CheckResult
from lakegate.wording import counted

_RARE = 0.001
"""A table with a larger share, such as one of bookings, has them as a matter of course."""
_LEAST_SHARE_OF_A_DAY = 0.05
_BY_CHANCE = 2


def undated_check(settings: Monitor, days: Mapping[date, Totals], earlier: int, gained: int) -> Iterator[CheckResult]:
    """The table had `earlier` such rows."""
    sizes = [each.rows for each in days.values()]
    if len(sizes) < HISTORY_NEEDED or earlier > _RARE * sum(sizes):
        return
    if gained > max(_LEAST_SHARE_OF_A_DAY * median(sizes), earlier, _BY_CHANCE):
        found = f"{counted(gained, 'new row')} where {settings.by} is null, no date, or in the future"
        yield breach_of(settings, "dates", f"{found}; the table had {earlier:,}")
