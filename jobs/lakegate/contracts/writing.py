"""Writes contracts as the YAML of a registry. This is the inverse of `decoding.py`."""

from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec import Struct, structs

from lakegate.contracts.contract import Contract, Reference
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.names import join_parts
from lakegate.contracts.scalars import Allowance, is_number, parse_number
from lakegate.contracts.value_rules import ValueRules
from lakegate.contracts.yaml_text import comment, dump_yaml, number_text

# In a column or a check, what it is comes before its rules, and how it is enforced after them.
_KEY_ORDER = {"name": -3, "type": -2, "column": -1, "where": 1, "tolerance": 2, "on_fail": 3, "description": 4}
_fields_of = cache(structs.fields)


def registry_yaml(
    contracts: Mapping[str, Contract], heading: Iterable[str] = (), notes: Mapping[str, Iterable[str]] | None = None
) -> str:
    """Returns a whole table_registry.yml, with `heading` as comments at its top and `notes` above each table."""
    entries = [
        "".join(comment(note, indent=2) for note in (notes or {}).get(table, ()))
        + dump_yaml({table: as_written(contract)}, (table, "consumers", "changes", "columns", "checks"), indent=2)
        for table, contract in contracts.items()
    ]
    return "".join(map(comment, heading)) + ("tables:\n" + "\n".join(entries) if entries else "tables: {}\n")


def as_written(value: Any) -> Any:
    """Converts a model to the keys and values that a person would write, without those that have their default."""
    match value:
        case Allowance():
            return f"{number_text(value.amount)}%" if value.is_percentage else value.amount
        case Reference():
            return f"{value.table}.{join_parts([value.column])}"
        case DataType() | str():
            return str(value)
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case date():
            return value.isoformat()
        case Struct():
            return _section(value)
        case dict():
            return {key: as_written(each) for key, each in value.items()}
        case tuple() | list():
            return [as_written(each) for each in value]
    return value


def as_number(text: str | None) -> Decimal | str | None:
    """Converts text to a number if writing that number gives the same text again."""
    return parse_number(text) if text and is_number(text) and number_text(parse_number(text)) == text else text


def _section(section: Struct) -> dict[str, Any]:
    keys = {}
    for field in _fields_of(type(section)):
        value = getattr(section, field.name)
        if value != (field.default_factory() if callable(field.default_factory) else field.default):
            keys[field.encode_name] = as_written(value)
    if not isinstance(section, ValueRules):
        return keys
    if keys.get("type") != "string":
        keys |= {bound: as_number(keys[bound]) for bound in ("min", "max") if bound in keys}
        keys |= {"values": [as_number(value) for value in keys["values"]]} if "values" in keys else {}
    return dict(sorted(keys.items(), key=lambda item: _KEY_ORDER.get(item[0], 0)))
