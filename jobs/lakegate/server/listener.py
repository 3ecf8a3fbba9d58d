"""Running the application on a socket, with an access log that no secret can reach."""

import logging
import re
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from lakegate.errors import LakegateError

_QUERY = re.compile(r"(\?|%3F|%26|%3B|%23|token(=|%3D)).*", re.IGNORECASE)
"""Matches a query string, even one that was percent-encoded by mistake."""
_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    address = host.strip("[]")
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or "That is no address").partition(" (")[0]
        raise LakegateError(f"Cannot listen on {host}, port {port}. {reason}. See --host and --port.") from None


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def run(app: FastAPI, listener: socket.socket, log: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    access = logging.getLogger("uvicorn.access")
    access.handlers, access.propagate = [_AccessLog(log)], False
    access.setLevel(logging.INFO)
    config = uvicorn.Config(
        app, log_config=None, ws="none", server_header=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(sockets=[listener])


class _AccessLog(logging.Handler):
    def __init__(self, log: Callable[[str], None]) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        match record.args:
            case (client, method, str(target), _, status):
                self._log(f"{client} {method} {_QUERY.sub('', target)} {status}")
