"""How many rows of a batch may be rejected before the whole batch is blocked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from lakegate.contracts.scalars import Allowance
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifiers
from lakegate.publishing.attempt import builtin_check
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.overwrite import Overwrite
from lakegate.publishing.modes.overwrite_partitions import OverwritePartitions
from lakegate.results import CheckResult
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

OVERWRITE_LIMIT = Allowance(Decimal(10), is_percentage=True)
"""The default for an overwrite, where each rejected row is a row that the table loses."""
_DEFAULT = f"{OVERWRITE_LIMIT} for an overwrite, unless max_quarantine sets another"


@dataclass(frozen=True, kw_only=True)
class BatchLimits:
    session: IsolatedSession
    write: WriteStrategy
    limit: Allowance | None
    batch: DataFrame
    accepted: DataFrame
    table: DataFrame | None

    def checks(self, rows_in: int, rejected: int) -> list[CheckResult]:
        """The limits that the batch exceeds, as failed checks."""
        if not rows_in and isinstance(self.write, Overwrite) and not self.write.allow_empty:
            return [builtin_check("allow_empty", "the batch is empty; allow_empty=True lets it overwrite")]
        violation = next(self._violations(rows_in, rejected), None) if rejected else None
        return [builtin_check("max_quarantine", violation)] if violation else []

    def _violations(self, rows_in: int, rejected: int) -> Iterator[str]:
        counted_here = rejected
        if isinstance(self.write, OverwritePartitions) and self.table is not None:
            existing = self._existing_partitions(self.table)
            over = [(bad, rows) for bad, rows in existing if bad > (self.limit or OVERWRITE_LIMIT).of(rows)]
            if over:
                bad, rows = max(over)
                yield (
                    f"{bad:,} of {rows:,} rows for one existing partition would be rejected, and "
                    f"{counted(len(over), 'partition')} in all would be over the limit of {self.limit or _DEFAULT}"
                )
            counted_here -= sum(bad for bad, _ in existing)
        share = f"{counted_here:,} of {rows_in:,} rows would be rejected"
        if self.limit is not None and counted_here > self.limit.of(rows_in):
            yield f"{share}; the limit is {self.limit}"
        if rejected == rows_in:
            yield f"the whole batch of {counted(rows_in, 'row')} would be rejected"
        if self.limit is None and rejected > OVERWRITE_LIMIT.of(rows_in) and self._overwrites_rows():
            yield f"{share}; the limit is {_DEFAULT}"

    def _overwrites_rows(self) -> bool:
        if self.table is None or not isinstance(self.write, Overwrite):
            return False
        return not self.table.where(self.write.overwritten(self.session, self.accepted)).isEmpty()

    def _existing_partitions(self, table: DataFrame) -> list[tuple[int, int]]:
        """The rejected and the total rows of the batch, for each existing partition that has rejected rows."""
        columns, view = identifiers(self.write.partition_by), self.session.view
        sources = " UNION ALL ".join(
            f"SELECT {columns}, {number} AS _lakegate_source FROM {view(frame)}"
            for number, frame in enumerate((self.batch, self.accepted, table))
        )
        given, kept, stored = (f"count_if(_lakegate_source = {number})" for number in range(3))
        partitions = f"FROM ({sources}) GROUP BY {columns} HAVING {given} > {kept} AND {stored} > 0"
        return [
            (bad, rows) for bad, rows in self.session.sql(f"SELECT {given} - {kept}, {given} {partitions}").collect()
        ]
