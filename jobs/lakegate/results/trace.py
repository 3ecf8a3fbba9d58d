"""What `trace` finds: versions of tables, and which was made from which."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, json

from lakegate.results.status import Status


class Origin(StrEnum):
    PUBLISH = "publish"
    REPLAY = "replay"
    RESTORE = "restore"
    FILES = "files"
    """A folder, which has no versions."""
    OUTSIDE = "outside"
    UNSETTLED = "unsettled"
    """The commit's metadata names a run, but the ledger does not have that run as committed."""
    UNKNOWN = "unknown"
    """Neither the ledger nor what is left of the table's history has it."""


class Job(Struct, frozen=True, kw_only=True):
    """The run that wrote a version."""

    run_id: str
    status: Status
    batch_id: str | None
    mode: str | None
    accepted: int
    rejected: int
    by: str
    parameters: dict[str, str]
    code_version: str | None
    contract_version: str | None


class Input(Struct, frozen=True, kw_only=True):
    table: str
    version: int | None
    how: Literal["pinned", "observed", "declared", "held", "restored"]
    """`held` leads from a replay to the publication that rejected its rows, and `restored` back from a RESTORE."""
    step: int | None = None
    """The index in `Trace.steps` of the version whose rows these are, if the trace goes there."""

    @property
    def was_read(self) -> bool:
        """A job that declares an input with its version has read it, though Lakegate could not see that."""
        return self.how != "declared" or self.version is not None


class TraceStep(Struct, frozen=True, kw_only=True):
    table: str
    version: int | None
    origin: Origin
    written_at: datetime | None = None
    operation: str | None = None
    job: Job | None = None
    inputs: tuple[Input, ...] = ()
    undeclared: tuple[str, ...] = ()
    """What the job read, though the lineage that it ran with does not say so."""
    unobserved: tuple[str, ...] = ()
    """What that lineage declares, though the job was not seen to read it."""
    earlier_gaps: tuple[int, ...] = ()
    """In a backward trace: earlier versions by other writers, whose rows this one may still contain."""
    certain: bool = True
    """In a forward trace: false if only declared lineage, or a read of an unknown version, leads here."""

    @property
    def is_gap(self) -> bool:
        return self.origin in (Origin.OUTSIDE, Origin.UNSETTLED, Origin.UNKNOWN)


class AffectedVersions(Struct, frozen=True, kw_only=True):
    """The versions of a table that may contain rows made from the traced one."""

    table: str
    first_version: int | None
    replaced_in: int | None = None
    """The version that replaced all its rows, if one has."""


class Trace(Struct, frozen=True, kw_only=True):
    direction: Literal["back", "forward"]
    table: str
    version: int | None
    steps: tuple[TraceStep, ...]
    """The traced version comes first."""
    reach: tuple[AffectedVersions, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def gaps(self) -> int:
        found = {(step.table, step.version) for step in self.steps if step.is_gap}
        return len(found | {(step.table, version) for step in self.steps for version in step.earlier_gaps})

    @property
    def differences(self) -> int:
        return len({(step.table, source) for step in self.steps for source in (*step.undeclared, *step.unobserved)})

    def to_dict(self) -> dict[str, Any]:
        fields = json.decode(json.encode(self))
        for step, step_fields in zip(self.steps, fields["steps"], strict=True):
            step_fields["gap"] = step.is_gap
        return {"format": 1, **fields, "gaps": self.gaps, "differences": self.differences}
