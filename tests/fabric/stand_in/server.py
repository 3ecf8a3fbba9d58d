"""An HTTP server on loopback that keeps a log of its requests, and can be told to misbehave."""

import json
import re
import traceback
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def bearer(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")

    def matches(self, pattern):
        return re.search(pattern, f"{self.method} {self.path}")


@dataclass
class Response(Exception):
    """Returned by a handler, or raised from deep inside one."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


HANG_UP = Response(0)


@dataclass
class _Fault:
    pattern: str
    response: Response
    times: float
    after_handling: bool


class Server:
    """Subclasses give `routes`: pairs of a pattern for `METHOD /path`, and a handler that gets its groups."""

    routes = ()

    def __init__(self, tls=None):
        self.requests = []
        self.violations = []
        self._faults = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        Thread(target=self._http.serve_forever, args=(0.002,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def fail(self, pattern, response, times=1, after_handling=False):
        """Answer the next matching requests with `response`. With `after_handling`, they take effect all the same."""
        self._faults.append(_Fault(pattern, response, times, after_handling))

    def seen(self, pattern):
        return [request for request in self.requests if request.matches(pattern)]

    def admit(self, request):
        """Raises a `Response` to turn a request away."""

    def audit(self, request, response):
        """Adds to `violations`."""

    def respond(self, request):
        self.requests.append(request)
        fault = next((fault for fault in self._faults if fault.times and request.matches(fault.pattern)), None)
        if fault is None or fault.after_handling:
            response = self._route(request)
            self.audit(request, response)
        if fault is None:
            return response
        fault.times -= 1
        return fault.response

    def _route(self, request):
        try:
            self.admit(request)
            for pattern, handler in self.routes:
                if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                    return handler(request, *match.groups())
            self.violations.append(f"{request.method} {request.path} is not a route")
        except Response as response:
            return response
        except Exception:
            self.violations.append(traceback.format_exc())
        return Response(400)


def _handler_for(server):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body)
            response = server.respond(request)
            if response is HANG_UP:
                return
            content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            self.send_response(response.status)
            for name, value in {"Content-Length": len(content), **response.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

        def log_message(self, *_):
            pass

    return Handler
