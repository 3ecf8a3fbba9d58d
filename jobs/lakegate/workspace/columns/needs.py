"""The columns that one operation requires of the tables behind it."""

from collections.abc import Iterator

from lakegate.workspace.columns.combining import side_by_side
from lakegate.workspace.columns.relations import Extend, Join, Project, Relation, Union, Uses
from lakegate.workspace.columns.scalars import Named, Ref, Scalar, refs_in
from lakegate.workspace.columns.selecting import ShapeOf, parsed
from lakegate.workspace.columns.shapes import Rest, Shape
from lakegate.workspace.schemas import Need

_HIDDEN_COLUMNS = frozenset(
    """
    _metadata grouping__id current_schema current_catalog current_time session_user user window session_window default
    """.split()
)
"""Names that Spark supplies if no column has them."""


def needs_of(relation: Relation, shape_of: ShapeOf) -> Iterator[Need]:
    for ref, shape, looks_back in _mentions(relation, shape_of):
        if ref.frame is None and (need := _need(ref, _places_to_look(ref, shape, looks_back, shape_of))):
            yield need


def _mentions(relation: Relation, shape_of: ShapeOf) -> Iterator[tuple[Ref, Shape, bool]]:
    shapes = [shape_of(source) for source in relation.inputs[: 2 if isinstance(relation, Join | Union) else 1]]
    match relation:
        case Project() | Extend():
            yield from ((ref, shapes[0], False) for ref in _outside_refs(relation.items, shapes[0]))
        case Uses():
            yield from ((ref, shapes[0], relation.looks_back) for ref in refs_in(relation.scalars))
        case Join():
            yield from ((ref, side, False) for ref in relation.using for side in shapes)
            both = side_by_side(shapes[0], shapes[1])
            yield from ((ref, both, False) for ref in refs_in(relation.condition))
        case Union(by_name=True, allow_missing=False):
            for side, other in (shapes, shapes[::-1]):
                yield from ((Ref((own.column.name,), relation.at), other, False) for own in side.fields if own.sure)


def _outside_refs(items: tuple[Scalar, ...], shape: Shape) -> Iterator[Ref]:
    """An item may name an alias to its left, which then stands in for a column that is not there."""
    aliases: set[str] = set()
    for item in map(parsed, items):
        for ref in refs_in([item]):
            if ref.parts[0].lower() not in aliases:
                yield ref
        if isinstance(item, Named):
            aliases.update(name.lower() for name in item.names)


def _places_to_look(ref: Ref, shape: Shape | None, looks_back: bool, shape_of: ShapeOf) -> Iterator[Shape]:
    while shape:
        yield shape
        shape = shape.behind if looks_back else None
    yield from map(shape_of, ref.outer)


def _need(ref: Ref, shapes: Iterator[Shape]) -> Need | None:
    matches = []
    for shape in shapes:
        matches.append(match := shape.find(ref.parts))
        if match.fields:
            break
    # Where a qualifier is known, the places that do not know it took it for a struct.
    name = next((match.name for match in matches if match.fields or match.name != ref.parts[0]), ref.parts[0])
    rests: list[Rest] = [rest for match in matches if match.name == name for rest in match.rests]
    is_open = any(not rest.closed for rest in rests)
    if found := matches[-1].fields:
        reads = tuple(dict.fromkeys(field.column.read for field in found if field.column.read and field.sure))
        return Need(name, ref.at, reads, missing=False) if reads and not is_open else None
    candidates = [rest for rest in rests if not rest.closed] if is_open else rests
    reads = tuple(dict.fromkeys(rest.read for rest in candidates if rest.read))
    if not reads or name.lower() in _HIDDEN_COLUMNS or any(rest.read is None for rest in candidates):
        return None
    return Need(candidates[0].name_in_input(name), ref.at, reads, missing=not is_open)
