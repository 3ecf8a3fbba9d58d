"""Routing, access control and timeouts for the pages. It is not middleware, so webhooks and /health bypass it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import FastAPI
from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from lakegate.errors import LakegateError
from lakegate.server.dashboard.access import Access, is_same_origin
from lakegate.server.dashboard.rendering import Renderer

TIMEOUT_SECONDS = 25
MAX_FORM_BYTES = 16 * 1024
_THREADS = 4
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_log = logging.getLogger(__name__)

Fields = dict[str, str]
"""The query of a GET, or the form of a POST."""
View = Callable[[Request, Fields], Response]


class DataSource:
    """The evidence or the store. Each has its own threads, so that one that hangs delays only its own pages."""

    def __init__(self, name: str, renderer: Renderer) -> None:
        self._name = name
        self._renderer = renderer
        self._threads = ThreadPoolExecutor(_THREADS, "lakegate-dashboard")

    async def answer(self, view: View, request: Request, fields: Fields) -> Response:
        answer = asyncio.wrap_future(self._threads.submit(view, request, fields))
        try:
            return await asyncio.wait_for(answer, TIMEOUT_SECONDS)
        except TimeoutError:
            detail = f"It did not answer within {TIMEOUT_SECONDS} seconds."
        except LakegateError as error:
            detail = str(error)
        except OSError as error:
            detail = f"Reading it failed ({type(error).__name__})."
        except ValueError as error:
            # Its text would quote the record.
            detail = f"It holds a record that this version of Lakegate does not understand ({type(error).__name__})."
        _log.warning("%s cannot be read. %s", self._name, detail)
        return self._renderer.problem(request, 503, f"{self._name} cannot be read", detail)


class PageRouter:
    def __init__(self, app: FastAPI, access: Access, renderer: Renderer) -> None:
        self._app = app
        self._access = access
        self._renderer = renderer

    def add(self, method: str, path: str, view: View, source: DataSource | None = None) -> None:
        """A page that reads no source is public, and must not block."""

        async def respond(request: Request) -> Response:
            fields = await _form(request) if method == "POST" else dict(request.query_params)
            if fields is None:
                return self._renderer.problem(request, 413, "The form is too large", "Nothing was changed.")
            if refusal := self._refusal(request, fields, is_public=source is None):
                return refusal
            return await source.answer(view, request, fields) if source else view(request, fields)

        self._app.add_route(path, _with_headers(respond), [method], include_in_schema=False)

    def add_not_found(self) -> None:
        """A page for a person at an unknown address. A program under /api/ still gets JSON."""

        async def page(request: Request) -> Response:
            return self._renderer.problem(request, 404, "There is no such page", "Check the address.")

        async def respond(request: Request, error: Exception) -> Response:
            assert isinstance(error, HTTPException)
            is_api = request.scope["path"].startswith("/api/")
            return await (http_exception_handler(request, error) if is_api else _with_headers(page)(request))

        self._app.add_exception_handler(404, respond)

    def _refusal(self, request: Request, fields: Fields, is_public: bool) -> Response | None:
        access = self._access
        if access.has_bearer(request):
            return None
        if request.method == "POST" and not is_same_origin(request):
            advice = "Nothing was changed. Send it from the dashboard's own page. A proxy must keep the Host header."
            return self._renderer.problem(request, 403, "The form came from another site", advice)
        if not (is_public or access.has_session(request)):
            # A form leads back to its own page, which fills in what was typed.
            path = request.scope["path"] if request.method != "POST" else f"/{request.scope['path'].split('/')[1]}"
            return sign_in_page(self._renderer, request, quote(path) + (f"?{urlencode(fields)}" if fields else ""))
        return None


def sign_in_page(renderer: Renderer, request: Request, onward: str, was_wrong: bool = False) -> Response:
    page = renderer.page("sign_in.html", request, 401, onward=onward, was_wrong=was_wrong)
    page.headers["WWW-Authenticate"] = "Bearer"
    return page


def _with_headers(respond: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        response = await respond(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return endpoint


async def _form(request: Request) -> Fields | None:
    """None if it is too large."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            return None
    return dict(parse_qsl(body.decode(errors="replace")))
