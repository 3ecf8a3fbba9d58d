"""JSON lines: appended to one file, or as a new file in a folder each time, which needs no lock and suits OneLake."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lakegate.config.events import is_single_file
from lakegate.events.message import Message
from lakegate.events.sinks import Sender, SinkContext, SinkUnavailable


@dataclass(frozen=True)
class JsonLines(Sender):
    target: str
    project: Path

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        return [list(messages)] if messages else []

    def send(self, batch: list[Message], timeout: float) -> None:
        lines = "".join(f"{message.event.body}\n" for message in batch).encode()
        new_file = f"{datetime.now(UTC):%Y-%m-%d/%H%M%S%f}-{uuid4().hex[:8]}.jsonl"
        if self.target.startswith("abfss://"):
            _write_to_onelake(f"{self.target.rstrip('/')}/{new_file}", lines)
            return
        path = self.project / Path(self.target.replace("\\", "/")).expanduser()
        try:
            if is_single_file(self.target):
                _append(path, lines, timeout)
            else:
                _create(path / new_file, lines)
        except OSError as error:
            raise SinkUnavailable(f"{self.target} could not be written: {error.strerror or 'it is locked'}.") from None


def open_sink(target: str, context: SinkContext) -> Sender:
    return JsonLines(target, context.project)


def _append(path: Path, lines: bytes, timeout: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), timeout), path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        # A writer that died may have left half a line, which must not spoil the next.
        file.write(lines if file.read(1) in (b"", b"\n") else b"\n" + lines)


def _create(path: Path, lines: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lines)


def _write_to_onelake(url: str, lines: bytes) -> None:
    from lakegate.fabric.client.onelake import OneLake
    from lakegate.fabric.client.sign_in import own_identity

    OneLake(own_identity()).write(url, lines)
