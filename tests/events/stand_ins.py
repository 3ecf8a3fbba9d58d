"""Each service that takes events, on loopback, with the limits and the errors that its makers document."""

import json
import re
import socket
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from threading import Event

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.fabric.stand_in.server import Response, Server

KEY = "k3y-in-the-url"
TOKEN = "b3arer-token"
PASSWORD = "mail-passw0rd"


class Receiver(Server):
    """`taken` has the JSON of each call that succeeded. While `answering` is clear, calls hang."""

    path = f"/hook/{KEY}"
    success = Response(200)

    def __init__(self):
        super().__init__()
        self.taken = []
        self.answering = Event()
        self.answering.set()
        self.routes = ((f"POST {self.path}", self._take),)
        self.address = f"{self.url}{self.path}"

    def close(self):
        self.answering.set()
        super().close()

    def go_down(self, response=Response(503, headers={"Retry-After": 3600})):  # noqa: B008
        self.fail("POST", response, times=float("inf"))

    def come_back(self):
        self._faults.clear()

    def inspect(self, request):
        """Raises a `Response` to refuse."""

    def _take(self, request):
        self.answering.wait()
        assert request.headers["Content-Type"] == "application/json"
        self.inspect(request)
        self.taken.append(request.json)
        return self.success


class Teams(Receiver):
    """A workflow answers before it posts, so a card that it cannot post is a violation, and no error."""

    success = Response(202)

    def inspect(self, request):
        assert len(request.body) <= 28_000, "The message is too large."
        [attachment] = request.json["attachments"]
        assert request.json["type"] == "message"
        assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        assert attachment["contentUrl"] is None
        assert attachment["content"]["type"] == "AdaptiveCard"

    def switch_off(self):
        message = "Could not execute workflow 'w' trigger 'manual' with state 'Disabled': trigger is not enabled."
        self.go_down(Response(400, {"error": {"code": "WorkflowTriggerIsNotEnabled", "message": message}}))

    @property
    def alerts(self):
        """The texts of each."""
        cards = [message["attachments"][0]["content"] for message in self.taken]
        return [[item["inlines"][0]["text"] for item in alert["items"]] for card in cards for alert in card["body"]]


class Slack(Receiver):
    success = Response(200, b"ok")
    _LONGEST = {"header": 150, "section": 3000, "context": 3000}

    def inspect(self, request):
        if not request.json.get("text"):
            raise Response(400, b"no_text")
        blocks = request.json["blocks"]
        texts = [(block["type"], text["text"]) for block in blocks for text in block.get("elements") or [block["text"]]]
        if len(blocks) > 50 or not all(0 < len(text) <= self._LONGEST[kind] for kind, text in texts):
            raise Response(400, b"invalid_payload")

    @property
    def titles(self):
        return [block["text"]["text"] for each in self.taken for block in each["blocks"] if block["type"] == "header"]


class Marquez(Receiver):
    path = "/api/v1/lineage"
    success = Response(201)

    def inspect(self, request):
        if not {"eventTime", "run", "job", "producer"} <= request.json.keys():
            raise Response(422, {"errors": ["must not be null"]})


class AzureMonitor(Receiver):
    path = "/dataCollectionRules/dcr-0123/streams/Custom-LakegateAudit"
    success = Response(204)
    _RESERVED = {"id", "Type", "Title", "TenantId", "UniqueId", "_ResourceId", "_SubscriptionId"}

    def __init__(self, entra):
        super().__init__()
        self._entra = entra

    def inspect(self, request):
        if not self._entra.accepts(request.bearer, "https://monitor.azure.com"):
            raise Response(401, {"error": {"code": "InvalidToken", "message": request.bearer}})
        if len(request.body) > 1_000_000:
            raise Response(413, {"error": {"code": "ContentLengthLimitExceeded"}})
        if request.query != {"api-version": "2023-01-01"} or not isinstance(request.json, list):
            raise Response(400, {"error": {"code": "InvalidContentType"}})
        for name, value in (pair for record in request.json for pair in record.items()):
            assert re.fullmatch(r"[A-Za-z]\w{0,44}", name)
            assert name not in self._RESERVED
            assert len(json.dumps(value)) <= 64_000, "The field would be cut."

    @property
    def records(self):
        """As they are stored: a `TimeGenerated` that is over two days old becomes the time of receipt."""
        now = datetime.now(UTC)
        return [
            record | {"TimeGenerated": now.isoformat()}
            if now - datetime.fromisoformat(record["TimeGenerated"]) > timedelta(days=2)
            else record
            for call in self.taken
            for record in call
        ]


class MailServer:
    """A real SMTP server. `replies` holds what it says to an address, or to DATA, in place of 250."""

    def __init__(self, **settings):
        self.mails = []
        self.replies = {}
        self.port = free_port()
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="stand-in", authenticator=self._sign_in, **settings
        )
        self._controller.start()

    def close(self):
        self._controller.stop()

    def _sign_in(self, _server, _session, _envelope, _mechanism, given):
        return AuthResult(success=given.password == PASSWORD.encode(), handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        if "DATA" not in self.replies:
            self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return self.replies.get("DATA", "250 OK")


class ExchangeOnline(MailServer):
    """It takes a token for its one mailbox, and no password."""

    def __init__(self, entra, mailbox, tls):
        self._entra, self._mailbox = entra, mailbox
        super().__init__(auth_required=True, tls_context=tls)

    def _sign_in(self, *_):
        return AuthResult(success=False, handled=False, message="535 5.7.139 Basic authentication is disabled.")

    async def auth_XOAUTH2(self, server, _arguments):  # noqa: N802
        given = re.fullmatch(r"user=(.+)\x01auth=Bearer (.+)\x01\x01", (await server.challenge_auth("")).decode())
        is_valid = given[1] == self._mailbox and self._entra.accepts(given[2], "https://outlook.office365.com")
        return AuthResult(success=is_valid, handled=False, message=None if is_valid else "535 5.7.3 Unsuccessful")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
