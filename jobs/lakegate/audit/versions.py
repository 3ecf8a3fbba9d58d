"""Finds who wrote a version of a table: its Delta history names the run, and the ledger says what that run did."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from lakegate.audit.stored_contracts import StoredContracts
from lakegate.contracts import Metadata
from lakegate.contracts.names import is_folder, named_table
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.records import Records, among, between, equal
from lakegate.evidence.tables import PublicationRow
from lakegate.lakehouse.quoting import all_of
from lakegate.publishing.attempt import Attempt, AttemptKind, AttemptStep, read_attempt
from lakegate.publishing.history import Commit, Effect, History
from lakegate.quarantine.schema import State
from lakegate.results.trace import Input, Job, Origin, TraceStep
from lakegate.wording import did_you_mean

_WROTE_A_VERSION = all_of(
    [
        among("state", (AttemptStep.COMMITTED, AttemptStep.OBSERVED)),
        among("kind", (AttemptKind.PUBLISH, AttemptKind.REPLAY)),
        "delta_version IS NOT NULL",
    ]
)


class VersionRead(NamedTuple):
    """A version that a run read. The time distinguishes it from the same version number in a recreated table."""

    table: str
    version: int
    at: datetime


class VersionWrite(NamedTuple):
    table: str
    version: int | None
    commit: Commit | None = None
    attempt: Attempt | None = None
    restored: int | None = None
    """The version that it went back to, if it is a RESTORE and that is known."""

    @classmethod
    def by(cls, attempt: Attempt) -> "VersionWrite":
        return cls(attempt.receipt.table, attempt.receipt.delta_version, attempt=attempt)

    @property
    def at(self) -> datetime | None:
        return self.attempt.at if self.attempt else self.commit.at if self.commit else None

    @property
    def origin(self) -> Origin:
        if self.attempt:
            return Origin(self.attempt.run.kind)
        if self.restored is not None:
            return Origin.RESTORE
        if self.commit:
            return Origin.UNSETTLED if self.commit.run_id else Origin.OUTSIDE
        return Origin.FILES if self.version is None else Origin.UNKNOWN

    @property
    def sources(self) -> list[Input]:
        """The inputs that its rows were made from, without the tables that only a check consulted."""
        if self.restored is not None:
            return [Input(table=self.table, version=self.restored, how="restored")]
        if self.attempt is None or self.attempt.run.kind != AttemptKind.PUBLISH:
            return []
        edges = (edge for table in self.attempt.run.tables for edge in table.inputs if edge.role == "input")
        return [Input(table=edge.source, version=edge.version, how=edge.how) for edge in edges]

    @property
    def replayed_runs(self) -> list[str]:
        moves = self.attempt.moves if self.attempt else ()
        return [move.origin_run_id for move in moves if move.disposition == State.REPLAYED]

    @property
    def replaces_all(self) -> bool:
        if self.attempt:
            return self.attempt.overwrites_table
        return self.restored is not None or (self.commit is not None and self.commit.replaces_all)


class Versions:
    """Traces still work after retention, which keeps the ledger's committed entries, each with its whole run."""

    def __init__(self, records: EnvironmentRecords, metadata: Metadata) -> None:
        self.metadata = metadata
        self.contracts = StoredContracts(records, metadata.payload)
        self.notes: list[str] = []
        self._records = records
        self._commits: dict[str, History] = {}
        self._attempts: dict[str, Attempt] = {}

    def named(self, table: str, version: int | None) -> VersionWrite:
        """A version that a person asked for; by default, the latest."""
        if is_folder(table) and self.commits(table).latest is None:
            if version is not None:
                raise UsageError(f"{table} is a folder, which has no versions.")
            return VersionWrite(table, None)
        if (latest := self.commits(table).latest) is None:
            recorded = self.published(equal(table_name=table))
            latest = recorded[-1].receipt.delta_version if recorded else None
        if latest is None:
            advice = did_you_mean(table, self.metadata.contracts.keys() - {table})
            cause = "".join(f" {note}" for note in self.notes)
            raise UsageError(f"There is no table {table}, and no publication to it on record.{advice or cause}")
        if version is not None and version > latest:
            raise UsageError(f"{table} has no version {version}. Its latest is {latest}.")
        [written] = self.behind(
            [VersionRead(table, latest if version is None else version, datetime.max.replace(tzinfo=UTC))]
        )
        return written

    def behind(self, reads: Sequence[VersionRead]) -> list[VersionWrite]:
        """For each read, the last write at or before its version that changed rows."""
        changes = [self.commits(read.table).last_change(read.version) for read in reads]
        commits = [each if each and each.at <= read.at else None for read, each in zip(reads, changes, strict=True)]
        attempts = self.of_runs([commit.run_id for commit in commits if commit and commit.run_id])
        expired = [read for read, commit in zip(reads, commits, strict=True) if commit is None]
        tables, versions = {read.table for read in expired}, {read.version for read in expired}
        recorded = self.published(among("table_name", tables), among("delta_version", versions)) if expired else []

        def written(read: VersionRead, commit: Commit | None) -> VersionWrite:
            if commit:
                return self._of_commit(read.table, commit, attempts.get(commit.run_id or ""))
            unknown = VersionWrite(read.table, read.version)
            earlier = (VersionWrite.by(attempt) for attempt in reversed(recorded) if attempt.at <= read.at)
            return next((each for each in earlier if (each.table, each.version) == (read.table, read.version)), unknown)

        return list(map(written, reads, commits))

    def with_commit(self, written: VersionWrite) -> VersionWrite:
        """A publication from the ledger, with its commit if the table's history still has it."""
        commit = next(self.commits(written.table).back_from(written.version), None)
        is_its_own = commit and written.attempt and commit.run_id == written.attempt.id
        return written._replace(commit=commit) if is_its_own else written

    def of_runs(self, run_ids: Collection[str]) -> dict[str, Attempt]:
        if unread := set(run_ids) - self._attempts.keys():
            # These ids come from the tables themselves, so they count whichever environment recorded them.
            self._read_attempts(self._records.shared, among("run_id", unread))
        return {run_id: self._attempts[run_id] for run_id in run_ids if run_id in self._attempts}

    def between(self, start: datetime | None, end: datetime | None = None) -> list[VersionWrite]:
        return list(map(VersionWrite.by, self.published(between("started_at", start, end))))

    def published(self, *conditions: str) -> list[Attempt]:
        """The publications and replays that wrote a version, the oldest first."""
        return self._read_attempts(self._records, *conditions)

    def latest_publications(self) -> list[VersionWrite]:
        """Each table's last publication that wrote a version. A blocked batch feeds nothing."""
        rows = self._records.stream(
            PublicationRow,
            "SELECT last_value(run_id ORDER BY recorded_at) AS run_id FROM records "
            f"WHERE {_WROTE_A_VERSION} AND {equal(kind=AttemptKind.PUBLISH)} GROUP BY table_name ORDER BY table_name",
        )
        return list(map(VersionWrite.by, self.of_runs([row["run_id"] for row in rows]).values()))

    def unrecorded(self, table: str, since: datetime) -> list[VersionWrite]:
        """The table's changes from that time on that are not in the ledger, the oldest first."""
        commits = takewhile(lambda commit: commit.at >= since, self.commits(table).back_from())
        changes = [commit for commit in commits if commit.changes_rows][::-1]
        recorded = self.of_runs([commit.run_id for commit in changes if commit.run_id])
        return [self._of_commit(table, commit) for commit in changes if commit.run_id not in recorded]

    def outside_before(self, table: str, version: int) -> list[int]:
        """The earlier versions by other writers, whose rows that version may still contain."""
        versions, newest_kept = [], version
        for commit in self.commits(table).back_from(version):
            if commit.version > newest_kept:
                continue
            if (restored := self._of_commit(table, commit).restored) is not None:
                newest_kept = restored
            elif commit.is_outside and commit.version < version:
                versions.append(commit.version)
            if commit.replaces_all:
                break
        return versions[::-1]

    def replayed(self, written: VersionWrite) -> list[VersionWrite]:
        """The publications that had rejected a replay's rows."""
        return list(map(VersionWrite.by, self.of_runs(written.replayed_runs).values()))

    def commits(self, table: str) -> History:
        if table not in self._commits:
            try:
                stored = self._records.reader.open(self._records.resolver.address(named_table(table)))
            except LakegateError as error:
                stored = None
                self.notes.append(f"The history of {table} could not be read, so only the ledger is used. {error}")
            self._commits[table] = History.of(stored)
        return self._commits[table]

    def steps(self, writes: Sequence[VersionWrite]) -> list[TraceStep]:
        """`step` for many versions, with one query for all their contracts and one for what they replayed."""
        attempts = (written.attempt for written in writes if written.attempt)
        self.contracts.load({attempt.run.payload_hash for attempt in attempts if attempt.run.payload_hash})
        self.of_runs([run_id for written in writes for run_id in written.replayed_runs])
        return list(map(self.step, writes))

    def step(self, written: VersionWrite) -> TraceStep:
        """Describe one version and its direct inputs, as a step of a trace that has no links to other steps yet."""
        held = (Input(table=origin.table, version=origin.version, how="held") for origin in self.replayed(written))
        undeclared, unobserved = self._differences(written)
        return TraceStep(
            table=written.table,
            version=written.version,
            origin=written.origin,
            written_at=written.at,
            operation=written.commit.operation if written.commit else None,
            job=_job(written.attempt) if written.attempt else None,
            inputs=(*written.sources, *held),
            undeclared=undeclared,
            unobserved=unobserved,
        )

    def _of_commit(self, table: str, commit: Commit, attempt: Attempt | None = None) -> VersionWrite:
        restored = self.commits(table).restored_version(commit) if Effect.RESTORE in commit.effects else None
        return VersionWrite(table, commit.version, commit, attempt, restored)

    def _read_attempts(self, records: Records, *conditions: str) -> list[Attempt]:
        wanted = all_of([_WROTE_A_VERSION, *conditions])
        rows = records.stream(PublicationRow, f"SELECT attempt FROM records WHERE {wanted} ORDER BY recorded_at")
        attempts = {attempt.id: attempt for attempt in (read_attempt(row["attempt"]) for row in rows)}
        self._attempts |= attempts
        return list(attempts.values())

    def _differences(self, written: VersionWrite) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The undeclared and the unobserved inputs, compared with the lineage file that the job ran with."""
        if written.attempt is None or written.origin is not Origin.PUBLISH:
            return (), ()
        files = [file.lineage for file in self.contracts.files(written.attempt.run.payload_hash, "table_lineage")]
        if not any(lineage.downstream for lineage in files):
            return (), ()
        declared = {source for lineage in files for source in lineage.upstream.get(written.table, ())}
        read = {source.table for source in written.sources if source.was_read}
        unknown = (each for each in read - {written.table} if not enclosing(each, declared))
        undeclared = {enclosing(each, self.metadata.contracts) or each for each in unknown}
        unobserved = [each for each in declared if not any(is_within(it, each) for it in read)]
        return tuple(sorted(undeclared)), tuple(sorted(unobserved))


def is_within(name: str, whole: str) -> bool:
    """A job often reads one day's file of the folder that a contract names."""
    return name == whole or (is_folder(whole) and name.startswith(f"{whole}/"))


def enclosing(name: str, known: Iterable[str]) -> str | None:
    """The name itself if it is known, or else the innermost known folder that it is in."""
    return max((each for each in known if is_within(name, each)), key=len, default=None)


def _job(attempt: Attempt) -> Job:
    receipt, run = attempt.receipt, attempt.run
    return Job(
        run_id=attempt.id,
        status=receipt.status,
        batch_id=receipt.batch_id,
        mode=attempt.mode,
        accepted=receipt.accepted,
        rejected=receipt.rejected,
        by=attempt.by,
        parameters=run.parameters,
        code_version=run.code_version,
        contract_version=run.tables[0].contract_version,
    )
