"""What a merge writes, in SQL or through `DeltaTable`."""

from collections.abc import Iterable

from lakegate.scanner.columns.expressions import Alias, Assigned, ColumnExpr, refs_in
from lakegate.scanner.columns.relations import Join, Project, Relation, TargetRows, WithColumns
from lakegate.scanner.model import SourceLine


def merged(both: Join, assigned: Iterable[Alias], takes_all: bool, lists_all: bool, at: SourceLine) -> Relation:
    """Returns all columns of the source, those that the merge lists, or at least those that it assigns.

    `both` joins the table, whose columns are unknown, to the source.
    """
    source = both.inputs[1]
    start = source if takes_all else Project((source,), (), at) if lists_all else TargetRows((source,))
    return with_assignments(start, both, assigned)


def with_assignments(start: Relation, scope: Relation, assigned: Iterable[Alias]) -> Relation:
    """Sets each column to the values that the clauses of a merge or an update give it."""
    by_name: dict[str, list[Alias]] = {}
    for each in assigned:
        by_name.setdefault(each.names[0].lower(), []).append(each)
    items = (
        Alias(Assigned(scope, tuple(each.value for each in same)), same[0].names, same[0].at)
        for same in by_name.values()
    )
    return WithColumns((start,), tuple(items))


def control_columns(conditions: Iterable[ColumnExpr], others: Iterable[ColumnExpr], target: str) -> frozenset[str]:
    """Returns the columns that the WHEN conditions name, and that nothing shows the table `target` to have."""
    refs = list(refs_in(conditions))
    of_table = (*(ref for ref in refs if ref.parts[0].lower() == target.lower()), *refs_in(others))
    return frozenset({ref.parts[-1].lower() for ref in refs} - {ref.parts[-1].lower() for ref in of_table})
