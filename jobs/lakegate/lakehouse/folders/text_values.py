"""SQL that reads text as a type, or gives null. Spark's own casts round, and make a date of `2026-01-05 garbage`."""

from collections.abc import Iterable

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.quoting import all_of, literal, matches

_SPACES = " \t\r\n\u00a0\u202f"
_ISO_DATE = r"\d{4}-\d\d?-\d\d?"
# All that comes before a JSON number with a fraction or an exponent, and that number. Strings are skipped whole.
_FRACTION = (
    r'\G((?:"(?:[^"\\]++|\\.)*+"|[^"\d-]++|-?\d++(?![.eE])|-(?!\d))*+)'
    r"(-?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+)"
)
_FUNCTIONS = {"date": "to_date", "timestamp": "to_timestamp", "timestamp_ntz": "to_timestamp_ntz"}


def without_null_values(text: str, file_format: FileFormat) -> str:
    words = ", ".join(map(literal, file_format.null_values))
    return f"if({text} IN ({words}) OR {trimmed(text)} IN ({words}), NULL, {text})" if words else text


def trimmed(text: str) -> str:
    return f"btrim({text}, {literal(_SPACES)})"


def parsed(text: str, data_type: DataType, file_format: FileFormat) -> str:
    """For a session with ANSI mode off."""
    if data_type.name in ("string", "binary"):
        return f"CAST({text} AS {data_type})"
    text = trimmed(text)
    if data_type.is_exact_number or data_type.is_float:
        return _number(text, data_type, file_format)
    if data_type.is_time:
        return _time(text, data_type, file_format)
    if data_type.name == "variant":
        return f"try_parse_json({text})"
    if data_type.children:
        return _nested(with_quoted_fractions(text), data_type, file_format)
    return f"try_cast({text} AS {data_type})"


def with_quoted_fractions(json: str, mark: str = "") -> str:
    """JSON text whose fractions are strings. Spark would otherwise read each through a double, which has 15 digits."""
    return f"""regexp_replace({json}, {literal(_FRACTION)}, '$1"{mark}$2"')"""


def advice_for(data_type: DataType) -> str:
    if data_type.is_time:
        return "The format may need `date_format` (such as dd.MM.yyyy), `timestamp_format` or `null_values`"
    if data_type.is_exact_number or data_type.is_float:
        digits = "The type may have too few digits, or the" if data_type.is_exact_number else "The"
        return f"{digits} format may need `thousands`, `decimal` or `null_values`"
    return "The format may need `null_values`"


def _nested(json: str, data_type: DataType, file_format: FileFormat, depth: int = 0) -> str:
    """Null unless every part fits its type, and a struct has a field for every key."""
    parts, part, key = f"parts_{depth}", f"part_{depth}", f"key_{depth}"

    def value_of(text: str, wanted: DataType) -> str:
        if wanted.children:
            return _nested(text, wanted, file_format, depth + 1)
        return parsed(text, wanted, replace(file_format, decimal=".", thousands=None))

    def fits(text: str, wanted: DataType) -> str:
        return f"({text} IS NULL OR {value_of(text, wanted)} IS NOT NULL)"

    types = dict(data_type.children)
    if data_type.name == "array":
        value = f"transform({parts}, {part} -> {value_of(part, types['element'])})"
        is_whole = f"forall({parts}, {part} -> {fits(part, types['element'])})"
    elif data_type.name == "map":
        keys = f"transform(map_keys({parts}), {key} -> {value_of(key, types['key'])})"
        value = f"map_from_arrays({keys}, transform(map_values({parts}), {part} -> {value_of(part, types['value'])}))"
        keys_fit = f"size(array_distinct(array_compact({keys}))) = size({parts})"
        is_whole = f"{keys_fit} AND forall(map_values({parts}), {part} -> {fits(part, types['value'])})"
    else:
        keys = f"transform(map_keys({parts}), {key} -> lower({key}))"
        at = {
            name: f"get(map_values({parts}), int(array_position({keys}, {literal(name.lower())})) - 1)"
            for name in types
        }
        value = f"named_struct({', '.join(f'{literal(name)}, {value_of(at[name], types[name])}' for name in types)})"
        known = f"array_intersect({keys}, array({', '.join(literal(name.lower()) for name in types)}))"
        is_whole = all_of([f"size({known}) = size({parts})", *(fits(at[name], types[name]) for name in types)])
    container = "array<string>" if data_type.name == "array" else "map<string,string>"
    # In brackets, any text after the first value is an error.
    found = f"from_json(concat('[', {json}, ']'), 'array<{container}>')"
    only = f"transform({found}, {parts} -> if({is_whole}, {value}, NULL))"
    return f"transform(array({only}), all_{depth} -> if(size(all_{depth}) = 1, all_{depth}[0], NULL))[0]"


