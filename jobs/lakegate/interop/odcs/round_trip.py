"""Preserves the keys that ODCS expresses differently, such as `not_null_columns`, through an export and an import."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lakegate.contracts.contract import Contract
from lakegate.contracts.writing import as_written
from lakegate.contracts.yaml_tree import YamlNode
from lakegate.interop.draft import valid
from lakegate.interop.element import Element, decoded, tree_of
from lakegate.interop.odcs.document import describe
from lakegate.interop.odcs.objects import read_objects


def original_keys(table: str, contract: Contract) -> dict[str, Any]:
    """Returns the keys and columns that a round trip would change. Null stands for a key that was not there."""
    written, returned = as_written(contract), as_written(_round_trip(table, contract))
    columns = _differences(written.pop("columns", {}), returned.pop("columns", {}))
    return _differences(written, returned) | ({"columns": columns} if columns else {})


def restore_original(table: str, contract: Contract, copy: YamlNode | None) -> Contract:
    """Returns the original contract from its `as_written` copy, if that still means the same."""
    if copy is not None and isinstance(copy.value, dict):
        written, changes = as_written(contract), dict(copy.value)
        columns = changes.pop("columns", YamlNode(None, 0)).value
        written["columns"] = _patched(written.get("columns", {}), columns if isinstance(columns, dict) else {})
        with suppress(ValueError):
            original = valid(decoded(Contract, tree_of(_patched(written, changes))))
            if _round_trip(table, original) == contract:
                return original
    return contract


def _round_trip(table: str, contract: Contract) -> Contract:
    return read_objects(Element(tree_of(describe({table: contract}, {}))))[table][0]


def _differences(wanted: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    # By their text, since 24.0 equals 24 but gives the contract another hash.
    return {key: wanted.get(key) for key in wanted | found if repr(wanted.get(key)) != repr(found.get(key))}


def _patched(keys: dict[str, Any], changes: Mapping[str, YamlNode]) -> dict[str, Any]:
    return {key: value for key, value in {**keys, **changes}.items() if key not in changes or value.value is not None}
