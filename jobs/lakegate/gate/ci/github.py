"""GitHub Actions: the event file, workflow commands, the step summary and issue comments."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct

from lakegate.errors import LakegateError, UsageError
from lakegate.gate.ci.comment import MARKER
from lakegate.gate.ci.rest import Answer, call, required
from lakegate.gate.pull_request_description import Description, parse_description
from lakegate.gate.reports.annotations import github_commands
from lakegate.results.gate import GateReport

_PAGE_SIZE = 100
_ADVICE = "The job needs `pull-requests: write`, which a pull request from a fork is not given."


class _User(Struct):
    type: str


class _GitHubComment(Struct):
    id: int
    body: str = ""
    user: _User | None = None


@dataclass(frozen=True)
class GitHubActions:
    environment: Mapping[str, str]

    def target_branch(self) -> str | None:
        return self.environment.get("GITHUB_BASE_REF") or self._event("merge_group").get("base_ref")

    def description(self) -> Description:
        return parse_description(self._event("pull_request").get("body") or "")

    def announce(self, report: GateReport, markdown: str) -> Iterator[str]:
        if summary := self.environment.get("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(markdown)
        return github_commands(report)

    def keep_comment(self, body: str) -> None:
        if not (number := self._event("pull_request").get("number")):
            raise UsageError("This run is not for a pull request, so there is nothing to comment on.")
        if comment := self._own_comment(number):
            self._call("PATCH", f"issues/comments/{comment.id}", _GitHubComment, {"body": body})
        else:
            self._call("POST", f"issues/{number}/comments", _GitHubComment, {"body": body})

    def _own_comment(self, number: int) -> _GitHubComment | None:
        """Finds the bot's comment. A person's is never used, even with the marker, since its author could edit it."""
        for page in count(1):
            comments = self._call(
                "GET", f"issues/{number}/comments?per_page={_PAGE_SIZE}&page={page}", list[_GitHubComment]
            )
            for comment in comments:
                if comment.body.startswith(MARKER) and comment.user and comment.user.type == "Bot":
                    return comment
            if len(comments) < _PAGE_SIZE:
                break
        return None

    def _call(self, method: str, path: str, answer: type[Answer], body: Any = None) -> Answer:
        names = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN")
        api, repository, token = (required(self.environment, name) for name in names)
        return call(method, f"{api}/repos/{repository}/{path}", token, answer, _ADVICE, body)

    def _event(self, section: str) -> dict[str, Any]:
        if not (path := self.environment.get("GITHUB_EVENT_PATH")):
            return {}
        try:
            return json.loads(Path(path).read_bytes()).get(section) or {}
        except ValueError as error:
            raise LakegateError(f"GitHub's event file {path} is not JSON: {error}.") from None
