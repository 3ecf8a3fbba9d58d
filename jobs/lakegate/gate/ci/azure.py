"""Azure Pipelines: predefined variables, logging commands, and the pull requests of Azure Repos."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from lakegate.errors import UsageError
from lakegate.gate.ci.comment import MARKER
from lakegate.gate.ci.rest import Answer, call, required
from lakegate.gate.pull_request_description import Description, parse_description
from lakegate.gate.reports.annotations import azure_commands
from lakegate.results import Finding, Severity
from lakegate.results.gate import GateReport

_ADVICE = "Give the project's Build Service the permissions Read and Contribute to pull requests on the repository."


class _PullRequest(Struct):
    description: str | None = None


class _Identity(Struct):
    id: str = ""


class _ConnectionData(Struct, rename="camel"):
    authenticated_user: _Identity


class _AzureComment(Struct, rename="camel"):
    id: int
    content: str | None = None
    is_deleted: bool = False
    author: _Identity | None = None


class _Thread(Struct):
    id: int
    comments: list[_AzureComment] = []


class _Threads(Struct):
    value: list[_Thread]


@dataclass(frozen=True)
class AzurePipelines:
    environment: Mapping[str, str]

    def target_branch(self) -> str | None:
        return self.environment.get("SYSTEM_PULLREQUEST_TARGETBRANCH")

    def description(self) -> Description:
        if (text := self.environment.get("SYSTEM_PULLREQUEST_DESCRIPTION")) is not None:
            return parse_description(text)
        if not self.environment.get("SYSTEM_PULLREQUEST_PULLREQUESTID"):
            return Description()
        if self._is_in_azure_repos and self.environment.get("SYSTEM_ACCESSTOKEN"):
            return parse_description(self._call("GET", "", _PullRequest).description or "")
        remedy = "Map System.AccessToken to SYSTEM_ACCESSTOKEN" if self._is_in_azure_repos else "Use --description-file"
        message = f"The description could not be read, so only the diff counts. {remedy} in this step."
        return Description(findings=(Finding(code="description-unread", severity=Severity.WARNING, message=message),))

    def announce(self, report: GateReport, markdown: str) -> Iterator[str]:
        # The agent uploads the file later, titles the summary with its name, and empties the folder after the job.
        summary = Path(tempfile.mkdtemp(dir=self.environment.get("AGENT_TEMPDIRECTORY"))).resolve() / "Lakegate.md"
        summary.write_text(markdown, encoding="utf-8")
        return azure_commands(report, summary)

    def keep_comment(self, body: str) -> None:
        if not self._is_in_azure_repos:
            raise UsageError("From Azure Pipelines, Lakegate comments only on pull requests in Azure Repos.")
        # Anyone can type the marker, and a comment's author could later edit the verdict in it.
        us = self._request("GET", "_apis/connectionData", _ConnectionData).authenticated_user
        for thread in self._call("GET", "/threads", _Threads).value:
            for comment in thread.comments[:1]:
                if comment.author == us and not comment.is_deleted and (comment.content or "").startswith(MARKER):
                    self._call("PATCH", f"/threads/{thread.id}/comments/{comment.id}", _AzureComment, {"content": body})
                    return
        # Closed, so that a policy which wants every comment resolved does not wait for this one.
        first = {"parentCommentId": 0, "content": body, "commentType": "text"}
        self._call("POST", "/threads", _Thread, {"comments": [first], "status": "closed"})

    @property
    def _is_in_azure_repos(self) -> bool:
        return self.environment.get("BUILD_REPOSITORY_PROVIDER", "TfsGit") == "TfsGit"

    def _call(self, method: str, path: str, answer: type[Answer], body: Any = None) -> Answer:
        names = ("SYSTEM_TEAMPROJECT", "BUILD_REPOSITORY_ID", "SYSTEM_PULLREQUEST_PULLREQUESTID")
        project, repository, number = (quote(required(self.environment, name), safe="") for name in names)
        pull_request = f"{project}/_apis/git/repositories/{repository}/pullRequests/{number}"
        return self._request(method, f"{pull_request}{path}?api-version=7.1", answer, body)

    def _request(self, method: str, path: str, answer: type[Answer], body: Any = None) -> Answer:
        url = f"{required(self.environment, 'SYSTEM_COLLECTIONURI').rstrip('/')}/{path}"
        return call(method, url, required(self.environment, "SYSTEM_ACCESSTOKEN"), answer, _ADVICE, body)
