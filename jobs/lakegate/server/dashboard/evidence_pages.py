"""The pages that read the evidence: tables and runs."""

from starlette.requests import Request
from starlette.responses import Response

from lakegate.audit.history import CHECK, RUN_KINDS
from lakegate.contracts import Metadata
from lakegate.contracts.writing import as_written
from lakegate.errors import LakegateError
from lakegate.orchestration.store import Store
from lakegate.reports.run_summary import worst_first
from lakegate.results import Status
from lakegate.server.dashboard.lineage_layout import draw_lineage
from lakegate.server.dashboard.paging import Page, items_needed
from lakegate.server.dashboard.queries.evidence import EvidenceQueries, EvidenceSnapshot, QuarantineSummary
from lakegate.server.dashboard.queries.health import Health, TableHealth
from lakegate.server.dashboard.queries.overview import Overview, overall
from lakegate.server.dashboard.queries.pipelines import current_warnings
from lakegate.server.dashboard.queries.table_history import check_lines, figures
from lakegate.server.dashboard.rendering import Renderer
from lakegate.server.dashboard.routing import Fields
from lakegate.wording import did_you_mean


class EvidencePages:
    def __init__(self, metadata: Metadata, queries: EvidenceQueries, store: Store, renderer: Renderer) -> None:
        self._metadata = metadata
        self._queries = queries
        self._store = store
        self._renderer = renderer

    def tables(self, request: Request, query: Fields) -> Response:
        snapshot = self._queries.snapshot()
        health_by_table, search = snapshot.health_by_table(), query.get("q", "").strip()
        overview = Overview(self._metadata, health_by_table, search)
        health = next((each for each in Health if each == query.get("health")), None)
        page = Page(overview.tables(health), query)
        return self._renderer.page(
            "tables.html",
            request,
            overall=overall(health_by_table),
            last_check=snapshot.last_check(),
            warnings=current_warnings(self._store),
            counts=overview.counts,
            search=search,
            health=health,
            page=page,
            health_by_table=health_by_table,
            lineage=snapshot.lineage(),
            failing={table for table, each in health_by_table.items() if each.cause and each.cause.status.blocks},
            outcomes=snapshot.outcomes(page.items),
            held=snapshot.held_rows(page.items),
        )

    def table(self, request: Request, query: Fields) -> Response:
        snapshot, given = self._queries.snapshot(), request.path_params["table"]
        table = given.lower() if given.lower() in self._metadata.contracts else given
        health_by_table, contract = snapshot.health_by_table(), self._metadata.contracts.get(table)
        checks, publications = snapshot.history(table, CHECK), snapshot.history(table, "publish")
        if not (contract or checks or publications or table in health_by_table):
            detail = f"{table} has no contract and no evidence.{did_you_mean(table, health_by_table)}"
            return self._renderer.problem(request, 404, "No such table", detail)
        health_by_table[table] = snapshot.table_health(table, checks, publications)
        ungoverned = TableHealth(Health.UNCHECKED)
        return self._renderer.page(
            "table.html",
            request,
            table=table,
            health_by_table=health_by_table,
            contract=contract and as_written(contract),
            written_in=self._metadata.locate("tables", table),
            contracts_folder=self._metadata.payload.folder,
            checks=checks,
            publications=publications,
            check_lines=check_lines(checks),
            batch_lines=check_lines(publications),
            figures=figures(checks, publications),
            quarantine=_quarantine_or_reason(snapshot, table),
            lineage=draw_lineage(
                table, snapshot.lineage(), lambda name: health_by_table.get(name, ungoverned).health.rank
            ),
            declared=self._metadata.lineage.downstream,
        )

    def runs(self, request: Request, query: Fields) -> Response:
        snapshot = self._queries.snapshot()
        kind = next((each for each in RUN_KINDS if each == query.get("kind")), None)
        status = next((each for each in Status if each == query.get("status")), None)
        page = Page(snapshot.runs(items_needed(query), kind, status), query)
        return self._renderer.page(
            "runs.html",
            request,
            page=page,
            tables_by_run=snapshot.tables_of(page.items),
            kinds=RUN_KINDS,
            kind=kind,
            statuses=list(reversed(Status)),
            wanted_status=status,
        )

    def run(self, request: Request, query: Fields) -> Response:
        snapshot = self._queries.snapshot()
        if (run := snapshot.run(request.path_params["run_id"])) is None:
            detail = "The evidence has no run with this id. A run is recorded when it ends."
            return self._renderer.problem(request, 404, "No such run", detail)
        page = Page(worst_first(run), query)
        return self._renderer.page("run.html", request, run=run, attempt=snapshot.attempt(run), page=page)


def _quarantine_or_reason(snapshot: EvidenceSnapshot, table: str) -> QuarantineSummary | str:
    """If the quarantine cannot be read, the page says why and still shows everything else."""
    try:
        return snapshot.quarantine(table)
    except LakegateError as error:
        return str(error)
