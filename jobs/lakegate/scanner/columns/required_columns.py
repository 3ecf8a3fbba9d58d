"""Finds the columns that one operation requires of the tables that it reads."""

from collections.abc import Iterator

from lakegate.scanner.columns.expressions import Alias, ColumnExpr, ColumnRef, refs_in
from lakegate.scanner.columns.joins import concat_schemas
from lakegate.scanner.columns.projections import SchemaOf, parsed
from lakegate.scanner.columns.relations import Join, PassThrough, Project, Relation, Union, WithColumns
from lakegate.scanner.columns.schemas import RelationSchema, Resolution, Wildcard
from lakegate.scanner.schemas import RequiredColumn

_HIDDEN_COLUMNS = frozenset(
    """
    _metadata grouping__id current_schema current_catalog current_time session_user user window session_window default
    """.split()
)
"""Names that Spark supplies if no column has them."""


def columns_required_by(relation: Relation, schema_of: SchemaOf) -> Iterator[RequiredColumn]:
    for ref, schema, looks_back in _mentions(relation, schema_of):
        if ref.frame is None and (
            required := _required_column(ref, _schemas_to_search(ref, schema, looks_back, schema_of))
        ):
            yield required


def _mentions(relation: Relation, schema_of: SchemaOf) -> Iterator[tuple[ColumnRef, RelationSchema, bool]]:
    schemas = [schema_of(source) for source in relation.inputs[: 2 if isinstance(relation, Join | Union) else 1]]
    match relation:
        case Project() | WithColumns():
            yield from ((ref, schemas[0], False) for ref in _outside_refs(relation.items, schemas[0]))
        case PassThrough():
            yield from ((ref, schemas[0], relation.looks_back) for ref in refs_in(relation.scalars))
        case Join():
            yield from ((ref, side, False) for ref in relation.using for side in schemas)
            both = concat_schemas(schemas[0], schemas[1])
            yield from ((ref, both, False) for ref in refs_in(relation.condition))
        case Union(by_name=True, allow_missing=False):
            for side, other in (schemas, schemas[::-1]):
                yield from (
                    (ColumnRef((own.column.name,), relation.at), other, False) for own in side.fields if own.certain
                )


def _outside_refs(items: tuple[ColumnExpr, ...], schema: RelationSchema) -> Iterator[ColumnRef]:
    """Yields the references to input columns. An item may instead refer to an alias to its left."""
    aliases: set[str] = set()
    for item in map(parsed, items):
        for ref in refs_in([item]):
            if ref.parts[0].lower() not in aliases:
                yield ref
        if isinstance(item, Alias):
            aliases.update(name.lower() for name in item.names)


def _schemas_to_search(
    ref: ColumnRef, schema: RelationSchema | None, looks_back: bool, schema_of: SchemaOf
) -> Iterator[RelationSchema]:
    while schema:
        yield schema
        schema = schema.behind if looks_back else None
    yield from map(schema_of, ref.outer)


def _renamed_from(match: Resolution, schema: RelationSchema) -> list[Wildcard]:
    """Returns the open inputs of which one must have a column that is renamed to this name, if only that makes it."""
    key, candidates = match.name.lower(), [each for each in schema.wildcards if not each.closed]
    is_renamed = all(each.read and any(new == key for new, _ in each.renamed) for each in candidates)
    return candidates if is_renamed and not any(field.certain for field in match.fields) else []


def _required_column(ref: ColumnRef, schemas: Iterator[RelationSchema]) -> RequiredColumn | None:
    matches = []
    for schema in schemas:
        matches.append(match := schema.find(ref.parts))
        if match.fields:
            if renamed := _renamed_from(match, schema):
                return RequiredColumn(
                    renamed[0].name_in_input(match.name),
                    ref.at,
                    tuple(each.read for each in renamed if each.read),
                    missing=False,
                )
            break
    # Where a qualifier is known, the schemas that do not know it took it for a struct.
    name = next((match.name for match in matches if match.fields or match.name != ref.parts[0]), ref.parts[0])
    wildcards: list[Wildcard] = [each for match in matches if match.name == name for each in match.wildcards]
    is_open = any(not each.closed for each in wildcards)
    if found := matches[-1].fields:
        reads = tuple(dict.fromkeys(field.column.read for field in found if field.column.read and field.certain))
        return RequiredColumn(name, ref.at, reads, missing=False) if reads and not is_open else None
    candidates = [each for each in wildcards if not each.closed] if is_open else wildcards
    reads = tuple(dict.fromkeys(each.read for each in candidates if each.read))
    if not reads or name.lower() in _HIDDEN_COLUMNS or any(each.read is None for each in candidates):
        return None
    return RequiredColumn(candidates[0].name_in_input(name), ref.at, reads, missing=not is_open)
