"""The dashboard's queries of the evidence tables, cached for as long as the server runs."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from lakegate.audit.history import CHECK
from lakegate.config.settings import Environment
from lakegate.contracts import Metadata
from lakegate.contracts.lineage import Lineage
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence import history, trends
from lakegate.evidence.access import open_records
from lakegate.evidence.onelake import default_connection
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import LineageRow, PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.locations import choose_environment
from lakegate.publishing.attempt import Attempt, AttemptKind, read_attempt
from lakegate.publishing.quarantine_summary import quarantine_groups, quarantine_totals
from lakegate.publishing.reconcile import find_open_batches
from lakegate.quarantine.schema import State
from lakegate.results import Run
from lakegate.results.history import QuarantineTotals, RunSummary, TableRun
from lakegate.results.reconciliation import OpenBatch
from lakegate.server.dashboard.queries.cache import QueryCache
from lakegate.server.dashboard.queries.health import TableHealth, health_of, stale_after

RUNS_CHARTED = 60
OUTCOMES_SHOWN = 20
_PARALLEL_QUARANTINE_READS = 8


class QuarantineSummary(NamedTuple):
    totals: QuarantineTotals
    held_by_reason: list[tuple[str, int]]
    """The commonest first. A row that broke two rules is counted under both."""


class EvidenceQueries:
    def __init__(self, metadata: Metadata, env: str | None, lakehouse: str | None) -> None:
        self._metadata = metadata
        self._location = env, lakehouse
        self._signed_in = cache(default_connection)
        self._cache = QueryCache()
        try:
            self.environment, settings = choose_environment(metadata, env, lakehouse)
        except UsageError:
            # One server may receive the events of several environments. Its pages then say that none was chosen.
            self.environment, settings = None, Environment()
        self.stale_after = stale_after(settings.schedule)

    def snapshot(self) -> "EvidenceSnapshot":
        """Each snapshot has a new reader, because deltalake never renews the OneLake token that it was given."""
        records = open_records(self._metadata, *self._location, self._signed_in)
        return EvidenceSnapshot(self._metadata, records, self._cache, self.stale_after)


class EvidenceSnapshot:
    """The evidence as it is now. Expensive queries are run again only if rows were added since the last snapshot."""

    def __init__(self, metadata: Metadata, records: Records, query_cache: QueryCache, stale_after: timedelta) -> None:
        self._metadata = metadata
        self._records = records
        self._cache = query_cache
        self._stale_before = datetime.now(UTC) - stale_after

    def health_by_table(self) -> dict[str, TableHealth]:
        """The health of the governed tables, and of any other that has both a contract and evidence."""
        checks, publications = self._cache.get("latest", trends.extent(self._records, ResultRow), self._latest)
        tables = self._metadata.governed | ((checks.keys() | publications.keys()) & self._metadata.contracts.keys())
        open_batches = self._open_batches()
        return {
            table: health_of(checks.get(table), publications.get(table), self._stale_before).with_open_batches(
                open_batches.get(table, ())
            )
            for table in tables
        }

    def table_health(self, table: str, checks: list[TableRun], publications: list[TableRun]) -> TableHealth:
        """The health of one table, from the runs that `history` returned."""
        table_health = health_of(next(iter(checks), None), next(iter(publications), None), self._stale_before)
        return table_health.with_open_batches(self._open_batches().get(table, ()))

    def outcomes(self, tables: Collection[str]) -> dict[str, list[trends.TableOutcome]]:
        version = tables, trends.extent(self._records, ResultRow)
        return self._cache.get(
            "outcomes", version, lambda: trends.recent_outcomes(self._records, tables, OUTCOMES_SHOWN)
        )

    def history(self, table: str, kind: str) -> list[TableRun]:
        return history.table_history(self._records, table, kind=kind, limit=RUNS_CHARTED)

    def lineage(self) -> Lineage:
        """What the contracts declare, and what each table's latest publication read."""
        return self._cache.get("lineage", trends.extent(self._records, LineageRow), self._lineage)

    def held_rows(self, tables: Collection[str]) -> dict[str, int | None]:
        """None where the quarantine cannot be read, as it may be in a workspace that this identity has no role in."""
        steps = trends.ledger_lengths(self._records)

        def held(table: str) -> int | None:
            try:
                return self._cache.get(("held", table), steps[table], partial(self._totals, table)).held
            except (LakegateError, OSError):
                return None

        wanted = [table for table in tables if table in steps]
        with ThreadPoolExecutor(_PARALLEL_QUARANTINE_READS) as pool:
            return dict(zip(wanted, pool.map(held, wanted), strict=True))

    def quarantine(self, table: str) -> QuarantineSummary:
        totals, reasons = self._totals(table), Counter[str]()
        for group in quarantine_groups(self._records, table) if totals.held else ():
            if group["state"] == State.HELD:
                reasons.update(dict.fromkeys(group["reasons"], group["rows"]))
        return QuarantineSummary(totals, reasons.most_common())

    def runs(self, limit: int, kind: str | None = None, status: str | None = None) -> list[RunSummary]:
        return history.recent_runs(self._records, limit=limit, kind=kind, status=status)

    def last_check(self) -> RunSummary | None:
        return next(iter(history.recent_runs(self._records, limit=1, kind=CHECK, pull_requests=False)), None)

    def tables_of(self, runs: Sequence[RunSummary]) -> dict[str, list[str]]:
        return history.tables_of(self._records, runs)

    def run(self, run_id: str) -> Run | None:
        version = run_id, trends.extent(self._records, RunRow)
        return self._cache.get("run", version, partial(history.find_run, self._records, run_id))

    def attempt(self, run: Run) -> Attempt | None:
        """The ledger's last record of a publication, replay, discard or purge. A check has none."""
        own = equal(run_id=run.run_id)
        steps = [] if run.kind == CHECK else self._records.rows(PublicationRow, own, order="recorded_at DESC", limit=1)
        return read_attempt(steps[0].attempt) if steps else None

    def _open_batches(self) -> dict[str, tuple[OpenBatch, ...]]:
        version = trends.extent(self._records, PublicationRow)
        return self._cache.get("open batches", version, partial(find_open_batches, self._records))

    def _latest(self) -> tuple[dict[str, TableRun], dict[str, TableRun]]:
        latest = partial(history.latest_statuses, self._records)
        return latest(kind=CHECK), latest(kind=AttemptKind.PUBLISH)

    def _lineage(self) -> Lineage:
        downstream = {table: list(targets) for table, targets in self._metadata.lineage.downstream.items()}
        for source, target in trends.latest_inputs(self._records):
            downstream.setdefault(source, []).append(target)
        return Lineage(downstream)

    def _totals(self, table: str) -> QuarantineTotals:
        return quarantine_totals(self._records, table)
