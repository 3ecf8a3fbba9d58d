"""One environment's part of the evidence tables, which several environments may share."""

from collections import Counter
from functools import cached_property

from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import NOT_PULL_REQUEST, Row, RunRow
from lakegate.lakehouse.quoting import any_of
from lakegate.wording import listed


class EnvironmentRecords(Records):
    """Leaves out the runs of other environments. A run that names none is everyone's."""

    def __init__(self, shared: Records, metadata: Metadata) -> None:
        super().__init__(shared.reader, shared.resolver)
        self._tables = shared._tables
        self.shared = shared
        """Every environment's rows, for the code that tells a table's own by its id and location."""
        self.environment = shared.resolver.environment_name
        self._aliases = metadata.settings.aliases_of

    @cached_property
    def _other_runs(self) -> dict[str, str]:
        if self.environment is None:
            return {}
        sql = f"SELECT run_id, environment FROM records WHERE {self._is_elsewhere(self.environment)}"
        return {row["run_id"]: row["environment"] for row in self.shared.stream(RunRow, sql)}

    def other_environments(self) -> Counter[str]:
        """The number of runs that are left out, by environment."""
        return Counter(self._other_runs.values())

    def require_one_environment(self) -> None:
        """With none chosen, one environment's pass could hide another's failure."""
        if self.environment is None:
            sql = f"SELECT DISTINCT environment FROM records WHERE environment IS NOT NULL AND {NOT_PULL_REQUEST}"
            names = sorted(row["environment"] for row in self.stream(RunRow, sql))
            if names and not self._aliases(names[0]).issuperset(names):
                raise UsageError(f"This evidence has runs of {listed(names)}. Choose one with --env.")

    def _select(self, table: type[Row], name: str) -> str:
        select, others = super()._select(table, name), []
        if self.environment and "environment" in table.columns():
            others.append(self._is_elsewhere(self.environment))
        # Results, lineage, dispositions and the ledger of format 1 have their environment only through their run.
        if table is not RunRow and "run_id" in table.columns() and self._other_runs:
            others.append(among("run_id", self._other_runs))
        return f"SELECT * FROM ({select}) WHERE ({any_of(others)}) IS NOT TRUE" if others else select

    def _is_elsewhere(self, environment: str) -> str:
        return f"NOT {among('environment', self._aliases(environment))}"
