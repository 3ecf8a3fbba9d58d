"""The names that Spark makes up for expressions with no alias, where they are the same in every version."""

from collections.abc import Sequence

from lakegate.workspace.columns.scalars import Computed, Ref, Scalar, Star

AGGREGATES = frozenset({"sum", "avg", "min", "max", "count"})
_SHOWN_AS_CALLED = AGGREGATES | set(
    "upper lower trim length abs md5 year month hour last_day to_date coalesce greatest least".split()
)


def called(function: str, arguments: Sequence[Scalar]) -> Computed:
    """A call with exactly these arguments. If each is a plain column, it has a name such as `sum(fare)`."""
    function = "avg" if function == "mean" else function
    if function not in _SHOWN_AS_CALLED:
        return Computed(tuple(arguments), function)
    names = [each.parts[0] for each in arguments if isinstance(each, Ref) and not (each.parts[1:] or each.outer)]
    match function, arguments:
        case "count", [Star(qualifier=None)]:
            names = ["1"]
    is_sure = 0 < len(names) == len(arguments)
    return Computed(tuple(arguments), function, name=f"{function}({', '.join(names)})" if is_sure else None)
