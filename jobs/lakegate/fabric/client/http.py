"""An HTTP client for one service. Callers give paths, never URLs, so that a token cannot be sent anywhere else."""

from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from lakegate.fabric.client.errors import NoReply, NotFound, Refused
from lakegate.fabric.client.tokens import Tokens
from lakegate.version import __version__

TIMEOUT_SECONDS = (15, 120)
"""The time allowed to connect, and between the bytes of a reply."""
_MAX_PAUSE_SECONDS = 300
NEEDS_ROLE = "This identity needs the Contributor role, or a higher one, in the workspace."


class _Retry(Retry):
    """A POST may have been carried out, so it is repeated only if it was throttled."""

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return status_code == 429 or super().is_retry(method, status_code, has_retry_after)

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        seconds = super().get_retry_after(response)
        return seconds and min(seconds, _MAX_PAUSE_SECONDS)


def retrying_session() -> requests.Session:
    retry = _Retry(
        total=8,
        connect=2,
        read=3,
        other=0,
        backoff_factor=0.5,
        status_forcelist=(500, 502, 503, 504),
        allowed_methods=("GET", "HEAD", "PUT", "PATCH", "DELETE"),
        raise_on_status=False,
    )
    session = requests.Session()
    session.headers["User-Agent"] = f"lakegate/{__version__}"
    for scheme in ("https://", "http://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


class Service:
    def __init__(self, name: str, base_url: str, resource: str, tokens: Tokens, remedies: dict[int, str]) -> None:
        """`remedies` says, by HTTP status, what a person can do about a refusal."""
        self._name = name
        self._remedies = remedies
        self._base_url = base_url
        self._resource = resource
        self._tokens = tokens
        self._session = retrying_session()
        self._session.auth = self._authorise

    def request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        """Raises `NoReply` or `Refused` unless the answer is a success."""
        response = self._send(method, path, arguments)
        if response.status_code == 401:
            self._tokens.invalidate(self._resource)
            response = self._send(method, path, arguments)
        if response.status_code >= 300:
            raise self._refusal(f"{method} {path.partition('?')[0]}", response)
        return response

    def _send(self, method: str, path: str, arguments: dict[str, Any]) -> requests.Response:
        url = f"{self._base_url}/{path}"
        try:
            return self._session.request(method, url, timeout=TIMEOUT_SECONDS, allow_redirects=False, **arguments)
        except requests.RequestException as error:
            host = urlsplit(url).netloc
            raise NoReply(f"{self._name} at {host} did not answer ({type(error).__name__}).") from None

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._tokens.get(self._resource)}"
        return request

    def _refusal(self, call: str, response: requests.Response) -> Refused:
        status = response.status_code
        code, detail = _error_in(response)
        detail = detail.replace(self._tokens.get(self._resource), "<token>")[:400].strip().rstrip(".")
        answer = " ".join(filter(None, (str(status), code))) + (f": {detail}" if detail else "")
        message = f"{self._name} answered {call} with {answer}. {self._remedies.get(status, '')}".strip()
        return NotFound(message, code) if status == 404 else Refused(message, status, code)


def retry_after(response: requests.Response, default: float) -> float:
    header = response.headers.get("Retry-After", "")
    return min(max(int(header), 1), _MAX_PAUSE_SECONDS) if header.isdecimal() else default


def _error_in(response: requests.Response) -> tuple[str, str]:
    """The code and the message. Fabric and OneLake spell errors differently, and some are not JSON at all."""
    try:
        match response.json():
            case {"errorCode": str(code)} as error:
                return code, str(error.get("message") or "")
            case {"error": {"code": str(code)} as error}:
                return code, str(error.get("message") or "")
    except ValueError:
        pass
    return response.headers.get("x-ms-error-code", ""), ""
