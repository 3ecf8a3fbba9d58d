"""`Files/lakegate` in the evidence lakehouse, where clients and jobs leave files for each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol, Self
from urllib.parse import quote

from lakegate.errors import LakegateError
from lakegate.fabric.client.onelake import FileEntry
from lakegate.wording import counted

FOLDER = "Files/lakegate"


class FileSystem(Protocol):
    """OneLake's API on a client, and Spark's file system in a job."""

    def read(self, url: str) -> bytes | None: ...
    def write(self, url: str, data: bytes) -> None: ...
    def delete(self, url: str) -> None: ...
    def entries(self, url: str) -> Iterator[FileEntry]: ...


@dataclass(frozen=True)
class SharedFolder:
    url: str

    @classmethod
    def containing(cls, url: str) -> Self:
        """The shared folder that a URL from one of the methods below is in."""
        return cls(url.rsplit("/", 2)[0])

    def deployment(self, env: str | None) -> str:
        return f"{self.url}/deployed/{quote(env or 'default', safe='').replace('%', '_')}.json"

    def contracts(self, payload_hash: str) -> str:
        return f"{self.url}/contracts/{payload_hash}.json"

    def payload(self, name: str) -> str:
        return f"{self.url}/payloads/{name}.json"

    def job_spec(self, run_id: str) -> str:
        return self.payload(f"{run_id}.order")

    def result(self, name: str) -> str:
        return f"{self.url}/results/{name}.json"

    def delete_old_files(self, files: FileSystem, keep_days: int, progress: Callable[[str], None]) -> None:
        """Delete old payloads and results. The deployed contracts stay, and a failure here fails no run."""
        if not keep_days:
            return
        now = datetime.now(UTC)
        try:
            old = [
                f"{folder}/{entry.name}"
                for folder in (f"{self.url}/payloads", f"{self.url}/results")
                for entry in files.entries(folder)
                if not entry.is_folder and entry.name.endswith(".json") and (now - entry.modified).days >= keep_days
            ]
            for url in old:
                files.delete(url)
        except LakegateError as error:
            progress(f"Old payload and result files were left in place. {error}")
            return
        if old:
            progress(f"Deleted {counted(len(old), 'file')} older than {counted(keep_days, 'day')}.")
