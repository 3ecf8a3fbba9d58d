"""Signing in, which exchanges the token for a session cookie, and signing out."""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lakegate.server.dashboard.access import COOKIE, SESSION_SECONDS, Access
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
        # Behind a proxy that terminates TLS, only the browser's Origin header shows the scheme.
        is_https = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, self._access.new_session(), SESSION_SECONDS, secure=is_https, httponly=True)
        return response

    def sign_out(self, request: Request, form: Fields) -> Response:
        response = redirect_to_root(request, form)
        response.delete_cookie(COOKIE)
        return response


def redirect_to_root(request: Request, fields: Fields) -> Response:
    return RedirectResponse("/", 303)
