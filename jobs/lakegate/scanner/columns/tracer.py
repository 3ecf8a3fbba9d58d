"""The second pass, which infers the schemas that code writes from the schemas that it reads."""

from collections.abc import Callable, Iterator
from functools import reduce

from msgspec.structs import replace

from lakegate.graphs import parents_first
from lakegate.scanner.columns import joins, projections, relations, renames
from lakegate.scanner.columns.expressions import ColumnRef, Computed
from lakegate.scanner.columns.lineage import Alternatives, ColumnLineage, columns_read, parts_of
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.columns.required_columns import columns_required_by
from lakegate.scanner.columns.schemas import UNKNOWN_SCHEMA, RelationSchema, Wildcard
from lakegate.scanner.limits import MAX_COLUMNS
from lakegate.scanner.model import CodeSummary, TableRead, TableWrite, Usage
from lakegate.scanner.schemas import KnownSchema, RequiredColumn

_COMBINING = (relations.Join, relations.Union, relations.Either)


class ColumnTracer:
    """Caches its results, and asks `schema_of` only for the reads that a question depends on.

    `schema_of` may itself call `written`, on this tracer or another. It must answer `KnownSchema()` for what is
    unknown, and where tables feed each other in a cycle.
    """

    def __init__(self, schema_of: Callable[[TableRead], KnownSchema]) -> None:
        self._schema_of = schema_of
        self._cache: dict[Relation, RelationSchema] = {}
        self.lineage = ColumnLineage(self.relation_schema)

    def written(self, write: TableWrite) -> KnownSchema:
        return self.schema(write.relation)

    def schema(self, relation: Relation) -> KnownSchema:
        return self.relation_schema(relation).schema()

    def needs(self, code: CodeSummary) -> list[RequiredColumn]:
        """Returns each column that the code requires of a read, once for each line that names it."""
        named = (
            required if step.certain else replace(required, certain=False)
            for step in code.steps
            for required in columns_required_by(step.relation, self.relation_schema)
        )
        used = (required for usage in code.usages for required in self._needed_by(usage))
        return list(dict.fromkeys((*named, *used)))

    def _needed_by(self, usage: Usage) -> Iterator[RequiredColumn]:
        derivation = self.lineage.of_expression(relations.UNKNOWN_ROWS, Computed(usage.values))
        guesses = (each for each in parts_of(derivation) if isinstance(each, Alternatives) and each.is_guess)
        guessed = {column for guess in guesses for column in columns_read(guess)}
        for each in columns_read(derivation):
            is_missing = self._schema_of(each.read).lacks(each.column)
            yield RequiredColumn(each.column, usage.at, (each.read,), is_missing, each not in guessed, usage.detail)

    def relation_schema(self, relation: Relation) -> RelationSchema:
        return parents_first(relation, _schema_inputs, self._compute, self._cache)

    def _compute(self, relation: Relation) -> RelationSchema:
        schema = self._apply(relation, [self._cache[source] for source in _schema_inputs(relation)])
        return (
            UNKNOWN_SCHEMA
            if max(len(schema.fields), len(schema.wildcards), len(schema.removed)) > MAX_COLUMNS
            else schema
        )

    def _apply(self, relation: Relation, inputs: list[RelationSchema]) -> RelationSchema:
        schema = inputs[0] if inputs else RelationSchema()
        match relation:
            case relations.Converted():
                return renames.untyped(schema)
            case relations.PassThrough():
                return schema
            case relations.BaseTable():
                return renames.read_schema(relation.read, self._schema_of(relation.read))
            case relations.Project():
                return projections.projected(relation, schema, self.relation_schema)
            case relations.WithColumns():
                return projections.extended(relation, schema, self.relation_schema)
            case relations.SubqueryAlias():
                return renames.aliased(relation.alias, schema)
            case relations.Drop():
                for ref in relation.columns:
                    schema = renames.without(schema, ref, self._bound_to(ref, relation))
                return schema
            case relations.Rename():
                return renames.renamed(relation, schema)
            case relations.RenameAll():
                return renames.relabelled(relation, schema)
            case relations.Join():
                return joins.joined(relation, *inputs)
            case relations.Union():
                return joins.unioned(relation, *inputs)
            case relations.Either():
                return reduce(joins.one_of, inputs)
            case relations.UNLIKELY_COLUMNS:
                return RelationSchema(wildcards=(Wildcard(is_unlikely=True),))
        return UNKNOWN_SCHEMA

    def _bound_to(self, ref: ColumnRef, relation: Relation) -> RelationSchema | None:
        if ref.frame is None:
            return None
        # After a self-join, Spark may take `df.a` for the other side's column, or for neither's.
        return UNKNOWN_SCHEMA if relations.is_self_joined(ref.frame, relation) else self.relation_schema(ref.frame)


def _schema_inputs(relation: Relation) -> tuple[Relation, ...]:
    if isinstance(relation, relations.Opaque):
        return ()
    return relation.inputs if isinstance(relation, _COMBINING) else relation.inputs[:1]
