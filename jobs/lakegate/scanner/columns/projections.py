"""Infers the schema after a select list or `withColumn`."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import (
    Alias,
    Cast,
    ColumnExpr,
    ColumnRef,
    Computed,
    DeferredSql,
    Star,
    refs_in,
)
from lakegate.scanner.columns.relations import Project, Relation, WithColumns
from lakegate.scanner.columns.renames import without
from lakegate.scanner.columns.schemas import UNKNOWN_SCHEMA, OutputField, RelationSchema, Resolution, Wildcard, field_of
from lakegate.scanner.columns.types import FIXED_TYPES, TYPED_BY_OPERANDS, common_type, result_type
from lakegate.scanner.names import HOLE
from lakegate.scanner.schemas import ColumnRemoval, KnownColumn

SchemaOf = Callable[[Relation], RelationSchema]
_Find = Callable[[ColumnRef], Resolution]
_MAX_TYPE_DEPTH = 6


def projected(relation: Project, schema: RelationSchema, schema_of: SchemaOf) -> RelationSchema:
    find = partial(_find, schema, schema_of)
    fields: list[OutputField] = []
    wildcards: list[Wildcard] = []
    removed = list(schema.removed)
    at, aliases = relation.at, set[str]()
    for item in map(parsed, relation.items):
        if isinstance(item, Star):
            part = _expanded(item, schema)
            fields += part.fields
            wildcards += part.wildcards
            removed += part.removed
            at = part.at or at
        elif isinstance(item, Computed) and item.name and not _may_name_alias(item, aliases):
            fields.append(field_of(KnownColumn(item.name, _type_of(item, find), relation.at)))
        elif made := _fields(item, find):
            fields += made
            aliases.update(field.key for field in made if not isinstance(item, ColumnRef))
            if isinstance(item, Alias) and (old := _column_under(item.value, find)):
                removed.append(ColumnRemoval(old, item.at, item.names[0]))
        else:
            wildcards.append(Wildcard())
    return RelationSchema(tuple(fields), tuple(dict.fromkeys(wildcards)), at, tuple(removed), schema)


def extended(relation: WithColumns, schema: RelationSchema, schema_of: SchemaOf) -> RelationSchema:
    fields, wildcards = list(schema.fields), schema.wildcards
    for item in relation.items:
        made = _fields(item, partial(_find, schema, schema_of))
        if not made:  # It may replace any column, so no type is certain any more.
            fields = [replace(field, column=replace(field.column, type=None)) for field in fields]
            wildcards = tuple(dict.fromkeys((*wildcards, Wildcard())))
        elif any(field.key == made[0].key for field in fields):
            fields = [made[0] if field.key == made[0].key else field for field in fields]
        else:
            fields.append(made[0])
    return RelationSchema(tuple(fields), wildcards, schema.at, schema.removed, schema)


def parsed(scalar: ColumnExpr) -> ColumnExpr:
    return scalar.parsed if isinstance(scalar, DeferredSql) else scalar


def output_names(item: ColumnExpr) -> tuple[str, ...]:
    """Returns the names that an item of a select list gives, in lower case, as far as the item itself says."""
    item = parsed(item.value) if isinstance(item, Cast) else item
    match item:
        case Alias():
            return tuple(name.lower() for name in item.names if HOLE not in name)
        case ColumnRef():
            return (item.parts[-1].lower(),)
        case Computed(name=str(name)):
            return (name.lower(),)
    return ()


def _may_name_alias(item: Computed, aliases: set[str]) -> bool:
    """Whether it may refer to an alias to its left, for which Spark generates a different name."""
    return any(ref.parts[0].lower() in aliases for ref in refs_in([item]))


def _find(schema: RelationSchema, schema_of: SchemaOf, ref: ColumnRef) -> Resolution:
    if ref.frame is None:
        return schema.find(ref.parts)
    own = schema_of(ref.frame).find(ref.parts)
    # The column keeps the qualifiers that it has here, which its own frame may not have known.
    here = tuple(field for field in schema.fields if any(field.column is other.column for other in own.fields))
    return replace(own, fields=here or own.fields)


def _expanded(star: Star, schema: RelationSchema) -> RelationSchema:
    part = schema.under(star.qualifier.lower()) if star.qualifier else replace(schema, removed=())
    if star.qualifier and not part.fields and not part.wildcards:
        return UNKNOWN_SCHEMA  # The fields of a struct.
    if star.qualifier:
        part = replace(part, fields=tuple(field.as_spelled_by(star.qualifier.lower()) for field in part.fields))
    for ref in star.without:
        part = without(part, ref) if part.find(ref.parts).is_whole else UNKNOWN_SCHEMA
    return part


def _column_under(scalar: ColumnExpr, find: _Find) -> str | None:
    """Returns the column's name if the expression is a plain column, or a cast of one."""
    scalar = parsed(scalar)
    if isinstance(scalar, Cast):
        scalar = parsed(scalar.value)
    return scalar.parts[-1] if isinstance(scalar, ColumnRef) and find(scalar).is_whole else None


def _fields(item: ColumnExpr, find: _Find) -> list[OutputField]:
    """Returns the fields that a select item produces, or nothing if their names are not certain."""
    match item:
        case Alias() if not any(HOLE in name for name in item.names):
            data_type = _type_of(item.value, find) if len(item.names) == 1 else None
            return [field_of(KnownColumn(name, data_type, item.at)) for name in item.names]
        case Cast() if name := _column_under(item, find):
            return [field_of(KnownColumn(name, item.type, item.at))]
        case ColumnRef():
            return [_passed_through(item, find(item))]
    return []


def _passed_through(ref: ColumnRef, match: Resolution) -> OutputField:
    name = ref.parts[-1]
    if not match.is_whole:
        return field_of(KnownColumn(name, None, ref.at))
    if len(match.fields) == 1 and (found := match.fields[0]).certain:
        return found if found.column.name == name else replace(found, column=replace(found.column, name=name))
    origins = match.fields or match.wildcards
    is_certain = len(match.wildcards) == 1 and not match.wildcards[0].closed
    column = KnownColumn(name, None, ref.at, match.wildcards[0].read if is_certain else None)
    return field_of(column, frozenset(qualifier for origin in origins for qualifier in origin.qualifiers))


def _type_of(scalar: ColumnExpr, find: _Find, depth: int = 0) -> DataType | None:
    match scalar := parsed(scalar):
        case Cast():
            return scalar.type
        case ColumnRef():
            match = find(scalar)
            types = [field.column.type if field.certain else None for field in match.fields]
            return common_type(types) if types and match.is_whole else None
        case Alias() if depth < _MAX_TYPE_DEPTH:
            return _type_of(scalar.value, find, depth + 1)
        case Computed() if scalar.function in TYPED_BY_OPERANDS and depth < _MAX_TYPE_DEPTH:
            deeper = depth + max(1, len(scalar.operands) // 2)
            return result_type(scalar.function, [_type_of(operand, find, deeper) for operand in scalar.operands])
        case Computed():
            return scalar.type or FIXED_TYPES.get(scalar.function)
    return None
