"""Imports an object's properties as columns, keys and references."""

from collections.abc import Iterator
from dataclasses import replace

from lakegate.contracts.contract import Reference
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.writing import as_written
from lakegate.interop.element import Element, items
from lakegate.interop.odcs.custom_properties import custom_of
from lakegate.interop.odcs.datatypes import name_of, read_type, stated_length
from lakegate.interop.odcs.options import read_options
from lakegate.interop.odcs.quality import EntryContext
from lakegate.interop.readable_sql import column_sql

PendingEntries = Iterator[tuple[Element, EntryContext]]


def ordered_key(properties: list[tuple[str, Element]], flag: str, position: str) -> list[str]:
    """Columns with no position, or the default of -1, come last and in the order of the file."""
    positions = {name: at for name, prop in properties if (at := prop.number(position)) is not None and at >= 0}
    members = [name for name, prop in properties if prop.flag(flag)]
    return sorted(members, key=lambda name: (name not in positions, positions.get(name, 0)))


def read_property(prop: Element, name: str, context: EntryContext) -> PendingEntries:
    """Adds the column to the draft, and yields its quality entries for when all columns are known."""
    data_type = read_type(prop)
    described = {key: prop.text(key) for key in ("description", "classification")}
    context.draft.set_column(name, type=as_written(data_type), not_null=prop.flag("required") or None, **described)
    with prop.enforcing("its custom property"):
        context.draft.set_column(name, **custom_of(prop).rest())
    yield from _rules(prop, name, data_type, context)


def read_relationships(element: Element, context: EntryContext) -> None:
    for relationship in element.each("relationships"):
        with relationship.enforcing("a relationship", whole=True):
            if (kind := relationship.text("type") or "foreignKey").lower() != "foreignkey":
                raise ValueError(f"its type is {kind}")
            parents = [context.names.reference(text) for text in relationship.names("to")]
            if context.column:
                for parent in parents:
                    context.draft.merge_check(context.draft.check(column=context.column, references=as_written(parent)))
            else:
                _read_key([_own_column(text, context) for text in relationship.names("from")], parents, context)


def _rules(prop: Element, name: str, data_type: DataType | None, context: EntryContext) -> PendingEntries:
    draft, context = context.draft, replace(context, column=name)
    if prop.flag("unique"):
        draft.set_column(name, unique=True)
    with prop.enforcing("enum"):
        if values := [item.child("value") or item for item in items(prop.node("enum"))]:
            draft.set_column(name, values=values)
    if prop.flag("deprecated") and not draft.column(name).deprecated:
        prop.omit("deprecated is not enforced: it needs a date, as in `deprecated: {remove_after: 2027-03-31}`")
    read_options(prop, name, data_type, draft)
    with prop.enforcing("physicalType"):
        if limits := [limit for limit in (stated_length(prop), draft.column(name).max_length) if limit is not None]:
            draft.set_column(name, max_length=min(limits))
    read_relationships(prop, context)
    yield from ((entry, context) for entry in prop.each("quality"))
    # Only a struct has fields that a name can lead to. Anywhere else, their rules stay unread and are listed.
    is_object = data_type is None and (prop.text("physicalType") or "").lower() in ("", "object", "struct", "record")
    if is_object or (data_type and data_type.name == "struct"):
        yield from _fields(prop, name, dict(data_type.children) if data_type else {}, context)


def _fields(prop: Element, name: str, types: dict[str, DataType], context: EntryContext) -> PendingEntries:
    required: list[str] = []
    with prop.enforcing("required"):
        required += prop.one("logicalTypeOptions").names("required")
    for field in prop.each("properties"):
        if field_name := name_of(field):
            required += [field_name] * field.flag("required")
            yield from _rules(field, f"{name}.{field_name}", types.get(field_name), context)
    for path in dict.fromkeys(f"{name}.{field_name}" for field_name in required):
        with prop.enforcing("required"):
            # A field is only required of the rows that have the struct.
            context.draft.add(context.draft.check(column=path, not_null=True, where=f"{column_sql(name)} IS NOT NULL"))


def _own_column(text: str, context: EntryContext) -> str:
    if "." not in text and "/" not in text:
        return context.names.column(context.table, text)
    if (end := context.names.reference(text)).table != context.table:
        raise ValueError(f"it starts at {text}, in another table")
    return end.column


def _read_key(columns: list[str], parents: list[Reference], context: EntryContext) -> None:
    if len(columns) != len(parents) or len({parent.table for parent in parents}) != 1:
        raise ValueError("from and to should name as many columns, each of one table")
    if len(columns) == 1:
        return context.draft.merge_check(context.draft.check(column=columns[0], references=as_written(parents[0])))
    to_columns = [parent.column for parent in parents]
    key = {"columns": columns, "to": parents[0].table} | ({} if to_columns == columns else {"to_columns": to_columns})
    return context.draft.add(context.draft.check(references=key))
