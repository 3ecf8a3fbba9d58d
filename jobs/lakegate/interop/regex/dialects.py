"""How the same syntax differs between Python, ECMA-262 (the dialect that ODCS names) and Java."""

from typing import NamedTuple


class RegexDialect(NamedTuple):
    """Sets of characters are written as what stands between the brackets of a class."""

    classes: dict[str, str]
    """What \\d, \\s and \\w stand for."""
    line_ends: str
    """What `.` does not match."""
    last_line_end: str
    """What may follow `$`."""
    controls: dict[str, str]
    """The letters that stand for one character after a backslash."""
    codes: str
    """The escapes that give a character by its number, which is in the group `hex` or `octal`."""
    group_number: str
    flags: str
    """The inline flags that can be translated."""


ASCII_CLASSES = {"d": r"\d", "s": r"\t-\r ", "w": r"\w"}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}

PYTHON = RegexDialect(
    # Java's own (?U) is not the same: its \w has the combining marks, and lacks numbers such as ².
    classes={"d": r"\p{Nd}", "s": r"\t-\r\x1c-\x1f\x85\p{Z}", "w": r"\p{L}\p{N}_"},
    line_ends=r"\n",
    last_line_end=r"\n?",
    controls=_CONTROLS | {"a": "\a", "v": "\v"},
    codes=r"[xuU](?P<hex>(?<=x)\w{2}|(?<=u)\w{4}|(?<=U)\w{8})|(?P<octal>[0-7]{1,3})",
    group_number=r"(?![0-7]{3})[1-9][0-9]?",
    flags="aimsux",
)
ECMA = RegexDialect(
    classes=ASCII_CLASSES | {"s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"},
    line_ends=r"\n\r\u2028\u2029",
    last_line_end="",
    controls=_CONTROLS | {"v": "\v"},
    codes=r"(?:x|u\{?)(?P<hex>(?<=x)\w{2}|(?<=u)\w{4}|(?<=\{)\w{1,6}\})|(?P<octal>0(?![0-9]))",
    group_number=r"[1-9][0-9]{0,8}",
    flags="ims",
)
JAVA = RegexDialect(
    classes=ASCII_CLASSES,
    # The last two are not escapes, which the RE2 of DuckDB and BigQuery would refuse in an export.
    line_ends="\\n\\r\\x85\u2028\u2029",
    last_line_end="(?:\\r\\n|[\\n\\r\\x85\u2028\u2029])?",
    controls=_CONTROLS | {"a": "\a", "e": "\x1b"},
    codes=r"(?:x\{?|u)(?P<hex>(?<=x)\w{2}|(?<=u)\w{4}|(?<=\{)\w{1,6}\})|(?P<octal>0[0-3]?[0-7]{1,2})",
    group_number=r"[1-9](?![0-9])",
    flags="is",
)
