"""Matches the columns of the two sides. A struct is compared field by field, so that a change has a path."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from lakegate.checks.comparison_sql import as_date
from lakegate.contracts import Contract
from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.contracts.delivery import is_among
from lakegate.diff.common_types import TEXT, common_type, comparable, is_number
from lakegate.errors import LakegateError
from lakegate.lakehouse.schema import SchemaField, TableSchema
from lakegate.results.diff import SchemaChange
from lakegate.wording import did_you_mean

BOOLEAN = DataType("boolean")
_EPSILONS = {"float": 2**-23, "double": 2**-52}
_ABOUT_A_PERSON = re.compile("birth|born|dob|death")


@dataclass(frozen=True, kw_only=True)
class Field:
    """A column, or a field of a struct, that both sides have."""

    name: str
    alias: str
    base: SchemaField
    head: SchemaField
    type: DataType
    """In which it is compared. Of a struct itself, that is only whether it is null."""
    is_key: bool
    is_classified: bool
    is_unordered: bool
    absolute: Decimal
    relative: Decimal

    @property
    def is_struct(self) -> bool:
        return self.base.type.name == self.head.type.name == "struct"

    def value(self, side: SchemaField) -> str:
        if self.is_struct:
            return f"if({side.sql} IS NULL, NULL, true)"
        return comparable(side.sql, side.type, self.type, self.is_unordered)

    def number(self, row: str) -> str:
        """In a type in which a subtraction is exact, if the column's own is."""
        kind = "DECIMAL(20,0)" if self.type.name in INTEGER_BITS else self.type if self.type.precision else "DOUBLE"
        return f"CAST({row}.{self.alias} AS {kind})"

    @property
    def differs(self) -> str:
        """A condition on a pair of rows, `base` and `head`."""
        differs = f"NOT (base.{self.alias} <=> head.{self.alias})"
        if not (self.absolute or self.relative):
            return differs
        base, head = self.number("base"), self.number("head")
        distance = f"abs({head} - {base})"
        # Spark puts NaN above infinity, so this leaves out both.
        is_finite = f"CAST({distance} AS DOUBLE) < double('Infinity')"
        larger = f"greatest(abs({base}), abs({head}))"
        is_close = f"{distance} <= {self.absolute:f}BD"
        # In binary, 1.11 is a little more than 0.01 from 1.10.
        if self.absolute and (epsilon := max(_EPSILONS.get(each.type.name, 0) for each in (self.base, self.head))):
            is_close += f" + {epsilon}D * {larger}"
        is_close += f" OR {distance} <= {self.relative:f}D * {larger}"
        return f"{differs} AND ({is_finite} AND ({is_close})) IS NOT TRUE"

    def day(self, row: str) -> str:
        return as_date(SchemaField((row, self.alias), self.type))


class MatchedColumns(NamedTuple):
    fields: list[Field]
    key: tuple[str, ...]
    changes: list[SchemaChange]
    ignored: list[str]
    day: Field | None
    """The column that says which day a row is for."""
    unknown: list[str]
    """The names to ignore, or with a tolerance, that neither side has."""


