"""The entry point of a Spark job. The runner notebook calls `run_job`; a Spark job definition calls `main`."""

from __future__ import annotations

import re
from argparse import ArgumentParser
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from lakegate.commands import run_call
from lakegate.contracts import Payload, ScopeMode, load_metadata
from lakegate.errors import LakegateError, UsageError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.sign_in.ambient import fabric_notebook
from lakegate.fabric.client.tokens import Tokens
from lakegate.fabric.job_spec import Call, JobSpec, trigger_at
from lakegate.fabric.jobs.deployed_contracts import NOT_DEPLOYED, deployment_url
from lakegate.fabric.jobs.live_checks import run_live_checks
from lakegate.fabric.jobs.result_file import encode_failure, encode_return, encode_run
from lakegate.fabric.jobs.spark_files import SparkFiles
from lakegate.fabric.shared_folder import FOLDER, SharedFolder
from lakegate.lake import Lake, connect
from lakegate.lakehouse.locations import choose_environment
from lakegate.lakehouse.spark_errors import describe
from lakegate.reports.run_text import run_lines
from lakegate.results import Mode, Run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["main", "run_job"]

_PARAMETERS = {
    "payload-path": "a contract payload to check in place of the deployed contracts",
    "tables": "names, separated by commas; all governed tables by default",
    "scope": "affected_only, upstream, downstream or full_lineage",
    "mode": "soft or hard",
    "run-id": "a new one by default",
    "order-path": "a job spec that a command with --fabric wrote; the deployed one by default",
    "result-path": "Files/lakegate/results/RUN_ID.json by default",
}
_NO_CONTRACTS = Payload(files={"table_registry.yml": "tables:"})


def run_job(
    spark: SparkSession,
    *,
    payload_path: str = "",
    tables: str = "",
    scope: str = "",
    mode: str = "",
    run_id: str = "",
    order_path: str = "",
    result_path: str = "",
) -> Run:
    """Check the deployed contracts, or those at `payload_path`. Every parameter is text, as Fabric passes them.

    `order_path` is the job spec to run, by default the deployed one. The other parameters override its fields.
    Raises `ChecksFailed` in hard mode, and `LakegateError` in either mode if the checks could not be run.
    If the job spec has a call in place of a check, the run that is returned has no tables.
    """
    run_id = run_id or str(uuid4())
    if not re.fullmatch(r"\w[\w.-]{0,127}", run_id):
        raise UsageError(
            "run_id names a file, so it may have up to 128 letters, digits, dots, hyphens and underscores."
        )
    files = SparkFiles(spark)
    order_path = order_path or deployment_url(spark) or ""
    shared_folder = SharedFolder.containing(order_path) if order_path else SharedFolder(FOLDER)
    result_url = result_path or shared_folder.result(run_id)

    spec = JobSpec()
    try:
        spec = JobSpec.read(files, order_path) if order_path else spec
        spec = _with_parameters(spec, payload_path, tables, scope, mode)
        if spec.call:
            return _call(spark, files, spec, spec.call, run_id, order_path, result_url)
        run = _check(spark, files, shared_folder, spec, run_id)
    except Exception as error:
        message = describe(error)
        print(message if spec.call else f"Run {run_id} did not take place. {message}")
        if not spec.call:
            _record_failure(spark, files, spec, order_path, run_id, message)
        exit_code = error.exit_code if isinstance(error, LakegateError) else LakegateError.exit_code
        files.write(result_url, encode_failure(run_id, message, exit_code))
        raise LakegateError(message) from None  # The original could quote a cell.

    files.write(result_url, encode_run(run))
    print(*run_lines(run), f"The result is in {result_url}", sep="\n")
    if spec.environment and not result_path:  # A client that names the result file deletes old files itself.
        shared_folder.delete_old_files(files, spec.environment.fabric.keep_days, print)
    if spec.mode == "hard":
        run.raise_for_status()
    return run


def main(arguments: Sequence[str] | None = None) -> None:
    """Call `run_job` with command-line arguments. A failure raises, since on a cluster an exit code fails no job."""
    from pyspark.sql import SparkSession

    parser = ArgumentParser(prog="lakegate.runner", description="Check tables against their contracts.")
    for name, meaning in _PARAMETERS.items():
        parser.add_argument(f"--{name}", default="", help=meaning)
    options = vars(parser.parse_args(arguments))
    run_job(SparkSession.builder.getOrCreate(), **options)


def _with_parameters(spec: JobSpec, payload_path: str, tables: str, scope: str, mode: str) -> JobSpec:
    if payload_path:
        spec = replace(spec, payload_path=payload_path, payload_hash=None)
    if not spec.payload_path:
        raise LakegateError(NOT_DEPLOYED)
    if names := tuple(filter(None, map(str.strip, (tables or "").split(",")))):
        spec = replace(spec, tables=names)
    if scope:
        spec = replace(spec, scope=_choice(scope, ScopeMode, f"scope must be one of {', '.join(ScopeMode)}."))
    if mode:
        spec = replace(spec, mode=_choice(mode, Mode, "mode must be soft or hard."))
    return spec


def _choice(text: str, choices: Any, message: str) -> Any:
    try:
        return msgspec.convert(text.strip().lower(), choices)
    except msgspec.ValidationError:
        raise UsageError(message) from None


def _check(spark: SparkSession, files: SparkFiles, shared_folder: SharedFolder, spec: JobSpec, run_id: str) -> Run:
    metadata = spec.metadata(files)
    lake = connect(spark, metadata, env=spec.env)
    connection = Connection.using(Tokens("notebook", fabric_notebook))
    also = spec.also | run_live_checks(connection, files, shared_folder, metadata, spec, run_id=run_id, progress=print)
    return spec.run_on(lake, {"payload_path": spec.payload_path}, run_id=run_id, also=also, progress=print)


def _call(
    spark: SparkSession, files: SparkFiles, spec: JobSpec, call: Call, run_id: str, spec_url: str, result_url: str
) -> Run:
    started = datetime.now(UTC)
    if spec_url != SharedFolder.containing(spec_url).job_spec(run_id):
        raise UsageError("A call runs only in the job that it was written for, and never from the deployed job spec.")
    files.delete(spec_url)  # Its arguments may quote cell values, and the call must not be run twice.
    metadata = spec.metadata(files)
    name, environment = choose_environment(metadata, spec.env, None)
    returned = run_call(Lake(spark, metadata, environment, name, spec.trigger), call)
    files.write(result_url, encode_return(run_id, returned))
    print(f"{call.function} has returned. Its result goes to the command that started this job.")
    return Run(run_id=run_id, started_at=started, finished_at=datetime.now(UTC))


def _record_failure(
    spark: SparkSession, files: SparkFiles, spec: JobSpec, spec_path: str, run_id: str, message: str
) -> None:
    """Record a run that could not start. The contracts may be the cause, so none are loaded.

    If the job spec could not be read, the deployed one says where the evidence tables are.
    """
    try:
        if spec.environment is None and (url := deployment_url(spark)):
            spec = replace(JobSpec.read(files, url), trigger=trigger_at(files, spec_path))
        if spec.environment:
            lake = connect(spark, spec.applied_to(load_metadata(_NO_CONTRACTS)), env=spec.env)
            lake.record_failure(message, run_id=run_id, trigger=spec.trigger)
    except Exception as error:
        print(f"The failure could not be recorded in the evidence. {describe(error)}")


if __name__ == "__main__":
    main()
