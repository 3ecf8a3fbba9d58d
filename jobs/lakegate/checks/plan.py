"""A check's plan: the metrics that it needs, how to judge them, and which rows are bad."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from lakegate.checks.metrics import ROWS, BadKeys, Count, Metric, Proof
from lakegate.contracts.rules import RowRule
from lakegate.contracts.sql import UserSql, parse_condition
from lakegate.errors import LakegateError
from lakegate.lakehouse.folders.folder import FolderData
from lakegate.lakehouse.jvm.read_only import require_read_only
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.schema import SchemaField, TableSchema, TableView
from lakegate.monitors.runs import EarlierRun, RunKey

ORIGINS = "lakegate_origins"


class CannotCheck(LakegateError):
    """A check can have no verdict."""


class Batch(NamedTuple):
    """What rules about keys must know when the rows are a batch on its way into a table."""

    staying: Callable[[Sequence[SchemaField]], str] | None
    """A view of the table's rows that will still be there afterwards, and may equal the batch's in these columns."""
    merge_key: tuple[str, ...] = ()
    origin: str | None = None
    """In a replay, the column that tells the original batches apart. Each may hold its own row for a merge key."""


@dataclass(frozen=True, kw_only=True)
class CheckContext:
    """The rows that are checked, which are the view `OWN_TABLE`, and what a rule needs to know about them."""

    schema: TableSchema
    now: datetime
    """In the contract's time zone."""
    source: Callable[[str], TableView]
    """Another table, by its logical name."""
    row_counts: Callable[[], Sequence[EarlierRun[int]]] = tuple
    """Of earlier runs, the oldest first."""
    run_key: Callable[[int], RunKey] | None = None
    """This run's, given its row count."""
    batch: Batch | None = None
    batch_rows: int | None = None
    """How many rows the view `BATCH` has. None at rest, where there is no such view."""
    folder: FolderData | None = None
    """If the rows are those of plain files. `ORIGINS` then has them too, with how each was read."""

    @property
    def zone(self) -> tzinfo:
        return self.now.tzinfo or UTC

    def condition(self, sql: str | None) -> str | None:
        return self.bind(parse_condition(sql)) if sql else None

    def bind(self, written: UserSql, *more_views: str, is_query: bool = False) -> str:
        """The text that Spark is to run. All of a contract's SQL passes here, to be proved read-only."""
        views = self.views_of(written)
        text = written.bound(views.__getitem__)
        require_read_only(text, [*views.values(), *more_views], is_query=is_query)
        return text

    def views_of(self, written: UserSql) -> dict[str, str]:
        return {name: self.source(name).view for name in written.tables}


class Verdict(NamedTuple):
    holds: bool | None
    """None if there was nothing to compare with."""
    message: str
    expected: str | None = None
    found: str | None = None
    bad_rows: int | None = None
    rows_looked_at: int | None = None
    value: float | None = None


class BadRows(NamedTuple):
    """A condition that is true of a rule's bad rows, once the table is joined to `keys`."""

    condition: str
    keys: BadKeys | None = None


@dataclass(frozen=True)
class Plan:
    needs: tuple[Metric, ...]
    judge: Callable[..., Verdict]
    """Takes the value of each metric, in order."""
    bad_rows: BadRows | None = None


def constant_plan(verdict: Verdict) -> Plan:
    """The plan of a check that needs no data."""
    return Plan((), lambda: verdict)


def row_plan(
    rule: RowRule, where: str | None, bad: str | BadKeys, demand: str, breach: str, proof: Proof | None = None
) -> Plan:
    """A row rule's count, reason and wording. `demand` and `breach` each complete the phrase "rows ..."."""
    if isinstance(bad, BadKeys):
        bad_rows = BadRows(all_of([where, f"{bad.column('bad_rows')} IS NOT NULL"]), bad)
    else:
        bad_rows = BadRows(all_of([where, bad]))
    among = f" where {' '.join(rule.where.split())}" if rule.where else ""
    allowed = f", but for at most {rule.tolerance}" if rule.tolerance.amount else ""

    def judge(bad_count: int, looked_at: int) -> Verdict:
        holds = bad_count <= rule.tolerance.of(looked_at)
        found = f"{bad_count:,} of {looked_at:,} rows{among} {breach}"
        remark = (
            f" ({'within' if holds else 'over'} the tolerance of {rule.tolerance})" if allowed and bad_count else ""
        )
        return Verdict(holds, found + remark, f"all rows{among} {demand}{allowed}", found, bad_count, looked_at)

    has_subquery = any(
        parse_condition(sql).has_subquery for sql in (rule.where, getattr(rule, "condition", None)) if sql
    )
    bad_metric = bad_rows.keys or Count(bad_rows.condition, has_subquery, is_rare=True, proof=proof)
    return Plan((bad_metric, Count(where, has_subquery) if where else ROWS), judge, bad_rows)
