"""The text of a contracts folder: what is loaded, sent to Fabric, and stored with each run."""

import hashlib
import subprocess
from collections.abc import Mapping
from json import detect_encoding
from pathlib import Path

import msgspec
from msgspec import Struct

from lakegate.contracts.files import file_kind
from lakegate.errors import LakegateError, UsageError
from lakegate.results import Finding, InvalidMetadata

MAX_BYTES = 32 * 1024 * 1024
FORMAT = 1


class Payload(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    files: dict[str, str]
    """The text of each file, by its path inside the folder."""
    folder: str = "contracts"
    """The prefix that findings put before those paths."""
    commit: str | None = None

    @property
    def hash(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.files, order="sorted")).hexdigest()

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_json(cls, data: bytes | str) -> "Payload":
        try:
            if msgspec.json.decode(data, type=_Header).format > FORMAT:
                raise LakegateError("These contracts were packed by a newer Lakegate. Run `lakegate deploy` again.")
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise LakegateError(f"The contract payload is damaged: {error}.") from None

    @classmethod
    def from_bytes(cls, files: Mapping[str, bytes], folder: str, commit: str | None = None) -> "Payload":
        """Raises `InvalidMetadata` if the files are too large, or are not Unicode."""
        _refuse_past_limit({path: len(data) for path, data in files.items()}, folder)
        texts, problems = {}, []
        for path, data in sorted(files.items()):
            # An unknown file may hold anything, even a secret, so only its name is kept.
            data = data if file_kind(path) else b""
            try:
                texts[path] = data.decode(detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
            except UnicodeDecodeError as error:
                line = data.count(b"\n", 0, error.start) + 1
                message = "This line is not UTF-8. Save the file as UTF-8."
                problems.append(Finding(code="invalid-yaml", file=f"{folder}/{path}", line=line, message=message))
        if problems:
            raise InvalidMetadata(problems)
        return cls(files=texts, folder=folder, commit=commit)

    @classmethod
    def from_folder(cls, folder: Path) -> "Payload":
        if not folder.is_dir():
            advice = "Start one with `lakegate init`, or give its path with --contracts (contracts= in Python)."
            raise UsageError(f"There is no contracts folder at {folder}. {advice}")
        found = {path.relative_to(folder).as_posix(): path for path in (*folder.iterdir(), *_registry_files(folder))}
        paths = {name: path for name, path in found.items() if is_payload_file(name) and path.is_file()}
        _refuse_past_limit({name: path.stat().st_size for name, path in paths.items()}, folder.as_posix())
        files = {name: path.read_bytes() for name, path in paths.items()}
        return cls.from_bytes(files, folder.as_posix(), _commit_of(folder))


class _Header(Struct):
    format: int


def is_payload_file(path: str) -> bool:
    """YAML beside the known files is read too, so that a misspelt file name can be reported."""
    return file_kind(path) is not None or ("/" not in path and path.lower().endswith((".yml", ".yaml")))


def _registry_files(folder: Path) -> list[Path]:
    return [path for child in folder.iterdir() if child.name.lower() == "table_registry" for path in child.rglob("*")]


def _refuse_past_limit(sizes: Mapping[str, int], folder: str) -> None:
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        message = f"The metadata may have at most {MAX_BYTES // 2**20} MB in all, and this is its largest file."
        raise InvalidMetadata([Finding(code="past-limit", file=f"{folder}/{largest}", message=message)])


def _commit_of(folder: Path) -> str | None:
    """Returns the checked-out commit, with `-dirty` if tracked files differ from it, or None outside git."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
