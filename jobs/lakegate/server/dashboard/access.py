"""Who may see the dashboard, and which requests may change anything. It keeps no state for processes to share."""

import hmac
import os
import time
from secrets import token_urlsafe

from starlette.requests import Request

from lakegate.errors import UsageError

TOKEN_VARIABLE = "LAKEGATE_DASHBOARD_TOKEN"
COOKIE = "lakegate_session"
SESSION_SECONDS = 14 * 24 * 3600
_MIN_TOKEN_LENGTH = 16


class Access:
    """Every page needs the token, even on loopback: nothing in a request tells a proxy's from a local browser's."""

    def __init__(self) -> None:
        given = os.environ.get(TOKEN_VARIABLE, "").strip()
        if 0 < len(given) < _MIN_TOKEN_LENGTH:
            advice = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
            raise UsageError(f"{TOKEN_VARIABLE} must have at least {_MIN_TOKEN_LENGTH} characters. {advice}")
        self.generated_token = None if given else token_urlsafe()
        """It ends with this process, so it may go in a link. A token that lasts never does."""
        self._token = (self.generated_token or given).encode()

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), self._token)

    def cookie_name(self, request: Request) -> str:
        """A host's ports share their cookies, and two servers on one laptop generate different tokens."""
        _, port = request.scope.get("server") or ("", None)
        return f"{COOKIE}_{port}" if self.generated_token else COOKIE

    def has_bearer(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(given)

    def new_session(self) -> str:
        return self._session(str(int(time.time()) + SESSION_SECONDS))

    def has_session(self, request: Request) -> bool:
        given = request.cookies.get(self.cookie_name(request), "")
        expires = given.partition(".")[0]
        is_ours = hmac.compare_digest(given.encode(), self._session(expires).encode())
        return is_ours and int(expires) > time.time()

    def _session(self, expires: str) -> str:
        return f"{expires}.{hmac.new(self._token, f'session until {expires}'.encode(), 'sha256').hexdigest()}"


def is_same_origin(request: Request) -> bool:
    """A page can set neither header. Over plain http beyond loopback, browsers send only the second."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin.lower() == request.headers.get("host", "").lower()
