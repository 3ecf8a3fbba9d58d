"""Deploys an immutable copy of the contracts, named by its hash, and the job spec that points to it."""

from lakegate.config.settings import Schedule
from lakegate.contracts import Payload
from lakegate.errors import LakegateError
from lakegate.fabric.deploy.changes import Changes
from lakegate.fabric.job_spec import JobSpec
from lakegate.fabric.shared_folder import FileSystem
from lakegate.fabric.target import FabricTarget


def deploy_contracts(
    files: FileSystem, target: FabricTarget, payload: Payload, wheel_version: str, changes: Changes
) -> None:
    copy_url, short_hash = target.shared_folder.contracts(payload.hash), payload.hash[:12]
    if not _is_intact(files.read(copy_url), payload.hash):
        commit = f"commit {payload.commit}" if payload.commit else "no commit"
        if changes.make(f"Store the contracts {short_hash} ({commit}) in {target.lakehouse.display_name}"):
            files.write(copy_url, payload.to_json())

    schedule = target.environment.schedule or Schedule()
    spec = JobSpec(
        lakegate_version=wheel_version,
        payload_path=copy_url,
        payload_hash=payload.hash,
        env=target.env,
        environment=target.environment,
        tables=schedule.tables or None,
        scope=schedule.scope,
        mode=schedule.mode.value,
        execution_freshness=schedule.execution_freshness,
        notebooks=schedule.notebooks,
    ).to_json()
    spec_url = target.shared_folder.deployment(target.env)
    if files.read(spec_url) != spec and changes.make(f"Make {short_hash} the deployed contracts"):
        files.write(spec_url, spec)


def _is_intact(stored: bytes | None, payload_hash: str) -> bool:
    """An upload that was interrupted leaves an empty file."""
    try:
        return stored is not None and Payload.from_json(stored).hash == payload_hash
    except LakegateError:
        return False
