"""Turns the differences between a table and its contract into steps, in the order in which they are applied.

Each step is one commit, and leaves a table from which the next plan has just the remaining steps.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlglot.errors import SqlglotError

from lakegate.contracts import Contract
from lakegate.contracts.contract import ExtraColumns
from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.contracts.delivery import is_among
from lakegate.contracts.sql import with_columns_renamed
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier, identifiers, literal
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.table_features import needs_column_mapping, type_features
from lakegate.results.schema import SchemaStep
from lakegate.schema.differences import Addition, Differences, Path, Retype, path_sql
from lakegate.schema.fields import field_at
from lakegate.wording import counted, listed

_COLUMN_MAPPING, _TYPE_WIDENING = "columnMapping", "typeWidening"
_FEATURE_PROPERTIES = {
    # Delta 3.2 wants the protocol's versions too. A table that has higher ones keeps them.
    _COLUMN_MAPPING: {"delta.columnMapping.mode": "name", "delta.minReaderVersion": "2", "delta.minWriterVersion": "5"},
    _TYPE_WIDENING: {"delta.enableTypeWidening": "true"},
}
_FAR_OFF = "DATE'2099-01-01'"
"""A hand-written history often ends its current versions on a day such as 9999-12-31."""


class Migration(NamedTuple):
    steps: list[SchemaStep]
    refusals: list[str]
    notes: list[str]
    differences: Differences
    drops: list[str]


def plan_creation(contract: Contract, address: Address) -> Migration:
    differences = Differences(contract, TableSchema({}))
    if not any(column.type for column in contract.columns.values()):
        note = "There is no table, and its contract gives no types to create it from. Its first publication creates it"
        return Migration([], [], [note], differences, [])
    columns = {each.path[0]: each.type for each in differences.additions}
    mapped = [_COLUMN_MAPPING] if needs_column_mapping(columns) else []
    features = listed([*mapped, *sorted(type_features(columns.values()))]) or None
    clauses = [
        f"CREATE TABLE {address.sql} ({', '.join(map(_column_sql, differences.additions))}) USING delta",
        *([f"PARTITIONED BY ({identifiers(partitions)})"] if (partitions := contract.delivery.partition_by) else ()),
        *([_comment_sql(contract.description)] if contract.description else ()),
        *(f"TBLPROPERTIES {_properties_sql(feature)}" for feature in mapped),
    ]
    description = f"Create it, with {counted(len(columns), 'column')}"
    description += f" and Delta's {features}, which some readers lack" if features else ""
    step = SchemaStep(action="create", description=description, sql=" ".join(clauses), feature=features)
    return Migration([] if differences.refusals else [step], differences.refusals, [], differences, [])


def plan_alteration(
    contract: Contract,
    table: TableDefinition,
    address: Address,
    *,
    allow_drop: bool,
    can_widen: bool,
    has_rows: Callable[[str], bool],
) -> Migration:
    """`can_widen` says whether this Delta has type widening, and `has_rows` whether any row meets a condition."""
    differences = Differences(contract, table.schema)
    # A contract with no columns says nothing of which ones the table should have.
    unnamed = differences.unnamed if contract.required_columns else []
    drops = unnamed if allow_drop or contract.schema.extra_columns is ExtraColumns.FORBID else []
    alteration = _Alteration(table, address, differences, drops, can_widen)
    notes = []
    if unnamed and not drops:
        notes.append(f"Kept, as the contract allows other columns: {listed(unnamed, most=20)}. --allow-drop drops them")
    partitions = [differences.renames.get(name, name).lower() for name in table.partition_columns]
    if contract.delivery.partition_by and partitions != list(map(str.lower, contract.delivery.partition_by)):
        notes.append("Its partitioning stays as it is, since partition_by applies only to a new table")
    steps = [*alteration.steps(), *alteration.history_steps(contract, has_rows)]
    # A sequence that has become a control column is still needed to fill in the history.
    control = tuple(filter(contract.delivery.is_control, contract.delivery.sequence_by))
    steps.sort(key=lambda step: step.action == "drop" and is_among(str(step.column), control))
    return Migration(steps, [*differences.refusals, *alteration.refusals()], notes, differences, drops)


class _Alteration:
    def __init__(
        self, table: TableDefinition, address: Address, differences: Differences, drops: list[str], can_widen: bool
    ) -> None:
        self._table = table
        self._address = address
        self._differences = differences
        self._drops = drops
        self._former = {name: former for former, name in differences.renames.items()}
        self._rewrites = not all(can_widen and self._widens_in_place(each) for each in differences.retypes)

    def steps(self) -> Iterator[SchemaStep]:
        differences = self._differences
        for feature in self._missing_features():
            description = f"Turn on Delta's {feature}, which some readers lack"
            yield self._alter("enable", description, f"SET TBLPROPERTIES {_properties_sql(feature)}", feature=feature)
        for name in self._drops:
            yield self._alter("drop", f"Drop {name}", f"DROP COLUMN {identifier(name)}", (name,))
        yield from map(self._rename, differences.renames, differences.renames.values())
        if self._rewrites:
            description = f"Rewrite the table in one commit, to change {listed(map(str, differences.retypes), most=50)}"
            yield SchemaStep(action="retype", description=description, rewrites=True)
        for each in () if self._rewrites else differences.retypes:
            yield self._alter(
                "retype", f"Widen {each}", f"ALTER COLUMN {path_sql(each.path)} TYPE {each.new}", each.path
            )
        for new in differences.additions:
            yield self._alter("add", f"Add {'.'.join(new.path)}", f"ADD COLUMNS ({_column_sql(new)})", new.path)
        for path, comment in differences.comments.items():
            if field_at(self._table.fields, self._stored(path))["metadata"].get("comment") != comment:
                clause = f"ALTER COLUMN {path_sql(path)} {_comment_sql(comment)}"
                yield self._alter("comment", f"Comment on {'.'.join(path)}", clause, path)

    def history_steps(self, contract: Contract, has_rows: Callable[[str], bool]) -> Iterator[SchemaStep]:
        """A reader who asks for the current rows would otherwise get none of those that are there."""
        delivery = contract.delivery
        if not delivery.history_columns:
            return
        (start, end, is_current), sequence = delivery.history_columns, delivery.sequence_by[0]
        valid_from, valid_to, flag = map(identifier, delivery.history_columns)
        is_dated = (end_type := self._stored_type(end)) and end_type.is_time
        is_open = f"coalesce({flag}, {valid_to} IS NULL{f' OR {valid_to} >= {_FAR_OFF}' if is_dated else ''})"
        values, unfilled = {is_current: is_open}, f"{flag} IS NULL"
        has_sequence = self._stored_type(sequence) or not delivery.is_control(sequence)
        if has_sequence:
            values[start] = f"coalesce({valid_from}, {identifier(sequence)})"
            unfilled += f" OR {valid_from} IS NULL AND {identifier(sequence)} IS NOT NULL"
        is_added = any(is_among(each.path[0], tuple(values)) for each in self._differences.additions)
        can_look = all(map(self._table.schema.find, (start, end, is_current, *([sequence] if has_sequence else ()))))
        if is_added or (can_look and has_rows(unfilled)):
            filled = [f"{identifier(name)} = {sql}" for name, sql in values.items()]
            filled += [f"{valid_to} = if({is_open}, NULL, {valid_to})"] if is_dated else []
            yield SchemaStep(
                action="fill",
                description=f"Rewrite the rows that have no {listed(values, 'or')}, to fill that in",
                sql=f"UPDATE {self._address.sql} SET {', '.join(filled)} WHERE {unfilled}",
                rewrites=True,
            )

    def refusals(self) -> Iterator[str]:
        for name in self._drops:
            if name in self._table.partition_columns:
                yield f"{name} cannot be dropped, as the table is partitioned by it"
            elif dependents := self._dependents(name):
                yield f"{name} cannot be dropped, as it is used by {listed(dependents)}"

    def _rename(self, former: str, name: str) -> SchemaStep:
        description = f"Rename {former} to {name}"
        if dependents := self._dependents(former):
            return SchemaStep(action="rename", description=f"{description}, also in {listed(dependents)}", column=name)
        return self._alter("rename", description, f"RENAME COLUMN {identifier(former)} TO {identifier(name)}", (name,))

    def _missing_features(self) -> Iterator[str]:
        table, differences = self._table, self._differences
        added = {each.path[-1]: each.type for each in differences.additions}
        if not table.has_column_mapping and (differences.renames or self._drops or needs_column_mapping(added)):
            yield _COLUMN_MAPPING
        types = [each.type for each in differences.additions] + [each.new for each in differences.retypes]
        yield from sorted(type_features(types) - type_features(table.schema.columns.values()))
        has_widening = table.properties.get("delta.enableTypeWidening", "").lower() == "true"
        if differences.retypes and not self._rewrites and not has_widening:
            yield _TYPE_WIDENING

    def _widens_in_place(self, change: Retype) -> bool:
        old, new = change.old, change.new
        if old.name in INTEGER_BITS and new.name == "decimal":
            # Delta goes by how Parquet stores the number, and not by its range.
            old = DataType("decimal", 20 if old.name == "bigint" else 10)
        return old.widens_to(new) and new.name != "float" and not self._dependents(self._stored(change.path)[0])

    def _dependents(self, column: str) -> list[str]:
        """Delta's DDL refuses to change a column that these use."""
        expressions = {f"the constraint {name}": sql for name, sql in self._table.check_constraints.items()}
        expressions |= {f"the generated column {name}": sql for name, sql in self._table.generated.items()}
        return [label for label, sql in expressions.items() if _uses(sql, column)]

    def _stored_type(self, column: str) -> DataType | None:
        return self._table.schema.type_of(self._stored((column,))[0])

    def _stored(self, path: Path) -> Path:
        return (self._former.get(path[0], path[0]), *path[1:])

    def _alter(
        self, action: str, description: str, clause: str, path: Path = (), feature: str | None = None
    ) -> SchemaStep:
        sql, column = f"ALTER TABLE {self._address.sql} {clause}", ".".join(path) or None
        return SchemaStep(action=action, description=description, column=column, sql=sql, feature=feature)


def _uses(sql: str, column: str) -> bool:
    """If the SQL cannot be parsed here, Delta itself refuses the step."""
    with suppress(SqlglotError):
        return with_columns_renamed(sql, {column.lower(): ""}) != sql
    return False


def _column_sql(column: Addition) -> str:
    comment = column.comment and _comment_sql(column.comment)
    return " ".join(filter(None, (path_sql(column.path), str(column.type), comment, column.position)))


def _comment_sql(text: str) -> str:
    """On one line, as the plan prints it."""
    return f"COMMENT {literal(text)}".replace("\n", "\\n")


def _properties_sql(feature: str) -> str:
    properties = _FEATURE_PROPERTIES.get(feature, {f"delta.feature.{feature}": "supported"})
    return f"({', '.join(f'{literal(key)} = {literal(value)}' for key, value in properties.items())})"
