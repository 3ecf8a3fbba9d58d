"""Checks that each entry under `checks:` defines one kind of rule that can be run."""

from collections.abc import Callable, Iterator

from lakegate.contracts.contract import CheckEntry, ForeignKey, Reference
from lakegate.contracts.expectation_sql import conditions_in
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.rules import COMPARISONS, TABLE_CHECK_KEYS, comparisons, value_demands
from lakegate.contracts.sql import parse_condition, parse_measure, parse_query
from lakegate.results import Finding
from lakegate.wording import listed


def lint_checks(metadata: Metadata) -> Iterator[Finding]:
    for table, contract in metadata.contracts.items():
        for index, check in enumerate(contract.checks):
            subject = f"The check {check.name}" if check.name else "This check"
            for code, key, problem in (*_key_problems(check), *_foreign_key_problems(check), *_sql_problems(check)):
                at = ("tables", table, "checks", index, key)
                yield metadata.finding(code, f"{subject} {problem}.", at, table=table)


def _key_problems(check: CheckEntry) -> Iterator[tuple[str, str, str]]:
    column_rules = [*value_demands(check)]
    column_rules += ["references"] * isinstance(check.references, Reference) + ["unique"] * (check.unique is True)
    others = (key for key in ("unique", "references", "row") if key not in column_rules)
    row_rules = column_rules + [key for key in others if getattr(check, key)]
    table_rules = [key for key in TABLE_CHECK_KEYS if getattr(check, key)]

    if not row_rules and not table_rules:
        choices = listed(["a column rule", "unique", "row", *TABLE_CHECK_KEYS], "or")
        yield "empty-check", "name", f"has no rule. Give it {choices}"
    if len(kinds := row_rules[:1] + table_rules) > 1:
        yield "invalid-check", kinds[1], f"has both {listed(kinds)}. Make each a check of its own"
    if column_rules and not check.column:
        yield "invalid-check", column_rules[0], f"needs a column for {listed(column_rules)}"
    if check.sql and not comparisons(check):
        yield "nothing-expected", "sql", f"expects nothing, so it could never fail. Add {listed(COMPARISONS, 'or')}"
    if not check.sql and (keys := list(comparisons(check))):
        yield "invalid-check", keys[0], f"has {keys[0]} but no sql"
    if check.kwargs and not check.expectation:
        yield "invalid-check", "kwargs", "has kwargs but no expectation"
    for key, is_set in (("where", check.where and not check.reconciles), ("tolerance", check.tolerance.amount)):
        if is_set and table_rules and not row_rules:
            yield "invalid-check", key, f"is a table rule, and {key} is only for row rules"


def _foreign_key_problems(check: CheckEntry) -> Iterator[tuple[str, str, str]]:
    if not isinstance(key := check.references, ForeignKey):
        return
    if not key.columns:
        yield "invalid-check", "references", "references with no columns"
    elif len(set(map(str.lower, key.columns))) < len(key.columns):
        yield "invalid-check", "references", "names a column twice in references"
    elif key.to_columns and len(key.to_columns) != len(key.columns):
        yield "invalid-check", "references", f"needs one of to_columns for each of {listed(key.columns)}"


def _sql_problems(check: CheckEntry) -> Iterator[tuple[str, str, str]]:
    parsers: dict[str, Callable[[str], object]] = {"sql": parse_query, "row": parse_condition, "where": parse_condition}
    if check.reconciles:
        parsers |= {"measure": parse_measure, "with_measure": parse_measure, "with_where": parse_condition}
    for key, parse in parsers.items():
        is_own = hasattr(check, key)
        try:
            if (text := getattr(check if is_own else check.reconciles, key)) or key == "measure":
                parse(text)
        except ValueError as error:
            yield "invalid-sql", key if is_own else "reconciles", f"cannot run its {key}: {error}"
    try:
        conditions_in(check.kwargs)
    except ValueError as error:
        yield "invalid-sql", "kwargs", f"cannot run its row_condition: {error}"
