"""Reads and edits a table's columns in the form that Delta's log has them, with their nullability and metadata."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from lakegate.contracts.datatypes import INTEGER_BITS
from lakegate.schema.differences import Path, Retype

Fields = list[dict[str, Any]]

_INTEGER_NAMES = dict(zip(INTEGER_BITS, ("byte", "short", "integer", "long"), strict=True))


def field_at(fields: Fields, path: Path) -> dict[str, Any]:
    """The path must end at a column, or at a field of a struct."""
    return _holder(fields, path)[0]


def with_types(fields: Fields, retypes: Iterable[Retype]) -> Fields:
    fields = deepcopy(fields)
    for path, _, new in retypes:
        holder, key = _holder(fields, path)
        holder[key] = _INTEGER_NAMES.get(new.name, str(new))
        # It says which narrower types the old files have, and a rewrite leaves none of those.
        holder.get("metadata", {}).pop("delta.typeChanges", None)
    return fields


def _holder(fields: Fields, path: Path) -> tuple[dict[str, Any], str]:
    """The mapping and the key under which the type at a path is."""
    holder: dict[str, Any] = {"type": {"type": "struct", "fields": fields}}
    key = "type"
    for step in path:
        if (parent := holder[key])["type"] == "struct":
            holder, key = next(each for each in parent["fields"] if each["name"] == step), "type"
        else:
            holder, key = parent, f"{step}Type"
    return holder, key
