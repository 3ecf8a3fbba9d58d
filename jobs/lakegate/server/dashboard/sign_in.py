"""Signing in, which exchanges the token for a session cookie, and signing out."""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lakegate.server.dashboard.access import SESSION_SECONDS, Access
from lakegate.server.dashboard.rendering import Renderer
from lakegate.server.dashboard.routing import Fields, sign_in_page


class SignInPages:
    def __init__(self, access: Access, renderer: Renderer) -> None:
        self._access = access
        self._renderer = renderer

    def sign_in(self, request: Request, form: Fields) -> Response:
        # To a browser, `//` and `/\` begin another site's address.
        onward = form["onward"] if re.match(r"/[^/\\]", form.get("onward", "")) else "/"
        if not self._access.is_token(form.get("token", "")):
            return sign_in_page(self._renderer, request, onward, was_wrong=True)
        response = RedirectResponse(onward, 303)
        # Behind a proxy that terminates TLS, a form's Origin header shows the scheme even if the proxy does not.
        is_https = request.headers.get("origin", "").startswith("https:") or request.scope["scheme"] == "https"
        name, session = self._access.cookie_name(request), self._access.new_session()
        response.set_cookie(name, session, SESSION_SECONDS, secure=is_https, httponly=True)
        return response

    def follow_link(self, request: Request, query: Fields) -> Response:
        """The link that `serve` prints. The redirect takes its token out of the address bar."""
        if self._access.generated_token and "token" in query:
            return self.sign_in(request, query)
        return RedirectResponse("/", 303)

    def sign_out(self, request: Request, form: Fields) -> Response:
        response = RedirectResponse("/", 303)
        response.delete_cookie(self._access.cookie_name(request))
        return response
