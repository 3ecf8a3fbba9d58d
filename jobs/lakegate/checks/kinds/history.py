"""Whether the versions of each key in an scd2 table follow one another."""

from lakegate.checks.metrics import BadKeys, rows_where
from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.rules import HistoryRule
from lakegate.lakehouse.quoting import any_of


def plan(rule: HistoryRule, context: CheckContext) -> Plan:
    """A version lasts from its start until just before its end. A null start or end is open."""
    fields = tuple(context.schema.field(column) for column in rule.key)
    start, end, is_current = (context.schema.field(column).sql for column in rule.history.names)
    key = ", ".join(field.sql for field in fields)
    in_order = f"PARTITION BY {key} ORDER BY {start}, {end} NULLS LAST"
    earlier = f"OVER ({in_order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    is_bad = any_of(
        [
            f"{end} < {start}",
            f"({is_current} IS NOT FALSE) != ({end} IS NULL)",
            f"bool_or({end} IS NULL) {earlier}",
            f"count(*) {earlier} > 0 AND (max({end}) {earlier} <= {start}) IS NOT TRUE",
            f"lead(true) OVER ({in_order}) AND ({end} <= lead({start}) OVER ({in_order})) IS NOT TRUE",
        ]
    )
    # In a struct, nulls are equal, so that open versions can be joined too.
    keys = (*(field.sql for field in fields), f"named_struct('start', {start}, 'end', {end}, 'current', {is_current})")
    names = ", ".join(f"key_{index}" for index in range(len(keys)))
    selected = ", ".join(f"{each} AS key_{index}" for index, each in enumerate(keys))
    versions = f"SELECT {selected}, {is_bad} AS is_bad {rows_where(*(f'{each.sql} IS NOT NULL' for each in fields))}"
    query = f"SELECT {names}, count(*) FROM ({versions}) GROUP BY {names} HAVING bool_or(is_bad)"
    breach = f"overlap another version of their key, end before they start, or have the wrong {rule.history.is_current}"
    return row_plan(rule, None, BadKeys(query, keys, shared_columns=fields), "follow their key's last version", breach)
