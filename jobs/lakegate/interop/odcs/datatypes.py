"""Converts between Spark's types and those of ODCS. A `type` check is exact, so a type is never guessed."""

import re
from contextlib import suppress
from typing import Any

from lakegate.contracts.datatypes import INTEGER_BITS, DataType, parse_type
from lakegate.interop.element import Element

_LOGICAL = {
    **dict.fromkeys(INTEGER_BITS, "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "timestamp"),
    **dict.fromkeys(("struct", "map", "variant"), "object"),
    **{name: name for name in ("string", "boolean", "date", "array")},
}
_OTHER_DATABASES = {
    **dict.fromkeys(("text", "nvarchar", "nchar", "varchar2", "character", "character varying"), "string"),
    **dict.fromkeys(("uuid", "uniqueidentifier"), "string"),
    **dict.fromkeys(("timestamptz", "timestamp_tz", "timestamp with time zone", "datetime2"), "timestamp"),
    **dict.fromkeys(("float64", "float8", "double precision"), "double"),
    **dict.fromkeys(("bytes", "bytea", "varbinary"), "binary"),
    "int64": "bigint",
    "int32": "int",
    "int4": "int",
    "float32": "float",
    "bit": "boolean",
    "number": "decimal",
}
_FORMATS = {"i8": "tinyint", "i16": "smallint", "i32": "int", "i64": "bigint", "f32": "float", "f64": "double"}
_FAMILIES = {"integer": "number", "date": "timestamp", "map": "object", "vector": "array"}
_SIZED = re.compile(r"([\w ]*\w) ?(\([^()]*\))?")
# Each level of a type takes two of YAML's, and `physicalType` holds the whole type anyway.
_LEVELS_SPELT_OUT = 8


def type_fields(data_type: DataType, levels: int = _LEVELS_SPELT_OUT) -> dict[str, Any]:
    fields: dict[str, Any] = {"logicalType": _LOGICAL[data_type.name]} if data_type.name in _LOGICAL else {}
    fields["physicalType"] = str(data_type)
    if levels and data_type.name == "array":
        fields["items"] = type_fields(data_type.children[0][1], levels - 1)
    if levels and data_type.name == "struct" and all(name == name.strip() != "" for name, _ in data_type.children):
        fields["properties"] = [{"name": name} | type_fields(each, levels - 1) for name, each in data_type.children]
    return fields


def name_of(prop: Element) -> str | None:
    logical = prop.text("name")
    return prop.text("physicalName") or logical


def read_type(prop: Element) -> DataType | None:
    """Returns None, and records an omission, if the property's type is not exactly one of Spark's."""
    physical, logical = prop.text("physicalType"), (prop.text("logicalType") or "").lower()
    stated, composed = _physical(physical or ""), _composed(prop)
    if stated is None:
        found = composed if composed or physical else _logical(logical, prop.one("logicalTypeOptions"))
        if found is None and (physical or logical):
            prop.omit(f"its type is not enforced: {physical or logical} is not exactly one Spark type")
        return found
    own = _LOGICAL.get(stated.name, "")
    if composed and not composed.same_as(stated):
        prop.omit(f"its parts make {composed}, which is not enforced: its physicalType is {stated}")
    elif logical and own and _FAMILIES.get(logical, logical) != _FAMILIES.get(own, own):
        prop.omit(f"logicalType {logical} is not enforced: its physicalType is {stated}")
    return stated


def stated_length(prop: Element) -> int | None:
    """Returns the 18 of varchar(18). Spark reads such a column as a string."""
    found = re.fullmatch(r"\w*char[\w ]*\(\s*(\d+)\s*\)", prop.text("physicalType") or "", re.IGNORECASE)
    return int(found[1]) if found else None


def _physical(text: str) -> DataType | None:
    if sized := _SIZED.fullmatch(text.lower()):
        name = _OTHER_DATABASES.get(sized[1], sized[1])
        is_decimal = name in ("decimal", "dec", "numeric")
        if is_decimal and not sized[2]:
            return None
        text = name + sized[2] if is_decimal else name
    with suppress(ValueError):
        return parse_type(text)
    return None


def _logical(logical: str, options: Element) -> DataType | None:
    if logical in ("integer", "number"):
        name = _FORMATS.get(options.text("format") or "")
    elif logical == "date":
        # Version 3.0 has no other word for a timestamp.
        name = "timestamp" if "H" in (options.text("format") or "").upper() else "date"
    else:
        name = logical if logical in ("string", "boolean", "timestamp") else None
    return DataType(name) if name else None


def _composed(prop: Element) -> DataType | None:
    """Builds the type of an array, a map or an object from its parts."""
    if "items" in prop:
        name, parts = "array", [("element", prop.one("items"))]
    elif "map" in prop:
        name, parts = "map", [(side, prop.one("map").one(side)) for side in ("key", "value")]
    else:
        name, parts = "struct", [(name_of(field) or "", field) for field in prop.each("properties")]
    for label, part in parts:
        part.subject = f"{prop.subject}.{label}"
        if name != "struct":
            part.node("name")
    children = [(label, read_type(part)) for label, part in parts]
    known = tuple((label, child) for label, child in children if label and child)
    return DataType(name, children=known) if known and len(known) == len(parts) else None
