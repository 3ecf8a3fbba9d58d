"""What the gate's JSON report hands to `--from-gate`, in `check` and `diff`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from lakegate.errors import UsageError
from lakegate.guids import GUID
from lakegate.results.findings import Finding

OVERRIDE_KEYS = ("notebook_workspace_id", "lakehouse_workspace_id", "lakehouse_id")


class GateOutput(Struct, frozen=True, kw_only=True):
    affected: tuple[str, ...]
    scope: tuple[str, ...]
    """Empty when the change touches no governed table, which leaves nothing to check."""
    overrides: dict[str, Annotated[str, Meta(pattern=rf"\A{GUID}\Z")]] = {}
    """As the description gave them. They must be checked against the allow-lists before they are used."""
    changed_at: datetime | None = None
    findings: tuple[Finding, ...] = ()
    format: Literal[1] = 1

    @property
    def logic_changes(self) -> dict[tuple[str | None, str], str]:
        """Where the logic of a column has changed, by its table and its name in lower case."""
        changes = (each for each in self.findings if each.code == "logic-changed")
        return {(each.table, each.column.lower()): each.place for each in changes if each.column}


def read_gate_output(path: Path) -> GateOutput:
    advice = "Write one with `lakegate gate --format json`."
    try:
        # json reads the byte-order marks and the UTF-16 that PowerShell's `>` writes.
        gate_output = msgspec.convert(json.loads(path.read_bytes()), GateOutput)
    except OSError as error:
        raise UsageError(f"The gate's report {path} cannot be read: {error.strerror}. {advice}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is not a report of the gate: {error}. {advice}") from None
    if unknown := gate_output.overrides.keys() - set(OVERRIDE_KEYS):
        raise UsageError(f"{path} is not a report of the gate: {min(unknown)} is not an override. {advice}")
    return gate_output
