"""The names that Spark generates for expressions with no alias, where they are the same in every version."""

from collections.abc import Sequence

from lakegate.scanner.columns.expressions import ColumnExpr, ColumnRef, Computed, Star

AGGREGATES = frozenset({"sum", "avg", "min", "max", "count"})
_SHOWN_AS_CALLED = AGGREGATES | set(
    "upper lower trim length abs md5 year month hour last_day to_date coalesce greatest least".split()
)


def called(function: str, arguments: Sequence[ColumnExpr]) -> Computed:
    """Builds a function call. If each argument is a plain column, it gets a name such as `sum(fare)`."""
    function = "avg" if function == "mean" else function
    if function not in _SHOWN_AS_CALLED:
        return Computed(tuple(arguments), function)
    names = [each.parts[0] for each in arguments if isinstance(each, ColumnRef) and not (each.parts[1:] or each.outer)]
    match function, arguments:
        case "count", [Star(qualifier=None)]:
            names = ["1"]
    is_certain = 0 < len(names) == len(arguments)
    return Computed(tuple(arguments), function, name=f"{function}({', '.join(names)})" if is_certain else None)
