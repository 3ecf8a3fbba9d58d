"""The shape of two relations together: a join, a union, or one or the other."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.workspace.columns.relations import Join, Union
from lakegate.workspace.columns.scalars import Ref
from lakegate.workspace.columns.shapes import UNKNOWN_SHAPE, Field, Shape, field_of
from lakegate.workspace.columns.types import common_type
from lakegate.workspace.schemas import Column

_MAX_SIDES = 32
"""Each join of a frame with itself doubles them."""


def side_by_side(left: Shape, right: Shape, fields: Sequence[Field] | None = None) -> Shape:
    return Shape(
        left.fields + right.fields if fields is None else tuple(fields),
        tuple(dict.fromkeys(left.rests + right.rests)),
        left.at or right.at,
        tuple(dict.fromkeys(left.removed + right.removed)),
    )


def joined(relation: Join, left: Shape, right: Shape) -> Shape:
    keys = [_key(ref, left, right, relation.is_right) for ref in relation.using]
    shared = {key.key for key in keys}
    sides = [left] if relation.left_only else [left, right]
    fields = list(keys)
    for side in sides:
        # Only the first column of a key's name is merged into the key.
        merged = {id(side.find((key,)).fields[0]) for key in shared if side.find((key,)).fields}
        fields += [field for field in side.fields if id(field) not in merged]
    return side_by_side(left, Shape() if relation.left_only else right, fields)


def _key(ref: Ref, left: Shape, right: Shape, is_right: bool) -> Field:
    matches = [side.find(ref.parts) for side in (left, right)]
    columns = [match.fields[0].column if match.fields else Column(match.name, at=ref.at) for match in matches]
    qualifiers = [name for match in matches for origin in match.fields or match.rests for name in origin.qualifiers]
    key = replace(columns[0], name=columns[is_right].name, type=common_type([column.type for column in columns]))
    merged = (field for match in matches for field in match.fields[:1])
    sides = tuple(side for field in merged for side in field.sides[:_MAX_SIDES] or (field,))
    return replace(field_of(key, frozenset(qualifiers)), sides=sides)


def united(relation: Union, left: Shape, right: Shape) -> Shape:
    if relation.by_name:
        others = {field.key: field for field in right.fields}
        partners = [others.get(field.key) for field in left.fields]
    elif left.closed and right.closed and len(left.fields) == len(right.fields):
        partners = list(right.fields)
    else:
        partners = [None] * len(left.fields)
    only_left = relation.allow_missing and right.closed
    fields = [_beside(own, other, only_left) for own, other in zip(left.fields, partners, strict=True)]
    if not relation.allow_missing:
        return Shape(tuple(fields), left.rests, left.at, left.removed)
    known = {field.key for field in left.fields}
    fields += [_beside(field, None, left.closed) for field in right.fields if field.key not in known]
    return side_by_side(left, right, fields)


def _beside(field: Field, other: Field | None, is_alone: bool) -> Field:
    """With the type that it has once `other`, if there is one, is stacked under it."""
    keeps_type = other.sure and other.column.type == field.column.type if other else is_alone
    return field if keeps_type else replace(field, column=replace(field.column, type=None))


def one_of(first: Shape, second: Shape) -> Shape:
    if [field.key for field in first.fields] == [field.key for field in second.fields]:
        fields = list(map(_either_field, first.fields, second.fields))
    else:
        others, known = {field.key: field for field in second.fields}, {field.key for field in first.fields}
        fields = [_either_field(field, others.get(field.key)) for field in first.fields]
        fields += [replace(field, sure=False) for field in second.fields if field.key not in known]
        if known == others.keys():  # The order is in doubt, and a union or `toDF` would pair types by it.
            fields = [_beside(field, None, False) for field in fields]
    both = side_by_side(first, second, fields)
    return replace(both, behind=UNKNOWN_SHAPE) if first.behind or second.behind else both


def _either_field(field: Field, other: Field | None) -> Field:
    if other is None:
        return replace(field, sure=False)
    column = _beside(field, other, False).column
    return Field(field.key, column, field.qualifiers | other.qualifiers, field.sure and other.sure)
