"""Infers the schema of a join, of a union, and of a frame that may be either of two after a branch."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import ColumnRef
from lakegate.scanner.columns.relations import Join, Union
from lakegate.scanner.columns.schemas import UNKNOWN_SCHEMA, OutputField, RelationSchema, Wildcard, field_of
from lakegate.scanner.columns.types import common_type
from lakegate.scanner.schemas import KnownColumn

_MAX_SIDES = 32
"""Each self-join doubles the number of columns that are merged into a key."""


def concat_schemas(
    left: RelationSchema, right: RelationSchema, fields: Sequence[OutputField] | None = None
) -> RelationSchema:
    return RelationSchema(
        left.fields + right.fields if fields is None else tuple(fields),
        tuple(dict.fromkeys(left.wildcards + right.wildcards)),
        left.at or right.at,
        tuple(dict.fromkeys(left.removed + right.removed)),
    )


def joined(relation: Join, left: RelationSchema, right: RelationSchema) -> RelationSchema:
    keys = [_key(ref, left, right, relation.is_right) for ref in relation.using]
    shared = {key.key for key in keys}
    if relation.suffixes and not relation.left_only:
        left, right = (
            _suffixed(left, relation.suffixes[0], right, shared),
            _suffixed(right, relation.suffixes[1], left, shared),
        )
    sides = [left] if relation.left_only else [left, right]
    fields = list(keys)
    for side in sides:
        # Only the first column of a key's name is merged into the key.
        merged = {id(side.find((key,)).fields[0]) for key in shared if side.find((key,)).fields}
        fields += [field for field in side.fields if id(field) not in merged]
    if relation.suffixes:  # The keys stay where they were on the left.
        order = {field.key: index for index, field in enumerate(left.fields)}
        fields.sort(key=lambda field: order.get(field.key, len(order)))
    return concat_schemas(left, RelationSchema() if relation.left_only else right, fields)


def _suffixed(side: RelationSchema, suffix: str, other: RelationSchema, keys: set[str]) -> RelationSchema:
    """If the other side is open, any name may get the suffix, so one that is not known cannot be traced."""
    theirs, is_certain = {field.key for field in other.fields}, other.closed

    def renamed(field: OutputField) -> OutputField:
        if field.key in theirs:
            return field_of(replace(field.column, name=field.column.name + suffix, read=None), certain=field.certain)
        return field if is_certain else replace(field, certain=False)

    fields = tuple(renamed(field) if suffix and field.key not in keys else field for field in side.fields)
    return replace(side, fields=fields, wildcards=side.wildcards if is_certain else (*side.wildcards, Wildcard()))


def _key(ref: ColumnRef, left: RelationSchema, right: RelationSchema, is_right: bool) -> OutputField:
    matches = [side.find(ref.parts) for side in (left, right)]
    columns = [match.fields[0].column if match.fields else KnownColumn(match.name, at=ref.at) for match in matches]
    qualifiers = [name for match in matches for origin in match.fields or match.wildcards for name in origin.qualifiers]
    key = replace(columns[0], name=columns[is_right].name, type=common_type([column.type for column in columns]))
    merged = (field for match in matches for field in match.fields[:1])
    sides = tuple(side for field in merged for side in field.sides[:_MAX_SIDES] or (field,))
    return replace(field_of(key, frozenset(qualifiers)), sides=sides)


def unioned(relation: Union, left: RelationSchema, right: RelationSchema) -> RelationSchema:
    if relation.by_name:
        others = {field.key: field for field in right.fields}
        partners = [others.get(field.key) for field in left.fields]
    elif left.closed and right.closed and len(left.fields) == len(right.fields):
        partners = list(right.fields)
    else:
        partners = [None] * len(left.fields)
    only_left = relation.allow_missing and right.closed
    fields = [_union_field(own, other, only_left) for own, other in zip(left.fields, partners, strict=True)]
    if not relation.allow_missing:
        return RelationSchema(tuple(fields), left.wildcards, left.at, left.removed)
    known = {field.key for field in left.fields}
    fields += [_union_field(field, None, left.closed) for field in right.fields if field.key not in known]
    return concat_schemas(left, right, fields)


def _union_field(field: OutputField, other: OutputField | None, is_alone: bool) -> OutputField:
    """Returns the field with the type that it has after a union with `other`."""
    keeps_type = other.certain and other.column.type == field.column.type if other else is_alone
    return field if keeps_type else replace(field, column=replace(field.column, type=None))


def one_of(first: RelationSchema, second: RelationSchema) -> RelationSchema:
    if [field.key for field in first.fields] == [field.key for field in second.fields]:
        fields = list(map(_either_field, first.fields, second.fields))
    else:
        others, known = {field.key: field for field in second.fields}, {field.key for field in first.fields}
        fields = [_either_field(field, others.get(field.key)) for field in first.fields]
        fields += [replace(field, certain=False) for field in second.fields if field.key not in known]
        if known == others.keys():  # The order is in doubt, and a union or `toDF` would pair types by it.
            fields = [_union_field(field, None, False) for field in fields]
    both = concat_schemas(first, second, fields)
    return replace(both, behind=UNKNOWN_SCHEMA) if first.behind or second.behind else both


def _either_field(field: OutputField, other: OutputField | None) -> OutputField:
    if other is None:
        return replace(field, certain=False)
    column = _union_field(field, other, False).column
    return OutputField(field.key, column, field.qualifiers | other.qualifiers, field.certain and other.certain)
