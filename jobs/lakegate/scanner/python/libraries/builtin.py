"""Python's built-in functions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from lakegate.scanner.columns.relations import Either, Relation
from lakegate.scanner.limits import MAX_RANGE
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.column_lists import AnyColumn, ColumnNames
from lakegate.scanner.python.libraries.containers import call_dict
from lakegate.scanner.python.objects import Class, Instance, Method, Super, special_attribute
from lakegate.scanner.python.operators import elements, may_guard, negated, sequence, truth
from lakegate.scanner.python.strings import is_known, text_of
from lakegate.scanner.values import (
    UNKNOWN_VALUE,
    DictValue,
    LibraryName,
    ListValue,
    UnknownValue,
    Value,
    derived,
    either,
    is_partial,
)

_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "list": list, "dict": dict, "tuple": tuple}


def call_builtin(call: Call) -> Value:
    handler = _BUILTINS.get(call.name)
    return handler(call) if handler else derived(call.args)


def each_result(call: Call, function: Value, *iterables: Value) -> Value:
    """Applies a function to each item, as `map` does."""
    rows, is_complete = _zipped(iterables)
    iterations = (partial(call.apply, function, *row) for row in rows)
    branches = call.session.branches
    return sequence(branches, [each() if is_complete else branches.maybe(each) for each in iterations], not is_complete)


def _zipped(iterables: tuple[Value, ...] | list[Value]) -> tuple[list[tuple[Value, ...]], bool]:
    columns = [elements(iterable) for iterable in iterables]
    if all(is_complete for _, is_complete in columns):
        return list(zip(*(values for values, _ in columns), strict=False)), True
    # Beside a known list, each of an unknown one's items is unknown.
    length = max(len(values) for values, _ in columns)
    padded = ([*values, *[derived(values)] * (length - len(values))] for values, _ in columns)
    return list(zip(*padded, strict=True)), False


def _listed(call: Call) -> Value:
    source = call.arg(0, default=())
    if isinstance(source, ColumnNames) and call.name not in ("list", "tuple"):  # Their order is lost.
        return AnyColumn(about_columns=True, of=source.of)
    if isinstance(source, UnknownValue):
        return source
    values, is_complete = elements(source)
    if call.name in ("set", "frozenset") and all(map(is_known, values)):
        values = list(dict.fromkeys(values))
    elif call.name == "sorted":
        ordered = _ordered(values, call) if is_complete else None
        values, is_complete = (values, False) if ordered is None else (ordered, True)
    return sequence(call.session.branches, values[::-1] if call.name == "reversed" else values, not is_complete)


def _ordered(values: Sequence[Value], call: Call) -> list[Value] | None:
    """Sorts as `sorted` does, or returns None if the order is only known at run time."""
    key, reverse = call.kwargs.get("key"), call.kwargs.get("reverse", False)
    ranks = [value if key is None else call.apply(key, value) for value in values]
    if not all(map(_is_plain, ranks)):
        # Such as a dict's items: the rest does not matter if their first parts differ.
        ranks = [rank[0] if isinstance(rank, tuple) and rank else UNKNOWN_VALUE for rank in ranks]
        if not all(map(is_known, ranks)) or len(set(ranks)) < len(ranks):
            return None
    with suppress(TypeError):
        order = sorted(range(len(values)), key=ranks.__getitem__, reverse=reverse is True)
        return [values[index] for index in order] if isinstance(reverse, bool) else None
    return None


def _extreme(call: Call) -> Value:
    values, is_complete = elements(call.args[0]) if len(call.args) == 1 else (call.args, True)
    ordered = _ordered(values, call) if is_complete and not (call.spread or call.kwargs) else None
    return ordered[0 if call.name == "min" else -1] if ordered else derived(call.args)


def _is_plain(value: Value) -> bool:
    return all(map(is_known, value)) if isinstance(value, tuple) else is_known(value)


def _range(call: Call) -> Value:
    with suppress(TypeError, ValueError, OverflowError):
        if len(numbers := range(*call.args)) <= MAX_RANGE:
            return sequence(call.session.branches, numbers)
    return derived(call.args)


def _enumerate(call: Call) -> Value:
    values, is_complete = elements(call.arg(0, "iterable"))
    start = call.arg(1, "start", default=0)
    is_counted = is_complete and isinstance(start, int)
    pairs = [(start + index if is_counted else UNKNOWN_VALUE, value) for index, value in enumerate(values)]
    return sequence(call.session.branches, pairs, not is_complete)


def _zip(call: Call) -> Value:
    rows, is_complete = _zipped(call.args)
    return sequence(call.session.branches, rows, not is_complete)


def _filter(call: Call) -> Value:
    test, (values, is_complete) = call.arg(0), elements(call.arg(1))
    truths = [truth(value if test is None else call.apply(test, value)) for value in values]
    kept = [value for value, known in zip(values, truths, strict=True) if known is not False]
    return sequence(call.session.branches, kept, not is_complete or None in truths)


def _any_or_all(call: Call) -> Value:
    values, is_complete = elements(call.arg(0))
    truths, settles = list(map(truth, values)), call.name == "any"
    if is_complete and (settles in truths or None not in truths):
        return settles if settles in truths else not settles
    return UnknownValue(about_columns=any(map(may_guard, values)))


def _len(call: Call) -> Value:
    value = call.arg(0)
    is_exact = is_known(value) if isinstance(value, str) else isinstance(value, list | tuple | dict)
    return len(value) if is_exact and not is_partial(value) else derived([value])


def _number(call: Call) -> Value:
    if len(call.args) == 1 and is_known(value := call.args[0]) and len(str(value)) < 20:
        with suppress(ValueError, TypeError, OverflowError):
            return _TYPES[call.name](value)
    return derived(call.args)


def _next(call: Call) -> Value:
    values, is_complete = elements(iterator := call.arg(0))
    if is_complete and isinstance(iterator, ListValue) and call.session.branches.may_change(iterator):
        return iterator.pop(0) if iterator else call.arg(1, default=UNKNOWN_VALUE)
    return either([*values, *call.args[1:]] or [UNKNOWN_VALUE])


def _isinstance(call: Call) -> Value:
    value, wanted = call.arg(0), call.arg(1)
    kinds = wanted if isinstance(wanted, tuple) else (wanted,)
    if isinstance(value, Instance) and value.of and all(isinstance(kind, Class) for kind in kinds):
        return any(kind in kinds for kind in value.of.with_bases())
    names = [kind.path.rpartition(".")[2] if isinstance(kind, LibraryName) else "" for kind in kinds]
    types = [Relation if name == "DataFrame" else _TYPES.get(name) for name in names]
    if isinstance(value, Either) and value.may_be_other:
        return UNKNOWN_VALUE
    if isinstance(value, str | int | float | list | tuple | dict | Relation | None) and None not in types:
        is_sequence = isinstance(value, list | tuple) and (list in types or tuple in types)
        return is_sequence or any(kind and isinstance(value, kind) for kind in types)
    return derived([value])


def _getattr(call: Call) -> Value:
    value, name = call.arg(0), call.arg(1)
    if not isinstance(name, str) or not is_known(name):
        return derived([value])
    if isinstance(value, Relation):
        return (
            Method(value, name) if name not in ("write", "writeStream") else call.evaluator.attribute(value, name, call)
        )
    found = call.evaluator.attribute(value, name, call)
    return either([found, call.args[2]]) if isinstance(found, UnknownValue) and len(call.args) == 3 else found


def _setattr(call: Call) -> None:
    if isinstance(owner := call.arg(0), Instance | Class) and is_known(call.arg(1)):
        call.session.branches.store(owner.attributes, call.arg(1), call.arg(2))


def _super(call: Call) -> Value:
    holder, own = call.scope.holder("__class__"), call.scope.holder("__self__")
    if not holder or not own or not isinstance(of := holder["__class__"], Class):
        return UNKNOWN_VALUE
    return Super(own["__self__"], Class(DictValue(), of.bases))


def _exec(call: Call) -> Value:
    call.session.unresolved(call.at, f"the code that {call.name} runs is not read", may_write=call.name == "exec")
    return UNKNOWN_VALUE


_BUILTINS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"), _listed),
    **dict.fromkeys(("any", "all"), _any_or_all),
    **dict.fromkeys(("int", "float"), _number),
    **dict.fromkeys(("exec", "eval"), _exec),
    **dict.fromkeys(("min", "max"), _extreme),
    "print": lambda call: None,
    "str": lambda call: value if isinstance(value := call.arg(0, default=""), UnknownValue) else text_of(value),
    "repr": lambda call: text_of(call.arg(0), conversion="r"),
    "bool": lambda call: negated(negated(call.arg(0))),
    "dict": call_dict,
    "map": lambda call: each_result(call, call.arg(0), *call.args[1:]),
    "hasattr": lambda call: UnknownValue(about_columns=True),
    "globals": lambda call: call.scope.module,
    "locals": lambda call: call.scope.variables,
    "vars": lambda call: getattr(call.arg(0), "attributes", UNKNOWN_VALUE),
    "type": lambda call: special_attribute(call.arg(0), "__class__") or UNKNOWN_VALUE,
    "range": _range,
    "enumerate": _enumerate,
    "zip": _zip,
    "filter": _filter,
    "len": _len,
    "next": _next,
    "isinstance": _isinstance,
    "getattr": _getattr,
    "setattr": _setattr,
    "super": _super,
}
