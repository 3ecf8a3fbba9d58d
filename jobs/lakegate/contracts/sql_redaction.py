"""Rewrites the calls whose errors quote a cell. Spark writes an error to its own log before Lakegate can redact it."""

import sqlglot
from sqlglot import Token, TokenType

UNREADABLE_VALUE = "cannot read a value"
# With ANSI mode off, other conversions give null.
_HAVE_TRY_FORMS = ("to_number", "to_binary")


def without_values_in_errors(sql: str) -> str:
    """Rewrites `to_number(x, f)` to use its `try_` form. A bad value still fails, but the error does not quote it."""
    if not any(name in sql.lower() for name in _HAVE_TRY_FORMS):
        return sql
    tokens = sqlglot.tokenize(sql, "spark")
    edits = [
        edit
        for index, token in enumerate(tokens[:-1])
        if token.text.lower() in _HAVE_TRY_FORMS and tokens[index + 1].token_type is TokenType.L_PAREN
        if not index or tokens[index - 1].token_type is not TokenType.DOT
        for edit in _rewritten(token, tokens[index + 2 :])
    ]
    for token, text in sorted(edits, key=lambda edit: -edit[0].start):
        sql = sql[: token.start] + text + sql[token.end + 1 :]
    return sql


def _rewritten(name: Token, rest: list[Token]) -> list[tuple[Token, str]]:
    """The first argument is named by a lambda, so that its text is not repeated."""
    call = f"), lakegate_text -> coalesce(try_{name.text.lower()}(lakegate_text"
    otherwise = f"), if(lakegate_text IS NULL, NULL, raise_error('{name.text.lower()} {UNREADABLE_VALUE}'))))[0]"
    edits, depth = [(name, "transform(array")], 0
    for token in rest:
        if not depth and token.token_type is TokenType.R_PAREN:
            return [*edits, (token, otherwise if len(edits) > 1 else call + otherwise)]
        if not depth and token.token_type is TokenType.COMMA and len(edits) == 1:
            edits.append((token, f"{call},"))
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
    return []
