"""The interface to CI systems: reading a pull request's base and description, and reporting the result."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from lakegate.gate.ci.azure import AzurePipelines
from lakegate.gate.ci.github import GitHubActions
from lakegate.gate.git import USUAL_BASES
from lakegate.gate.pull_request_description import Description
from lakegate.results.gate import GateReport


class CiSystem(Protocol):
    def target_branch(self) -> str | None:
        """The branch that the pull request merges into. None in any other run."""

    def description(self) -> Description: ...

    def announce(self, report: GateReport, markdown: str) -> Iterator[str]:
        """Write the run's summary, and yield the logging commands to print."""

    def keep_comment(self, body: str) -> None:
        """Edit Lakegate's comment on the pull request, or write it if there is none yet."""


def find_ci(environment: Mapping[str, str]) -> CiSystem | None:
    if environment.get("GITHUB_ACTIONS") or environment.get("GITHUB_BASE_REF"):
        return GitHubActions(environment)
    if environment.get("TF_BUILD") or any(name.startswith("SYSTEM_PULLREQUEST_") for name in environment):
        return AzurePipelines(environment)
    return None


def base_candidates(named: str | None, ci: CiSystem | None) -> tuple[str, ...]:
    """The names to try for the base, in order. A checkout in CI has the other branches only under origin/."""
    if named:
        return (named,) if named.startswith("origin/") else (named, f"origin/{named}")
    if ci and (branch := ci.target_branch()):
        branch = branch.removeprefix("refs/heads/")
        return f"origin/{branch}", branch
    return USUAL_BASES
