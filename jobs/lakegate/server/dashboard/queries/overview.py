"""The list of tables on the front page, sorted by health and filtered by a search."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from lakegate.audit.health import Health, TableHealth
from lakegate.contracts import Metadata
from lakegate.wording import counted


class Overview:
    def __init__(self, metadata: Metadata, health_by_table: Mapping[str, TableHealth], search: str = "") -> None:
        """Each word of `search` must be in a table's name or its owner."""
        words = search.lower().split()
        self._health_by_table = health_by_table
        self._tables = sorted(
            (table for table in health_by_table if all(word in _searched(metadata, table) for word in words)),
            key=lambda table: (health_by_table[table].health.rank, table),
        )
        self.counts = Counter(health_by_table[table].health for table in self._tables)
        """The number of tables of each health, the most urgent first."""

    def tables(self, health: Health | None = None) -> list[str]:
        return [table for table in self._tables if health in (None, self._health_by_table[table].health)]


class OverallHealth(NamedTuple):
    health: Health
    headline: str


def overall(health_by_table: Mapping[str, TableHealth], lost_quarantine: Collection[str]) -> OverallHealth:
    """The worst health of any table, and a headline that sums them all up."""
    counts = Counter(
        Health.ERROR if table in lost_quarantine else each.health for table, each in health_by_table.items()
    )
    if not counts:
        return OverallHealth(Health.UNCHECKED, "No table is governed yet")
    worst, total = min(counts, key=lambda health: health.rank), counted(len(health_by_table), "table")
    if alarming := sum(count for health, count in counts.items() if health.is_alarming):
        return OverallHealth(worst, f"{alarming:,} of {total} {'needs' if alarming == 1 else 'need'} attention")
    if counts[Health.UNCHECKED] == len(health_by_table):
        return OverallHealth(worst, "No table has been checked yet")
    return OverallHealth(worst, f"{counts[Health.PASSED]:,} of {total} passed")


def _searched(metadata: Metadata, table: str) -> str:
    contract = metadata.contracts.get(table)
    return f"{table} {contract.owner or '' if contract else ''}".lower()
