"""Contracts as one ODCS 3.1 document."""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from lakegate.contracts.contract import CheckEntry, Column, Contract, RowCountMode
from lakegate.contracts.names import is_folder
from lakegate.contracts.rules import row_count_mode, rules_of, value_demands
from lakegate.contracts.scalars import Allowance
from lakegate.contracts.sql import parse_query
from lakegate.contracts.writing import as_written
from lakegate.interop.draft import ContractDraft
from lakegate.interop.odcs.checks import quality_of
from lakegate.interop.odcs.custom_properties import AS_WRITTEN, with_custom
from lakegate.interop.odcs.datatypes import type_fields
from lakegate.interop.odcs.names import IDENTIFIER, OdcsNames, object_names
from lakegate.interop.odcs.options import options_of
from lakegate.interop.odcs.quality import EntryContext
from lakegate.interop.odcs.service_levels import service_levels
from lakegate.interop.odcs.team import team_of
from lakegate.wording import listed

Fields = dict[str, Any]

NO_VERSION = "0.0.0"
"""ODCS needs one version. This stands for none, or for several."""

_LAKEGATE_ONLY_KEYS = (
    *("compatibility", "timezone", "on_fail", "max_quarantine", "row_count_mode", "min_rows_date_check"),
    *("execution_freshness_hours", "consumers", "changes", "format", "draft"),
)


def describe(contracts: Mapping[str, Contract], copies: Mapping[str, Fields]) -> Fields:
    """`copies` has, for each table, the original keys that an import would otherwise write differently."""
    parents = [
        rule.references.table for each in contracts.values() for rule in each.columns.values() if rule.references
    ]
    queries = (check.sql for each in contracts.values() for check in each.checks if check.sql)
    queried = [name for sql in queries for name in parse_query(sql).tables]
    aliases = object_names([*contracts, *parents, *(name for name in queried if IDENTIFIER.fullmatch(name))])
    names = OdcsNames(
        {aliases[table]: table for table in (*contracts, *parents)} | {table.lower(): table for table in contracts}
    )
    versions = {contract.version for contract in contracts.values()}
    version = (versions.pop() if len(versions) == 1 else None) or NO_VERSION
    objects = [
        with_custom(
            _object(table, contract, aliases, names),
            _custom_keys(contract, version) | ({AS_WRITTEN: copies[table]} if copies.get(table) else {}),
        )
        for table, contract in contracts.items()
    ]
    outside = {aliases[table]: table for table in parents if table not in contracts and aliases[table] != table}
    document = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": str(uuid5(NAMESPACE_URL, f"lakegate:{','.join(sorted(contracts))}")),
        "name": listed(contracts, most=3) or None,
        "version": version,
        "status": "active",
        "team": team_of(contracts, aliases),
        "schema": objects,
        "slaProperties": [level for table, each in contracts.items() for level in service_levels(each, aliases[table])],
    }
    return with_custom(document, {"tables": outside} if outside else {})


def _custom_keys(contract: Contract, stated_version: str) -> Fields:
    written = as_written(contract)
    keys = ["version"] * (stated_version == NO_VERSION) + list(_LAKEGATE_ONLY_KEYS)
    if row_count_mode(contract) is not RowCountMode.TOTAL:
        keys += ["freshness_column", "min_rows", "max_rows"]
    if not contract.freshness_hours or not contract.freshness_column:
        keys += ["freshness_column", "freshness_hours"]
    custom = {key: written[key] for key in keys if key in written}
    for section, native in (("delivery", ("partition_by", "due")), ("schema", ("required_columns",))):
        if kept := {key: value for key, value in written.get(section, {}).items() if key not in native}:
            custom[section] = kept
    return custom


