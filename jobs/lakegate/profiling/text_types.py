"""The types that the text of a CSV folder can be read as."""

import re
from collections.abc import Mapping

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.quoting import identifier, literal

# Spark's casts are lenient: they make a number of 007 and a date of 2026. The narrowest type comes first.
_SPELLINGS = {
    "bigint": r"-?(0|[1-9]\d*)",
    "double": r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?",
    "boolean": r"(?i)true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?",
}
_NO_VALUE = re.compile(r"(?i)_c\d+|n/?a|nan|null|none|unknown|true|false|\W*")
_LIKE_DATA = re.compile(r"[-+.,:/\d ]*\d[-+.,:/\d TZ]*|\S+@\S+\.\S+")


def readable_types(name: str, file_format: FileFormat) -> str:
    """An aggregate with a bit for each type that every value can be read as. Null if there are no values."""
    column, spellings = identifier(name), dict(_SPELLINGS)
    if file_format.thousands or file_format.decimal != ".":
        spellings |= dict.fromkeys(("bigint", "double"), r"-?(0|[1-9]\d{0,14})(\D.*)?")
    if file_format.date_format or file_format.timestamp_format:
        spellings |= dict.fromkeys(("date", "timestamp"), ".*")
    bits = (
        f"if({column} RLIKE {literal(f'^(?:{spelling})$')} "
        f"AND {parsed(column, DataType(kind), file_format)} IS NOT NULL, {1 << bit}, 0)"
        for bit, (kind, spelling) in enumerate(spellings.items())
    )
    return f"bit_and(if({column} IS NULL, NULL, {' + '.join(bits)}))"


def narrowest_type(bits: int | None) -> str:
    return next((kind for bit, kind in enumerate(_SPELLINGS) if (bits or 0) >> bit & 1), "string")


def is_header(columns: Mapping[str, DataType]) -> bool:
    """Whether a first line is shown not to be data: it has a word where every other line has a number or a time."""
    has_word_over_values = any(
        each.name != "string" and not _NO_VALUE.fullmatch(name) for name, each in columns.items()
    )
    return has_word_over_values and not any(_LIKE_DATA.fullmatch(name[:200]) for name in columns)
