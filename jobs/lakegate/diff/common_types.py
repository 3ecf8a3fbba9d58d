"""SQL that brings the values of two types into one form, which Spark can compare, group and hash without loss."""

from collections.abc import Iterator

from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.lakehouse.quoting import identifier, literal

TEXT = DataType("string")
DOUBLE = DataType("double")
NUMBER_TEXT = DataType("number as text")
"""For two kinds of number that no one type holds, such as bigint and double."""
TIME_TEXT = DataType("time as text")
_DIGITS_IN_DOUBLE = 15
_WIDEST = "DECIMAL(38,18)"
_TRAILING_ZEROS = r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$"


def common_type(one: DataType, other: DataType) -> DataType:
    if "void" in (one.name, other.name):
        known = next((each for each in (one, other) if each.name != "void"), TEXT)
        return common_type(known, known)
    if one.children and one.name == other.name:
        theirs = {name.lower(): child for name, child in other.children}
        shared = [(name, child) for name, child in one.children if name.lower() in theirs]
        children = tuple((name, common_type(child, theirs[name.lower()])) for name, child in shared)
        return DataType(one.name, children=children) if children else TEXT
    if is_number(one) and is_number(other):
        return _common_number(one, other)
    if one.is_time and other.is_time:
        wider = [each for each in (one, other) if one.widens_to(each) and other.widens_to(each)]
        return wider[0] if wider else DataType("timestamp")
    if one == other and one.name in ("binary", "boolean"):
        return one
    if TEXT in (one, other) and (typed := other if one == TEXT else one):
        return NUMBER_TEXT if is_number(typed) else TIME_TEXT if typed.is_time else TEXT
    return TEXT


def is_number(data_type: DataType) -> bool:
    return data_type.is_float or data_type.is_exact_number or data_type == NUMBER_TEXT


def comparable(sql: str, own: DataType, common: DataType, is_unordered: bool = False, depth: int = 0) -> str:
    """A map becomes its sorted entries, and a struct's fields are matched by name."""
    item = f"item_{depth}"
    if own.name == "void" and common.children:
        return "NULL"
    if common.name == "array":
        element = comparable(item, own.children[0][1], common.children[0][1], depth=depth + 1)
        elements = f"transform({sql}, {item} -> {element})"
        return f"sort_array({elements})" if is_unordered else elements
    if common.name == "map":
        return f"sort_array(transform(map_entries({sql}), {item} -> {_struct(item, own, common, depth + 1)}))"
    if common.name == "struct":
        return f"if({sql} IS NULL, NULL, {_struct(sql, own, common, depth)})"
    if common == DOUBLE:
        # Adding zero turns -0.0 into 0.0, and every NaN becomes the same one.
        return f"nanvl(CAST({sql} AS DOUBLE) + 0D, double('NaN'))"
    if common == NUMBER_TEXT:
        return _number_text(sql, own)
    if common == TIME_TEXT:
        instant = f"concat('@', unix_micros(CAST({sql} AS TIMESTAMP)))"
        return f"coalesce({instant}, CAST({sql} AS STRING))"
    return f"CAST({sql} AS {common})"


def hash_parts(sql: str, common: DataType, depth: int = 0) -> Iterator[str]:
    """Arguments for xxhash64, which by itself passes over a null and so would not see where one is."""
    item = f"item_{depth}"
    yield f"{sql} IS NULL"
    if common.name == "struct":
        for index, (_, child) in enumerate(common.children):
            yield from hash_parts(f"{sql}.field_{index}", child, depth)
    elif common.children:
        element = common.children[0][1] if common.name == "array" else DataType("struct", children=common.children)
        yield f"transform({sql}, {item} -> xxhash64({', '.join(hash_parts(item, element, depth + 1))}))"
    else:
        yield sql


def _struct(sql: str, own: DataType, common: DataType, depth: int) -> str:
    types = {name.lower(): child for name, child in own.children}
    fields = (
        f"'field_{index}', {comparable(f'{sql}.{identifier(name)}', types[name.lower()], child, depth=depth)}"
        for index, (name, child) in enumerate(common.children)
    )
    return f"named_struct({', '.join(fields)})"


def _common_number(one: DataType, other: DataType) -> DataType:
    exact = [each for each in (one, other) if each.is_exact_number]
    whole, scale = max((each.whole_digits for each in exact), default=0), max(one.scale, other.scale)
    if len(exact) < 2:
        return DOUBLE if whole + scale <= _DIGITS_IN_DOUBLE else NUMBER_TEXT
    if one.name in INTEGER_BITS and other.name in INTEGER_BITS:
        return DataType("bigint")
    return DataType("decimal", whole + scale, scale) if whole + scale <= 38 else NUMBER_TEXT


def _number_text(sql: str, own: DataType) -> str:
    """Its digits, with no exponent where it can be written without one, and no zeros at the end of a fraction."""
    text = f"CAST({sql} AS STRING)"
    if own.is_float:
        digits = f"CAST({sql} AS {_WIDEST})"
        text = f"if(CAST({digits} AS {own}) = {sql}, CAST({digits} AS STRING), {text})"
    # Spark writes a decimal zero of many places as 0E-18.
    return f"if({text} RLIKE '^0E-[0-9]+$', '0', regexp_replace({text}, {literal(_TRAILING_ZEROS)}, '$1$2'))"
