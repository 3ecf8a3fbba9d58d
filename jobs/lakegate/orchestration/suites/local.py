"""Runs a suite once on this machine's Spark.

It runs in a process of its own, so that a server starts no JVM, and the check goes on if the server is stopped.
"""

from __future__ import annotations

import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct, json

from lakegate.checks.request import CheckRequest
from lakegate.contracts import Metadata, Payload, load_metadata
from lakegate.errors import LakegateError
from lakegate.fabric.client.deadline import duration
from lakegate.orchestration.errors import NoVerdict
from lakegate.results import Status

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class _SuiteRequest(Struct, frozen=True):
    payload: Payload
    request: CheckRequest
    lakehouse: str | None


class _Reply(Struct, frozen=True):
    status: Status | None = None
    failure: str | None = None


def check_once_locally(metadata: Metadata, request: CheckRequest, lakehouse: str | None, seconds: float) -> Status:
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.encode(_SuiteRequest(metadata.payload, request, lakehouse)),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # What Spark prints can quote data.
            timeout=seconds,
            start_new_session=True,
            check=False,
        )
        answer = json.decode(process.stdout.strip().rpartition(b"\n")[2], type=_Reply)
    except subprocess.TimeoutExpired:
        raise NoVerdict(f"The check was still running after {duration(seconds)}, and was stopped.") from None
    except msgspec.DecodeError:
        raise LakegateError(f"The check's process ended with code {process.returncode}, and no verdict.") from None
    if answer.status is None:
        raise LakegateError(answer.failure)
    return answer.status


def check_unless_recorded(
    spark: SparkSession, metadata: Metadata, request: CheckRequest, lakehouse: str | None
) -> Status:
    """Check unless an earlier try has. The lock waits for a live try, and the evidence shows a finished one."""
    from lakegate.evidence.store import EvidenceStore
    from lakegate.evidence.tables import RunRow
    from lakegate.lake import Lake
    from lakegate.lakehouse.lakehouse import Lakehouse
    from lakegate.lakehouse.locations import choose_environment

    assert request.run_id
    name, environment = choose_environment(metadata, request.env, lakehouse)
    target = Lakehouse(spark, metadata, environment)
    with target.lock("the suites that pipelines start"):
        evidence = EvidenceStore(target, metadata.payload)
        if recorded := evidence.rows(RunRow, f"run_id = {evidence.literal(request.run_id)}", limit=1):
            return Status(recorded[0].status)
        run = request.check(Lake(spark, metadata, environment, name), progress=lambda message: None)
    if run.errors:
        raise LakegateError(" ".join(run.errors))
    return run.status


def _main() -> None:
    from lakegate.lakehouse.local_spark import local_spark
    from lakegate.lakehouse.spark_errors import describe

    suite = json.decode(sys.stdin.buffer.read(), type=_SuiteRequest)
    with TemporaryDirectory(prefix="lakegate-") as warehouse:
        try:
            spark = local_spark({"spark.sql.warehouse.dir": warehouse})
            answer = _Reply(check_unless_recorded(spark, load_metadata(suite.payload), suite.request, suite.lakehouse))
        except Exception as error:
            answer = _Reply(failure=describe(error))
    print(f"\n{json.encode(answer).decode()}")


if __name__ == "__main__":
    _main()
