"""A loopback stand-in for one pull request, as GitHub and Azure DevOps serve it."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

TOKEN = "the-jobs-token"
_GITHUB = "/repos/shop/lake/issues"
_AZURE = "/org/Data%20Team/_apis/git/repositories/repo-id/pullRequests/7"


class PullRequest(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.description = ""
        self.comments = []
        """[author's type, text], in the order of their ids."""

    def answer(self, method, path, query, body):
        route = f"{method} {path}"
        numbered = list(enumerate(self.comments))
        if route == f"GET {_GITHUB}/7/comments":
            size, page = int(query["per_page"][0]), int(query["page"][0])
            return [{"id": n, "user": {"type": by}, "body": text} for n, (by, text) in numbered][size * (page - 1) :][
                :size
            ]
        if route == f"POST {_GITHUB}/7/comments":
            return self._add(body["body"])
        if found := re.fullmatch(rf"PATCH {_GITHUB}/comments/(\d+)", route):
            return self._edit(int(found[1]), body["body"])
        if route == "GET /org/_apis/connectionData":
            return {"authenticatedUser": {"id": "Bot"}}
        if query.get("api-version") != ["7.1"]:
            return None
        if route == f"GET {_AZURE}":
            return {"pullRequestId": 7, "description": self.description}
        if route == f"GET {_AZURE}/threads":
            firsts = [{"id": 1, "author": {"id": by}, "content": text} for by, text in self.comments]
            return {"value": [{"id": n, "comments": [first]} for n, first in enumerate(firsts)]}
        if route == f"POST {_AZURE}/threads":
            return self._add(body["comments"][0]["content"])
        if found := re.fullmatch(rf"PATCH {_AZURE}/threads/(\d+)/comments/1", route):
            return self._edit(int(found[1]), body["content"])
        return None

    def _add(self, text):
        self.comments.append(["Bot", text])
        return {"id": len(self.comments) - 1}

    def _edit(self, number, text):
        self.comments[number][1] = text
        return {"id": number}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, answer = 403, {}
        else:
            answer = self.server.answer(self.command, url.path, parse_qs(url.query), body)
            status = 404 if answer is None else 200
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with PullRequest() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def github_variables(server, folder):
    event = folder / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 7, "body": server.description or None}}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_BASE_REF": "release/1",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "GITHUB_API_URL": server.url,
        "GITHUB_REPOSITORY": "shop/lake",
        "GITHUB_TOKEN": TOKEN,
        "RUNNER_TEMP": str(folder),
    }


def azure_variables(server, folder):
    return {
        "TF_BUILD": "True",
        "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/release/1",
        "SYSTEM_PULLREQUEST_PULLREQUESTID": "7",
        "SYSTEM_COLLECTIONURI": f"{server.url}/org/",
        "SYSTEM_TEAMPROJECT": "Data Team",
        "SYSTEM_ACCESSTOKEN": TOKEN,
        "BUILD_REPOSITORY_ID": "repo-id",
        "BUILD_REPOSITORY_PROVIDER": "TfsGit",
        "AGENT_TEMPDIRECTORY": str(folder),
    }
