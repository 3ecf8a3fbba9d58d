"""The dashboard's own limit on the age of a good result."""

import os
from datetime import timedelta

from lakegate.errors import UsageError

STALE_VARIABLE = "LAKEGATE_DASHBOARD_STALE_HOURS"


def chosen_stale_after() -> timedelta | None:
    if not (hours := os.environ.get(STALE_VARIABLE, "").strip()):
        return None
    if not (hours.isdecimal() and len(hours) < 6 and int(hours)):
        raise UsageError(f"{STALE_VARIABLE} must be a whole number of hours, from 1 to 99999.")
    return timedelta(hours=int(hours))
