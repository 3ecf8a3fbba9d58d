"""Compares the columns of two contracts: their presence, types, descriptions and deprecation."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.contracts.compatibility.difference import Difference, additive, breaking, change_text, cosmetic
from lakegate.contracts.contract import Column, Contract
from lakegate.contracts.metadata import KeyPath


class GuaranteedColumn(NamedTuple):
    name: str
    column: Column


def guaranteed_columns(contract: Contract) -> dict[str, GuaranteedColumn]:
    """Returns the columns that the table must have, by lower-case name."""
    columns = dict.fromkeys(contract.schema.required_columns, Column()) | contract.columns
    return {
        name.lower(): GuaranteedColumn(name, column)
        for name, column in columns.items()
        if not contract.delivery.is_control(name)
    }


def compare_columns(old: Contract, new: Contract) -> Iterator[Difference]:
    before, after = guaranteed_columns(old), guaranteed_columns(new)
    removed = [before[key] for key in before if key not in after]
    added = [after[key] for key in after if key not in before]
    for name, _ in removed:
        renamed = f" or renamed to {added[0].name}" if _looks_renamed(removed, added) else ""
        at: KeyPath = ("columns",) if name in old.columns else ("schema", "required_columns")
        yield breaking("column-removed", f"the column {name} was removed{renamed}", at, name)
    for name, _ in added:
        yield additive("column-added", f"the column {name} was added", ("columns", name), name)
    for key, (name, column) in after.items():
        if key in before and (earlier := before[key].column) != column:
            yield from _compare_types(name, earlier, column)
            yield from _compare_docs(name, earlier, column)


def _looks_renamed(removed: list[GuaranteedColumn], added: list[GuaranteedColumn]) -> bool:
    if not len(removed) == len(added) == 1:
        return False
    return replace(removed[0].column, description=None) == replace(added[0].column, description=None)


def _compare_types(name: str, old: Column, new: Column) -> Iterator[Difference]:
    at = ("columns", name, "type")
    message = change_text(f"the type of {name}", old.type, new.type)
    if old.type is None:
        if new.type:
            yield additive("type-added", f"{name} now has the type {new.type}", at, name)
    elif new.type is None or not old.type.widens_to(new.type):
        yield breaking("type-changed", message, at, name)
    elif not old.type.same_as(new.type):
        yield additive("type-widened", message, at, name)


def _compare_docs(name: str, old: Column, new: Column) -> Iterator[Difference]:
    at = ("columns", name)
    if old.description != new.description:
        yield cosmetic("description-changed", f"the description of {name} changed", (*at, "description"), name)
    if old.classification != new.classification:
        message = change_text(f"the classification of {name}", old.classification, new.classification)
        yield cosmetic("classification-changed", message, (*at, "classification"), name)
    before, after = (column.deprecated.remove_after if column.deprecated else None for column in (old, new))
    if before != after:
        message = change_text(f"remove_after of {name}", before, after)
        if before and after and after < before:
            yield breaking("removal-brought-forward", message, (*at, "deprecated"), name)
        else:
            yield cosmetic("deprecation-changed", message, (*at, "deprecated"), name)
