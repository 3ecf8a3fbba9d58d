"""Rewrites the few kinds of statement that sqlglot cannot parse as they are."""

import re

from lakegate.scanner.sql.splitting import nested_tokens

_LAKE_VIEW = re.compile(r"(?i)create\s+(?:or\s+replace\s+)?materialized\s+lake\s+view\s+(?:if\s+not\s+exists\s+)?")
_TIME_WINDOW = re.compile(r"(?i)(\bgroup\s++by\s++)window(?=\s*+\()")
_ROW_LIMIT = re.compile(r"(?i)^(\w++\s++)top *+\([^()\n]*+\)(?: percent)?")
_FIRST_OF_TWO_FROMS = re.compile(r"(?i)^(delete\s++)from(?=\s++\S++\s++from\b)")


def rewritten(sql: str, verb: str) -> str:
    """Every rewrite keeps the line breaks, so that line numbers stay right."""
    sql = _TIME_WINDOW.sub(r"\1`window`", sql) if "window" in sql.lower() else sql
    if verb == "table":
        return f"SELECT * FROM{sql[len(verb) :]}"
    if verb == "replace":
        return f"CREATE OR {sql}"
    if verb in ("delete", "update", "insert"):
        return _FIRST_OF_TWO_FROMS.sub(r"\1", _ROW_LIMIT.sub(r"\1", sql))
    if verb != "create" or not (header := _LAKE_VIEW.match(sql)):
        return sql
    outside = [
        (word.lower(), offset)
        for word, offset, depth in nested_tokens(sql, "spark")
        if offset >= header.end() and not depth
    ]
    ends = [offset for word, offset in outside if word in ("(", "as", "comment", "partitioned", "tblproperties")]
    query = next((offset for word, offset in outside if word == "as"), None)
    if query is None:
        return sql
    before, between = "\n" * header[0].count("\n"), "\n" * sql.count("\n", ends[0], query)
    return f"CREATE OR REPLACE TABLE {before}{sql[header.end() : ends[0]]} {between}{sql[query:]}"
