"""The pages that read the evidence: tables and runs."""

import shlex
from collections.abc import Sequence
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from lakegate.audit.health import Health, TableHealth
from lakegate.audit.history import KINDS_WITH_CHECKS, RUN_KINDS
from lakegate.audit.period import period
from lakegate.audit.trace_text import remarks
from lakegate.contracts import Metadata
from lakegate.contracts.writing import as_written
from lakegate.errors import LakegateError, UsageError
from lakegate.orchestration.store import Store
from lakegate.publishing.attempt import Attempt
from lakegate.reports.run_summary import worst_first
from lakegate.results import Status
from lakegate.results.receipt import rejects_rows
from lakegate.server.dashboard.lineage_layout import draw_lineage
from lakegate.server.dashboard.paging import Page, items_needed
from lakegate.server.dashboard.queries.evidence import EvidenceQueries
from lakegate.server.dashboard.queries.overview import Overview, overall
from lakegate.server.dashboard.queries.pipelines import current_warnings
from lakegate.server.dashboard.queries.table_history import check_lines, figures, recorded_version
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
        listed, search = self._metadata.governed | self._metadata.contracts.keys(), query.get("q", "").strip()
        health_by_table = {table: each for table, each in snapshot.health_by_table().items() if table in listed}
        quarantines = snapshot.quarantines(health_by_table)
        lost = [table for table, each in quarantines.items() if each.is_missing]
        overview = Overview(self._metadata, health_by_table, search)
        health = next((each for each in Health if each == query.get("health")), None)
        page = Page(overview.tables(health), query)
        return self._renderer.page(
            "tables.html",
            request,
            overall=overall(health_by_table, lost),
            nothing_recorded=snapshot.nothing_recorded(),
            last_check=snapshot.last_check(),
            warnings=current_warnings(self._store),
            counts=overview.counts,
            search=search,
            health=health,
            page=page,
            health_by_table=health_by_table,
            lineage=snapshot.lineage(),
            failing={table for table, each in health_by_table.items() if each.health.is_failing},
            outcomes=snapshot.outcomes(page.items),
            quarantines=quarantines,
            lost=lost,
        )

    def table(self, request: Request, query: Fields) -> Response:
        snapshot, given = self._queries.snapshot(), request.path_params["table"]
        table = given.lower() if given.lower() in self._metadata.contracts else given
        health_by_table, contract = snapshot.health_by_table(), self._metadata.contracts.get(table)
        if not (contract or table in health_by_table):
            detail = f"{table} has no contract and no evidence.{did_you_mean(table, health_by_table)}"
            return self._renderer.problem(request, 404, "No such table", detail)
        health_by_table.setdefault(table, TableHealth())
        checks, publications, replays = (snapshot.history(table, kind) for kind in KINDS_WITH_CHECKS)
        runs = sorted([*checks, *publications, *replays], key=lambda run: run.started_at, reverse=True)
        try:
            traced, untraced = snapshot.trace(table), None
        except LakegateError as error:
            traced, untraced = (), str(error)
        graph, size = snapshot.lineage(traced), snapshot.size(table)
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
            runs=runs,
            version=recorded_version(runs) if size.version is None else size.version,
            rows=size.rows,
            check_lines=check_lines(checks),
            had_rejects=any(not run.status.blocks and any(map(rejects_rows, run.checks)) for run in publications[:1]),
            batch_lines=check_lines(publications),
            figures=figures(checks, publications),
            series=snapshot.metric_series(table),
            quarantine=snapshot.quarantine(table),
            lineage=draw_lineage(table, graph, lambda name: health_by_table.get(name, TableHealth()).health.rank),
            edge_states=graph.states,
            gaps={step.table for step in traced if step.is_gap or step.earlier_gaps},
            remarks=[(step, remark) for step in traced for remark in remarks(step)],
            untraced=untraced,
        )

    def runs(self, request: Request, query: Fields) -> Response:
        snapshot = self._queries.snapshot()
        kind = next((each for each in RUN_KINDS if each == query.get("kind")), None)
        status = next((each for each in Status if each == query.get("status")), None)
        search = {name: query.get(name, "").strip() for name in ("q", "from", "to")}
        try:
            (since, before), refusal = period(search["from"] or None, search["to"] or None), None
        except UsageError as error:
            runs, refusal = [], str(error)
        else:
            filters = {"kind": kind, "status": status, "search": search["q"], "since": since, "before": before}
            runs = snapshot.runs(items_needed(query), **filters)
        page = Page(runs, query)
        return self._renderer.page(
            "runs.html",
            request,
            400 if refusal else 200,
            page=page,
            subjects=snapshot.subjects_of(page.items),
            named_table=partial(_named_table, search["q"]),
            search=search,
            refusal=refusal,
            kinds=RUN_KINDS,
            kind=kind,
            statuses=list(reversed(Status)),
            wanted_status=status,
        )

    def run(self, request: Request, query: Fields) -> Response:
        snapshot = self._queries.snapshot()
        try:
            run = snapshot.run(request.path_params["run_id"])
        except UsageError as error:
            return self._renderer.problem(request, 404, "No such run", str(error))
        page = Page(worst_first(run), query)
        attempt = snapshot.attempt(run)
        command = attempt and _diff_command(attempt, self._metadata)
        return self._renderer.page("run.html", request, run=run, attempt=attempt, diff_command=command, page=page)


def _diff_command(attempt: Attempt, metadata: Metadata) -> str | None:
    """None for a publication that wrote nothing, or that created its table."""
    receipt, env = attempt.receipt, attempt.run.environment
    if not receipt.delta_version:
        return None
    base = attempt.base_version if attempt.base_version >= 0 else receipt.delta_version - 1
    words = ["lakegate", "diff", receipt.table, "--base-version", str(base)]
    words += ["--head-version", str(receipt.delta_version), *(["--env", env] if env else [])]
    environment = metadata.settings.environments.get(env or "")
    is_in_fabric = environment and any(location.workspace for location in environment.locations.values())
    return shlex.join([*words, *(["--fabric"] if is_in_fabric else [])])


def _named_table(search: str, tables: Sequence[str]) -> str | None:
    """The one table that a line of the list has room for: the worst of those that were searched for, or of all."""
    return min(tables, key=lambda table: search.lower() not in table.lower(), default=None)
