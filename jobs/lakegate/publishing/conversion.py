"""SQL that converts a value to its column's type, matching fields by name at every depth and changing no value."""

from dataclasses import dataclass
from typing import NamedTuple

from lakegate.contracts.datatypes import MANTISSA_BITS, DataType
from lakegate.lakehouse.quoting import all_of, identifier, literal
from lakegate.wording import listed


class Inconvertible(ValueError):
    pass


class Conversion(NamedTuple):
    sql: str
    type: DataType
    is_exact: str | None = None
    """The condition under which the value stays the same, if not every value does. It is never null."""


def from_float(value: str, given: DataType, wanted: DataType) -> Conversion:
    """To an integer or a decimal. A float too large to tell neighbouring integers apart may have lost digits."""
    # By way of its text, a single-precision 19.99 does not become 19.9899997.
    sql = f"try_cast({f'CAST({value} AS STRING)' if wanted.name == 'decimal' else value} AS {wanted})"
    is_same = f"{value} <=> try_cast(CAST({sql} AS STRING) AS {given})"
    return Conversion(sql, wanted, f"({is_same} AND (abs({value}) < {2 ** MANTISSA_BITS[given.name]}) IS NOT FALSE)")


@dataclass(frozen=True)
class Converter:
    adds_fields: bool = False
    """Whether a struct may bring fields that the column has yet to get."""
    fills_fields: bool = False
    """Whether a struct may lack fields, which are then null."""
    narrows_floats: bool = False
    """Whether a float may go into an integer or a decimal, if it fits exactly."""

    def convert(self, value: str, given: DataType, wanted: DataType, path: str) -> Conversion:
        """`path` names the value in an error."""
        if given.same_as(wanted):
            return Conversion(value, wanted)
        if given.name == wanted.name == "struct":
            return self._struct(value, given, wanted, path)
        if given.name == wanted.name and given.children:
            return self._collection(value, given, wanted, path)
        if given.widens_to(wanted):
            return Conversion(f"CAST({value} AS {wanted})", wanted)
        if given.is_exact_number and wanted.is_exact_number:
            narrowed = f"try_cast({value} AS {wanted})"
            return Conversion(narrowed, wanted, f"{value} <=> try_cast({narrowed} AS {given})")
        if self.narrows_floats and given.is_float and wanted.is_exact_number:
            return from_float(value, given, wanted)
        raise Inconvertible(f"{path} is {given} in the batch, which does not widen to {wanted} without loss. Cast it")

    def _struct(self, value: str, given: DataType, wanted: DataType, path: str) -> Conversion:
        arriving = {name.lower(): (name, data_type) for name, data_type in given.children}
        fields = {}
        for name, data_type in wanted.children:
            if source := arriving.pop(name.lower(), None):
                fields[name] = self.convert(f"{value}.{identifier(source[0])}", source[1], data_type, f"{path}.{name}")
            elif self.fills_fields:
                fields[name] = Conversion(f"CAST(NULL AS {data_type})", data_type)
            else:
                raise Inconvertible(f"the batch has no {path}.{name}")
        if arriving and not self.adds_fields:
            new = listed((f"{path}.{name}" for name, _ in arriving.values()), "or")
            raise Inconvertible(f"the table has no {new}; merge_schema=True adds new fields")
        fields |= {name: Conversion(f"{value}.{identifier(name)}", data_type) for name, data_type in arriving.values()}
        pairs = ", ".join(f"{literal(name)}, {field.sql}" for name, field in fields.items())
        conditions = [field.is_exact for field in fields.values() if field.is_exact]
        return Conversion(
            f"if({value} IS NULL, NULL, named_struct({pairs}))",
            DataType("struct", children=tuple((name, field.type) for name, field in fields.items())),
            all_of(conditions) if conditions else None,
        )

    def _collection(self, value: str, given: DataType, wanted: DataType, path: str) -> Conversion:
        """An array's elements, or a map's values. A key that did not fit would be null, which no map can have."""
        item, (*keys, (label, wanted_item)) = f"lakegate_item_{path.count('.')}", wanted.children
        inner = self.convert(item, given.children[-1][1], wanted_item, f"{path}.{label}")
        converted, items = f"transform({value}, {item} -> {inner.sql})", value
        if keys:
            key = self.convert(item, given.children[0][1], keys[0][1], f"{path}.key")
            if key.is_exact:
                raise Inconvertible(f"the keys of {path} do not widen to {key.type} without loss. Cast them")
            with_keys = f"transform_keys({value}, ({item}, lakegate_other) -> {key.sql})"
            converted = f"transform_values({with_keys}, (lakegate_other, {item}) -> {inner.sql})"
            items = f"map_values({value})"
        is_exact = inner.is_exact and f"forall({items}, {item} -> {inner.is_exact}) IS NOT FALSE"
        return Conversion(converted, DataType(wanted.name, children=(*keys, (label, inner.type))), is_exact)
