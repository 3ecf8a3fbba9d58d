"""Checks that the SQL in a contract is read-only, and points it at pinned versions of its tables.

sqlglot only analyses the SQL. What Spark runs is the author's own text with table names swapped, because SQL that
is generated again from a syntax tree does not always mean the same. Spark's own parser then checks that text too.
"""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sqlglot
from sqlglot import Token, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from lakegate.contracts.names import is_folder, join_parts, table_name
from lakegate.contracts.sql_lexer import code_of, hints_in, is_read_alike
from lakegate.contracts.sql_redaction import without_values_in_errors
from lakegate.errors import UsageError

OWN_TABLE = "lakegate_table"
"""The view that `{table}` stands for."""
BATCH = "lakegate_batch"
"""The view that `{batch}` stands for."""
MAX_SQL_LENGTH = 100_000

CODE_FUNCTIONS = ("reflect", "try_reflect", "java_method")
ROW_GENERATORS = (
    *("explode", "explode_outer", "inline", "inline_outer", "json_tuple", "posexplode", "posexplode_outer"),
    *("range", "stack", "variant_explode", "variant_explode_outer"),
)
"""The functions that may stand for a table, since their rows come from their arguments."""
RUNS_CODE = "it runs other code, and a check may only read"
UNPINNED = "it must name tables as contracts do, with no path, version or function, so that they can be pinned"
HIDES_NAMES = "it must spell out its names, without IDENTIFIER"

_WRITES = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Drop)
_PLACEHOLDER = re.compile(r"(?!\{(?:table|batch)\})\$?\{+[^{}]{0,40}\}*|[$@]\w+|\?|%\(\w+\)s")

# sqlglot logs a warning for each statement that it does not know; lint reports those itself.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_Edit = tuple[int, int, str]


class UserSql(NamedTuple):
    text: str
    tree: exp.Expr

    @property
    def tables(self) -> list[str]:
        """The other tables that it names."""
        return list(dict.fromkeys(_logical_name(table) for table in _named_tables(self.tree)))

    @property
    def has_subquery(self) -> bool:
        return any(select is not self.tree for select in self.tree.find_all(exp.Select))

    def bound(self, view_of: Callable[[str], str]) -> str:
        """Returns the text with table names replaced by view names, and a newline in case it ends in a comment."""
        return without_values_in_errors(_edited(self.text, list(_bindings(self.tree, view_of)))) + "\n"

    def counted_rows(self) -> "UserSql | None":
        """For `SELECT COUNT(..) FROM {table} WHERE ..`, returns the condition that the counted rows meet."""
        select = self.tree
        clauses = {key.rstrip("_") for key, value in select.args.items() if value}
        if not isinstance(select, exp.Select) or clauses != {"expressions", "from", "where"}:
            return None
        count, source = select.expressions[0].unalias(), next(select.find_all(exp.From)).this
        if len(select.expressions) > 1 or not isinstance(count, exp.Count) or count.expressions:
            return None
        is_plain = isinstance(source, exp.Table) and {key for key, v in source.args.items() if v} <= {"this", "alias"}
        if not is_plain or source.name != OWN_TABLE or source.alias_column_names:
            return None
        own_names = {OWN_TABLE, source.alias_or_name.lower()}
        others = [node for node in select.find_all(exp.Table, exp.TableAlias) if source not in (node, node.parent)]
        if any(node.name.lower() in own_names for node in others):
            return None
        return self._condition_of(count.this, source.alias.lower())

    def _condition_of(self, counted: exp.Expr, alias: str) -> "UserSql | None":
        if isinstance(counted, exp.Column) and isinstance(counted.this, exp.Identifier) and not counted.table:
            is_counted = f" AND {counted.sql('spark')} IS NOT NULL"
        elif isinstance(counted, exp.Star | exp.Literal):
            is_counted = ""
        else:
            return None
        qualifiers = [column.parts[0] for column in self.tree.find_all(exp.Column) if column.table]
        edits = [(*_span(part), OWN_TABLE) for part in qualifiers if part.name.lower() == alias]
        text = _edited(self.text, edits)
        where = next(token for token in sqlglot.tokenize(text, "spark") if token.token_type is TokenType.WHERE)
        return parse_condition(f"({text[where.end + 1 :]}\n){is_counted}")


