"""Renders the dashboard's templates, and serves its static files."""

import hashlib
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import PurePath
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lakegate.reports.templating import template_environment
from lakegate.server.dashboard.charts import compact

REFRESH_SECONDS = 30
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Renderer:
    def __init__(self, **shared: Any) -> None:
        """`shared` is given to every template."""
        self._assets = {file.name: file.read_bytes() for file in files(__package__).joinpath("static").iterdir()}
        self._templates = template_environment(__package__, "lakegate.reports")
        self._templates.filters |= {"ago": ago, "compact": compact, "number": number, "span": span}
        self._templates.globals |= {"asset": self._asset_url, "link": link, **shared}

    def page(self, template: str, request: Request, status: int = 200, **values: Any) -> Response:
        common = {
            "path": request.scope["path"],
            "now": datetime.now(UTC),
            "refresh": REFRESH_SECONDS if request.method == "GET" and status in (200, 404, 503) else 0,
        }
        return HTMLResponse(self._templates.get_template(template).render(common | values), status)

    def problem(self, request: Request, status: int, title: str, detail: str) -> Response:
        return self.page("problem.html", request, status, problem=title, detail=detail)

    def asset(self, name: str) -> Response:
        if name not in self._assets:
            return Response(status_code=404)
        headers = {"Cache-Control": "max-age=31536000, immutable"}
        return Response(self._assets[name], headers=headers, media_type=_MEDIA_TYPES.get(PurePath(name).suffix))

    def _asset_url(self, name: str) -> str:
        return link("static", name, v=hashlib.sha256(self._assets[name]).hexdigest()[:8])


def link(*segments: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(segment, safe="") for segment in segments) + (f"?{given}" if given else "")


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.12g}"


def span(length: timedelta) -> str:
    seconds = length.total_seconds()
    if seconds >= 2 * 86400:
        return f"{seconds // 86400:,.0f} days"
    if seconds >= 2 * 3600:
        return f"{seconds // 3600:.0f} h"
    return f"{seconds // 60:.0f} min" if seconds >= 60 else f"{seconds:.0f} s"


def ago(moment: datetime) -> str:
    """Another machine's clock may be a little ahead."""
    passed = datetime.now(UTC) - moment
    if abs(passed) < timedelta(minutes=1):
        return "just now"
    return f"{span(passed)} ago" if passed > timedelta() else f"in {span(-passed)}"
