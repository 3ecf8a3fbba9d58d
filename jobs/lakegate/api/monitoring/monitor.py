"""Reading the evidence again and again, for as long as a server runs."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from lakegate.api.audit.history import CHECK
from lakegate.api.monitoring.health import Standing, stale_after, standing_of
from lakegate.api.monitoring.memo import Memo
from lakegate.api.reading import open_records
from lakegate.api.remote.storage import signed_in
from lakegate.contracts import Metadata
from lakegate.contracts.lineage import Lineage
from lakegate.contracts.settings import Environment
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence import history, trends
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import LineageRow, PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.locations import choose_environment
from lakegate.publishing.attempt import Attempt, Kind, read_attempt
from lakegate.publishing.layout import State
from lakegate.publishing.overview import quarantine_groups, quarantine_totals
from lakegate.results import Run
from lakegate.results.history import QuarantineTotals, RunSummary, TableRun

RUNS_CHARTED = 60
OUTCOMES_SHOWN = 20
_QUARANTINES_AT_ONCE = 8


class Quarantine(NamedTuple):
    totals: QuarantineTotals
    held_by_reason: list[tuple[str, int]]
    """The commonest first. A row that broke two rules is counted under both."""


class Monitor:
    def __init__(self, metadata: Metadata, env: str | None, lakehouse: str | None) -> None:
        self._metadata = metadata
        self._place = env, lakehouse
        self._signed_in = cache(signed_in)
        self._memo = Memo()
        try:
            self.environment, settings = choose_environment(metadata, env, lakehouse)
        except UsageError:
            # One server may take the events of several environments. Each look then says that none was chosen.
            self.environment, settings = None, Environment()
        self.stale_after = stale_after(settings.schedule)

    def look(self) -> "Look":
        """Each look has a new reader, because deltalake never renews the OneLake token that it was given."""
        records = open_records(self._metadata, *self._place, self._signed_in)
        return Look(self._metadata, records, self._memo, self.stale_after)


class Look:
    """The evidence as it is now. What costs much is worked out again only if rows were added since the last look."""

    def __init__(self, metadata: Metadata, records: Records, memo: Memo, stale_after: timedelta) -> None:
        self._metadata = metadata
        self._records = records
        self._memo = memo
        self._stale_before = datetime.now(UTC) - stale_after

    def standings(self) -> dict[str, Standing]:
        """Of the governed tables, and of any other that has both a contract and evidence."""
        checks, publications = self._memo.get("latest", trends.extent(self._records, ResultRow), self._latest)
        tables = self._metadata.governed | ((checks.keys() | publications.keys()) & self._metadata.contracts.keys())
        return {table: standing_of(checks.get(table), publications.get(table), self._stale_before) for table in tables}

    def standing(self, checks: list[TableRun], publications: list[TableRun]) -> Standing:
        """Of one table, from its `history`."""
        return standing_of(next(iter(checks), None), next(iter(publications), None), self._stale_before)

    def outcomes(self, tables: Collection[str]) -> dict[str, list[trends.Outcome]]:
        basis = tables, trends.extent(self._records, ResultRow)
        return self._memo.get("outcomes", basis, lambda: trends.recent_outcomes(self._records, tables, OUTCOMES_SHOWN))

    def history(self, table: str, kind: str) -> list[TableRun]:
        return history.table_history(self._records, table, kind=kind, limit=RUNS_CHARTED)

    def lineage(self) -> Lineage:
        """What the contracts declare, and what each table's latest publication read."""
        return self._memo.get("lineage", trends.extent(self._records, LineageRow), self._lineage)

    def held_rows(self, tables: Collection[str]) -> dict[str, int | None]:
        """None where the quarantine cannot be read, as it may be in a workspace that this identity has no role in."""
        steps = trends.ledger_lengths(self._records)

        def held(table: str) -> int | None:
            try:
                return self._memo.get(("held", table), steps[table], partial(self._totals, table)).held
            except (LakegateError, OSError):
                return None

        wanted = [table for table in tables if table in steps]
        with ThreadPoolExecutor(_QUARANTINES_AT_ONCE) as pool:
            return dict(zip(wanted, pool.map(held, wanted), strict=True))

    def quarantine(self, table: str) -> Quarantine:
        totals, reasons = self._totals(table), Counter[str]()
        for group in quarantine_groups(self._records.reader, self._records.directory, table) if totals.held else ():
            if group["state"] == State.HELD:
                reasons.update(dict.fromkeys(group["reasons"], group["rows"]))
        return Quarantine(totals, reasons.most_common())

    def runs(self, limit: int, kind: str | None = None, status: str | None = None) -> list[RunSummary]:
        return history.recent_runs(self._records, limit=limit, kind=kind, status=status)

    def tables_of(self, runs: Sequence[RunSummary]) -> dict[str, list[str]]:
        return history.tables_of(self._records, runs)

    def run(self, run_id: str) -> Run | None:
        basis = run_id, trends.extent(self._records, RunRow)
        return self._memo.get("run", basis, partial(history.find_run, self._records, run_id))

    def attempt(self, run: Run) -> Attempt | None:
        """What became of the rows of a run that was no check."""
        own = equal(run_id=run.run_id)
        steps = [] if run.kind == CHECK else self._records.rows(PublicationRow, own, order="recorded_at DESC", limit=1)
        return read_attempt(steps[0].attempt) if steps else None

    def _latest(self) -> tuple[dict[str, TableRun], dict[str, TableRun]]:
        latest = partial(history.latest_statuses, self._records)
        return latest(kind=CHECK), latest(kind=Kind.PUBLISH)

    def _lineage(self) -> Lineage:
        downstream = {table: list(targets) for table, targets in self._metadata.lineage.downstream.items()}
        for source, target in trends.latest_inputs(self._records):
            downstream.setdefault(source, []).append(target)
        return Lineage(downstream)

    def _totals(self, table: str) -> QuarantineTotals:
        return quarantine_totals(self._records.reader, self._records.directory, table)
