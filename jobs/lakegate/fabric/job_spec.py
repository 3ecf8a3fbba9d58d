"""The job spec: a JSON file that tells the runner in Fabric what to check, or what else to run.

A command with `--fabric` writes one for each run. `deploy` writes the one that scheduled runs and notebooks use.
"""

import re
from typing import Any, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType

from lakegate.checks.request import CheckOptions
from lakegate.config.settings import Environment, NotebookSelection
from lakegate.contracts import Metadata, Payload, load_metadata
from lakegate.contracts.loading import decode_metadata
from lakegate.errors import LakegateError
from lakegate.events.missed_schedule import SCHEDULED
from lakegate.fabric.shared_folder import FileSystem
from lakegate.fabric.target import with_environments
from lakegate.results import CheckResult, InvalidMetadata
from lakegate.version import __version__

DEPLOY_AGAIN = "Run `lakegate deploy` to bring the wheel up to date."


class Call(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A call of a public method of `Lake`, or of a function of `lakegate.commands`."""

    function: str
    arguments: dict[str, Any] = {}


class JobSpec(CheckOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    lakegate_version: str = __version__
    payload_path: str = ""
    payload_hash: str | None = None
    environment: Environment | None = None
    """It has ids in place of names: Spark cannot resolve every name, and a job may not be allowed to look one up."""
    trigger: str = SCHEDULED
    also: dict[str, list[CheckResult]] = {}
    """The results of checks that the client has already run, by table."""
    execution_freshness: bool = False
    notebooks: NotebookSelection = NotebookSelection.NONE
    call: Call | UnsetType = UNSET
    """What to run in place of a check. A check's spec lacks the key, so that an older wheel can still read it."""

    @property
    def needs_contracts(self) -> bool:
        """`profile` drafts them, so they may be missing or unfinished."""
        return not self.call or self.call.function != "Lake.profile"

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def read(cls, files: FileSystem, url: str) -> Self:
        data = _read(files, url, "job spec")
        try:
            writer = msgspec.json.decode(data, type=_JobSpecHeader).lakegate_version
            if _release(writer) > _release(__version__):
                raise LakegateError(f"Lakegate {writer} sent this job, but Fabric has {__version__}. {DEPLOY_AGAIN}")
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise LakegateError(f"Lakegate {__version__} cannot read {url}: {error}. {DEPLOY_AGAIN}") from None

    def metadata(self, files: FileSystem) -> Metadata:
        """Load the contracts that this spec points to, with the spec's environment in place of their own."""
        payload = Payload.from_json(_read(files, self.payload_path, "contract payload"))
        if self.payload_hash not in (None, payload.hash):
            raise LakegateError(f"The contracts at {self.payload_path} are not the ones that were put there.")
        try:
            metadata = load_metadata(payload) if self.needs_contracts else decode_metadata(payload)[0]
        except InvalidMetadata as error:
            advice = f"If `lakegate lint` accepts them, they are newer than the deployed wheel. {DEPLOY_AGAIN}"
            raise LakegateError(f"{error}\n{advice}") from None
        return self.applied_to(metadata)

    def applied_to(self, metadata: Metadata) -> Metadata:
        if self.environment is None:
            return metadata
        return with_environments(metadata, {self.env or "default": self.environment})


class _JobSpecHeader(Struct):
    """The fields that a job spec of any version has."""

    lakegate_version: str
    trigger: str = JobSpec().trigger


def trigger_at(files: FileSystem, url: str) -> str:
    """The trigger of a job spec, even of one that is too new for this version to run."""
    try:
        return msgspec.json.decode(files.read(url) or b"", type=_JobSpecHeader).trigger
    except msgspec.DecodeError:
        return JobSpec().trigger


def _read(files: FileSystem, url: str, what: str) -> bytes:
    if (data := files.read(url)) is None:
        raise LakegateError(f"There is no {what} at {url}.")
    return data


def _release(version: str) -> list[int]:
    """The major and minor numbers. A patch release adds nothing that an older wheel would misread."""
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
