"""Evaluates a SQL script statement by statement, including those that only change the session."""

import re
from collections.abc import Mapping

from sqlglot import exp

from lakegate.scanner import names
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, Computed, DeferredSql
from lakegate.scanner.columns.relations import UNKNOWN_ROWS, Relation
from lakegate.scanner.limits import MAX_CELL_LENGTH, LimitReached
from lakegate.scanner.located_text import LocatedText, check_length, typed_at
from lakegate.scanner.model import ProcedureCall
from lakegate.scanner.names import HOLE
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.parsing import StatementPosition, parse_statement
from lakegate.scanner.sql.queries import QueryReader
from lakegate.scanner.sql.rewrites import rewritten
from lakegate.scanner.sql.splitting import SqlDialect, nested_tokens, statements
from lakegate.scanner.sql.statements import run_statement
from lakegate.scanner.sql.unparsed import find_tables

_CHARACTERS_A_STEP = 10
_VERB = re.compile(r"\w+|\(|")
_TABLE_VERBS = frozenset(
    """
    select with from values table ( insert merge update delete truncate create replace alter cache copy restore
    """.split()
)
_NO_DATA_VERBS = frozenset(
    """
    show describe desc explain optimize vacuum refresh analyze msck repair uncache clear reset comment grant revoke
    deny add list fsck reorg convert generate drop set use begin end else print throw raiserror commit rollback open
    close fetch deallocate break continue waitfor if while declare return
    """.split()
)
_OTHER_OBJECT = re.compile(
    r"(?i)(create|alter)\s+(or\s+\w+\s+)?(temp\w*\s+)?(?!(or|table|view|materialized|external|global|temp\w*)\b)[a-z]"
)
_VARIABLE = re.compile(r"\$\{(?:\w+:)?([^{}\n]{1,200})\}|\$\((\w+)\)")
_SET = re.compile(r"(?is)set\s+(?:\w+:)?([\w.]+)\s*=(.*)")
_DECLARE = re.compile(r"(?i)declare\s++(?:or\s++replace\s++)?(?:var(?:iable)?\s++)?(?:\w++\.)*+`?(\w++)")
_USE = re.compile(r"(?is)use\s+(?:(?:database|schema)\s+)?(?!catalog\s)(.*)")
_DROP_VIEW = re.compile(r"(?i)drop\s+view\s+(?:if\s+exists\s+)?`?(\w+)`?\s*$")
_DROP_TABLE = re.compile(r"(?i)drop\s++table\s++(?:if\s++exists\s++)?(\S++)")
_EXEC = re.compile(r"(?i)exec(?:ute)?\s+(?:@\w+\s*=\s*)?((?:\[[^\]]+\]|[\w.])+)")
_DYNAMIC = re.compile(r"(?i)exec(?:ute)?\s*+(?:\(|(?:sys\.)?sp_executesql\b)\s*+(?:@\w++\s*+=\s*+)?(?=(.))")
_ASSIGNMENT = re.compile(r"(?is)(?:set|declare)\s++(@\w++)[^=+,]*+(\+?)=(.*)")
_TESTS_COLUMNS = re.compile(r"(?i)col_length|columnproperty|\.columns\b")
_CATCH = re.compile(r"(?i)begin\s+catch")
_LOADS_OR_FAILS = re.compile(r"(?i)\b(?:throw|raiserror|insert|merge)\b")
_PYTHON_IMPORT = re.compile(r"from \S++ import\b")
_TERM = re.compile(r"\s*+(?:N?'((?:[^']++|'')*+)'|(@\w++)|(?:[^+'()]++|\((?:[^()]++|\([^()]*+\))*+\))++)\s*+(\+)?")
_PLAIN_CLONE = re.compile(r"(?i)\bclone\b")


def run_script(session: ScanSession, script: LocatedText, dialect: SqlDialect, is_top: bool = False) -> Relation:
    """Returns the result of the last statement. At the top level, each statement gets its own step budget."""
    rows: Relation = UNKNOWN_ROWS
    lines = counted = 0
    with session.branches.guarded(dialect == "tsql" and _may_cope(script)):
        for start, end in statements(script, dialect):
            lines, counted = lines + script.count("\n", counted, start), start
            origin = StatementPosition(script, dialect, lines)
            if is_top:
                session.branches.budget.renew()
            try:
                session.branches.budget.spend()
                rows = _run(script[start:end], QueryReader(session, origin))
            except (LimitReached, RecursionError) as error:
                if not is_top:
                    raise
                session.record_limit(origin.start, error)
                if session.branches.budget.is_spent:
                    break
    return rows


def _may_cope(script: str) -> bool:
    """Whether T-SQL may do without a column. Catching the error is not enough, if a load then stops."""
    return bool(_TESTS_COLUMNS.search(script) or (_CATCH.search(script) and not _LOADS_OR_FAILS.search(script)))


