"""Compares a table's columns with those that its contract wants. Nothing here needs Spark."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lakegate.contracts import Contract
from lakegate.contracts.applicable_rules import stored_columns
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.delivery import is_among
from lakegate.contracts.rule_columns import columns_of
from lakegate.contracts.rules import rules_of
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.conversion import Converter, Inconvertible

Path = tuple[str, ...]
"""A column, and the fields, `element`, `key` or `value` that lead into it."""
_BOOLEAN = DataType("boolean")


def path_sql(path: Path) -> str:
    return ".".join(map(identifier, path))


class WantedColumn(NamedTuple):
    type: DataType | None = None
    comment: str | None = None


class Retype(NamedTuple):
    path: Path
    old: DataType
    new: DataType

    def __str__(self) -> str:
        return f"{'.'.join(self.path)} from {self.old} to {self.new}"


class Addition(NamedTuple):
    path: Path
    type: DataType
    comment: str | None = None
    position: str = ""
    """A field's place in its struct, in SQL. The order of fields is part of a type, unlike that of columns."""


class Differences:
    """Every name but the keys of `renames` is as it will be once those are applied."""

    def __init__(self, contract: Contract, table: TableSchema) -> None:
        self.renames: dict[str, str] = {}
        self.retypes: list[Retype] = []
        self.additions: list[Addition] = []
        self.comments: dict[Path, str] = {}
        """Of the fields that are there, whatever comment they have now."""
        self.refusals: list[str] = []

        for stored in table.columns:
            if (name := contract.renames.get(stored.lower())) and not contract.delivery.is_control(name):
                self._rename(stored, _unquoted(name), table)
        schema = TableSchema({self.renames.get(name, name): each for name, each in table.columns.items()})
        wanted = _wanted_columns(contract, schema)
        for name, column in wanted.items():
            self._compare(name, column, schema, wanted)
        self.unnamed = [name for name in schema.columns if not _is_named(name, contract, wanted)]
        """The columns that the contract makes no mention of."""

    def _rename(self, stored: str, name: str, table: TableSchema) -> None:
        if table.find(name):
            self.refusals.append(
                f"the table has both {stored} and {name}. Move the values over yourself, and remove renamed_from"
            )
        else:
            self.renames[stored] = name

    def _compare(self, name: str, column: WantedColumn, schema: TableSchema, wanted: dict[str, WantedColumn]) -> None:
        parent = name.rpartition(".")[0]
        is_in_parents_type = any(each.type and is_among(parent, (other,)) for other, each in wanted.items() if parent)
        if field := schema.find(name):
            self.comments |= {field.path: column.comment} if column.comment else {}
            if column.type and not is_in_parents_type:
                self._compare_types(field.path, field.type, column.type)
        elif is_in_parents_type:
            return
        elif column.type is None:
            self.refusals.append(f"{name} is missing, and the contract gives it no type")
        else:
            struct = schema.find(parent) if parent else None
            path = (*struct.path, name[len(parent) + 1 :]) if struct else (_unquoted(name),)
            self.additions.append(Addition(path, column.type, column.comment))

    def _compare_types(self, path: Path, old: DataType, new: DataType) -> None:
        if old.same_as(new):
            return
        present = {name.lower(): (name, each) for name, each in old.children}
        kept = [name.lower() for name, _ in new.children if name.lower() in present]
        if old.children and old.name == new.name and kept == list(present):
            position = "FIRST"
            for name, each in new.children:
                if stored := present.get(name.lower()):
                    self._compare_types((*path, stored[0]), stored[1], each)
                else:
                    self.additions.append(Addition((*path, name), each, position=position))
                position = f"AFTER {identifier(name)}"
        elif not old.children and _converts(old, new):
            self.retypes.append(Retype(path, old, new))
        else:
            self.refusals.append(
                f"{Retype(path, old, new)} is no widening, and may change values. Convert them in your own code, and "
                "publish the whole table with overwrite_schema=True"
            )


def _converts(old: DataType, new: DataType) -> bool:
    """Only what `publish` would convert, so that held rows can follow."""
    try:
        Converter().convert("value", old, new, "")
    except Inconvertible:
        return False
    return True


def _wanted_columns(contract: Contract, table: TableSchema) -> dict[str, WantedColumn]:
    delivery = contract.delivery
    declared = {name.lower(): WantedColumn(each.type, each.description) for name, each in contract.columns.items()}
    if delivery.history_columns:
        sequence = delivery.sequence_by[0]
        sequence_type = declared.get(sequence.lower(), WantedColumn()).type or table.type_of(sequence)
        for name, data_type in zip(delivery.history_columns, (sequence_type, sequence_type, _BOOLEAN), strict=True):
            own = declared.get(name.lower(), WantedColumn())
            declared[name.lower()] = own._replace(type=own.type or data_type)
    needed = (*contract.columns, *stored_columns(contract), *_key_columns(contract))
    spellings = {name.lower(): name for name in reversed(needed) if not delivery.is_control(name)}
    return {name: declared.get(name.lower(), WantedColumn()) for name in needed if spellings.get(name.lower()) == name}


def _key_columns(contract: Contract) -> Iterator[str]:
    yield from (*contract.primary_key, *contract.not_null_columns, *contract.delivery.partition_by)
    yield from (*contract.delivery.sequence_by, *filter(None, [contract.freshness_column]))


def _is_named(column: str, contract: Contract, wanted: dict[str, WantedColumn]) -> bool:
    """In doubt it is, since a column that is not named may be dropped."""
    if contract.delivery.is_control(column):
        return False
    names = [*map(_unquoted, wanted), *contract.delivery.volatile_columns, *contract.renames]
    names += [name for consumer in contract.consumers for name in consumer.columns]
    names += [name for rule in rules_of(contract) for name in columns_of(rule)]
    texts = [contract.delivery.delete_when]
    for check in contract.checks:
        texts += [check.sql, check.reconciles.measure if check.reconciles else None, *map(str, check.kwargs.values())]
    is_in_text = re.search(rf"(?<!\w){re.escape(column)}(?!\w)", " ".join(filter(None, texts)), re.IGNORECASE)
    return bool(is_in_text) or any(is_among(name, (column,)) for name in names)


def _unquoted(name: str) -> str:
    """Backticks in a contract keep the spaces around a name."""
    return name[1:-1] if re.fullmatch(r"`[^`]+`", name) else name
