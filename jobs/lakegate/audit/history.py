"""The queries of `lakegate history`. A mistyped table or check is an error, and not an empty result."""

from pathlib import Path
from typing import Any

from lakegate.contracts import Metadata
from lakegate.contracts.rules import rules_of
from lakegate.errors import UsageError
from lakegate.evidence.history import named_run, table_history
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import SCHEMA_RUN, DispositionRow, PublicationRow, ResultRow, Row, RunRow
from lakegate.lakehouse.locations import is_url
from lakegate.publishing.attempt import AttemptKind, AttemptStep, read_attempt
from lakegate.results import diff, housekeeping
from lakegate.results.history import MovedRows, RunRecord, TableRun
from lakegate.wording import did_you_mean

CHECK = "check"
KINDS_WITH_CHECKS = (CHECK, AttemptKind.PUBLISH.value, AttemptKind.REPLAY.value)
RUN_KINDS = (CHECK, *(kind.value for kind in AttemptKind), housekeeping.KIND, SCHEMA_RUN, diff.KIND)


def run_record(records: Records, start_of_id: str) -> RunRecord:
    run = named_run(records, start_of_id)
    if run.kind not in list(AttemptKind):
        return RunRecord(run=run)
    own = equal(run_id=run.run_id)
    endings = records.rows(PublicationRow, own, f"state <> '{AttemptStep.INTENT}'")
    attempt = read_attempt(endings[0].attempt) if endings else None
    return RunRecord(
        run=run,
        by=attempt.by if attempt else None,
        receipt=attempt.receipt if attempt and run.tables else None,
        dispositions=tuple(map(_moved, attempt.disposition_rows() if attempt else ())),
    )


def runs_of_table(
    records: Records, metadata: Metadata, table: str, check: str | None, **filters: Any
) -> list[TableRun]:
    """A name that is no longer in the contracts is fine, if it has a run on record."""
    if runs := table_history(records, table, check=check, **filters):
        return runs
    contract = metadata.contracts.get(table)
    if contract is None and not table_history(records, table, limit=1):
        raise UsageError(f"{table} has no contract and no run on record.{did_you_mean(table, metadata.contracts)}")
    names = [rule.name for rule in rules_of(contract)] if contract else []
    if check and check.lower() not in map(str.lower, names) and not table_history(records, table, check=check, limit=1):
        raise UsageError(f"{table} has no check {check}, now or on record.{did_you_mean(check, names)}")
    return []


def nothing_recorded(records: Records) -> str | None:
    """A message if the lakehouse has no evidence at all, and otherwise None."""
    if records.version(RunRow) is None:
        return f"No run is on record in {records.resolver.evidence_root}. Is that the right lakehouse?"
    return None


def missing_evidence(records: Records) -> str | None:
    """A message if the evidence's folder is gone, or a table of it that the others show to have had rows."""
    root = str(records.resolver.evidence_root)
    if not is_url(root) and not Path(root).is_dir():
        return f"There is no evidence folder at {root}. If nothing has run yet, the first run creates it."
    implied_by: dict[type[Row], tuple[type[Row], str]] = {
        ResultRow: (RunRow, "tables > 0"),
        PublicationRow: (ResultRow, f"kind <> '{CHECK}' AND delta_version IS NOT NULL"),
    }
    for table, (witness, condition) in implied_by.items():
        if records.version(table) is None and records.rows(witness, condition, limit=1):
            return f"{table.TABLE} is missing from {root}, although runs that wrote to it are on record."
    return None


def _moved(row: DispositionRow) -> MovedRows:
    return MovedRows(**{name: getattr(row, name) for name in MovedRows.__struct_fields__})
