"""Reviews `exceptions.yml`: reports exceptions that have expired, are due for reassessment, or are new."""

from collections.abc import Iterator
from datetime import date

from lakegate.contracts import Metadata
from lakegate.contracts.waivers import Waiver
from lakegate.results import Finding, Severity
from lakegate.wording import listed


def review_exceptions(base: Metadata, head: Metadata, today: date) -> Iterator[Finding]:
    """No exception waives these findings."""
    earlier = set(base.waivers)
    for index, waiver in enumerate(head.waivers):
        subject = f"exception for {listed(waiver.checks)} on {listed(waiver.tables)}"
        table = waiver.tables[0] if len(waiver.tables) == 1 else None
        for code, severity, key, message in _remarks(waiver, subject, waiver not in earlier, today):
            yield head.finding(code, message, ("exceptions", index, key), severity, table)


def _remarks(waiver: Waiver, subject: str, is_new: bool, today: date) -> Iterator[tuple[str, Severity, str, str]]:
    if waiver.expires < today:
        message = f"The {subject} expired on {waiver.expires}. Its owner, {waiver.owner}, must remove or renew it."
        yield "exception-expired", Severity.ERROR, "expires", message
        return
    if is_new:
        message = (
            f"This change adds or edits an {subject}, until {waiver.expires}. "
            f"Confirm that {waiver.approved_by} approved it."
        )
        yield "exception-added", Severity.WARNING, "tables", message
    if waiver.reassess <= today:
        message = f"The {subject} was due to be reassessed by {waiver.owner} on {waiver.reassess}."
        yield "exception-due", Severity.WARNING, "reassess", message
