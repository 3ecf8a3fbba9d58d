"""The dashboard's queries of the evidence tables, cached for as long as the server runs."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from lakegate.audit.health import TableHealth, health_by_table, stale_after
from lakegate.audit.history import CHECK, missing_evidence, nothing_recorded
from lakegate.audit.lineage import LineageGraph
from lakegate.audit.trace_back import trace_back
from lakegate.audit.versions import Versions
from lakegate.config.settings import Environment
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence import history, trends
from lakegate.evidence.access import open_environment
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.onelake import default_connection
from lakegate.evidence.reader import CommitCache
from lakegate.evidence.records import equal
from lakegate.evidence.tables import DispositionRow, MetricRow, PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.locations import choose_environment
from lakegate.publishing.attempt import Attempt, read_attempt
from lakegate.publishing.quarantine_summary import MissingQuarantine, quarantine_groups, quarantine_totals
from lakegate.publishing.stored_table import open_table
from lakegate.quarantine.schema import State
from lakegate.results import Run
from lakegate.results.history import QuarantineTotals, RunSubject, RunSummary, TableRun
from lakegate.results.monitors import MetricSeries
from lakegate.results.trace import TraceStep
from lakegate.server.dashboard.queries.cache import QueryCache
from lakegate.server.dashboard.queries.health import chosen_stale_after

RUNS_CHARTED = 60
OUTCOMES_SHOWN = 20
_PARALLEL_QUARANTINE_READS = 8


class QuarantineSummary(NamedTuple):
    totals: QuarantineTotals | None = None
    held_by_reason: Sequence[tuple[str, int]] = ()
    """The commonest first. A row that broke two rules is counted under both."""
    problem: str | None = None
    """Why there are no totals."""
    is_missing: bool = False
    """One that only cannot be read may be in a workspace in which this identity has no role."""


class TableSize(NamedTuple):
    version: int | None = None
    rows: int | None = None


class EvidenceQueries:
    def __init__(self, metadata: Metadata, env: str | None, lakehouse: str | None) -> None:
        self._metadata = metadata
        self._location = env, lakehouse
        self._signed_in = cache(default_connection)
        self._cache = QueryCache()
        self._commits: CommitCache = {}
        try:
            self.environment, settings = choose_environment(metadata, env, lakehouse)
        except UsageError:
            # One server may receive the events of several environments. Its pages then say that none was chosen.
            self.environment, settings = None, Environment()
        self.stale_after = chosen_stale_after() or stale_after(settings.schedule)

    def snapshot(self) -> "EvidenceSnapshot":
        """Each snapshot has a new reader, because deltalake never renews the OneLake token that it was given."""
        records = open_environment(self._metadata, *self._location, self._signed_in)
        records.reader.commits = self._commits
        if missing := missing_evidence(records):
            raise LakegateError(missing)
        return EvidenceSnapshot(self._metadata, records, self._cache, self.stale_after)


class EvidenceSnapshot:
    """The evidence as it is now. An expensive query is run again only if a table that it depends on has changed."""

    def __init__(
        self, metadata: Metadata, records: EnvironmentRecords, query_cache: QueryCache, stale_after: timedelta
    ) -> None:
        self._metadata = metadata
        self._records = records
        self._cache = query_cache
        self._stale_before = datetime.now(UTC) - stale_after

    def nothing_recorded(self) -> str | None:
        return nothing_recorded(self._records)

    def health_by_table(self) -> dict[str, TableHealth]:
        """The health of the governed tables, and of any other that has evidence."""
        version = self._records.cache_key(RunRow, ResultRow, PublicationRow, DispositionRow)
        found = self._cache.get("health", version, partial(health_by_table, self._records, self._metadata))
        return {table: each.stale_if_before(self._stale_before) for table, each in found.items()}

    def outcomes(self, tables: Collection[str]) -> dict[str, list[trends.TableOutcome]]:
        version = tables, self._records.cache_key(RunRow, ResultRow)
        return self._cache.get(
            "outcomes", version, lambda: trends.recent_outcomes(self._records, tables, OUTCOMES_SHOWN)
        )

    def history(self, table: str, kind: str) -> list[TableRun]:
        return history.table_history(self._records, table, kind=kind, limit=RUNS_CHARTED)

    def metric_series(self, table: str) -> tuple[MetricSeries, ...]:
        find = partial(trends.metric_series, self._records, table, RUNS_CHARTED)
        return self._cache.get(("metrics", table), self._records.cache_key(MetricRow), find)

    def size(self, table: str) -> TableSize:
        """As the table's own log has it now, since a replay or another writer changes it without a check."""
        with suppress(LakegateError, OSError):
            if stored := self._records.reader.open(self._records.resolver.address(table)):
                return TableSize(stored.version, stored.row_count)
        return TableSize()

    def trace(self, table: str) -> Sequence[TraceStep]:
        """What `lakegate trace` finds. Nothing, if the table does not exist and was never published to."""
        versions = Versions(self._records, self._metadata)
        try:
            return trace_back(versions, versions.named(table, None)).steps
        except UsageError:
            return ()

    def lineage(self, traced: Sequence[TraceStep] = ()) -> LineageGraph:
        """Each table's inputs are those in the trace if it goes there, and otherwise those of its last publication."""
        versions = Versions(self._records, self._metadata)
        version = self._records.cache_key(PublicationRow, RunRow)
        latest = self._cache.get("lineage", version, lambda: versions.steps(versions.latest_publications()))
        return LineageGraph(self._metadata, [*latest, *reversed(traced)])

    def quarantines(self, tables: Collection[str]) -> dict[str, QuarantineSummary]:
        """Of those among the tables that have ever rejected a row."""
        version = self._records.cache_key(PublicationRow)
        with_rejects = self._cache.get("rejects", version, partial(trends.tables_with_rejects, self._records))
        wanted = sorted(with_rejects.intersection(tables))
        with ThreadPoolExecutor(_PARALLEL_QUARANTINE_READS) as pool:
            return dict(zip(wanted, pool.map(self.quarantine, wanted), strict=True))

    def quarantine(self, table: str) -> QuarantineSummary:
        """A RESTORE of the table changes which rows are held, with no commit to the quarantine or the ledger."""
        try:
            stored = open_table(self._records.shared, table)
            # With no quarantine, only the ledger tells whether there should be one.
            version = stored.versions, stored.quarantine.stored is None and stored.records.cache_key(PublicationRow)
            return self._cache.get(("quarantine", table), version, partial(self._summarise, table))
        except (LakegateError, OSError) as error:
            problem = str(error) if isinstance(error, LakegateError) else f"Reading it failed ({type(error).__name__})."
            return QuarantineSummary(problem=problem, is_missing=isinstance(error, MissingQuarantine))

    def runs(self, limit: int, **filters: Any) -> list[RunSummary]:
        """A search reads every result, and an open page repeats it at each refresh."""
        version = limit, filters, self._records.cache_key(RunRow)
        find = partial(history.recent_runs, self._records, limit=limit, **filters)
        return self._cache.get("search", version, find) if filters.get("search") else find()

    def last_check(self) -> RunSummary | None:
        return next(iter(self.runs(1, kind=CHECK, pull_requests=False)), None)

    def subjects_of(self, runs: Sequence[RunSummary]) -> dict[str, RunSubject]:
        return history.subjects_of(self._records, runs)

    def run(self, start_of_id: str) -> Run:
        version = start_of_id, self._records.cache_key(RunRow)
        return self._cache.get("run", version, partial(history.named_run, self._records, start_of_id))

    def attempt(self, run: Run) -> Attempt | None:
        """The ledger's last record of a publication, replay, discard or purge. A check has none."""
        own = equal(run_id=run.run_id)
        steps = [] if run.kind == CHECK else self._records.rows(PublicationRow, own, order="recorded_at DESC", limit=1)
        return read_attempt(steps[0].attempt) if steps else None

    def _summarise(self, table: str) -> QuarantineSummary:
        totals, reasons = quarantine_totals(self._records.shared, table), Counter[str]()
        for group in quarantine_groups(self._records.shared, table) if totals.held else ():
            if group["state"] == State.HELD:
                reasons.update(dict.fromkeys(group["reasons"], group["rows"]))
        return QuarantineSummary(totals, reasons.most_common())
