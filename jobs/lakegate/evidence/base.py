"""Reading and appending to the evidence tables, whether through Spark or through deltalake."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

from lakegate.evidence.tables import Row
from lakegate.lakehouse.quoting import all_of

AnyRow = TypeVar("AnyRow", bound=Row)


class EvidenceTables(ABC):
    @abstractmethod
    def literal(self, text: str) -> str:
        """Quote a string in this backend's SQL."""

    @abstractmethod
    def query(self, table: type[Row], sql: str, in_one_task: bool = False) -> list[dict[str, Any]]:
        """Run SQL in which the table is called `records`. A table that does not exist yet gives no rows.

        `records` has the columns of `Row.select_list`, and times come back in UTC. `in_one_task` saves Spark a shuffle.
        """

    @abstractmethod
    def append(self, rows: Sequence[Row]) -> None:
        """Add rows to their table in one commit, creating the table if necessary."""

    def rows(
        self, table: type[AnyRow], *conditions: str | None, order: str = "", limit: int | None = None
    ) -> list[AnyRow]:
        clauses = (f" ORDER BY {order}" if order else "") + ("" if limit is None else f" LIMIT {limit}")
        return [table(**row) for row in self.query(table, f"SELECT * FROM records WHERE {all_of(conditions)}{clauses}")]
