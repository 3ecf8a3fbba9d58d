"""How results show in a notebook."""

import sys
import time
from collections.abc import Callable

from lakegate.reports.run_html import receipt_fragment, run_fragment
from lakegate.reports.run_text import receipt_lines, run_lines
from lakegate.results import Run
from lakegate.results.receipt import Receipt

_QUIET_SECONDS = 30


class NotebookRun(Run, frozen=True, kw_only=True):
    """A run that shows as a table."""

    def _repr_html_(self) -> str:
        return run_fragment(self)

    def __str__(self) -> str:
        return "\n".join(line.plain for line in run_lines(self))


class NotebookReceipt(Receipt, frozen=True, kw_only=True):
    """A receipt that shows as a table."""

    def _repr_html_(self) -> str:
        return receipt_fragment(self)

    def __str__(self) -> str:
        return "\n".join(line.plain for line in receipt_lines(self))


def notebook_progress() -> Callable[[str], None]:
    """A progress callback that prints nothing until the run has taken a while."""
    started = time.monotonic()

    def report(message: str) -> None:
        if time.monotonic() - started > _QUIET_SECONDS:
            print(message, file=sys.stderr)

    return report
