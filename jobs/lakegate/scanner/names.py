"""Parses the table names and paths that appear in code."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import escape
from urllib.parse import unquote

from msgspec.structs import replace

from lakegate.contracts.names import MAX_NAME_LENGTH, name_parts
from lakegate.scanner.model import UNKNOWN_PART, TableRef

HOLE = "\ua66e"
"""Stands for an unknown piece of text. It is a letter without case, so names and SQL that hold it still parse."""

_URL = re.compile(r"([a-z][a-z0-9+]*)://(?:([^@/]*)@)?([^/]*)(.*)", re.IGNORECASE | re.DOTALL)
_PART = r"\s*(?:`[^`]+`|[^.`/\\:;,()*='\"{}<>\n]+)\s*"
_DOTTED = re.compile(rf"(?>{_PART})(?:\.(?>{_PART})){{0,3}}")
_ITEM_TYPE = re.compile(r"\.(lakehouse|warehouse|datawarehouse|mountedrelationaldatabase)$", re.IGNORECASE)
_IN_LAKEHOUSE = re.compile(r"(?i:^[./]*+(tables|files)/|(^|[/.])lakehouse/)|/(Tables|Files)/")
_INSIDE_TABLE = re.compile(r"=|\*|^_delta_log$|\.parquet$")
FILE_FORMATS = frozenset({"delta", "parquet", "csv", "json", "orc", "avro", "text", "binaryfile"})


def shown(text: str) -> str:
    return text[:200].replace(HOLE, UNKNOWN_PART)


def is_temporary(parts: Sequence[str]) -> bool:
    """Whether it names one of T-SQL's temporary tables or table variables."""
    return parts[0].startswith(("#", "@"))


def parse_table(text: str) -> TableRef | None:
    """Parses a dotted name or a lakehouse path. Returns None unless its last part is completely known."""
    return from_name(text) or whole(from_path(text))


def whole(name: TableRef | None) -> TableRef | None:
    return name if name and HOLE not in name.table else None


def outline(name: TableRef | None, spelled: str, as_files: bool) -> TableRef:
    """Returns a pattern for all that a partly known name or path could mean. A leading hole may hold qualifiers."""
    anywhere = (UNKNOWN_PART, UNKNOWN_PART)
    if name is None:
        return TableRef(f"Files/{HOLE}" if as_files else spelled.rstrip("/").rpartition("/")[2].lower(), anywhere)
    has_schema = len(name.qualifiers) > bool(name.lakehouse)
    if has_schema or not name.table.startswith(HOLE):
        return name
    return replace(name, qualifiers=(*name.qualifiers, UNKNOWN_PART) if name.is_path else anywhere)


def matches_partial_name(partly_known: str, text: str) -> bool:
    return fnmatchcase(text, escape(partly_known).replace(HOLE, "*"))


def from_parts(parts: Sequence[str]) -> TableRef | None:
    *qualifiers, table = parts
    if path := path_in(parts):
        return from_path(path)
    if not table or len(table) > MAX_NAME_LENGTH:
        return None
    return TableRef(table.lower(), tuple(map(_qualifier, qualifiers)))


def path_in(parts: Sequence[str]) -> str | None:
    """The path in a name such as delta.`Tables/trips`."""
    is_path = len(parts) == 2 and parts[0].lower() in FILE_FORMATS and ("/" in parts[1] or HOLE in parts[1])
    return parts[1] if is_path else None


@lru_cache(maxsize=4096)
def split_name(text: str) -> tuple[str, ...]:
    """Returns the parts of a dotted name, or nothing if the text is not one."""
    return tuple(name_parts(text.strip())) if len(text) <= MAX_NAME_LENGTH and _DOTTED.fullmatch(text) else ()


def from_name(text: str) -> TableRef | None:
    parts = split_name(text)
    return whole(from_parts(parts)) if parts else None


def is_outside_lakehouses(path: str) -> bool:
    if url := _URL.match(path):
        return url[1].lower() != "file" and HOLE not in url[3] and "onelake" not in url[3].lower()
    return HOLE not in path.partition("/")[0] and not _IN_LAKEHOUSE.search(path)


@lru_cache(maxsize=4096)
def from_path(path: str) -> TableRef | None:
    """Returns None unless the path is a table or folder in a lakehouse."""
    path = path.strip()
    if len(path) > MAX_NAME_LENGTH or is_outside_lakehouses(path):
        return None
    url = _URL.match(path)
    segments = [part for part in (unquote(url[4]) if url else path).split("/") if part not in ("", ".")]
    root = next((index for index, part in enumerate(segments) if part.lower() in ("tables", "files")), None)
    if root is None or not (inside := segments[root + 1 :]):
        return None
    before = segments[:root]
    is_default = not before or [part.lower() for part in before[-2:]] == ["lakehouse", "default"]
    lakehouse = None if is_default else _qualifier(_ITEM_TYPE.sub("", before[-1]))
    qualifiers: tuple[str, ...] = (lakehouse,) if lakehouse else ()
    if segments[root].lower() == "files":
        table = "/".join(["Files", *inside])
    else:
        while inside and _INSIDE_TABLE.search(inside[-1]):
            inside.pop()
        if not 0 < len(inside) <= 2:
            return None
        table, qualifiers = inside[-1].lower(), (*qualifiers, *map(_qualifier, inside[:-1]))
    return TableRef(table, qualifiers, lakehouse, is_path=True)


def _qualifier(part: str) -> str:
    return UNKNOWN_PART if HOLE in part else part
