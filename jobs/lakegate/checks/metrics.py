"""The metrics that checks need. A check only describes its metrics, so that several checks can share one scan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from operator import attrgetter
from typing import NamedTuple

from lakegate.contracts.sql import OWN_TABLE
from lakegate.digest import digest
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Statistics

Proof = Callable[[Statistics], int | None]
"""A count in one data file, if its statistics prove it."""


@dataclass(frozen=True)
class Count:
    """The rows that meet a condition."""

    condition: str
    has_subquery: bool = False
    """It then has a query of its own: inside an aggregate, Spark 3.5 miscounts IN, and NOT IN is slow."""
    is_rare: bool = field(default=False, compare=False)
    """Whether it counts bad rows, of which a table should have few."""
    proof: Proof | None = field(default=None, compare=False)

    @property
    def sql(self) -> str:
        return f"count_if({self.condition})"


@dataclass(frozen=True)
class Newest:
    """The last time up to `horizon` and the first one past it, each in microseconds since 1970, or None."""

    moment: str
    horizon: int
    column: SchemaField = field(compare=False)
    zone: tzinfo = field(compare=False)

    @property
    def sql(self) -> str:
        moment, horizon = self.moment, self.horizon
        return f"array(max(if({moment} <= {horizon}, {moment}, NULL)), min(if({moment} > {horizon}, {moment}, NULL)))"


@dataclass(frozen=True)
class Query:
    """The first values in the first row of a query of its own, or None."""

    sql: str
    width: int = 1


@dataclass(frozen=True)
class ScalarQuery(Query):
    """The same, for a query that may give no more than one row."""


@dataclass(frozen=True)
class Lookup:
    """A query whose rows are kept on the executors, as a view for later queries to join."""

    sql: str

    @property
    def view(self) -> str:
        return f"lakegate_lookup_{digest(self.sql)}"


class DuplicatePrefilter(NamedTuple):
    """Finds the same duplicate keys more quickly in a large table, by first narrowing them down to `candidates`."""

    candidates: Lookup
    """It has no rows if no key is bad."""
    sql: str
    from_candidates: str | None = None
    """Gives the same without reading the table again, if all the candidates are `lakegate_is_settled`."""


@dataclass(frozen=True)
class BadKeys(Lookup):
    """The keys that break a rule, each once, as `key_0`, `key_1`... and `bad_rows`. Its value is their sum."""

    keys: tuple[str, ...]
    """The same keys as expressions on the table."""
    prefilter: DuplicatePrefilter | None = field(default=None, compare=False)
    shared_columns: tuple[SchemaField, ...] = field(default=(), compare=False)
    """If rows make each other bad, the columns in which they are then equal."""

    def column(self, name: str) -> str:
        """Unique among the lookups, so that joining them to the table makes none of its columns ambiguous."""
        return f"{self.view}_{name}"

    @property
    def columns(self) -> list[str]:
        return [*(self.column(f"key_{index}") for index in range(len(self.keys))), self.column("bad_rows")]

    @property
    def join(self) -> str:
        matches = (f"{key} = {column}" for key, column in zip(self.keys, self.columns, strict=False))
        return f"LEFT JOIN {self.view} ON {all_of(matches)}"


@dataclass(frozen=True, kw_only=True)
class Duplicates(BadKeys):
    beside: Callable[[str], str] = field(compare=False)
    """Given a view of rows whose duplicates are counted already: the keys whose count the table's rows add to."""


@dataclass(frozen=True, kw_only=True)
class Orphans(BadKeys):
    parent_view: str = field(compare=False)
    pairs: tuple[tuple[SchemaField, SchemaField], ...] = field(compare=False)
    """Each column, and the parent's column that it refers to."""
    parent_keys: Callable[[str], str] = field(compare=False)
    """Given a view of the parent's rows: their keys, as `parent_0`, `parent_1`..."""
    by: Callable[[str], str] = field(compare=False)
    """The same query, grouped by one more column, which comes first."""


@dataclass(frozen=True)
class LastWrite:
    """When data was last written, in microseconds since 1970, or None."""


@dataclass(frozen=True)
class Expectation:
    """The outcome of a Great Expectations expectation."""

    name: str
    kwargs_json: str
    views: tuple[str, ...] = ()
    """The views of the other tables that its row condition names."""


@dataclass(frozen=True)
class Watched:
    """What a monitor measures. Its value is the `Totals` of each day."""

    day: str | None
    """SQL for a row's day."""
    nulls: tuple[SchemaField, ...]
    means: tuple[SchemaField, ...]
    mixes: tuple[SchemaField, ...]


Metric = Count | Newest | Query | BadKeys | LastWrite | Expectation | Watched

ROWS = Count("true", proof=attrgetter("rows"))


def shares_scan(metric: Metric) -> bool:
    return isinstance(metric, Newest) or (isinstance(metric, Count) and not metric.has_subquery)


def counts_bad_rows(metric: Metric) -> bool:
    return isinstance(metric, Count) and metric.is_rare


def rows_where(*conditions: str | None, source: str = OWN_TABLE) -> str:
    """A FROM clause. The source always goes by the table's name, which people's conditions may use."""
    return f"FROM {source} AS {OWN_TABLE} WHERE {all_of(conditions)}"


def over(view: str, query: str) -> str:
    """A query about the table, asked of a view of some of its rows instead."""
    return f"WITH {OWN_TABLE} AS (SELECT * FROM {view}) {query}"
