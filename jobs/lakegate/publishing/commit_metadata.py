"""The `userMetadata` that an attempt writes into its Delta commits to the governed table.

It is enough to recognise the batch when the ledger is lost, or belongs to another notebook.
"""

import json

from msgspec import DecodeError, Struct, field, to_builtins
from msgspec.json import decode

from lakegate.config.settings import Location
from lakegate.digest import digest


class RecordsAddress(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where a table's ledger and quarantine are. A relative path starts at the table's folder."""

    evidence: Location
    quarantine: Location | None = None
    """None if it is in the table's own lakehouse."""
    table: str
    """A digest of the table's path relative to the evidence, so that a copy of the table does not use its records."""


class CommitMetadata(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Format 1 has the first two fields alone."""

    run_id: str = field(name="lakegate_run_id")
    batch_id: str | None
    kind: str = "publish"
    mode: str | None = None
    scope: str | None = None
    base_version: int | None = None
    accepted: int = 0
    rejected: int = 0
    content: str | None = None
    volatile_columns: tuple[str, ...] = ()
    records: RecordsAddress | None = None
    has_remembered: bool = False
    """Whether the table has remembered changes, so that their loss is noticed."""

    def __str__(self) -> str:
        # Spark would expand a `${...}` in a batch id, since the text goes through a setting.
        return json.dumps(to_builtins(self)).replace("$", "\\u0024")


def read_commit_metadata(commit_metadata: str | None) -> CommitMetadata | None:
    try:
        return decode(commit_metadata or "", type=CommitMetadata)
    except DecodeError:
        return None


def short_hash(content_hash: str) -> str:
    """Any reader of the table sees commit metadata, so this is too short to confirm a guess at a rejected row."""
    rows, _, total = content_hash.partition(":")
    return content_hash if total.startswith("#") else f"{rows}:#{digest(content_hash)[:4]}"
