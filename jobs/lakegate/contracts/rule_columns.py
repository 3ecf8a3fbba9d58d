"""Which of its own table's columns a rule or a condition names."""

from sqlglot import exp

from lakegate.contracts.rules import ConditionRule, Rule
from lakegate.contracts.sql import OWN_TABLE, parse_condition


def columns_of(rule: Rule) -> set[str]:
    """In lower case. A field of a struct is `column.field`."""
    named = getattr(rule, "columns", None) or [getattr(rule, "column", None)]
    where = getattr(rule, "where", None)
    conditions = filter(None, (where, rule.condition if isinstance(rule, ConditionRule) else None))
    return {name.lower() for name in named if name}.union(*map(columns_in, conditions))


def columns_in(condition: str) -> set[str]:
    """A name inside a subquery counts only after `{table}.`, since it may be another table's."""
    found = set()
    for column in parse_condition(condition).tree.find_all(exp.Column):
        parts = [part.name.lower() for part in column.parts]
        if parts[0] == OWN_TABLE:
            found.add(".".join(parts[1:]))
        elif column.find_ancestor(exp.Select) is None:
            found.add(".".join(parts))
    return found
