"""The dashboard: pages rendered on the server, from the evidence, the contracts and the store."""

from fastapi import FastAPI

from lakegate.contracts import Metadata
from lakegate.orchestration.store import Store
from lakegate.server.dashboard.access import Access
from lakegate.server.dashboard.evidence_pages import EvidencePages
from lakegate.server.dashboard.orchestration_pages import StorePages
from lakegate.server.dashboard.queries.evidence import EvidenceQueries
from lakegate.server.dashboard.rendering import Renderer
from lakegate.server.dashboard.routing import DataSource, PageRouter
from lakegate.server.dashboard.sign_in import SignInPages


def mount(app: FastAPI, *, metadata: Metadata, env: str | None, lakehouse: str | None, store: Store) -> None:
    """Add the pages to `app`. Raises `UsageError` if the token is too short."""
    access = app.state.access = Access()
    queries = EvidenceQueries(metadata, env, lakehouse)
    renderer = Renderer(
        contracts=metadata.contracts,
        environment=queries.environment,
        is_token_generated=access.generated_token is not None,
        stale_after=queries.stale_after,
    )
    router, sign_in = PageRouter(app, access, renderer), SignInPages(access, renderer)
    router.add("GET", "/static/{name}", lambda request, _: renderer.asset(request.path_params["name"]))
    router.add("GET", "/sign-in", sign_in.follow_link)
    router.add("POST", "/sign-in", sign_in.sign_in)
    router.add("POST", "/sign-out", sign_in.sign_out)

    pages, evidence = EvidencePages(metadata, queries, store, renderer), DataSource("The evidence", renderer)
    router.add("GET", "/", pages.tables, evidence)
    router.add("GET", "/tables/{table:path}", pages.table, evidence)
    router.add("GET", "/runs", pages.runs, evidence)
    router.add("GET", "/runs/{run_id}", pages.run, evidence)

    store_pages, database = StorePages(metadata.settings, store, renderer), DataSource("The store", renderer)
    router.add("GET", "/orchestration", store_pages.orchestration, database)
    router.add("GET", "/bindings", store_pages.bindings, database)
    router.add("POST", "/bindings", store_pages.add, database)
    router.add("POST", "/bindings/{id:int}/remove", store_pages.remove, database)
    router.add_not_found()
