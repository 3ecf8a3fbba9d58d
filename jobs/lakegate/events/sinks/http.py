"""One POST of JSON. It goes through urllib because urllib3 logs each URL, and a webhook's URL is its password."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

from lakegate.config.secrets import SecretName
from lakegate.events.sinks import EventRefused, SinkContext, SinkUnavailable
from lakegate.fabric.client.hosts import secure_url
from lakegate.version import __version__

_BODY_REFUSED = (400, 413, 415, 422)
_RETRYABLE = (408, 429, 500, 502, 503, 504)
_PAUSE_SECONDS = 0.25
_CODE = re.compile(r'\A([a-z]+(?:_[a-z]+){1,5})\s*\Z|"code" *: *"([A-Za-z]{1,60})"')
"""Slack's whole reply, or the code in one of Microsoft's."""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


@dataclass(frozen=True)
class HttpEndpoint:
    url: str = field(repr=False)
    token: str | None = field(default=None, repr=False)

    def post(self, body: str, timeout: float, headers: dict[str, str] | None = None) -> None:
        """Raises `SinkUnavailable` or `EventRefused` unless the answer is a success."""
        headers = {"Content-Type": "application/json", "User-Agent": f"lakegate/{__version__}", **(headers or {})}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            self._opener.open(Request(self.url, body.encode(), headers), timeout=timeout).close()
        except HTTPError as reply:
            with reply:
                raise self._refusal(reply) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise SinkUnavailable(f"The sink did not answer ({type(cause).__name__}).") from None

    @cached_property
    def _opener(self) -> OpenerDirector:
        """Making one loads every trusted certificate, which takes longer than a call."""
        return build_opener(_NoRedirects)

    def _refusal(self, reply: HTTPError) -> Exception:
        found = _CODE.search(reply.read(2000).decode(errors="replace"))
        code = found and (found[1] or found[2])
        is_safe = code and code not in f"{self.url} {self.token}"
        answer = f"The sink answered {reply.code}{f' {code}' if is_safe else ''}."
        # A Teams workflow or a Logic App answers 400 while it is switched off, and takes the same event later.
        if reply.code in _BODY_REFUSED and not (code or "").startswith("Workflow"):
            return EventRefused(answer)
        wait = reply.headers.get("Retry-After", "")
        return SinkUnavailable(
            answer, (int(wait) if wait.isdecimal() else _PAUSE_SECONDS) if reply.code in _RETRYABLE else None
        )


def secret_endpoint(context: SinkContext, url: SecretName, token: SecretName | None = None) -> HttpEndpoint:
    address = secure_url(context.secrets.reveal(url), f"The secret {url}")
    return HttpEndpoint(address, context.secrets.reveal(token) if token else None)
