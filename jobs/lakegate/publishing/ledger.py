"""The ledger: one table's entries in `lakegate_publications` and `lakegate_dispositions`, through Spark."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import DispositionRow, PublicationRow, Row
from lakegate.lakehouse.quoting import any_of, literal
from lakegate.publishing.attempt import UNKNOWN_USER, Attempt, AttemptKind, AttemptStep, read_attempt
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.history import WHOLE_TABLE
from lakegate.publishing.ledger_state import EVERY_TABLE

_NO_ATTEMPT = {"attempt": "''"}
# Format 1 has these two facts only in the attempt's JSON, which is too large to bring to the driver for every entry.
# deltalake has no JSON functions, so `stored_table.read_entries` gets the same facts in Python.
_FROM_FORMAT_1 = {
    "environment": "get_json_object(attempt, '$.run.environment')",
    "scope": "if(mode = 'overwrite' AND get_json_object(attempt, '$.run.parameters.replace_where') IS NULL, "
    f"'{WHOLE_TABLE}', NULL)",
}


class Ledger:
    def __init__(self, evidence: EvidenceStore, table: str) -> None:
        self.evidence = evidence
        self._table = table
        self._own = f"(SELECT * FROM records WHERE table_name IN ({literal(table)}, '{EVERY_TABLE}'))"

    def write(self, attempt: Attempt, step: AttemptStep) -> None:
        self.append([attempt.ledger_row(step, datetime.now(UTC))])

    def append(self, entries: Sequence[Row]) -> None:
        if entries:
            self.evidence.append(entries)

    def entries(self) -> list[PublicationRow]:
        """All of the table's entries, without their `attempt`."""
        current = f"SELECT {_columns(_NO_ATTEMPT)} FROM {self._own} WHERE table_location IS NOT NULL"
        format_1 = f"SELECT {_columns(_NO_ATTEMPT | _FROM_FORMAT_1)} FROM {self._own} WHERE table_location IS NULL"
        return [PublicationRow(**row) for row in self.evidence.query(PublicationRow, f"{current} UNION ALL {format_1}")]

    def recent_entries(self, newest: CommitMetadata, batch_id: str | None) -> list[PublicationRow]:
        """The entries that a routine publication needs, whose number does not grow with the ledger."""
        published = f"state IN ('{AttemptStep.COMMITTED}', '{AttemptStep.OBSERVED}') AND kind = '{AttemptKind.PUBLISH}'"
        of_batch = None if batch_id is None else f"{published} AND batch_id = {literal(batch_id)}"
        if (since := self._entries_since(newest.run_id)) is not None:
            sql = f"SELECT {_columns(_NO_ATTEMPT)} FROM {self._own} WHERE {of_batch}"
            earlier = self.evidence.query(PublicationRow, sql, in_one_task=True) if of_batch else []
            return [*since, *(PublicationRow(**row) for row in earlier)]
        wanted = [
            f"bool_and(state = '{AttemptStep.INTENT}') OVER (PARTITION BY run_id)",
            f"run_id = {literal(newest.run_id)} OR table_name = '{EVERY_TABLE}'",
            f"state = '{AttemptStep.OBSERVED}' AND delta_version > {newest.base_version}",
            of_batch,
        ]
        flagged = f"SELECT *, {any_of(wanted)} AS is_wanted FROM {self._own}"
        sql = f"SELECT {_columns(_NO_ATTEMPT)} FROM ({flagged}) WHERE is_wanted"
        return [PublicationRow(**row) for row in self.evidence.query(PublicationRow, sql, in_one_task=True)]

    def _entries_since(self, run_id: str) -> list[PublicationRow] | None:
        """From a run's intent on, if that is among the last commits. The run had settled every attempt before it."""
        entries: list[PublicationRow] = []
        for rows in self.evidence.newest_commits(PublicationRow, "table_name", {self._table, EVERY_TABLE}):
            known: list[dict[str, Any]] = [{name: row.get(name) for name in PublicationRow.columns()} for row in rows]
            entries += [PublicationRow(**row) for row in known]
            if any(row["run_id"] == run_id and row["state"] == AttemptStep.INTENT for row in known):
                return entries
        return None

    def attempts(self, entries: Collection[PublicationRow]) -> dict[str, Attempt]:
        """The whole attempt of each entry, by run id."""
        texts = {entry.run_id: entry.attempt for entry in entries if entry.attempt}
        if steps := {entry.run_id: entry.state for entry in entries if not entry.attempt}:
            wanted = f"run_id IN ({', '.join(map(literal, steps))})"
            sql = f"SELECT recorded_at, run_id, state, attempt FROM {self._own} WHERE {wanted}"
            rows = sorted(tuple(row.values()) for row in self.evidence.query(PublicationRow, sql))
            texts |= {run_id: text for _, run_id, state, text in rows if steps[run_id] == state}
        return {run_id: read_attempt(text) for run_id, text in texts.items()}

    def attempt(self, entry: PublicationRow) -> Attempt:
        return self.attempts([entry])[entry.run_id]

    def dispositions(self) -> list[DispositionRow]:
        return self.evidence.rows(DispositionRow, f"table_name = {literal(self._table)}")

    def add_dispositions(self, rows: Mapping[tuple[str, str, str], int], reason: str) -> None:
        """Record dispositions that no attempt made. `rows` is keyed by disposing run, rejecting run and disposition."""
        facts: dict[str, Any] = {
            "table_name": self._table,
            "disposed_by": UNKNOWN_USER,
            "disposed_at": datetime.now(UTC),
        }
        entries = [
            DispositionRow(run_id=run_id, origin_run_id=origin, disposition=name, rows=count, reason=reason, **facts)
            for (run_id, origin, name), count in rows.items()
        ]
        self.append(entries)


def _columns(expressions: Mapping[str, str]) -> str:
    """A select list of the ledger's columns, with these expressions in place of some."""
    return ", ".join(f"{expressions.get(name, name)} AS {name}" for name in PublicationRow.columns())
