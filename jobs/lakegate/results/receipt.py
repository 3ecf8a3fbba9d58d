"""What became of the rows of a publication, a replay or a disposal."""

from typing import Any

from msgspec import Struct, json

from lakegate.errors import LakegateError
from lakegate.results.run import CheckResult
from lakegate.results.status import Status, worst


class Receipt(Struct, frozen=True, kw_only=True):
    """`rows_in` is `accepted` + `rejected` + `blocked`. In a replay, all but the accepted rows stay held."""

    run_id: str
    table: str
    batch_id: str | None = None
    rows_in: int = 0
    accepted: int = 0
    rejected: int = 0
    blocked: int = 0
    superseded: int = 0
    """Rows that were held before, and that this publication made obsolete."""
    already_published: bool = False
    dry_run: bool = False
    delta_version: int | None = None
    """The version that was written, if any."""
    quarantine: str | None = None
    checks: tuple[CheckResult, ...] = ()

    @property
    def status(self) -> Status:
        return worst([Status.PASSED, *(check.status for check in self.checks)])

    @property
    def summary(self) -> str:
        counts = (
            f"{self.rows_in:,} in, {self.accepted:,} accepted, {self.rejected:,} rejected, {self.blocked:,} blocked"
        )
        remarks = {
            f"version {self.delta_version}": self.delta_version is not None,
            f"{self.superseded:,} held earlier now superseded": self.superseded,
            "already published": self.already_published,
            "dry run": self.dry_run,
        }
        batch = "" if self.batch_id is None else f", batch {self.batch_id}"
        return "; ".join([f"{self.table}{batch}: {counts}", *(remark for remark, holds in remarks.items() if holds)])

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "run_id": self.run_id, "status": self.status.value, **json.decode(json.encode(self))}


class Disposal(Struct, frozen=True, kw_only=True):
    """How many rows a discard or a purge took."""

    run_id: str
    table: str
    rows: int
    dry_run: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **json.decode(json.encode(self))}


class PublicationBlocked(LakegateError):
    """A batch broke its contract. `receipt` says how, and whether anything was written: only with `write=`."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt
        self.exit_code = receipt.status.exit_code
        if receipt.delta_version is None:
            outcome = f"The batch for {receipt.table} is blocked, and nothing was published:"
        else:
            outcome = (
                f"The batch is in version {receipt.delta_version} of {receipt.table}, which then failed its checks:"
            )
        causes = [check for check in receipt.checks if check.status.blocks]
        if any(check.name == "max_quarantine" for check in causes):
            causes += [check for check in receipt.checks if _holds_rows(check)]
        lines = [f"{check.name}: {check.message}" for check in causes[:20]]
        lines += [f"The bad rows are in {receipt.quarantine}."] if receipt.quarantine else []
        lines += ["Mend the cause, and publish the batch again."] if receipt.delta_version is None else []
        super().__init__("\n  ".join([outcome, *lines]))


def _holds_rows(check: CheckResult) -> bool:
    return check.on_fail == "quarantine" and check.status is Status.WARNED and bool(check.bad_rows)


class PublicationUnknown(LakegateError):
    """The table's history could not be read, so nobody knows yet whether the batch is in it."""


class PublicationUnsettled(LakegateError):
    """The batch is in the table, but its records are unfinished. The next publication finishes them."""


class BatchConflict(LakegateError):
    """A batch id was already used for other rows."""

    exit_code = 1
