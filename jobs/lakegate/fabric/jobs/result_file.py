"""A job's result file: the run as JSON, what a call returned, or the reason why there was neither."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from lakegate.errors import LakegateError
from lakegate.results import Run
from lakegate.wording import listed

Result = TypeVar("Result")


class JobFailure(LakegateError):
    """The error that a job reported, with the exit code that it would have had on this machine."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def encode_run(run: Run) -> bytes:
    return msgspec.json.encode(run.to_dict())


def encode_return(run_id: str, value: object) -> bytes:
    return msgspec.json.encode({"format": 1, "run_id": run_id, "returned": value})


def encode_failure(run_id: str, message: str, exit_code: int = LakegateError.exit_code) -> bytes:
    fields = {"format": 1, "run_id": run_id, "status": "error", "failure": message, "exit_code": exit_code}
    return msgspec.json.encode(fields)


def decode_return(data: bytes | None, run_id: str, result_type: type[Result]) -> Result:
    """Raises `JobFailure` if the call raised, and `LakegateError` if the file does not say how it ended."""
    with _fields_of(data, run_id) as fields:
        if "failure" in fields:
            raise JobFailure(fields["failure"], fields.get("exit_code", LakegateError.exit_code))
        return msgspec.convert(fields.get("returned"), result_type)


def decode_run(data: bytes | None, run_id: str, payload_hash: str, tables: Collection[str]) -> Run:
    """Raises `LakegateError` unless the file is complete, and is the result of this run and these contracts."""
    with _fields_of(data, run_id) as fields:
        if "failure" in fields:
            raise LakegateError(f"The checks did not run. {fields['failure']}")
        run = Run.from_dict(fields)
    if run.payload_hash != payload_hash:
        raise LakegateError("It checked other contracts than the ones that were sent.")
    if missing := sorted(set(tables) - {table.table for table in run.tables}):
        raise LakegateError(f"Its result says nothing of {listed(missing)}.")
    return run


@contextmanager
def _fields_of(data: bytes | None, run_id: str) -> Iterator[dict[str, Any]]:
    if not data:
        raise LakegateError("It left no result file." if data is None else "Its result file is empty.")
    try:
        fields = msgspec.json.decode(data, type=dict)
        if fields.get("run_id") != run_id:
            raise LakegateError("Its result file is that of another run.")
        if fields.get("format") != 1:
            raise LakegateError("Its result file is from a newer Lakegate than this one.")
        yield fields
    except msgspec.DecodeError:
        raise LakegateError("Its result file is cut short or damaged.") from None
