"""The pages that read the store: pipeline runs, polling and bindings."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lakegate.config.orchestration import Provider
from lakegate.config.settings import Settings
from lakegate.errors import UsageError
from lakegate.orchestration.store import Store
from lakegate.server.dashboard.paging import PAGE_SIZE, Page, items_needed
from lakegate.server.dashboard.queries.pipelines import warnings_of
from lakegate.server.dashboard.rendering import Renderer
from lakegate.server.dashboard.routing import Fields

_FORM = ("provider", "pipeline", "env", "suite")


class StorePages:
    def __init__(self, settings: Settings, store: Store, renderer: Renderer) -> None:
        self._settings = settings
        self._store = store
        self._renderer = renderer

    def orchestration(self, request: Request, query: Fields) -> Response:
        polls = self._store.polls.all()
        return self._renderer.page(
            "orchestration.html",
            request,
            warnings=warnings_of(polls, self._store.bindings.all()),
            polls=polls,
            poll_minutes=self._settings.orchestration.poll_minutes,
            page=Page(self._store.runs.recent(items_needed(query)), query),
        )

    def bindings(self, request: Request, fields: Fields, refusal: str | None = None) -> Response:
        """`fields` fills in the form, after a refusal or from a link."""
        return self._renderer.page(
            "bindings.html",
            request,
            400 if refusal else 200,
            refusal=refusal,
            form={name: fields.get(name, "") for name in _FORM},
            bindings=self._store.bindings.all(),
            seen=sorted({run.pipeline for run in self._store.runs.recent(PAGE_SIZE)}),
            providers=list(Provider),
            environments=list(self._settings.environments),
            suites=self._settings.orchestration.suites,
        )

    def add(self, request: Request, form: Fields) -> Response:
        try:
            added = self._store.bindings.add(*(form.get(name, "") for name in _FORM))
        except UsageError as error:
            return self.bindings(request, form, str(error))
        return RedirectResponse(f"/bindings#binding-{added}", 303)

    def remove(self, request: Request, form: Fields) -> Response:
        try:
            self._store.bindings.remove(request.path_params["id"])
        except UsageError as error:
            return self.bindings(request, form, str(error))
        return RedirectResponse("/bindings", 303)
