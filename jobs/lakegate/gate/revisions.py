"""The two revisions that the gate compares: the head (the working tree) and the base (the merge base)."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Self

from msgspec.structs import replace

from lakegate.contracts import Metadata, Payload
from lakegate.contracts.files import file_kind
from lakegate.contracts.loading import decode_metadata
from lakegate.contracts.payload import is_payload_file
from lakegate.gate.git import Repository
from lakegate.results import Finding, InvalidMetadata, Severity

_REGISTRY = re.compile(r"(?:(.*)/)?table_registry(?:\.ya?ml|/.+\.ya?ml)", re.IGNORECASE)
_UNREAD_FILE = ("invalid-yaml", "past-limit")
_UNREAD_PART = ("unknown-key", "invalid-value", "missing-key", "duplicate-key")


@dataclass(frozen=True)
class Revisions:
    repository: Repository
    base_name: str
    merge_base: str
    changed_paths: list[str]
    head: Metadata
    base: Metadata
    base_is_complete: bool

    @classmethod
    def since(cls, bases: Sequence[str], repository: Repository, head: Metadata) -> Self:
        name, commit = repository.merge_base(bases)
        changed = repository.changed_since(commit)
        base, is_complete = _read_base(repository, commit, head, changed)
        return cls(repository, name, commit, changed, head, base, is_complete)

    @property
    def governed(self) -> frozenset[str]:
        """The tables governed in either revision, so that a change cannot hide one by removing it from the subset."""
        return self.base.governed | self.head.governed

    @property
    def changed_at(self) -> datetime | None:
        """When a commit last changed something that could change a table's rows."""
        folder = self.head.project / Path(self.head.payload.folder).name

        def is_code(path: str) -> bool:
            return not path.lower().endswith(".md") and not (self.repository.root / path).is_relative_to(folder)

        commits = self.repository.commits_since(self.merge_base)
        return max((at for at, paths in commits if any(map(is_code, paths))), default=None)

    def is_draft(self, table: str) -> bool:
        """The base's mark decides, so that a change cannot exempt itself."""
        contract = self.base.contracts.get(table) or self.head.contracts.get(table)
        return contract is not None and contract.draft

    def is_on_in_base(self) -> bool:
        """Reads `subset.enabled` at the base's tip, since the branch may have started while the gate was off."""
        tip = self.repository.commit(self.base_name)
        if tip == self.merge_base:
            return is_switched_on(self.base)
        folder, files = _base_files(self.repository, tip, self.head, self.changed_paths)
        switch = {name: content for name, content in files.items() if file_kind(name) == "subset_scope"}
        try:
            return is_switched_on(decode_metadata(Payload.from_bytes(switch, folder, tip))[0])
        except InvalidMetadata:
            return True


def is_switched_on(metadata: Metadata) -> bool:
    return metadata.subset is None or metadata.subset.enabled


def read_head(contracts: Path) -> tuple[Repository, Payload]:
    """Reads the working tree's metadata, with paths from the repository's root, as CI annotations need them."""
    payload = Payload.from_folder(contracts)
    repository = Repository.around(contracts)
    return repository, replace(payload, folder=contracts.resolve().relative_to(repository.root).as_posix())


def find_unreadable_tables(head: Metadata, findings: list[Finding]) -> set[str] | None:
    """Returns the tables with an invalid part, which would look like a removal. None means any table."""
    starts: dict[str | None, list[tuple[int, str]]] = {}
    for path, (file, node) in head.origins.items():
        if len(path) == 2 and path[0] == "tables":
            starts.setdefault(file, []).append((node.line, str(path[1])))
    unreadable_tables = set()
    for finding in findings:
        in_registry = file_kind((finding.file or "").removeprefix(f"{head.payload.folder}/")) == "table_registry"
        if finding.code == "missing-file" or (in_registry and finding.code in _UNREAD_FILE):
            return None
        if in_registry and finding.code in _UNREAD_PART and finding.severity is Severity.ERROR:
            in_file = starts.get(finding.file, [])
            if not (after := bisect(in_file, finding.line or 0, key=lambda start: start[0])):
                return None
            unreadable_tables.add(in_file[after - 1][1])
    return unreadable_tables


def _read_base(repository: Repository, commit: str, head: Metadata, changed: list[str]) -> tuple[Metadata, bool]:
    folder, files = _base_files(repository, commit, head, changed)
    try:
        payload = Payload.from_bytes(files, folder, commit)
    except InvalidMetadata:
        return decode_metadata(Payload(files={}, folder=folder))[0], False
    if payload.files == head.payload.files:
        return head, True
    base, findings = decode_metadata(payload)
    return base, not any(finding.code in _UNREAD_FILE for finding in findings)


def _base_files(
    repository: Repository, commit: str, head: Metadata, changed: list[str]
) -> tuple[str, dict[str, bytes]]:
    folder = head.payload.folder
    files = _files_at(repository, commit, folder)
    if "table_registry" not in map(file_kind, files) and (earlier := _earlier_folder(repository, changed)):
        return earlier, _files_at(repository, commit, earlier)
    return folder, files


def _files_at(repository: Repository, commit: str, folder: str) -> dict[str, bytes]:
    names = {
        path: PurePosixPath(path).relative_to(folder).as_posix() for path in repository.files_under(commit, folder)
    }
    files = repository.read(commit, (path for path, name in names.items() if is_payload_file(name)))
    return {names[path]: content for path, content in files.items()}


def _earlier_folder(repository: Repository, changed: list[str]) -> str | None:
    """Returns the folder where the contracts used to be, if this change moves them."""
    gone = (found for path in changed if (found := _REGISTRY.fullmatch(path)) and not (repository.root / path).exists())
    return next((found[1] or "." for found in gone), None)