def _object(table: str, contract: Contract, aliases: dict[str, str], names: OdcsNames) -> Fields:
    draft = ContractDraft(contract)
    columns = _column_names(contract)
    quality: dict[str | None, list[Fields]] = {}
    for number, check in enumerate(contract.checks, 1):
        column = columns[check.column.lower()] if check.column else None
        quality.setdefault(column, []).extend(quality_of(check, EntryContext(draft, names, table, column), number))
    never_null = {str(rule.at[1]).lower() for rule in rules_of(contract) if rule.at[0] == "not_null_columns"}
    properties = [
        _property(
            EntryContext(draft, names, table, name), name, name.lower() in never_null, quality.get(name, []), aliases
        )
        for name in columns.values()
    ]
    return {
        "name": aliases[table],
        "physicalName": table,
        "logicalType": "object",
        "physicalType": "file" if is_folder(table) else "table",
        "description": contract.description or None,
        "properties": properties,
        "quality": [*_row_counts(contract), *quality.get(None, ())],
    }


def _column_names(contract: Contract) -> dict[str, str]:
    """Every column that needs a property, by its name in lower case."""
    columns: dict[str, str] = {}
    for name in (
        *contract.columns,
        *contract.schema.required_columns,
        *contract.primary_key,
        *contract.not_null_columns,
        *contract.delivery.partition_by,
        *(check.column for check in contract.checks),
        contract.freshness_column if contract.freshness_hours else None,
    ):
        if name:
            columns.setdefault(name.lower(), name)
    return columns


def _row_counts(contract: Contract) -> Iterator[Fields]:
    """Two rules, as tools disagree on whether `mustBeBetween` includes its ends."""
    if row_count_mode(contract) is RowCountMode.TOTAL:
        if contract.min_rows:
            yield {"metric": "rowCount", "mustBeGreaterOrEqualTo": contract.min_rows, "severity": "error"}
        if contract.max_rows is not None:
            yield {"metric": "rowCount", "mustBeLessOrEqualTo": contract.max_rows, "severity": "error"}


def _property(
    context: EntryContext, name: str, never_null: bool, checks: list[Fields], aliases: dict[str, str]
) -> Fields:
    column, settings = context.draft.column(name), context.draft.settings
    rules = value_demands(column) | {key: value for key in ("unique", "references") if (value := getattr(column, key))}
    # A property's own fields allow no exceptions, so rules with a tolerance all go under `quality`.
    strict = column if column.tolerance == Allowance() else Column()
    options = options_of(strict)
    parent = strict.references if strict.references and IDENTIFIER.fullmatch(strict.references.column) else None
    said = {*options, *(["references"] if parent else ()), *(("not_null", "unique") if strict is column else ())}
    rest = [
        CheckEntry(column=name, tolerance=column.tolerance, **{key: rules[key]}) for key in rules if key not in said
    ]
    if never_null and (column.on_fail or strict is not column):
        # `required` would come back as the column's rule, and this one is the table's.
        never_null, rest = False, [*rest, CheckEntry(column=name, not_null=True, on_fail=settings.on_fail)]
    fields = {
        "name": name,
        **(type_fields(column.type) if column.type else {}),
        "logicalTypeOptions": dict(options.values()),
        "description": column.description or None,
        "required": strict.not_null or never_null,
        "unique": strict.unique,
        **_position(name, settings.primary_key, "primaryKey", "primaryKeyPosition"),
        **_position(name, settings.delivery.partition_by, "partitioned", "partitionKeyPosition"),
        "classification": column.classification or None,
        "relationships": [{"type": "foreignKey", "to": f"{aliases[parent.table]}.{parent.column}"}] if parent else None,
        "quality": [*(entry for check in rest for entry in quality_of(check, context, None)), *checks],
    }
    own = Column(on_fail=column.on_fail, deprecated=column.deprecated, renamed_from=column.renamed_from)
    return with_custom(fields, as_written(own))


def _position(name: str, key: tuple[str, ...], flag: str, position: str) -> Fields:
    members = [member.lower() for member in key]
    return {flag: True, position: members.index(name.lower()) + 1} if name.lower() in members else {}
