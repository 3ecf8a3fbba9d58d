"""The types that Spark's functions return, where that is the same in every version and with any setting."""

from collections.abc import Sequence

from lakegate.contracts.datatypes import INTEGER_BITS, DataType, parse_type

BIGINT, BOOLEAN, DOUBLE, INT, STRING = map(DataType, ("bigint", "boolean", "double", "int", "string"))

_RETURNS = {
    "bigint": "count count_distinct countdistinct approx_count_distinct count_if monotonically_increasing_id xxhash64",
    "boolean": "predicate isnull isnan",
    "date": "to_date current_date last_day add_months",
    "int": "row_number rank dense_rank year quarter month day dayofmonth dayofweek dayofyear weekofyear hour minute "
    "length size",
    "string": "upper lower initcap trim ltrim rtrim concat_ws regexp_replace regexp_extract date_format md5 sha1 sha2 "
    "to_json input_file_name",
    "timestamp": "current_timestamp",
}
FIXED_TYPES = {function: DataType(name) for name, functions in _RETURNS.items() for function in functions.split()}
_LIKE_FIRST = frozenset({"min", "max", "first", "last", "over"})
TYPED_BY_OPERANDS = _LIKE_FIRST | {"coalesce", "greatest", "least", "sum", "avg"}


def result_type(function: str, operands: Sequence[DataType | None]) -> DataType | None:
    """Returns the result type of a function in `TYPED_BY_OPERANDS`."""
    first = operands[0] if operands else None
    if first is None or function in _LIKE_FIRST:
        return first
    if function not in ("sum", "avg"):
        return common_type(operands)
    if first.name == "decimal":
        more_digits, more_scale = (10, 0) if function == "sum" else (4, 4)
        return DataType("decimal", min(38, first.precision + more_digits), min(38, first.scale + more_scale))
    if first.name in INTEGER_BITS:
        return BIGINT if function == "sum" else DOUBLE
    return DOUBLE if first.is_float else None


def common_type(types: Sequence[DataType | None]) -> DataType | None:
    """How Spark widens different types depends on ANSI mode, so there is only an answer if all are the same."""
    return types[0] if all(other == types[0] for other in types) else None


def literal_type(value: object) -> DataType | None:
    match value:
        case bool():
            return BOOLEAN
        case int():
            return INT if abs(value) < 2**31 else BIGINT if 2**31 < abs(value) < 2**63 else None
        case float():
            return DOUBLE
        case str():
            return STRING
    return None


def spelled_type(text: str) -> DataType | None:
    try:
        return parse_type(text)
    except ValueError:
        return None
