"""The contracts that earlier runs ran with, from their payloads."""

from collections.abc import Collection

from lakegate.contracts import Metadata, Payload
from lakegate.contracts.files import file_kind
from lakegate.contracts.loading import decode_metadata
from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import PayloadRow


class StoredContracts:
    """One payload differs from the next in a file or two, so each distinct file is parsed once."""

    def __init__(self, records: Records, current: Payload) -> None:
        self._records = records
        self._payloads: dict[str, Payload | None] = {current.hash: current}
        self._parsed: dict[tuple[str, str], Metadata] = {}

    def load(self, hashes: Collection[str]) -> list[str]:
        """Read these payloads in one query, and return the hashes that are not on record."""
        if unread := set(hashes) - self._payloads.keys():
            rows = self._records.rows(PayloadRow, among("payload_hash", unread))
            self._payloads |= dict.fromkeys(unread) | {row.payload_hash: Payload.from_json(row.payload) for row in rows}
        return [each for each in hashes if self._payloads[each] is None]

    def files(self, payload_hash: str | None, kind: str) -> list[Metadata]:
        """Parse each of a payload's files of one kind, such as `table_lineage`."""
        if payload_hash is None:
            return []
        self.load([payload_hash])
        payload = self._payloads[payload_hash]
        files = [(path, text) for path, text in payload.files.items() if file_kind(path) == kind] if payload else []
        for path, text in files:
            if (path, text) not in self._parsed:
                self._parsed[path, text], _ = decode_metadata(Payload(files={path: text}))
        return [self._parsed[file] for file in files]
