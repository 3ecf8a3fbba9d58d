"""A job's result file: the run as JSON, or the reason why there was no run."""

from collections.abc import Collection

import msgspec

from lakegate.errors import LakegateError
from lakegate.results import Run
from lakegate.wording import listed


def encode_run(run: Run) -> bytes:
    return msgspec.json.encode(run.to_dict())


def encode_failure(run_id: str, message: str) -> bytes:
    return msgspec.json.encode({"format": 1, "run_id": run_id, "status": "error", "failure": message})


def decode_run(data: bytes | None, run_id: str, payload_hash: str, tables: Collection[str]) -> Run:
    """Raises `LakegateError` unless the file is complete, and is the result of this run and these contracts."""
    if not data:
        raise LakegateError("It left no result file." if data is None else "Its result file is empty.")
    try:
        fields = msgspec.json.decode(data, type=dict)
        if fields.get("run_id") != run_id:
            raise LakegateError("Its result file is that of another run.")
        if fields.get("format") != 1:
            raise LakegateError("Its result file is from a newer Lakegate than this one.")
        if "failure" in fields:
            raise LakegateError(f"The checks did not run. {fields['failure']}")
        run = Run.from_dict(fields)
    except msgspec.DecodeError:
        raise LakegateError("Its result file is cut short or damaged.") from None
    if run.payload_hash != payload_hash:
        raise LakegateError("It checked other contracts than the ones that were sent.")
    if missing := sorted(set(tables) - {table.table for table in run.tables}):
        raise LakegateError(f"Its result says nothing of {listed(missing)}.")
    return run
