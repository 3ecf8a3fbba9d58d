"""Which rows of a quarantine belong to one table, and which have a state that its Delta history has outdated.

Spark and deltalake both accept the SQL here. A writer stores the corrections, and a reader applies them as it reads.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lakegate.lakehouse.quoting import any_of
from lakegate.quarantine import schema
from lakegate.quarantine.schema import DISPOSED_RUN_ID, OWNER, PURGED_AT, RUN_ID, STATE, UNDONE, State

Literal = Callable[[str], str]

_KEY = (
    f"concat_ws('|', {RUN_ID}, {STATE}, coalesce({DISPOSED_RUN_ID}, ''), coalesce({UNDONE}, ''), "
    f"coalesce({OWNER}, ''), CASE WHEN {PURGED_AT} IS NULL THEN '' ELSE 'purged' END)"
)


class RowGroup(NamedTuple):
    """Rows that one run rejected, and that have been through the same state changes since."""

    key: str
    origin: str
    state: str
    disposer: str | None
    undone: str | None
    owner: str | None
    is_purged: bool
    staged_by: str | None
    rows: int
    row_ids: int

    @property
    def undone_dispositions(self) -> list[tuple[str, str]]:
        """Each disposition that a RESTORE undid, as its run id and the state that it set."""
        return [(run, state) for run, _, state in (each.rpartition(":") for each in (self.undone or "").split())]


def groups_query(source: str) -> str:
    """A query that gives one `RowGroup` in each row."""
    columns = (_KEY, RUN_ID, STATE, DISPOSED_RUN_ID, UNDONE, OWNER, f"{PURGED_AT} IS NOT NULL", schema.NEXT_RUN_ID)
    counts = ("count(*)", f"count(DISTINCT {schema.ROW_ID})")
    selected = ", ".join(f"{column} AS part_{index}" for index, column in enumerate((*columns, *counts)))
    return f"SELECT {selected} FROM {source} WHERE {STATE} <> '{State.COPIED}' GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"


class Correction(NamedTuple):
    state: str
    disposer: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class QuarantineView:
    location: str | None
    environment: str | None
    unlabelled: Collection[str] = ()
    """This table's groups whose `OWNER` does not say so, because they are in format 1 or the table has moved."""
    corrections: Mapping[Correction, Collection[str]] = field(default_factory=dict)

    @property
    def is_as_stored(self) -> bool:
        return not self.unlabelled and not self.corrections

    @property
    def owner_of_copies(self) -> str | None:
        """The environment's name is enough: copies are never replayed, and `check` makes them without a ledger."""
        return self.environment and f"environment {self.environment}"

    def is_own(self, literal: Literal) -> str:
        copies = f"{STATE} = '{State.COPIED}'"
        if self.owner_of_copies:
            copies += f" AND ({OWNER} IS NULL OR {OWNER} = {literal(self.owner_of_copies)})"
        labelled = self.location and f"{OWNER} = {literal(self.location)}"
        return any_of([copies, labelled, _among(self.unlabelled, literal)])

    def is_outdated(self, literal: Literal) -> str:
        return any_of(_among(keys, literal) for keys in (self.unlabelled, *self.corrections.values()))

    def corrected_columns(self, literal: Literal) -> dict[str, str]:
        """SQL for the corrected value of each column in which some of the table's rows are outdated."""

        def corrected(column: str, value_of: Callable[[Correction], str | None]) -> str:
            values = ((value_of(each), _among(keys, literal)) for each, keys in self.corrections.items())
            cases = (f"WHEN {rows} THEN {'NULL' if value is None else literal(value)}" for value, rows in values)
            return f"CASE {' '.join(cases)} ELSE {column} END"

        columns = {}
        if self.unlabelled and self.location:
            rows = _among(self.unlabelled, literal)
            columns[OWNER] = f"CASE WHEN {rows} THEN {literal(self.location)} ELSE {OWNER} END"
        if self.corrections:
            rows = any_of(_among(keys, literal) for keys in self.corrections.values())
            longer = f"concat(coalesce({UNDONE}, ''), {DISPOSED_RUN_ID}, ':', {STATE}, ' ')"
            columns |= {
                STATE: corrected(STATE, lambda each: each.state),
                DISPOSED_RUN_ID: corrected(DISPOSED_RUN_ID, lambda each: each.disposer),
                schema.DISPOSED_FOR: corrected(schema.DISPOSED_FOR, lambda each: each.reason),
                schema.DISPOSED_BY: corrected(schema.DISPOSED_BY, lambda _: None),
                schema.DISPOSED_AT: corrected(schema.DISPOSED_AT, lambda _: None),
                UNDONE: f"CASE WHEN ({rows}) AND {DISPOSED_RUN_ID} IS NOT NULL THEN {longer} ELSE {UNDONE} END",
            }
        return columns


def _among(keys: Collection[str], literal: Literal) -> str | None:
    return f"{_KEY} IN ({', '.join(map(literal, sorted(keys)))})" if keys else None
