"""The pages that read the store: pipeline runs, polling and bindings."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lakegate.config.orchestration import Provider
from lakegate.config.settings import Settings
from lakegate.errors import UsageError
from lakegate.orchestration.errors import InvalidBinding
from lakegate.orchestration.store import Store
from lakegate.server.dashboard.paging import PAGE_SIZE, Page, items_needed
from lakegate.server.dashboard.queries.pipelines import warnings_of
from lakegate.server.dashboard.rendering import Renderer, link
from lakegate.server.dashboard.routing import Fields

_FORM = ("provider", "pipeline", "env", "suite")


class StorePages:
    def __init__(self, settings: Settings, store: Store, renderer: Renderer) -> None:
        self._settings = settings
        self._store = store
        self._renderer = renderer

    def orchestration(self, request: Request, query: Fields) -> Response:
        return self._renderer.page(
            "orchestration.html",
            request,
            warnings=warnings_of(self._store),
            polls=self._store.polls.all(),
            bound={(each.provider, each.env, each.pipeline.lower()) for each in self._store.bindings.all()},
            has_environments=bool(self._settings.environments),
            poll_minutes=self._settings.orchestration.poll_minutes,
            page=Page(self._store.runs.recent(items_needed(query)), query),
        )

    def bindings(self, request: Request, fields: Fields, refusal: UsageError | None = None) -> Response:
        """`fields` fills in the form, after a refusal, a removal or a sign-in, or from a link."""
        return self._renderer.page(
            "bindings.html",
            request,
            400 if refusal else 200,
            refusal=refusal,
            invalid=refusal.field if isinstance(refusal, InvalidBinding) else None,
            was_removed="removed" in fields,
            form={name: fields.get(name, "") for name in _FORM},
            bindings=self._store.bindings.all(),
            seen=sorted({run.pipeline for run in self._store.runs.recent(PAGE_SIZE)}),
            providers=list(dict.fromkeys([*self._store.bindings.providers_in_use(), *Provider])),
            environments=list(self._settings.environments),
            suites=self._settings.orchestration.suites,
        )

    def add(self, request: Request, form: Fields) -> Response:
        try:
            added = self._store.bindings.add(*(form.get(name, "") for name in _FORM))
        except UsageError as error:
            return self.bindings(request, form, error)
        return RedirectResponse(f"/bindings#binding-{added}", 303)

    def remove(self, request: Request, form: Fields) -> Response:
        """It leads to a page that has the removed binding's fields, and offers to add it again."""
        binding_id = request.path_params["id"]
        removed = next((each for each in self._store.bindings.all() if each.id == binding_id), None)
        try:
            self._store.bindings.remove(binding_id)
        except UsageError as error:
            return self.bindings(request, form, error)
        fields = {"removed": 1, **{name: getattr(removed, name) for name in _FORM}} if removed else {}
        return RedirectResponse(link("bindings", **fields), 303)