def match_columns(
    base: TableSchema,
    head: TableSchema,
    contract: Contract,
    renamed: Mapping[str, str],
    key: tuple[str, ...] | None,
    ignore: tuple[str, ...],
) -> MatchedColumns:
    """The base already has the head's names. `renamed` has the former name of each column that had another."""
    settings = contract.diff
    if key is None:
        key = (*contract.primary_key, *contract.delivery.history_columns[:1])
    key = _as_in_head(key, head, contract)
    for side, schema in (("The base", base), ("The head", head)):
        if missing := next((name for name in key if not schema.find(name)), None):
            advice = did_you_mean(missing, schema.columns) or " Name another with --key."
            raise LakegateError(f"{side} has no column {missing}, which is in the key.{advice}")
    left_out = _as_in_head((*ignore, *settings.ignore, *contract.delivery.volatile_columns), head, contract)
    classified = _as_in_head([name for name, each in contract.columns.items() if each.classification], head, contract)
    classified += tuple(name for name, former in renamed.items() if is_among(former, classified))

    fields: list[Field] = []
    changes = [SchemaChange(column=name, change="renamed", base=former, head=name) for name, former in renamed.items()]
    ignored: list[str] = []
    for old, new in _pairs((), base.columns, head.columns):
        name = (new or old or SchemaField((), TEXT)).name
        if is_among(name, left_out) and not is_among(name, key):
            ignored += [] if is_among(name, tuple(ignored)) else [name]
        elif old is None or new is None:
            changes.append(SchemaChange(column=name, change="added" if new else "removed"))
        else:
            is_struct = old.type.name == new.type.name == "struct"
            if not is_struct and not old.type.same_as(new.type):
                changes.append(SchemaChange(column=name, change="retyped", base=str(old.type), head=str(new.type)))
            common = BOOLEAN if is_struct else common_type(old.type, new.type)
            field = Field(
                name=name,
                alias=f"field_{len(fields)}",
                base=old,
                head=new,
                type=common,
                is_key=is_among(name, key),
                is_classified=is_among(name, classified) or any(is_among(each, (name,)) for each in classified),
                is_unordered=is_among(name, settings.unordered),
                absolute=_tolerance(settings.absolute, name, common),
                relative=_tolerance(settings.relative, name, common),
            )
            fields.append(field)
    if not fields:
        raise LakegateError("The two sides have no column in common that is not ignored, so nothing can be compared.")
    named = _as_in_head(
        (*ignore, *settings.ignore, *settings.absolute, *settings.relative, *settings.unordered), head, contract
    )
    unknown = [name for name in dict.fromkeys(named) if not (base.find(name) or head.find(name))]
    key = tuple(head.field(name).name for name in key)
    return MatchedColumns(fields, key, changes, ignored, _day(fields, contract), unknown)


def _pairs(
    path: tuple[str, ...], base: Mapping[str, DataType], head: Mapping[str, DataType]
) -> Iterator[tuple[SchemaField | None, SchemaField | None]]:
    old, new = ({name.lower(): SchemaField((*path, name), each) for name, each in s.items()} for s in (base, head))
    for name in new | old:
        yield (before := old.get(name)), (after := new.get(name))
        if before and after and before.type.name == after.type.name == "struct":
            yield from _pairs(after.path, dict(before.type.children), dict(after.type.children))


def _as_in_head(names: Iterable[str], head: TableSchema, contract: Contract) -> tuple[str, ...]:
    """The contract may have renamed a column that the head still has under its former name."""
    former = {name.lower(): old for old, name in contract.renames.items() if not head.find(name) and head.find(old)}
    return tuple(former.get(name.lower(), name) for name in names)


def _tolerance(tolerances: Mapping[str, Decimal], name: str, common: DataType) -> Decimal:
    """That of a struct applies to the numbers in it, unless a field has its own."""
    closest = max((each for each in tolerances if is_among(name, (each,))), key=len, default=None)
    return tolerances[closest] if closest and is_number(common) else Decimal(0)


def _day(fields: list[Field], contract: Contract) -> Field | None:
    usable = {field.name.lower(): field for field in fields if not field.is_classified}
    for declared in filter(None, (contract.freshness_column, contract.monitor.by if contract.monitor else None)):
        if (field := usable.get(declared.lower())) and (field.type.is_time or field.type in (TEXT, DataType("bigint"))):
            return field
    times = [name for name, field in usable.items() if field.type.is_time and not _ABOUT_A_PERSON.search(name)]
    partitions = set(map(str.lower, contract.delivery.partition_by))
    best = min(times, key=lambda name: (name not in partitions, usable[name].type.name != "date"), default=None)
    return usable[best] if best else None