def _number(text: str, data_type: DataType, file_format: FileFormat) -> str:
    point, whole, plain = character_class(file_format.decimal), r"(?:\d+)", text
    if mark := file_format.thousands:
        group = character_class(" \u00a0\u202f" if mark.isspace() else mark)
        whole, plain = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)", f"regexp_replace({text}, {literal(group)}, '')"
    if file_format.decimal != ".":
        plain = f"replace({plain}, {literal(file_format.decimal)}, '.')"
    digits, exponent = rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)", r"[eE][-+]?\d{1,3}"
    if data_type.is_float:
        value = f"try_cast({plain} AS {data_type})"
        is_finite = _is(text, rf"{digits}(?:{exponent})?") + f" AND abs({value}) < double('inf')"
        return f"if(({is_finite}) OR {_is(text, '(?i:nan|[-+]?inf(?:inity)?)')}, {value}, NULL)"
    exact = data_type if data_type.name == "decimal" else DataType("decimal", 38)
    value = f"try_cast({plain} AS {exact})"
    is_short = _is(text, rf"[-+]?(?=.*\d){whole}?(?:{point}\d{{0,{exact.scale}}}0*)?")
    if data_type.name != "decimal" and not file_format.thousands:
        # 12.000 may be twelve, or twelve thousand.
        is_short += " AND NOT " + _is(text, rf"[-+]?[1-9]\d{{0,2}}{point}000")
    is_unrounded = (
        f"{_is(text, digits + exponent)} AND CAST(CAST({value} AS STRING) AS DOUBLE) = CAST({plain} AS DOUBLE)"
    )
    return f"try_cast(if(({is_short}) OR ({is_unrounded}), {value}, NULL) AS {data_type})"


def _time(text: str, data_type: DataType, file_format: FileFormat) -> str:
    patterns = [file_format.date_format]
    clock = r"0?0:00(?::00(?:\.0*)?)?Z?"
    if data_type.name != "date":
        with_clock = file_format.date_format and f"{file_format.date_format} H:mm[:ss][.SSSSSS]"
        patterns = [
            file_format.timestamp_format,
            file_format.date_format,
            None if _has_clock(file_format) else with_clock,
        ]
        clock = r"\d\d?:\d\d.*"
    function = _FUNCTIONS[data_type.name]
    stated = [f"{function}({text}, {literal(pattern)})" for pattern in patterns if pattern]
    iso = f"if({_is(text, f'{_ISO_DATE}(?:[ T]{clock})?')}, try_cast({text} AS {data_type}), NULL)"
    is_compact = _is(text, r"(?:19|2\d)\d{6}")
    compact = [] if stated else [f"if({is_compact}, {function}({text}, 'yyyyMMdd'), NULL)"]
    return f"coalesce({', '.join([*stated, iso, *compact])})"


def _has_clock(file_format: FileFormat) -> bool:
    return "m" in (file_format.date_format or "")


def _is(text: str, pattern: str) -> str:
    return matches(text, rf"\A(?:{pattern})\z")


def character_class(characters: Iterable[str]) -> str:
    """For a Java regular expression."""
    return "[" + "".join(rf"\x{{{ord(each):x}}}" for each in characters) + "]"