def names_batch(sql: str) -> bool:
    return "{batch}" in sql and "{batch}" in code_of(sql)


@lru_cache(maxsize=4096)
def parse_query(sql: str) -> UserSql:
    """Raises ValueError unless it is one query that only reads."""
    parsed = _parse(sql)
    if not isinstance(parsed.tree, exp.Query):
        raise ValueError("it must be a SELECT: a check may only read")
    return parsed


@lru_cache(maxsize=4096)
def parse_condition(sql: str) -> UserSql:
    """Raises ValueError unless it is one expression that only reads."""
    if names_batch(sql):
        raise ValueError("only the query of a `sql` check can name {batch}")
    # In brackets, a column called `comment` or `load` is not taken for the start of a statement.
    parsed = _parse(f"({sql.rstrip().rstrip(';')}\n)")
    if not isinstance(parsed.tree, exp.Paren | exp.Subquery) or isinstance(parsed.tree.this, exp.Alias):
        raise ValueError("it must be one condition, such as amount > 0")
    return parsed


def parse_measure(sql: str) -> UserSql:
    """Raises ValueError unless it is one expression that only reads, and may aggregate."""
    parsed = parse_condition(sql)
    if not parsed.tree.find(exp.AggFunc, exp.Anonymous):
        raise ValueError("it must be an aggregate, such as count(*) or sum(amount)")
    return parsed


def parse_assignments(sql: str) -> dict[str, str]:
    """Parses `a = 1, b = a + 2` into an expression for each column. Raises ValueError."""
    try:
        tokens = sqlglot.tokenize(sql, "spark")
    except SqlglotError:
        raise ValueError("a quote or a comment is left open") from None
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if token.token_type is TokenType.COMMA and not depth:
            items.append([])
        else:
            items[-1].append(token)
    if any(len(item) < 3 or item[1].token_type is not TokenType.EQ for item in items):
        raise ValueError("it must be a column, = and an expression, such as status = 'open'")
    return {
        column.text: parse_condition(sql[equals.end + 1 : value[-1].end + 1]).text for column, equals, *value in items
    }


def _parse(sql: str) -> UserSql:
    if len(sql) > MAX_SQL_LENGTH:
        raise ValueError(f"it may have at most {MAX_SQL_LENGTH:,} characters")
    text = sql.replace("{table}", OWN_TABLE)
    text = text.replace("{batch}", BATCH) if names_batch(sql) else text
    if placeholder := _PLACEHOLDER.search(code_of(sql)):
        raise _unknown_placeholder(placeholder[0])
    try:
        statements = [tree for tree in sqlglot.parse(text, "spark") if tree and not isinstance(tree, exp.Semicolon)]
        tokens = sqlglot.tokenize(text, "spark")
    except (ParseError, RecursionError) as error:
        if isinstance(error, RecursionError) or isinstance(error.__cause__, RecursionError):
            raise ValueError("it is nested too deeply") from None
        near = error.errors[0]["highlight"] if error.errors else ""
        near = near.replace(OWN_TABLE, "{table}").replace(BATCH, "{batch}")
        raise ValueError(f"it is not valid Spark SQL near {near!r}") from None
    except SqlglotError:
        raise ValueError("it is not valid Spark SQL: a quote or a comment is left open") from None
    if len(statements) != 1:
        raise ValueError("it must be one statement: a check may only read")
    _refuse_side_effects(statements[0])
    _refuse_calls(tokens, hints_in(text))
    if not is_read_alike(text, tokens):
        raise ValueError(
            "Spark may end a comment, a hint or a quote in it elsewhere than it seems. "
            "End no -- comment in a backslash, and put only names and numbers in a hint"
        )
    code = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
    return UserSql(text[: code[-1].end + 1], statements[0])


def _refuse_side_effects(tree: exp.Expr) -> None:
    for node in tree.walk():
        if _cannot_be_pinned(node):
            raise ValueError(UNPINNED)
        if isinstance(node, _WRITES):
            raise ValueError("it writes, and a check may only read")
        if isinstance(node, exp.QueryTransform):
            raise ValueError(RUNS_CODE)
        if isinstance(node, exp.Placeholder):
            raise _unknown_placeholder(f":{node.name}")


