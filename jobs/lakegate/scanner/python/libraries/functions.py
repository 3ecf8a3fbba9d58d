"""`pyspark.sql.functions`, and the methods of a Column or Window."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lakegate.contracts.names import name_parts
from lakegate.scanner.columns.default_names import called
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, Alias, Cast, ColumnExpr, ColumnRef, Star
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.located_text import located
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.struct_types import type_of
from lakegate.scanner.python.operators import column_operation, operand
from lakegate.scanner.sql.scripts import sql_scalar
from lakegate.scanner.values import Value, is_partial

_ALL_COLUMNS = (
    "array coalesce concat count_distinct countDistinct create_map datediff date_diff greatest hash least max_by "
    "min_by nanvl nvl ifnull struct xxhash64 corr"
)
_FIRST_COLUMN = (
    "abs add_months approx_count_distinct array_contains array_distinct array_join asc ascii avg base64 bin bround "
    "ceil collect_list collect_set count count_if crc32 date_add date_format date_sub day dayofmonth dayofweek "
    "dayofyear desc element_at exp explode explode_outer filter first flatten floor format_number from_json "
    "from_unixtime from_utc_timestamp get_json_object hex hour initcap instr isnan isnull lag last last_day lead "
    "length lower lpad ltrim max md5 mean median min minute month months_between percentile_approx posexplode pow "
    "quarter regexp_extract regexp_replace reverse round rpad rtrim second sha1 sha2 size slice sort_array split sqrt "
    "stddev substring substring_index sum to_date to_json to_timestamp to_utc_timestamp transform translate trim "
    "trunc try_to_timestamp unix_timestamp upper variance weekofyear window year"
)
_NO_COLUMN = (
    "broadcast col column current_date current_timestamp dense_rank expr input_file_name lit "
    "monotonically_increasing_id ntile pandas_udf percent_rank rand rank row_number sequence udf when"
)
_NAMES_COLUMNS = {
    **dict.fromkeys(_ALL_COLUMNS.split(), slice(None)),
    **dict.fromkeys(_FIRST_COLUMN.split(), slice(1)),
    **dict.fromkeys(("concat_ws", "format_string", "date_trunc"), slice(1, None)),
}
"""The arguments in which a string is the name of a column."""
NAMES = frozenset([*_NAMES_COLUMNS, *_NO_COLUMN.split()])
_PREDICATES = frozenset(
    "isNull isNotNull isin between like rlike ilike contains startswith endswith eqNullSafe".split()
)
_PLAIN = re.compile(r"[^.`*]+")


class Udf(LibraryModel):
    def __init__(self, function: Value) -> None:
        self._function = function

    def call(self, call: Call) -> Value:
        if any(isinstance(each, ColumnExpr | str) for each in call.args):
            return column_operation("udf", (self._function, *columns_in(call.args, call)))
        return Udf(call.arg(0))  # It is the decorator that `udf(returnType=...)` gives.


def column(value: Value, call: Call, frame: Relation | None = None) -> ColumnExpr:
    """Converts a Column, or the name of a column, to an expression as Spark does."""
    if not isinstance(value, str):
        return value if isinstance(value, ColumnExpr) else UNKNOWN_EXPR
    if HOLE in value or not value.strip(".`"):
        return UNKNOWN_EXPR
    if _PLAIN.fullmatch(value):
        return ColumnRef((str(value),), call.line_of(value), frame)
    parts = name_parts(value) or [value]
    if parts[-1] == "*":
        return UNKNOWN_EXPR if frame else Star(parts[-2] if len(parts) > 1 else None)
    return ColumnRef(tuple(parts), call.line_of(value), frame)


def columns_in(values: Iterable[Value], call: Call) -> tuple[ColumnExpr, ...]:
    """Converts arguments that are each a column or a list of them. If a list is incomplete, the result is unknown."""
    found: list[ColumnExpr] = []
    for value in values:
        if call.spread or is_partial(value):
            return (UNKNOWN_EXPR,)
        if isinstance(value, list | tuple):
            call.session.branches.budget.spend(len(value) // 4)
            found += [column(item, call) for item in value]
        else:
            found.append(column(value, call))
    return tuple(found)


def expression(value: Value, call: Call) -> tuple[ColumnExpr, tuple[Relation, ...]]:
    """Converts a Column or a SQL string to an expression, and also returns its subqueries."""
    if isinstance(value, str):
        return sql_scalar(call.session, located(value, call.line_of(value)))
    return column(value, call), ()


def call_function(call: Call) -> Value:
    name = call.name
    if name in ("col", "column"):
        return column(call.arg(0, "col"), call)
    if name == "lit":
        return operand(call.arg(0, "col"))
    if name == "expr":
        return expression(call.arg(0, "str"), call)[0]
    if name == "broadcast":
        return call.arg(0, "df")
    if name in ("udf", "pandas_udf"):
        return Udf(call.arg(0, "f"))
    named = _NAMES_COLUMNS.get(name, slice(0))
    rest = call.args[: named.start or 0] + (call.args[named.stop :] if named.stop is not None else [])
    operands = columns_in(call.args[named], call) + tuple([operand(each) for each in (*rest, *call.kwargs.values())])
    computed = called(name.lower(), operands)
    return computed if len(operands) == len(call.values) else replace(computed, name=None)


def column_method(scalar: ColumnExpr, call: Call) -> Value:
    name = call.name
    if name in ("alias", "name"):
        return Alias(scalar, tuple([call.text(index) for index in range(len(call.args))]) or (HOLE,), call.at)
    if name in ("cast", "astype", "try_cast"):
        data_type = type_of(call.arg(0, "dataType"))
        if isinstance(scalar, Alias):
            return replace(scalar, value=Cast(scalar.value, data_type, call.at, name))
        return Cast(scalar, data_type, call.at, name)
    if name in ("partitionBy", "orderBy") or (name == "over" and isinstance(call.arg(0), str | list)):
        return column_operation(name, (scalar, *columns_in(call.args, call)))
    function = "predicate" if name in _PREDICATES else "over" if name == "over" else ""
    values = call.args[0] if name == "isin" and isinstance(call.arg(0), list | tuple) else call.values
    return column_operation(name, (scalar, *values), function)
