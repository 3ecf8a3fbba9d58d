"""The Jinja2 setup that all of Lakegate's HTML shares. Everything that a template prints is escaped."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lakegate.reports import run_summary
from lakegate.reports.band_chart import band_charts
from lakegate.reports.escaping import one_line
from lakegate.wording import counted

if TYPE_CHECKING:
    from jinja2 import Environment


def template_environment(*packages: str, **options: Any) -> Environment:
    """An environment that finds templates in the `templates` folder of each package."""
    import jinja2  # Imported here, so that commands that write no HTML do not load it.

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        **options,
    )
    environment.filters["counted"] = counted
    environment.filters["band_charts"] = band_charts
    environment.globals["summary"] = run_summary
    return environment


def report_environment(*packages: str) -> Environment:
    """For reports, which may be printed to a terminal or a CI log, and so also lose control characters."""
    return template_environment(*packages, __package__, finalize=_without_control_characters)


def _without_control_characters(value: object) -> object:
    # What a macro returns is a subclass of str, and has been through here already.
    return one_line(value) if type(value) is str else value
