"""SQL conditions that find runs by their tables, batches and checks. `scope` narrows a search by kind and time."""

from lakegate.evidence.records import Records, among, equal
from lakegate.evidence.tables import PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.quoting import all_of, any_of
from lakegate.results import Status

_SHORTEST_PART = 4
"""A shorter word must match in whole, or a stream's batch 7 would be lost among 17, 70 and every sixteenth run id."""


def of_batch(records: Records, batch_id: str | None, scope: str) -> str | None:
    return None if batch_id is None else _runs_with(records, equal(batch_id=batch_id), scope)


def matching(records: Records, search: str, scope: str) -> str | None:
    """The runs with this text in a table's name, a batch id or a pipeline run's id, or at the start of their own id."""
    if not (text := search.strip().lower()):
        return None
    literal, is_part = records.literal(text), len(text) >= _SHORTEST_PART

    def has(column: str) -> str:
        return f"strpos(lower({column}), {literal}) > 0" if is_part else f"lower({column}) = {literal}"

    own_id = f"starts_with(lower(run_id), {literal})" if is_part else has("run_id")
    subjects = _runs_with(records, any_of([has("table_name"), has("batch_id")]), scope)
    return any_of([own_id, has("parent_run_id"), subjects])


def with_status(records: Records, status: str | None, scope: str) -> str:
    """A run that also had a check with no verdict has the status `error`, and must still be found as `failed`."""
    if status != Status.FAILED:
        return equal(status=status)
    errored = _run_ids(records, RunRow, equal(status=Status.ERROR), scope)
    also_failed = errored and _run_ids(records, ResultRow, equal(status=status), among("run_id", errored), scope)
    return any_of([equal(status=status), among("run_id", also_failed)])


def _runs_with(records: Records, *conditions: str) -> str:
    """Only the ledger has the runs that check nothing, such as discards, and the batch ids of format 1."""
    return among("run_id", _run_ids(records, ResultRow, *conditions) | _run_ids(records, PublicationRow, *conditions))


def _run_ids(records: Records, table: type[RunRow | ResultRow | PublicationRow], *conditions: str) -> set[str]:
    sql = f"SELECT DISTINCT run_id FROM records WHERE {all_of(conditions)}"
    return {row["run_id"] for row in records.stream(table, sql)}
