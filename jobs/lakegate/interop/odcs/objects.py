"""Imports the objects of a document as contracts. They are read by structure, since `apiVersion` is often wrong."""

import re
from collections.abc import Iterator
from contextlib import suppress

from lakegate.contracts.contract import Contract
from lakegate.contracts.names import table_name
from lakegate.contracts.writing import as_written
from lakegate.contracts.yaml_tree import YamlNode
from lakegate.errors import UsageError
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element, scalar
from lakegate.interop.odcs.checks import read_quality
from lakegate.interop.odcs.custom_properties import AS_WRITTEN, custom_of
from lakegate.interop.odcs.datatypes import name_of
from lakegate.interop.odcs.document import NO_VERSION
from lakegate.interop.odcs.names import OdcsNames
from lakegate.interop.odcs.properties import ordered_key, read_property, read_relationships
from lakegate.interop.odcs.quality import EntryContext
from lakegate.interop.odcs.service_levels import read_service_levels
from lakegate.interop.odcs.team import read_owners
from lakegate.wording import counted


def read_objects(document: Element, rename: str | None = None) -> dict[str, tuple[Contract, YamlNode | None]]:
    """Returns each table's contract, and the `as_written` copy of its original keys."""
    objects = _objects(document, rename)
    properties = {table: list(_properties(each)) for table, each in objects.items()}
    names = _names(document, objects, properties)
    drafts = {table: ContractDraft() for table in objects}
    owners, version = read_owners(document, names), document.text("version")
    copies = {table: custom_of(each).node(AS_WRITTEN) for table, each in objects.items()}
    # The purpose of a document describes its table only if there is just the one.
    purpose = _purpose(document) if len(objects) == 1 and "description" not in next(iter(objects.values())) else None
    for table, each in objects.items():
        drafts[table].set(owner=owners.get(table) or owners.get(None), description=each.text("description") or purpose)
        _read_object(each, properties[table], EntryContext(drafts[table], names, table))
        with document.enforcing("version"):
            drafts[table].set(version=None if version == NO_VERSION else version)
    counted_whole = [draft for draft in drafts.values() if not draft.counts_by_date]
    read_service_levels(document, names, drafts)
    for draft in counted_whole:
        draft.count_all_rows()
    return {table: (draft.contract(), copies[table]) for table, draft in drafts.items()}


def _objects(document: Element, rename: str | None) -> dict[str, Element]:
    listed = document.each("schema")
    if rename and len(listed) > 1:
        raise UsageError(f"--table names one table, but the file has {counted(len(listed), 'table')}.")
    objects: dict[str, Element] = {}
    for each in listed:
        each.subject = name_of(each) or ""
        with each.enforcing("this object", whole=True):
            table = rename or _table_of(each)
            if objects.setdefault(table, each) is not each:
                raise ValueError(f"an earlier one is also the table {table}")
    return objects


def _table_of(element: Element) -> str:
    for key in ("physicalName", "name"):
        with suppress(ValueError):
            return table_name(element.text(key) or "")
        if key in element:
            element.omit(f"its {key} is not kept: it is not the name of a table")
    if not element.subject:
        raise ValueError("it has no name")
    return table_name(re.sub(r"\W+", "_", element.text("name") or element.subject))


def _properties(element: Element) -> Iterator[tuple[str, Element]]:
    seen = set()
    for prop in element.each("properties"):
        name = name_of(prop)
        prop.subject = f"{element.subject}.{name}" if name else element.subject
        with prop.enforcing("this property", whole=True):
            if not name or name.lower() in seen:
                raise ValueError("an earlier one has the same name" if name else "it has no name")
            seen.add(name.lower())
            yield name, prop


def _names(
    document: Element, objects: dict[str, Element], properties: dict[str, list[tuple[str, Element]]]
) -> OdcsNames:
    names = OdcsNames()
    with document.enforcing("the custom property tables"):
        outside = custom_of(document).one("tables").rest()
        names.tables |= {name: table_name(scalar(node)) for name, node in outside.items()}
    # Where two spellings clash, the later kind wins.
    for key in ("id", "physicalName", "name"):
        for table, each in objects.items():
            names.tables[(each.text(key) or table).lower()] = table
            columns = {(prop.text(key) or name).lower(): name for name, prop in properties[table]}
            names.columns.setdefault(table, {}).update(columns)
    return names


def _purpose(document: Element) -> str | None:
    if document.holds_text("description"):
        return document.text("description")
    return document.one("description").text("purpose")


def _read_object(element: Element, properties: list[tuple[str, Element]], context: EntryContext) -> None:
    draft = context.draft
    for key in ("logicalType", "physicalType"):
        element.node(key)
    draft.set(primary_key=ordered_key(properties, "primaryKey", "primaryKeyPosition"))
    custom = custom_of(element).rest()
    delivery = custom.pop("delivery", None)
    # Ways of counting rows are only valid once there is a column to count by.
    for key in sorted(custom, key=lambda key: key != "freshness_column"):
        with element.enforcing(f"the custom property {key}"):
            if key in ("columns", "checks"):
                raise ValueError("those belong under properties and quality")
            draft.set(**{key: custom[key]})
    entries: list[tuple[Element, EntryContext]] = []
    for name, prop in properties:
        with prop.enforcing("this property", whole=True):
            entries += read_property(prop, name, context)
    # `delete_when` is only valid once its columns are known.
    with element.enforcing("the custom property delivery"):
        draft.set(delivery=delivery)
    if partitions := ordered_key(properties, "partitioned", "partitionKeyPosition"):
        draft.set(delivery=as_written(draft.settings.delivery) | {"partition_by": partitions})
    read_relationships(element, context)
    read_quality([*entries, *((entry, context) for entry in element.each("quality"))])
