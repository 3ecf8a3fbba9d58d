"""Infers the schema after a read, a drop, a rename or an alias."""

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import ColumnRef
from lakegate.scanner.columns.relations import Rename, RenameAll
from lakegate.scanner.columns.schemas import OutputField, RelationSchema, Wildcard, field_of
from lakegate.scanner.model import TableRead
from lakegate.scanner.schemas import ColumnRemoval, KnownColumn, KnownSchema


def read_schema(read: TableRead, schema: KnownSchema) -> RelationSchema:
    qualifiers = frozenset({read.name.table})
    fields = tuple(field_of(replace(column, read=read), qualifiers) for column in schema.columns)
    return RelationSchema(fields, (Wildcard(read, schema.closed, qualifiers),), schema.at, schema.removed)


def without(schema: RelationSchema, ref: ColumnRef, own: RelationSchema | None = None) -> RelationSchema:
    """Drops a column, if it is there. `own` is the schema of the frame that the reference is bound to."""
    match = schema.find(ref.parts)
    if not match.is_whole:
        return schema
    key, meant, is_certain = match.name.lower(), match.fields, True
    if own is not None:
        columns = [field.column for field in own.find(ref.parts).fields]
        same = tuple(field for field in meant if any(field.column is column for column in columns))
        meant, is_certain = (same, True) if len(same) == 1 else (meant, False)
    elif len(ref.parts) > 1:  # The key of a USING join answers to both sides' names, but belongs to one.
        is_certain = all(len(field.qualifiers) == 1 for field in meant)
    gone = {id(field) for field in meant}
    fields = [field if id(field) not in gone else replace(field, certain=False) for field in schema.fields]
    if is_certain:
        fields = [field for field in schema.fields if id(field) not in gone]
    wildcards = _hiding(schema, key) if own is None and len(ref.parts) == 1 else schema.wildcards
    return RelationSchema(
        tuple(fields), wildcards, schema.at, (*schema.removed, ColumnRemoval(match.name, ref.at)), schema
    )


def renamed(relation: Rename, schema: RelationSchema) -> RelationSchema:
    old, new = relation.old.lower(), relation.new

    def moved(field: OutputField) -> OutputField:
        return field_of(KnownColumn(new, field.column.type, relation.at), certain=field.certain)

    fields = [moved(field) if field.key == old else field for field in schema.fields]
    wildcards = _hiding(schema, old) if old != new.lower() else schema.wildcards
    if not (match := schema.find((old,))).fields:
        if any(not each.closed for each in match.wildcards):
            fields.append(field_of(KnownColumn(new, None, relation.at), certain=False))
        wildcards = tuple(replace(each, renamed=(*each.renamed, (new.lower(), relation.old))) for each in wildcards)
    return RelationSchema(
        tuple(fields), wildcards, schema.at, (*schema.removed, ColumnRemoval(relation.old, relation.at, new)), schema
    )


def relabelled(relation: RenameAll, schema: RelationSchema) -> RelationSchema:
    is_aligned = relation.keeps_types and schema.closed and len(schema.fields) == len(relation.names)
    types = [field.column.type for field in schema.fields] if is_aligned else [None] * len(relation.names)
    columns = (KnownColumn(name, data_type, relation.at) for name, data_type in zip(relation.names, types, strict=True))
    return RelationSchema(tuple(map(field_of, columns)), at=relation.at, behind=schema)


def aliased(alias: str, schema: RelationSchema) -> RelationSchema:
    qualifiers = frozenset({alias.lower()})
    fields = tuple([OutputField(field.key, field.column, qualifiers, field.certain) for field in schema.fields])
    wildcards = tuple(dict.fromkeys(replace(each, qualifiers=qualifiers) for each in schema.wildcards))
    return RelationSchema(fields, wildcards, schema.at, schema.removed)


def untyped(schema: RelationSchema) -> RelationSchema:
    return replace(
        schema, fields=tuple(replace(each, column=replace(each.column, type=None)) for each in schema.fields)
    )


def _hiding(schema: RelationSchema, key: str) -> tuple[Wildcard, ...]:
    return tuple(replace(each, without=each.without | {key}) for each in schema.wildcards)