def _refuse_calls(tokens: list[Token], hints: list[str]) -> None:
    """Looks at tokens, since the tree has many forms for a call, and none for what is in a hint."""
    called = {
        name.text.lower()
        for name, following in pairwise(tokens)
        if following.token_type is TokenType.L_PAREN and name.token_type is not TokenType.STRING
    }
    called.update(re.findall(r"(\w+)`?\s*\(", " ".join(hints).lower()))
    if called.intersection(CODE_FUNCTIONS):
        raise ValueError(RUNS_CODE)
    if "identifier" in called:
        raise ValueError(HIDES_NAMES)


def _unknown_placeholder(written: str) -> ValueError:
    return ValueError(f"nothing fills in the placeholder {' '.join(written.split())}. Use {{table}} or {{batch}}")


def _cannot_be_pinned(node: exp.Expr) -> bool:
    if isinstance(node, exp.Table | exp.Lateral) and isinstance(call := node.this, exp.Func):
        name = call.name if isinstance(call, exp.Anonymous) else call.sql("spark").partition("(")[0]
        return not node.args.get("view") and name.lower() not in ROW_GENERATORS
    if not isinstance(node, exp.Table):
        return False
    is_path = "/" in node.name and (bool(node.db) or not _is_folder_name(node.name))
    return is_path or bool(node.args.get("version"))


def _is_folder_name(name: str) -> bool:
    """Whether it is a valid `Files/` name, and so inside the lakehouse."""
    try:
        return is_folder(table_name(name))
    except ValueError:
        return False


def _named_tables(tree: exp.Expr) -> Iterator[exp.Table]:
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Identifier) and (table.db or not _is_local(table)):
            yield table


def _is_local(table: exp.Table) -> bool:
    """Whether a bare name is a placeholder, or a common table expression that can be seen from where it stands."""
    visible = {OWN_TABLE, BATCH}
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent, exp.With):
            earlier = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
            visible |= {cte.alias.lower() for cte in earlier}
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            visible |= {cte.alias.lower() for cte in parent.ctes}
        node = parent
    return table.name.lower() in visible


def _logical_name(table: exp.Table) -> str:
    name = table.name
    return name if name.startswith("Files/") else join_parts([part.name.lower() for part in table.parts])


def _bindings(tree: exp.Expr, view_of: Callable[[str], str]) -> Iterator[_Edit]:
    qualified = set()
    for table in _named_tables(tree):
        alias = "" if table.alias else f" AS {exp.to_identifier(table.name, quoted=True).sql('spark')}"
        yield _span(table.parts[0])[0], _span(table.parts[-1])[1], view_of(_logical_name(table)) + alias
        qualified.add(tuple(part.name.lower() for part in table.parts))
    for column in tree.find_all(exp.Column):
        # `silver.customers.id` becomes `customers.id`.
        if column.db and tuple(part.name.lower() for part in column.parts[:-1]) in qualified:
            yield _span(column.parts[0])[0], _span(column.parts[-2])[0], ""


def _span(identifier: exp.Expr) -> tuple[int, int]:
    return identifier.meta["start"], identifier.meta["end"] + 1


def _edited(text: str, edits: list[_Edit]) -> str:
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def with_columns_renamed(sql: str, renames: Mapping[str, str]) -> str:
    """Renames columns in an expression on one table. `renames` has SQL for each, by its name in lower case."""
    text = f"({sql}\n)"
    firsts = (column.parts[0] for column in sqlglot.parse_one(text, "spark").find_all(exp.Column))
    edits = [(*_span(first), renames[first.name.lower()]) for first in firsts if first.name.lower() in renames]
    return _edited(text, edits)[1:-2]


def own_condition(argument: str, sql: str) -> str:
    """Checks that an argument is a condition on one table's own columns, and returns it in brackets."""
    try:
        condition = parse_condition(sql)
    except ValueError as error:
        raise UsageError(f"{argument} cannot be used: {error}.") from None
    if condition.has_subquery:
        raise UsageError(f"{argument} cannot be used: it may name only the table's own columns.")
    return condition.text
