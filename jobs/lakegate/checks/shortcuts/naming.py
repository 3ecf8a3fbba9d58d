"""The names under which answers are remembered. A name changes with anything that could change the answer."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlglot import exp

from lakegate.checks.judging import needs_of
from lakegate.checks.measures import ROWS, BadKeys, Count, Expectation, LastWrite, Measure, Newest, Query
from lakegate.checks.planning import Planned, sql_in
from lakegate.checks.repeatable import is_repeatable
from lakegate.contracts.rules import Rule, SqlRule
from lakegate.contracts.sql import parse_query
from lakegate.digest import digest
from lakegate.lakehouse.snapshots import Snapshot


class Name(NamedTuple):
    key: str
    is_per_file: bool
    """Otherwise the answer is good for one version of the table."""


def names_of(planned: Iterable[Planned], identity: str, consulted: Sequence[Snapshot]) -> dict[Measure, Name]:
    """A measure with no name is taken anew in every run. `consulted` has every table that a rule may name."""
    names = {}
    for measure, looks_at_rows in [(ROWS, True), *_repeatable(planned)]:
        facts = _facts(measure)
        others = [each.state and each.state.identity for each in consulted if each.view in facts]
        if None not in others and measure not in names:
            is_per_file = looks_at_rows and isinstance(measure, Count | BadKeys | Newest)
            names[measure] = Name(digest(type(measure).__name__, facts, others, is_per_file or identity), is_per_file)
    return names


def _repeatable(planned: Iterable[Planned]) -> Iterator[tuple[Measure, bool]]:
    for each in planned:
        if is_repeatable(each.rule):
            looks_at_rows = _looks_at_single_rows(each.rule)
            yield from ((measure, looks_at_rows) for measure in needs_of([each]))


def _looks_at_single_rows(rule: Rule) -> bool:
    conditions = [parse_query(rule.sql).counted_rows()] if isinstance(rule, SqlRule) else sql_in(rule)
    return all(each and not each.tree.find(exp.Select, exp.Star) for each in conditions)


def _facts(measure: Measure) -> str:
    match measure:
        case Newest():
            # Spark reads text such as 10:00 as that time today.
            today = datetime.now(measure.zone).date() if measure.column.type.name == "string" else ""
            return f"{measure.moment} {today}"
        case Count() | Query() | BadKeys():
            return measure.sql
        case Expectation():
            return f"{measure.name} {measure.kwargs_json}"
        case LastWrite():
            return ""
