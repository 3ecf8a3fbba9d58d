"""Lint passes for the contracts, which find the problems that only show once the files are decoded."""

from datetime import date

from lakegate.config.lint.environments import lint_environments
from lakegate.config.lint.events import lint_events
from lakegate.config.lint.orchestration import lint_orchestration
from lakegate.contracts.lint.checks import lint_checks
from lakegate.contracts.lint.consistency import lint_consistency
from lakegate.contracts.lint.delivery import lint_delivery
from lakegate.contracts.lint.diff import lint_diff
from lakegate.contracts.lint.monitor import lint_monitor
from lakegate.contracts.lint.tables import lint_tables
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.waivers import waive_finding
from lakegate.results import Finding, Severity

_WITHIN_FILES = (
    lint_checks,
    lint_tables,
    lint_delivery,
    lint_diff,
    lint_monitor,
    lint_environments,
    lint_events,
    lint_orchestration,
)


def lint(metadata: Metadata, today: date, across_files: bool = True) -> list[Finding]:
    findings = [finding for lint_pass in _WITHIN_FILES for finding in lint_pass(metadata)]
    # These errors make a contract impossible to run, so no exception waives them.
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    waivable = [finding for finding in findings if finding.severity is not Severity.ERROR]
    if across_files:
        waivable += lint_consistency(metadata)
    return errors + [waive_finding(metadata.waivers, finding, today) for finding in waivable]
