"""`exceptions.yml`: approved, expiring exceptions to checks and findings."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated

from msgspec.structs import replace

from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import TableName
from lakegate.results import CheckResult, Finding, Severity, Status


class Waiver(MetadataModel, frozen=True, kw_only=True):
    tables: tuple[TableName, ...]
    checks: Annotated[tuple[str, ...], "Check names or finding codes."]
    consumers: Annotated[tuple[str, ...], "Who is affected while the exception applies."] = ()
    compensating_reconciliation: Annotated[str, "What is done instead of the check."]
    residual_risk: str
    owner: str
    approved_by: str
    expires: Annotated[date, "The last day on which the exception applies."]
    reassess: Annotated[date, "The day on which to look at it again."]
    name: str | None = None
    reason: str | None = None

    def covers(self, table: str | None, check: str, today: date) -> bool:
        return today <= self.expires and table in self.tables and check.lower() in map(str.lower, self.checks)

    @property
    def note(self) -> str:
        return f"waived until {self.expires}, approved by {self.approved_by}"


def find_waiver(waivers: Iterable[Waiver], table: str | None, check: str, today: date) -> Waiver | None:
    return next((waiver for waiver in waivers if waiver.covers(table, check, today)), None)


def waive_check(waivers: Iterable[Waiver], table: str, result: CheckResult, today: date) -> CheckResult:
    """Marks a failure as waived if an exception covers it. A check that could not run stays an error."""
    waiver = find_waiver(waivers, table, result.name, today)
    if waiver is None or result.status not in (Status.FAILED, Status.WARNED):
        return result
    return replace(result, status=Status.WAIVED, message=f"{result.message} ({waiver.note})")


def waive_finding(waivers: Iterable[Waiver], finding: Finding, today: date) -> Finding:
    waiver = find_waiver(waivers, finding.table, finding.code, today)
    if waiver is None or finding.severity is Severity.NOTE:
        return finding
    return replace(finding, severity=Severity.NOTE, waived=True, message=f"{finding.message} ({waiver.note})")
