"""What happened to the rows of a publication, a replay, a discard or a purge, and the errors that it can raise."""

from typing import Any

from msgspec import Struct, json

from lakegate.errors import LakegateError
from lakegate.results.run import CheckResult
from lakegate.results.status import Status, worst
from lakegate.wording import counted

NO_ROW_CHANGED: dict[str, Any] = {"inserted": 0, "updated": 0, "deleted": 0}


def rejects_rows(check: CheckResult) -> bool:
    """Whether a check's bad rows are kept out of the table. It has the status `warned`, as an advisory warning has."""
    keeps_out = check.on_fail == "quarantine" or check.kind == "constraint"
    return keeps_out and check.status is Status.WARNED and bool(check.bad_rows)


class Receipt(Struct, frozen=True, kw_only=True):
    """`rows_in` is `accepted` + `rejected` + `blocked`. In a replay, all but the accepted rows stay held."""

    run_id: str
    table: str
    batch_id: str | None = None
    rows_in: int = 0
    accepted: int = 0
    rejected: int = 0
    blocked: int = 0
    inserted: int | None = None
    updated: int | None = None
    deleted: int | None = None
    """What happened to the table's own rows. The three are None after `write=`, and for a batch of format 1."""
    superseded: int = 0
    """Rows that were held before, and that this publication made obsolete."""
    already_published: bool = False
    replaced: bool = False
    """Whether a later overwrite has taken the place of a batch that was already published."""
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
        advisories = sum(check.status is Status.WARNED and not rejects_rows(check) for check in self.checks)
        remarks = {
            f"{self.inserted or 0:,} inserted, {self.updated or 0:,} updated, {self.deleted or 0:,} deleted": (
                self.updated or self.deleted or self.inserted not in (None, self.accepted)
            ),
            f"version {self.delta_version}": self.delta_version is not None,
            "the rejected rows are quarantined": self.rejected and not (self.dry_run or self.already_published),
            counted(advisories, "advisory warning"): advisories,
            f"{counted(self.superseded, 'held row')} superseded": self.superseded,
            "already published": self.already_published,
            "since replaced by a later overwrite": self.replaced,
            "dry run": self.dry_run,
        }
        batch = "" if self.batch_id is None else f", batch {self.batch_id}"
        return "; ".join([f"{self.table}{batch}: {counts}", *(text for text, applies in remarks.items() if applies)])

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "run_id": self.run_id, "status": self.status.value, **json.decode(json.encode(self))}


class Disposal(Struct, frozen=True, kw_only=True):
    """How many rows were discarded or purged."""

    run_id: str
    table: str
    rows: int
    remembered_changes: int = 0
    """How many deletes, and changes that made no version, a purge erased."""
    gave_up_batch: bool = False
    """Whether a discard closed a batch that was blocked and never loaded."""
    dry_run: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **json.decode(json.encode(self))}


class PublicationBlocked(LakegateError):
    """A batch broke its contract. `receipt` says how, and has a `delta_version` if its rows are in the table."""

    def __init__(self, receipt: Receipt, advice: str | None = None, again: str = "publish the batch again") -> None:
        self.receipt = receipt
        self.exit_code = receipt.status.exit_code
        if receipt.dry_run:
            outcome = f"The batch for {receipt.table} would be blocked:"
        elif receipt.delta_version is None:
            outcome = f"The batch for {receipt.table} is blocked, and nothing was published:"
        else:
            outcome = (
                f"The batch is in version {receipt.delta_version} of {receipt.table}, which then failed its checks:"
            )
        causes = [check for check in receipt.checks if check.status.blocks]
        if any(check.name == "max_quarantine" for check in causes):
            causes += [check for check in receipt.checks if rejects_rows(check)]
        lines = [f"{check.name}: {check.message}" for check in causes[:20]]
        lines += [f"The bad rows are in {receipt.quarantine}."] if receipt.quarantine else []
        lines += [advice] if advice else []
        lines += [f"Fix the cause, and {again}."] if receipt.delta_version is None and not receipt.dry_run else []
        super().__init__("\n  ".join([outcome, *lines]))


class PublicationUnknown(LakegateError):
    """It is not yet known whether the whole batch is in the table. The message says how to resolve that."""


class PublicationUnsettled(LakegateError):
    """The batch is in the table, but its records are unfinished. The next publication finishes them."""


class BatchConflict(LakegateError):
    """A batch id was already used for other rows, or for rows of which the table now has only some."""

    exit_code = 1
