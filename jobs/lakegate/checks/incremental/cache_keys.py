"""The keys under which metrics are cached. A key changes with anything that could change the value."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlglot import exp

from lakegate.checks.determinism import is_deterministic
from lakegate.checks.metrics import (
    ROWS,
    BadKeys,
    Count,
    Expectation,
    LastWrite,
    Metric,
    Newest,
    Orphans,
    Query,
    Watched,
)
from lakegate.checks.planner import PlannedCheck, sql_in
from lakegate.checks.verdicts import needs_of
from lakegate.contracts.rules import Rule, SqlRule
from lakegate.contracts.sql import parse_query
from lakegate.digest import digest
from lakegate.lakehouse.snapshots import Snapshot


class CacheKey(NamedTuple):
    key: str
    is_per_file: bool
    """Otherwise the value is valid for one version of the table."""


def cache_keys_of(
    planned: Iterable[PlannedCheck], identity: str, consulted: Sequence[Snapshot]
) -> dict[Metric, CacheKey]:
    """A metric with no key is computed again in every run. `consulted` has every table that a rule may name."""
    cache_keys = {}
    for metric, looks_at_rows in [(ROWS, True), *_deterministic_metrics(planned)]:
        definition = _definition(metric)
        states = [each.state for each in consulted if each.view in definition]
        if None not in states and metric not in cache_keys:
            is_per_file = looks_at_rows and isinstance(metric, Count | BadKeys | Newest)
            # A reference follows its parent from one version to the next.
            follows = is_per_file and isinstance(metric, Orphans)
            others = [each.definition if follows else each.identity for each in states if each]
            cache_keys[metric] = CacheKey(
                digest(type(metric).__name__, definition, others, is_per_file or identity), is_per_file
            )
    return cache_keys


def _deterministic_metrics(planned: Iterable[PlannedCheck]) -> Iterator[tuple[Metric, bool]]:
    for each in planned:
        if is_deterministic(each.rule):
            looks_at_rows = _looks_at_single_rows(each.rule)
            yield from ((metric, looks_at_rows) for metric in needs_of([each]))


def _looks_at_single_rows(rule: Rule) -> bool:
    conditions = [parse_query(rule.sql).counted_rows()] if isinstance(rule, SqlRule) else sql_in(rule)
    return all(each and not each.tree.find(exp.Select, exp.Star) for each in conditions)


def _definition(metric: Metric) -> str:
    match metric:
        case Newest():
            # Spark reads text such as 10:00 as that time today.
            today = datetime.now(metric.zone).date() if metric.column.type.name == "string" else ""
            return f"{metric.moment} {today}"
        case Count() | Query() | BadKeys():
            return metric.sql
        case Expectation():
            return f"{metric.name} {metric.kwargs_json}"
        case LastWrite() | Watched():
            return ""
