"""Converts between abstract values and plain data, such as JSON and a notebook's arguments."""

from lakegate.scanner.branches import BranchState
from lakegate.scanner.model import UNKNOWN
from lakegate.scanner.python.strings import is_known
from lakegate.scanner.values import SIMPLE, UNKNOWN_VALUE, DictValue, ListValue, Value, is_partial

_MAX_DEPTH = 16


def from_plain(data: object, depth: int = 0) -> Value:
    if isinstance(data, SIMPLE):
        return data
    if isinstance(data, list | tuple) and depth < _MAX_DEPTH:
        return ListValue(from_plain(item, depth + 1) for item in data)
    if isinstance(data, dict) and depth < _MAX_DEPTH:
        return DictValue({key: from_plain(item, depth + 1) for key, item in data.items()})
    return UNKNOWN_VALUE


def to_plain(value: Value, branches: BranchState, depth: int = 0) -> object:
    """A string that is partly known keeps its `HOLE`."""
    branches.budget.spend()
    if isinstance(value, SIMPLE):
        branches.budget.spend(len(value) // 200 if isinstance(value, str) else 0)
        return str(value) if isinstance(value, str) else value
    if depth >= _MAX_DEPTH or is_partial(value):
        return UNKNOWN
    if isinstance(value, list | tuple):
        return [to_plain(item, branches, depth + 1) for item in value]
    if isinstance(value, dict) and all(map(is_known, value)):
        return {key: to_plain(item, branches, depth + 1) for key, item in value.items()}
    return UNKNOWN
