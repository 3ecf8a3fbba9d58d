"""Repairs a table's records: removes damaged files, settles open attempts, and records what was lost."""

from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.evidence.tables import DispositionRow, PublicationRow, Row
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.damaged_files import SKIP_UNREADABLE, Damage, find_damage, move_log_aside, remove_files
from lakegate.lakehouse.quoting import identifier, identifiers
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.attempt import UNKNOWN_USER, Attempt, AttemptKind, AttemptStep, StateChange
from lakegate.publishing.commit_protocol import Assumption, CommitProtocol
from lakegate.publishing.ledger_state import EVERY_TABLE
from lakegate.publishing.reconcile_counts import Balances
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.schema import LOST
from lakegate.quarantine.table import Quarantine
from lakegate.results import Run
from lakegate.results.receipt import Receipt


def repair(transaction: TableTransaction, run: Run, by: str, assume: Assumption | None) -> dict[str, str]:
    """How each open attempt ended, by its run id, and each file that was `lost`, by its path."""
    protocol = CommitProtocol(transaction)
    draft = Attempt(
        run=run, receipt=Receipt(run_id=run.run_id, table=transaction.table), by=by, reason="its file was lost"
    )
    with transaction.locked(), redact_errors(f"repair {transaction.table}"):
        files = [f"{each.folder}/{name}" for each in _remove_damage(transaction, draft) for name in each.files]
        outcomes = {run_id: step.value for run_id, step in protocol.recover(assume=assume).items()}
        files += _repair_remembered(transaction, draft)
        _record_losses(protocol, draft, files)
    return outcomes | dict.fromkeys(files, LOST)


def _remove_damage(transaction: TableTransaction, draft: Attempt) -> Iterator[Damage]:
    records = transaction.records
    for table in (PublicationRow, DispositionRow):
        if damage := find_damage(records, records.resolver.evidence(table.TABLE)):
            if damage.is_in_log:
                _rebuild(transaction, table, damage)
            if table is PublicationRow:
                # Every table that shares the ledger must read its history again, or it could publish a batch twice.
                marker = replace(draft, table_location=EVERY_TABLE).with_receipt(table=EVERY_TABLE)
                transaction.ledger.write(marker.with_id(f"damage-{draft.id}"), AttemptStep.OBSERVED)
            if not damage.is_in_log:
                remove_files(records, damage)
            yield damage
    quarantine = Quarantine(records, transaction.session, transaction.table)
    if damage := find_damage(records, quarantine.address):
        if damage.is_in_log:
            # Its files hold each row in several states, and only the log said which is the current one.
            move_log_aside(records, damage)
            quarantine.create_empty(damage.folder)
        else:
            remove_files(records, damage)
        yield damage


def _repair_remembered(transaction: TableTransaction, draft: Attempt) -> list[str]:
    """What is lost counts as purged, up to the newest sequence in the table."""
    records, remembered, table = transaction.records, transaction.remembered, transaction.definition
    damage = find_damage(records, remembered.address)
    if table is None or not (damage or (transaction.has_remembered and not records.exists(remembered.address))):
        return []
    delivery = transaction.metadata.contracts[transaction.table].delivery
    rows = transaction.target.read(table.version)
    if history := delivery.history_columns:
        rows = rows.selectExpr(f"greatest({identifiers(history[:2])}) AS {identifier(history[0])}")
    else:
        rows = rows.selectExpr(*map(identifier, delivery.sequence_by))
    newest = rows.selectExpr("inline(array(max(struct(*))))")
    # It counts for as long as the table's newest publication does.
    owner = transaction.begin(draft).with_id((transaction.state.in_effect or [draft.id])[-1])
    remembered.replace_lost(damage, newest, owner)
    return [f"{damage.folder}/{name}" for name in damage.files] if damage else [str(remembered.address)]


def _rebuild(transaction: TableTransaction, table: type[Row], damage: Damage) -> None:
    """Rows are only ever added to an evidence table, so its data files have them all, if some more than once."""
    with transaction.ledger.evidence.session.fork() as session:
        session.configure(SKIP_UNREADABLE)
        columns = ", ".join(f"`{name}` {kind}" for name, kind in table.columns().items())
        files = session.spark.read.schema(columns).option("pathGlobFilter", "part-*.parquet").parquet(damage.folder)
        rows = session.materialize(files.distinct()).frame
        move_log_aside(transaction.records, damage)
        delta.save(rows.write.mode("append"), Address(path=damage.folder))


def _record_losses(protocol: CommitProtocol, draft: Attempt, files: list[str]) -> None:
    transaction = protocol.transaction
    balances = Balances(transaction.state, transaction.ledger.dispositions(), transaction.groups)
    for run_id, rows in balances.unknown_runs().items():
        known = replace(
            transaction.begin(draft), run=replace(draft.run, kind=AttemptKind.PUBLISH), by=UNKNOWN_USER, reason=""
        )
        transaction.ledger.write(known.with_id(run_id).with_receipt(rows_in=rows, rejected=rows), AttemptStep.OBSERVED)
    unrecorded = {key: rows for key, rows in balances.unrecorded_dispositions().items() if key[0]}
    transaction.ledger.add_dispositions(unrecorded, f"entered by the repair {draft.id}, as its own record was lost")
    moves = tuple(StateChange(origin, LOST, rows) for origin, rows in balances.missing_rows().items())
    if moves or files:
        run = replace(draft.run, parameters=draft.run.parameters | {"lost_files": ", ".join(files)})
        protocol.dispose(replace(transaction.begin(draft), run=run, moves=moves), None)
