"""Who may see the dashboard, and which requests may change anything. It keeps no state for processes to share."""

import hmac
import os
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request

from lakegate.errors import UsageError

TOKEN_VARIABLE = "LAKEGATE_DASHBOARD_TOKEN"
COOKIE = "lakegate_session"
SESSION_SECONDS = 14 * 24 * 3600
_MIN_TOKEN_LENGTH = 16
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Access:
    def __init__(self, host: str) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip().encode()
        advice = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
        if not self._token and not _is_loopback(host):
            raise UsageError(f"Listening on {host or 'every address'} needs a token in {TOKEN_VARIABLE}. {advice}")
        if 0 < len(self._token) < _MIN_TOKEN_LENGTH:
            raise UsageError(f"{TOKEN_VARIABLE} must have at least {_MIN_TOKEN_LENGTH} characters. {advice}")

    @property
    def needs_token(self) -> bool:
        return bool(self._token)

    def is_token(self, given: str) -> bool:
        return self.needs_token and hmac.compare_digest(given.strip().encode(), self._token)

    def has_bearer(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(given)

    def new_session(self) -> str:
        return self._session(str(int(time.time()) + SESSION_SECONDS))

    def has_session(self, request: Request) -> bool:
        given = request.cookies.get(COOKIE, "")
        expires = given.partition(".")[0]
        is_ours = self.needs_token and hmac.compare_digest(given.encode(), self._session(expires).encode())
        return is_ours and int(expires) > time.time()

    def _session(self, expires: str) -> str:
        return f"{expires}.{hmac.new(self._token, f'session until {expires}'.encode(), 'sha256').hexdigest()}"


def is_local(request: Request) -> bool:
    """False for a site that pointed its own name at 127.0.0.1, and for what a proxy passed on from elsewhere."""
    try:
        name = urlsplit(f"//{request.headers.get('host', '')}").hostname
    except ValueError:
        return False
    return _is_loopback(name or "") and not any(header in request.headers for header in _PROXY_HEADERS)


def is_same_origin(request: Request) -> bool:
    """A page can set neither header. Over plain http beyond loopback, browsers send only the second."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin.lower() == request.headers.get("host", "").lower()


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
