"""The columns that folder names such as `day=2026-03-14` give to the rows of the files below them."""

from __future__ import annotations

import re
from dataclasses import replace
from urllib.parse import unquote

from lakegate.contracts.datatypes import DataType
from lakegate.lakehouse.folders.folder import FolderContract, FolderData
from lakegate.lakehouse.folders.listing import FILE, Listing, some
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.quoting import identifier, literal

_NULL = "__HIVE_DEFAULT_PARTITION__"
_STRING = DataType("string")
# The types that Spark would infer, but for a number with leading zeros.
_INFERRED = {"int": r"0|-?[1-9]\d{0,8}", "bigint": r"0|-?[1-9]\d{0,17}", "date": r"\d{4}-\d\d-\d\d"}


def partition_values(listing: Listing) -> dict[str, dict[str, str]]:
    """For each partition column, its value for each file that has one."""
    names: dict[str, str] = {}
    values: dict[str, dict[str, str]] = {}
    for file in listing.files:
        for name, value in re.findall(r"(?:^|(?<=/))([^/=]+)=([^/]*)/", file):
            values.setdefault(names.setdefault(name.lower(), name), {}).setdefault(file, unquote(value))
    return values


def with_partitions(folder: FolderData, listing: Listing, expected: FolderContract) -> FolderData:
    """A file's own value for a partition column wins over its folder's."""
    own = set(map(str.lower, folder.rows.columns))
    for name, values in partition_values(listing).items():
        from_path = _from_path(name)
        data_type = _type_of(folder, expected.type_at((name,)), set(values.values()) - {_NULL, ""})
        value = parsed(from_path, data_type, folder.format)
        if name.lower() in own:
            value = f"coalesce({identifier(name)}, {value})"
        elif outside := [file for file in listing.files if file not in values]:
            problem = f"{some(outside)} is in no folder {name}=..., as {next(iter(values))} is"
            blockers = (problem,) if name.lower() in map(str.lower, expected.columns) else ()
            folder = replace(folder, problems=(*folder.problems, problem), blockers=(*folder.blockers, *blockers))
        others = [identifier(each) for each in folder.rows.columns if each.lower() != name.lower()]
        folder = replace(folder, rows=folder.rows.selectExpr(*others, f"{value} AS {identifier(name)}"))
    return folder


def _from_path(name: str) -> str:
    pattern = literal(rf"(?iu)(?:^|/)\Q{name}\E=([^/]*)/")
    escaped = f"regexp_replace(regexp_extract({FILE}, {pattern}), '%(?![0-9A-Fa-f]{{2}})', '%25')"
    return f"nullif(nullif(url_decode(replace({escaped}, '+', '%2B')), ''), '{_NULL}')"


def _type_of(folder: FolderData, declared: DataType | None, values: set[str]) -> DataType:
    """It is text unless every value fits. In a folder of text files, a declared type is applied later, row by row."""
    if declared and folder.is_text:
        return _STRING
    fitting = (name for name, pattern in _INFERRED.items() if all(re.fullmatch(pattern, each) for each in values))
    wanted = declared or DataType(next(fitting, "string"))
    if not values or wanted == _STRING or (wanted.is_exact_number and not declared):
        return wanted
    rows = ", ".join(f"({literal(each)})" for each in values)
    type_errors = f"SELECT 1 FROM VALUES {rows} AS folders(text) WHERE {parsed('text', wanted, folder.format)} IS NULL"
    return _STRING if folder.rows.sparkSession.sql(type_errors).collect() else wanted
