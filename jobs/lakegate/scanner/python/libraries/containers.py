"""The methods of lists, sets and dicts."""

from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.objects import Method
from lakegate.scanner.python.operators import check_size, elements, is_key, item_of, sequence, truncate
from lakegate.scanner.python.strings import is_known
from lakegate.scanner.values import (
    UNKNOWN_VALUE,
    DictValue,
    ListValue,
    UnknownValue,
    Value,
    derived,
    either,
    is_partial,
)


def list_method(items: ListValue | tuple[Value, ...], call: Call) -> Value:
    branches, name, first = call.session.branches, call.name, call.arg(0)
    if name in ("copy", "tolist", "to_list"):  # A frame's columns are kept as a list.
        return sequence(branches, items, is_partial(items))
    if (
        isinstance(items, tuple)
        or name in ("index", "count")
        or name.startswith("is")
        or not (hasattr(list, name) or hasattr(set, name))
    ):
        return derived([items, *call.args])
    if name in ("union", "intersection", "difference"):
        return sequence(branches, [*items, *(elements(first)[0] if name == "union" else ())], is_incomplete=True)
    if name in ("append", "add", "extend", "update"):
        added, is_complete = ([first], True) if name in ("append", "add") else elements(first)
        branches.may_change(items, is_complete)
        branches.budget.spend(len(added) // 16)
        if name in ("add", "update"):
            branches.budget.spend(len(items) // 16)
            members = set(filter(is_known, items))
            added = [item for item in added if not is_known(item) or item not in members]
        items += added
    elif name == "insert":
        items.insert(first if branches.may_change(items, isinstance(first, int)) else 0, call.arg(1))
    elif name == "pop":
        index = call.arg(0, default=-1)
        is_there = isinstance(index, int) and -len(items) <= index < len(items)
        return items.pop(index) if branches.may_change(items, is_there) else either([*items, UNKNOWN_VALUE])
    elif branches.may_change(
        items, name in ("reverse", "clear") or (name == "remove" and is_known(first) and first in items)
    ):
        getattr(items, name)(*call.args[: name == "remove"])
    truncate(items)
    return None


class EachString(LibraryModel):
    """The `str` of a frame's columns, as in `df.columns.str.lower()`."""

    def __init__(self, names: ListValue) -> None:
        self._names = names

    def call(self, call: Call) -> Value:
        if call.kwargs.get("regex", False) is not False:
            return UnknownValue(about_columns=True)
        results = [call.apply(Method(name, call.name), *call.args) for name in self._names]
        return sequence(call.session.branches, results, self._names.partial)


def dict_method(entries: DictValue, call: Call) -> Value:
    branches, name, key = call.session.branches, call.name, call.arg(0)
    if name in ("keys", "values", "items"):
        return sequence(branches, list(getattr(entries, name)()), entries.partial)
    if name == "get":
        return item_of(branches, entries, key, call.arg(1, "default"))
    if name in ("copy", "asDict"):
        return make_dict(call, entries)
    if name == "update":
        changes = call_dict(call)
        entries.partial |= changes.partial
        for changed, value in changes.items():
            branches.store(entries, changed, value)
        check_size(len(entries))
        return None
    if name == "setdefault" and is_key(key):
        branches.store(entries, key, entries.get(key, call.arg(1)))
        return entries[key]
    found = item_of(branches, entries, key, call.arg(1, default=UNKNOWN_VALUE))
    if branches.may_change(entries, name == "pop" and is_key(key)):
        entries.pop(key, None)
    return found


def call_dict(call: Call) -> DictValue:
    return make_dict(call, call.arg(0, default=()), call.kwargs)


def make_dict(call: Call, start: Value, named: dict[str, Value] | None = None) -> DictValue:
    """As `dict(start, **named)`."""
    made = call.session.branches.new(DictValue())
    pairs, is_complete = (list(start.items()), not is_partial(start)) if isinstance(start, dict) else elements(start)
    call.session.branches.budget.spend(len(pairs) // 8)
    for pair in pairs:
        if isinstance(pair, list | tuple) and len(pair) == 2:
            made[pair[0] if is_key(pair[0]) else UnknownValue()] = pair[1]
        is_complete &= isinstance(pair, list | tuple) and len(pair) == 2 and is_key(pair[0])
    made.update(named or {})
    made.partial = call.spread or not is_complete
    return made
