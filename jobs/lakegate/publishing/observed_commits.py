"""Ledger entries for what a table's history shows, so that it is still known after the history has expired."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from lakegate.digest import digest
from lakegate.evidence.tables import PublicationRow
from lakegate.publishing.attempt import UNKNOWN_USER, Attempt, AttemptStep
from lakegate.publishing.history import WHOLE_TABLE, Commit, Effect, History
from lakegate.publishing.table_identity import TableIdentity
from lakegate.results import Run, TableResult
from lakegate.results.receipt import Receipt

NEW_ID = "new_id"
"""The kind of an entry whose `scope` is an id that the same table had before."""


class _ObservedChange(NamedTuple):
    effect: Effect
    commit: Commit
    restored_version: int | None = None


def observed_publication(table: TableIdentity, commit: Commit) -> PublicationRow:
    """A commit of Lakegate's that this ledger has no entry for, as its metadata describes it."""
    metadata = commit.metadata
    assert metadata is not None
    is_format_1 = metadata.base_version is None
    accepted = (commit.rows_written or 0) if is_format_1 else metadata.accepted
    receipt = Receipt(
        run_id=metadata.run_id,
        table=table.name,
        batch_id=metadata.batch_id,
        rows_in=accepted + metadata.rejected,
        accepted=accepted,
        rejected=metadata.rejected,
        delta_version=commit.version,
    )
    attempt = Attempt(
        run=_run(table, metadata.run_id, metadata.kind, commit),
        receipt=receipt,
        by=UNKNOWN_USER,
        mode=metadata.mode or _mode_of(commit),
        scope=metadata.scope or (WHOLE_TABLE if is_format_1 and commit.replaces_all else None),
        content_hash=metadata.content,
        volatile_columns=metadata.volatile_columns,
        table_id=table.id,
        table_location=table.location,
        base_version=commit.version - 1 if metadata.base_version is None else metadata.base_version,
    )
    return attempt.ledger_row(AttemptStep.OBSERVED, commit.at)


def observed_changes(
    table: TableIdentity, history: History, commits: list[Commit], follows_gap: bool, recorded: Container[str]
) -> list[PublicationRow]:
    """What others did in these commits, which are in order. `follows_gap` if those before them were never read."""
    changes = list(_changes(table, history, commits, recorded))
    if follows_gap:
        changes.append(_ObservedChange(Effect.UNKNOWN, commits[0]._replace(version=commits[0].version - 1)))
    entries = []
    for effect, commit, restored in changes:
        if (run_id := _id_of(table, effect, commit)) not in recorded:
            attempt = Attempt(
                run=_run(table, run_id, effect, commit),
                receipt=Receipt(run_id=run_id, table=table.name, delta_version=commit.version),
                by=UNKNOWN_USER,
                table_id=table.id,
                table_location=table.location,
                base_version=commit.version - 1 if restored is None else restored,
            )
            entries.append(attempt.ledger_row(AttemptStep.OBSERVED, commit.at))
    return entries


def observed_new_id(table: TableIdentity, earlier_id: str, commit: Commit) -> PublicationRow:
    run_id = f"{NEW_ID}-{digest(earlier_id, table.id, table.location)}"
    attempt = Attempt(
        run=_run(table, run_id, NEW_ID, commit),
        receipt=Receipt(run_id=run_id, table=table.name),
        by=UNKNOWN_USER,
        scope=earlier_id,
        table_id=table.id,
        table_location=table.location,
    )
    return attempt.ledger_row(AttemptStep.OBSERVED, commit.at)


def _changes(
    table: TableIdentity, history: History, commits: list[Commit], recorded: Container[str]
) -> Iterator[_ObservedChange]:
    """In each sequence of others' commits, only the first with each effect counts: a stream may have made thousands."""
    seen: set[Effect] = set()
    for commit in commits:
        if Effect.RESTORE in commit.effects:
            seen.clear()
            if not any(_id_of(table, effect, commit) in recorded for effect in (Effect.RESTORE, Effect.UNKNOWN)):
                version = history.restored_version(commit)
                yield _ObservedChange(Effect.UNKNOWN if version is None else Effect.RESTORE, commit, version)
        elif commit.metadata:
            seen.clear()
        else:
            yield from (_ObservedChange(effect, commit) for effect in commit.effects - seen)
            seen = set() if Effect.TRUNCATE in commit.effects else seen | commit.effects


def _id_of(table: TableIdentity, effect: Effect, commit: Commit) -> str:
    return f"{effect}-{commit.version}-{digest(table.id, table.location)}"


def _run(table: TableIdentity, run_id: str, kind: str, commit: Commit) -> Run:
    return Run(
        run_id=run_id,
        kind=str(kind),
        environment=table.environment,
        started_at=commit.at,
        finished_at=commit.at,
        tables=(TableResult(table=table.name, delta_version=commit.version),),
    )


def _mode_of(commit: Commit) -> str:
    if commit.operation == "MERGE":
        return "merge"
    return "append" if commit.effects <= {Effect.INSERT} else "overwrite"
