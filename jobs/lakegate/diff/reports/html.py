"""A diff as HTML that needs no script and fetches nothing."""

from functools import cache, partial

from lakegate.diff.reports import summary
from lakegate.reports.templating import report_environment
from lakegate.results.diff import Diff

_environment = cache(partial(report_environment, __package__))


def diff_page(diff: Diff) -> str:
    return _environment().get_template("diff_page.html").render(diff=diff, words=summary)


def diff_fragment(diff: Diff) -> str:
    """For a notebook's cell."""
    return _environment().get_template("diff.html").render(diff=diff, words=summary)