def sql_scalar(session: ScanSession, text: LocatedText) -> tuple[ColumnExpr, tuple[Relation, ...]]:
    """Converts an expression such as `selectExpr` takes, and also returns its subqueries."""
    origin, nested = StatementPosition(text, "spark"), list[Relation]()

    def parse() -> ColumnExpr:
        tree = parse_statement(f"SELECT {text}", "spark")
        if not isinstance(tree, exp.Select) or len(tree.expressions) != 1:
            return UNKNOWN_EXPR
        reader = QueryReader(session, origin).expressions(UNKNOWN_ROWS, nested)
        scalar = reader.item(tree.expressions[0])
        return Computed((scalar,)) if reader.has_hole and not hasattr(scalar, "names") else scalar

    session.branches.budget.spend(len(text) // _CHARACTERS_A_STEP)
    return (parse(), tuple(nested)) if "select" in text.lower() else (DeferredSql(parse), ())


def _run(sql: str, scope: QueryReader) -> Relation:
    session, at = scope.session, scope.origin.start
    if "$" in sql:
        sql = _substituted(sql, session)
    verb = next(_VERB.finditer(sql))[0].lower()
    if verb in ("exec", "execute"):
        _execute(sql, scope)
    elif verb in _NO_DATA_VERBS or _OTHER_OBJECT.match(sql):
        _run_session_statement(sql, verb, scope)
    elif verb not in _TABLE_VERBS:
        session.unresolved(at, "could not resolve the SQL" if sql.startswith(HOLE) else "this is not a SQL statement")
    elif len(sql) > MAX_CELL_LENGTH:
        session.unresolved(at, f"the statement is longer than {MAX_CELL_LENGTH:,} characters")
    else:
        return _run_parsed(rewritten(sql, verb), verb, scope)
    return UNKNOWN_ROWS


def _run_parsed(sql: str, verb: str, scope: QueryReader) -> Relation:
    scope.session.branches.budget.spend(len(sql) // _CHARACTERS_A_STEP)
    tree = parse_statement(sql, scope.origin.dialect)
    if tree and (rows := run_statement(tree, scope)):
        return rows
    if verb not in ("alter", "restore") and not _PLAIN_CLONE.search(sql):
        is_query = verb in ("select", "(")
        reason = "could not resolve all of the SQL" if HOLE in sql else "the SQL does not parse"
        scope.session.unresolved(scope.origin.start, reason, may_write=not is_query)
    return UNKNOWN_ROWS if _PYTHON_IMPORT.match(sql) else find_tables(sql, scope)


def _substituted(sql: str, session: ScanSession) -> str:
    length = len(sql)

    def value_of(match: re.Match[str]) -> str:
        nonlocal length
        value = session.settings.get(match[1])
        length += len(value) if isinstance(value, str) else 0
        check_length(length)
        return value if isinstance(value, str) else HOLE

    return _VARIABLE.sub(value_of, sql)


def _run_session_statement(sql: str, verb: str, scope: QueryReader) -> None:
    """A statement that moves no data may still change the session, or hold a query."""
    session = scope.session
    if verb in ("if", "while", "set", "declare", "return"):
        _run_subqueries(sql, scope)
    if verb in ("begin", "if", "while", "else") and scope.origin.dialect == "spark":
        session.unresolved(scope.origin.start, "the first statement of a SQL scripting block is not read")
    if assigned := _ASSIGNMENT.match(sql):
        name, adds, value = assigned.groups()
        session.branches.store(
            session.settings, name.lower(), _dynamic_sql(f"{name}+" * len(adds) + value, session.settings)
        )
    elif variable := _DECLARE.match(sql):
        session.variables.add(variable[1].lower())
    elif setting := _SET.match(sql):
        session.branches.store(session.settings, setting[1], setting[2].strip())
    elif (use := _USE.match(sql)) and scope.origin.dialect == "spark":
        session.use(names.split_name(use[1].strip()))
    elif view := _DROP_VIEW.match(sql):
        session.drop_view(view[1])
    elif table := _DROP_TABLE.match(sql):
        session.drop_table(names.split_name(table[1]))


def _run_subqueries(sql: str, scope: QueryReader) -> None:
    origin, opened = scope.origin, None
    before = ""
    for word, offset, depth in nested_tokens(sql, origin.dialect):
        if opened is None and before == "(" and word.lower() in ("select", "with"):
            opened = offset, depth
        elif opened and depth < opened[1]:
            inner = StatementPosition(
                origin.script, origin.dialect, origin.lines_before + sql.count("\n", 0, opened[0])
            )
            _run_parsed(sql[opened[0] : offset], "select", QueryReader(scope.session, inner))
            opened = None
        before = word


def _execute(sql: str, scope: QueryReader) -> None:
    session, at = scope.session, scope.origin.start
    if scope.origin.dialect != "tsql":
        session.unresolved(at, "could not resolve what EXEC runs")
    elif dynamic := _DYNAMIC.match(sql):
        text = _dynamic_sql(sql[dynamic.end() :], session.settings)
        if dynamic[1] == "@" or HOLE in text:  # Branches are not followed, so a variable may have other values too.
            session.unresolved(at, "could not resolve all that EXEC runs")
        if text.strip(HOLE):
            first = scope.origin.lines_before + sql.count("\n", 0, dynamic.end())
            lines = scope.origin.script.lines[first : first + sql.count("\n") + 1] or (at.line,)
            run_script(session, typed_at(text, at.file, lines), "tsql")
    else:
        match = _EXEC.match(sql)
        procedure = names.from_name(match[1].replace("[", "`").replace("]", "`")) if match else None
        if procedure is None or procedure.table in ("sp_executesql", "sp_rename"):
            session.unresolved(at, "could not resolve what EXEC runs")
        else:
            session.executions.append(ProcedureCall(procedure, at))


def _dynamic_sql(expression: str, variables: Mapping[object, object]) -> str:
    """Evaluates T-SQL terms joined by `+`. A term that is not a string, or a variable with one, becomes a hole."""
    pieces, position, length = [], 0, 0
    while term := _TERM.match(expression, position):
        value = term[1].replace("''", "'") if term[1] is not None else variables.get((term[2] or "").lower())
        pieces.append(value if isinstance(value, str) else HOLE)
        check_length(length := length + len(pieces[-1]))
        if not term[3]:
            return "".join(pieces)
        position = term.end()
    return "".join([*pieces, HOLE])
