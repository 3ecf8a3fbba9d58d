"""The methods of lists, sets and dicts."""

from lakegate.workspace.python.calls import Call
from lakegate.workspace.python.operators import check_size, cut_short, elements, is_key, item_of, sequence
from lakegate.workspace.python.strings import is_known
from lakegate.workspace.values import MYSTERY, Entries, Items, Mystery, Value, derived, either, is_partial


def list_method(items: Items | tuple[Value, ...], call: Call) -> Value:
    flow, name, first = call.session.flow, call.name, call.arg(0)
    if name == "copy":
        return sequence(flow, items, is_partial(items))
    if isinstance(items, tuple) or name in ("index", "count") or name.startswith("is"):
        return derived([items, *call.args])
    if name in ("union", "intersection", "difference"):
        return sequence(flow, [*items, *(elements(first)[0] if name == "union" else ())], is_incomplete=True)
    if name in ("append", "add", "extend", "update"):
        added, is_whole = ([first], True) if name in ("append", "add") else elements(first)
        flow.may_change(items, is_whole)
        flow.budget.spend(len(added) // 16)
        if name in ("add", "update"):
            flow.budget.spend(len(items) // 16)
            held = set(filter(is_known, items))
            added = [item for item in added if not is_known(item) or item not in held]
        items += added
    elif name == "insert":
        items.insert(first if flow.may_change(items, isinstance(first, int)) else 0, call.arg(1))
    elif name == "pop":
        index = call.arg(0, default=-1)
        is_there = isinstance(index, int) and -len(items) <= index < len(items)
        return items.pop(index) if flow.may_change(items, is_there) else either([*items, MYSTERY])
    elif flow.may_change(
        items, name in ("reverse", "clear") or (name == "remove" and is_known(first) and first in items)
    ):
        getattr(items, name)(*call.args[: name == "remove"])
    cut_short(items)
    return None


def dict_method(entries: Entries, call: Call) -> Value:
    flow, name, key = call.session.flow, call.name, call.arg(0)
    if name in ("keys", "values", "items"):
        return sequence(flow, list(getattr(entries, name)()), entries.partial)
    if name == "get":
        return item_of(flow, entries, key, call.arg(1, "default"))
    if name in ("copy", "asDict"):
        return make_dict(call, entries)
    if name == "update":
        changes = call_dict(call)
        entries.partial |= changes.partial
        for changed, value in changes.items():
            flow.store(entries, changed, value)
        check_size(len(entries))
        return None
    if name == "setdefault" and is_key(key):
        flow.store(entries, key, entries.get(key, call.arg(1)))
        return entries[key]
    found = item_of(flow, entries, key, call.arg(1, default=MYSTERY))
    if flow.may_change(entries, name == "pop" and is_key(key)):
        entries.pop(key, None)
    return found


def call_dict(call: Call) -> Entries:
    """What `dict` makes of the call's arguments."""
    return make_dict(call, call.arg(0, default=()), call.kwargs)


def make_dict(call: Call, start: Value, named: dict[str, Value] | None = None) -> Entries:
    """As `dict(start, **named)`."""
    made = call.session.flow.new(Entries())
    pairs, is_whole = (list(start.items()), not is_partial(start)) if isinstance(start, dict) else elements(start)
    call.session.flow.budget.spend(len(pairs) // 8)
    for pair in pairs:
        if isinstance(pair, list | tuple) and len(pair) == 2:
            made[pair[0] if is_key(pair[0]) else Mystery()] = pair[1]
        is_whole &= isinstance(pair, list | tuple) and len(pair) == 2 and is_key(pair[0])
    made.update(named or {})
    made.partial = call.spread or not is_whole
    return made
