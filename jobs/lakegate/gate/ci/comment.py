"""The one comment that Lakegate keeps on a pull request."""

from collections.abc import Iterable

MARKER = "<!-- lakegate -->"
MAX_LENGTH = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

_NO_VERDICT = "## Lakegate: no verdict\n\nThe gate did not finish. The log of the run says why."
_CUT = "\n\nThe rest is in the log of the run."


def comment_body(reports: Iterable[str]) -> str:
    """Joins the reports. With no report the comment says so, so that an earlier result is not taken for this one."""
    text = "\n\n".join(filter(None, map(str.strip, reports))) or _NO_VERDICT
    if len(text) > MAX_LENGTH:
        text = text[:MAX_LENGTH].rpartition("\n")[0] + _CUT
    return f"{MARKER}\n{text}"
