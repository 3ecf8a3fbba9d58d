"""A run or a receipt as HTML that needs no script and fetches nothing."""

from functools import cache

from lakegate.reports.templating import report_environment
from lakegate.results import Run
from lakegate.results.receipt import Receipt

_environment = cache(report_environment)


def run_page(run: Run) -> str:
    return _environment().get_template("run_page.html").render(run=run)


def run_fragment(run: Run) -> str:
    """For a notebook's cell. Its styles apply to nothing outside it."""
    return _environment().get_template("run.html").render(run=run)


def receipt_fragment(receipt: Receipt) -> str:
    return _environment().get_template("receipt.html").render(receipt=receipt)
