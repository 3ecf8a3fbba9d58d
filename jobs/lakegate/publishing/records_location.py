"""Where a table's ledger and quarantine are, when notebooks with different default lakehouses publish to it."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from lakegate.config.settings import Location
from lakegate.digest import digest
from lakegate.evidence.tables import PublicationRow
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.resolver import TableResolver
from lakegate.publishing.commit_metadata import RecordsAddress
from lakegate.publishing.history import History
from lakegate.publishing.table_identity import relative_path
from lakegate.quarantine.location import quarantine_address

_MAX_COMMITS_READ = 100


def records_address(resolver: TableResolver, table_path: str) -> RecordsAddress | None:
    """The location of the ledger and the quarantine, as it is written into commit metadata."""
    if (locations := resolver.record_locations()) is None:
        return None
    evidence, quarantine = locations
    return RecordsAddress(
        evidence=_relative(evidence, table_path),
        quarantine=_relative(quarantine, table_path) if quarantine else None,
        table=_location_digest(table_path, evidence),
    )


def records_resolver(
    resolver: TableResolver, table: str, table_path: str, history: History, exists: Callable[[Address], bool]
) -> TableResolver:
    """A resolver for the ledger and the quarantine, which stay where the table's last publisher kept them.

    This publisher uses its own location only if its environment names one, or if it already has quarantined rows of the
    table there.
    """
    newest = () if resolver.names_evidence else islice(history.back_from(), _MAX_COMMITS_READ)
    metadata = next((commit.metadata for commit in newest if commit.metadata), None)
    if metadata is None or (address := metadata.records) is None or address == records_address(resolver, table_path):
        return resolver
    evidence = _resolved(address.evidence, table_path)
    if address.table != _location_digest(table_path, evidence):
        return resolver
    theirs = resolver.with_records_in(
        evidence, _resolved(address.quarantine, table_path) if address.quarantine else None
    )
    own_quarantine, their_quarantine = (quarantine_address(each, table) for each in (resolver, theirs))
    if own_quarantine != their_quarantine and exists(own_quarantine):
        return resolver
    with suppress(Exception):  # This identity may have no access there. The commit metadata must then suffice.
        if exists(theirs.evidence(PublicationRow.TABLE)):
            return theirs
    return resolver


def _location_digest(table_path: str, evidence: Location) -> str:
    return digest(relative_path(table_path, evidence.path or "") or table_path)


def _relative(location: Location, table_path: str) -> Location:
    return replace(location, path=relative_path(location.path or "", table_path) or location.path)


def _resolved(location: Location, table_path: str) -> Location:
    if not (path := location.path or "").startswith("."):
        return location
    start = len(scheme[0]) if (scheme := re.match(r"\w{2,}:/*", table_path)) else 0
    return replace(location, path=table_path[:start] + posixpath.normpath(f"{table_path[start:]}/{path}"))
