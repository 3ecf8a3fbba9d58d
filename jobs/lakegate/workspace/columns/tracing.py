"""The second pass: from the schemas of what is read to those of what is written."""

from collections.abc import Callable
from functools import reduce

from msgspec.structs import replace

from lakegate.workspace.columns import combining, relations, reshaping, selecting
from lakegate.workspace.columns.needs import needs_of
from lakegate.workspace.columns.relations import Relation
from lakegate.workspace.columns.scalars import Ref
from lakegate.workspace.columns.shapes import UNKNOWN_SHAPE, Shape
from lakegate.workspace.limits import MAX_COLUMNS
from lakegate.workspace.model import Code, Read, Write
from lakegate.workspace.schemas import Need, Schema

_COMBINING = (relations.Join, relations.Union, relations.Either)


class ColumnTracer:
    """Remembers its answers, and asks `schema_of` only for the reads that a question depends on.

    `schema_of` may itself call `written`, on this tracer or another. It must answer `Schema()` for what is unknown,
    and where tables feed each other in a circle.
    """

    def __init__(self, schema_of: Callable[[Read], Schema]) -> None:
        self._schema_of = schema_of
        self._shapes: dict[Relation, Shape] = {}

    def written(self, write: Write) -> Schema:
        """The columns that this one write supplies."""
        return self.schema(write.relation)

    def schema(self, relation: Relation) -> Schema:
        return self.shape(relation).schema()

    def needs(self, code: Code) -> list[Need]:
        """Each column that the code expects from a read, once for each line that names it."""
        return list(
            dict.fromkeys(
                need if step.sure else replace(need, sure=False)
                for step in code.steps
                for need in needs_of(step.relation, self.shape)
            )
        )

    def shape(self, relation: Relation) -> Shape:
        # Without recursion, since a loop can chain thousands of operations.
        pending, shapes = [relation], self._shapes
        while relation not in shapes:
            current = pending[-1]
            inputs = _shaping_inputs(current)
            if waiting := [source for source in inputs if source not in shapes]:
                pending += waiting
            elif pending.pop() not in shapes:
                shape = self._apply(current, [shapes[source] for source in inputs])
                is_too_wide = max(len(shape.fields), len(shape.rests), len(shape.removed)) > MAX_COLUMNS
                shapes[current] = UNKNOWN_SHAPE if is_too_wide else shape
        return shapes[relation]

    def _apply(self, relation: Relation, inputs: list[Shape]) -> Shape:
        shape = inputs[0] if inputs else Shape()
        match relation:
            case relations.Uses():
                return shape
            case relations.Source():
                return reshaping.read_shape(relation.read, self._schema_of(relation.read))
            case relations.Project():
                return selecting.projected(relation, shape, self.shape)
            case relations.Extend():
                return selecting.extended(relation, shape, self.shape)
            case relations.Aliased():
                return reshaping.aliased(relation.alias, shape)
            case relations.Drop():
                for ref in relation.columns:
                    shape = reshaping.without(shape, ref, self._bound_to(ref, relation))
                return shape
            case relations.Rename():
                return reshaping.renamed(relation, shape)
            case relations.Relabel():
                return reshaping.relabelled(relation, shape)
            case relations.Join():
                return combining.joined(relation, *inputs)
            case relations.Union():
                return combining.united(relation, *inputs)
            case relations.Either():
                return reduce(combining.one_of, inputs)
        return UNKNOWN_SHAPE

    def _bound_to(self, ref: Ref, relation: Relation) -> Shape | None:
        if ref.frame is None:
            return None
        # After a self-join, Spark may take `df.a` for the other side's column, or for neither's.
        return UNKNOWN_SHAPE if relations.meets_itself(ref.frame, relation) else self.shape(ref.frame)


def _shaping_inputs(relation: Relation) -> tuple[Relation, ...]:
    if isinstance(relation, relations.Opaque):
        return ()
    return relation.inputs if isinstance(relation, _COMBINING) else relation.inputs[:1]
