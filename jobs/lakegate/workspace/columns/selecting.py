"""The shape after a select list or `withColumn`."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.workspace.columns.relations import Extend, Project, Relation
from lakegate.workspace.columns.reshaping import without
from lakegate.workspace.columns.scalars import Cast, Computed, Later, Named, Ref, Scalar, Star, refs_in
from lakegate.workspace.columns.shapes import UNKNOWN_SHAPE, Field, Match, Rest, Shape, field_of
from lakegate.workspace.columns.types import FIXED_TYPES, TYPED_BY_OPERANDS, common_type, result_type
from lakegate.workspace.names import HOLE
from lakegate.workspace.schemas import Column, Removal

ShapeOf = Callable[[Relation], Shape]
_Find = Callable[[Ref], Match]
_MAX_TYPE_DEPTH = 6


def projected(relation: Project, shape: Shape, shape_of: ShapeOf) -> Shape:
    find = partial(_find, shape, shape_of)
    fields: list[Field] = []
    rests: list[Rest] = []
    removed = list(shape.removed)
    at, aliases = relation.at, set[str]()
    for item in map(parsed, relation.items):
        if isinstance(item, Star):
            part = _expanded(item, shape)
            fields += part.fields
            rests += part.rests
            removed += part.removed
            at = part.at or at
        elif isinstance(item, Computed) and item.name and not _may_name_alias(item, aliases):
            fields.append(field_of(Column(item.name, _type_of(item, find), relation.at)))
        elif made := _fields(item, find):
            fields += made
            aliases.update(field.key for field in made if not isinstance(item, Ref))
            if isinstance(item, Named) and (old := _column_under(item.value, find)):
                removed.append(Removal(old, item.at, item.names[0]))
        else:
            rests.append(Rest())
    return Shape(tuple(fields), tuple(dict.fromkeys(rests)), at, tuple(removed), shape)


def extended(relation: Extend, shape: Shape, shape_of: ShapeOf) -> Shape:
    fields, rests = list(shape.fields), shape.rests
    for item in relation.items:
        made = _fields(item, partial(_find, shape, shape_of))
        if not made:  # It may replace any column, so no type is certain any more.
            fields = [replace(field, column=replace(field.column, type=None)) for field in fields]
            rests = tuple(dict.fromkeys((*rests, Rest())))
        elif any(field.key == made[0].key for field in fields):
            fields = [made[0] if field.key == made[0].key else field for field in fields]
        else:
            fields.append(made[0])
    return Shape(tuple(fields), rests, shape.at, shape.removed, shape)


def parsed(scalar: Scalar) -> Scalar:
    return scalar.parsed if isinstance(scalar, Later) else scalar


def _may_name_alias(item: Computed, aliases: set[str]) -> bool:
    """Spark spells an alias to the left in a way of its own."""
    return any(ref.parts[0].lower() in aliases for ref in refs_in([item]))


def _find(shape: Shape, shape_of: ShapeOf, ref: Ref) -> Match:
    if ref.frame is None:
        return shape.find(ref.parts)
    own = shape_of(ref.frame).find(ref.parts)
    # The column keeps the qualifiers that it has here, which its own frame may not have known.
    here = tuple(field for field in shape.fields if any(field.column is other.column for other in own.fields))
    return replace(own, fields=here or own.fields)


def _expanded(star: Star, shape: Shape) -> Shape:
    part = shape.under(star.qualifier.lower()) if star.qualifier else replace(shape, removed=())
    if star.qualifier and not part.fields and not part.rests:
        return UNKNOWN_SHAPE  # The fields of a struct.
    if star.qualifier:
        part = replace(part, fields=tuple(field.as_spelled_by(star.qualifier.lower()) for field in part.fields))
    for ref in star.without:
        part = without(part, ref) if part.find(ref.parts).is_whole else UNKNOWN_SHAPE
    return part


def _column_under(scalar: Scalar, find: _Find) -> str | None:
    """The name of the column that this is, but for a cast."""
    scalar = parsed(scalar)
    if isinstance(scalar, Cast):
        scalar = parsed(scalar.value)
    return scalar.parts[-1] if isinstance(scalar, Ref) and find(scalar).is_whole else None


def _fields(item: Scalar, find: _Find) -> list[Field]:
    """Nothing if the names are not certain."""
    match item:
        case Named() if not any(HOLE in name for name in item.names):
            data_type = _type_of(item.value, find) if len(item.names) == 1 else None
            return [field_of(Column(name, data_type, item.at)) for name in item.names]
        case Cast() if name := _column_under(item, find):
            return [field_of(Column(name, item.type, item.at))]
        case Ref():
            return [_passed_through(item, find(item))]
    return []


def _passed_through(ref: Ref, match: Match) -> Field:
    name = ref.parts[-1]
    if not match.is_whole:
        return field_of(Column(name, None, ref.at))
    if len(match.fields) == 1 and (found := match.fields[0]).sure:
        return found if found.column.name == name else replace(found, column=replace(found.column, name=name))
    origins = match.fields or match.rests
    is_certain = len(match.rests) == 1 and not match.rests[0].closed
    column = Column(name, None, ref.at, match.rests[0].read if is_certain else None)
    return field_of(column, frozenset(qualifier for origin in origins for qualifier in origin.qualifiers))


def _type_of(scalar: Scalar, find: _Find, depth: int = 0) -> DataType | None:
    match scalar := parsed(scalar):
        case Cast():
            return scalar.type
        case Ref():
            match = find(scalar)
            types = [field.column.type if field.sure else None for field in match.fields]
            return common_type(types) if types and match.is_whole else None
        case Named() if depth < _MAX_TYPE_DEPTH:
            return _type_of(scalar.value, find, depth + 1)
        case Computed() if scalar.function in TYPED_BY_OPERANDS and depth < _MAX_TYPE_DEPTH:
            deeper = depth + max(1, len(scalar.operands) // 2)
            return result_type(scalar.function, [_type_of(operand, find, deeper) for operand in scalar.operands])
        case Computed():
            return scalar.type or FIXED_TYPES.get(scalar.function)
    return None
