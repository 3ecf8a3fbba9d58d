"""Whether a rule always gives the same result for the same rows. In doubt, it counts as non-deterministic."""

import re
from functools import lru_cache
from itertools import pairwise

import sqlglot
from sqlglot import TokenType

from lakegate.checks.great_expectations import is_built_in
from lakegate.checks.planner import sql_in
from lakegate.contracts.rules import ExpectationRule, Rule

# What may stand before a bracket. Any other function may be random, read the clock, or be the caller's own.
_DETERMINISTIC = """
    all and any as between by case distinct else except exists filter from having ilike in intersect is join like not on
    or rlike select some then union using when where with
    array char decimal map numeric struct varchar cast try_cast
    abs bround ceil ceiling coalesce div exp floor greatest if ifnull isnan isnotnull isnull least ln log log10 mod
    nanvl nullif nvl nvl2 pmod pow power round sign signum sqrt try_add try_divide try_multiply try_subtract
    ascii btrim char_length character_length concat concat_ws contains endswith initcap instr lcase left len length
    locate lower lpad ltrim luhn_check md5 octet_length position regexp regexp_extract regexp_like regexp_replace
    replace reverse right rpad rtrim sha1 sha2 split split_part startswith substr substring translate trim ucase upper
    add_months date date_add date_diff date_format date_part date_sub date_trunc dateadd datediff day dayofmonth
    dayofweek dayofyear extract hour last_day make_date minute month months_between quarter second timestampadd
    timestampdiff to_date to_timestamp trunc try_to_timestamp unix_date unix_seconds weekday weekofyear year
    array_contains array_distinct array_max array_min array_size cardinality element_at forall get_json_object
    map_contains_key named_struct size try_element_at xxhash64
    avg bool_and bool_or count count_if every max mean median min percentile stddev sum variance
"""
# Words that need no brackets to depend on the moment, on the user or on the order of rows.
_NON_DETERMINISTIC = re.compile(
    r"current_\w+|localtime\w*|session_user|user|limit|offset|tablesample|(now|today|tomorrow|yesterday)\b.*", re.S
)


def is_deterministic(rule: Rule) -> bool:
    if isinstance(rule, ExpectationRule):
        return "row_condition" not in rule.kwargs and is_built_in(rule.expectation)
    return all(_is_deterministic_sql(written.text) for written in sql_in(rule))


@lru_cache(maxsize=4096)
def _is_deterministic_sql(sql: str) -> bool:
    tokens = sqlglot.tokenize(sql, "spark")
    calls = (one.text for one, following in pairwise(tokens) if following.token_type is TokenType.L_PAREN)
    names = {text.lower().split()[-1] for text in calls if re.search(r"\w", text)}
    return names <= set(_DETERMINISTIC.split()) and not any(
        _NON_DETERMINISTIC.fullmatch(each.text.strip().lower()) for each in tokens
    )
