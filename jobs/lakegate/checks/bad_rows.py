"""SQL that finds bad rows, and gives them the names of the rules that they break."""

from collections.abc import Collection, Mapping

from lakegate.checks.plan import BadRows
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse.quoting import any_of, literal
from lakegate.quarantine.schema import REASONS


def rows_breaking(rules: Collection[BadRows], also: str = "") -> str:
    """The rows that break any of the rules, whose bad keys must be materialized. `also` adds to the table's columns."""
    return f"SELECT {OWN_TABLE}.*{also} {_joined(rules)} WHERE {any_of(each.condition for each in rules)}"


def marked_rows(bad_rows: Mapping[str, BadRows], is_deterministic: bool = True) -> str:
    """The bad rows, with `REASONS`."""
    names = ", ".join(f"if({each.condition}, {literal(name)}, NULL)" for name, each in bad_rows.items())
    reasons = f", array_compact(CAST(array({names}) AS ARRAY<STRING>)) AS {REASONS}"
    if is_deterministic:
        # Filtering first builds reasons for the bad rows alone, but evaluates each condition twice.
        return rows_breaking(bad_rows.values(), reasons)
    return f"SELECT * FROM (SELECT {OWN_TABLE}.*{reasons} {_joined(bad_rows.values())}) WHERE size({REASONS}) > 0"


def _joined(rules: Collection[BadRows]) -> str:
    return f"FROM {OWN_TABLE} " + " ".join(dict.fromkeys(each.keys.join for each in rules if each.keys))
