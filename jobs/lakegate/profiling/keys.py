"""Which columns are worth trying as a key, best first. Many are unique by chance, so names and types decide."""

import re
from collections.abc import Mapping
from itertools import combinations

from lakegate.contracts.datatypes import DataType

Key = tuple[str, ...]

_MOST_SINGLE = 12
_MOST_COMBINED = 4
_KEY_WORDS = {"id", "key", "pk", "sk", "uuid", "guid", "code", "no", "nr", "num", "number", "sku", "line", "seq"}
# Of a name that is written as one word, such as ORDERID, but not of paid or valid.
_KEY_ENDING = re.compile(r"(key|(?<!pa)(?<!val)id)$", re.IGNORECASE)


def candidate_keys(columns: Mapping[str, DataType]) -> list[Key]:
    """Single columns, then pairs, then threes."""
    first = next(iter(columns), None)
    possible = [
        name for name, each in columns.items() if _could_identify(each, _is_named_as_key(name) or name == first)
    ]
    ranked = sorted(possible, key=lambda name: not _is_named_as_key(name))
    # Times of day rarely repeat, but identify a row only together with something else.
    singles = [(name,) for name in ranked if not columns[name].name.startswith("timestamp")]
    parts = [name for name in possible if name in ranked[:_MOST_COMBINED]]
    return [*singles[:_MOST_SINGLE], *combinations(parts, 2), *combinations(parts, 3)]


def words_of(name: str) -> list[str]:
    """Of `order_id`, `OrderID` or `order id`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _is_named_as_key(name: str) -> bool:
    return not _KEY_WORDS.isdisjoint(words_of(name)) or bool(_KEY_ENDING.search(name))


def _could_identify(data_type: DataType, looks_the_part: bool) -> bool:
    """Any other number is a quantity."""
    is_whole_number = data_type.is_exact_number and not data_type.scale
    return data_type.name == "string" or data_type.is_time or (is_whole_number and looks_the_part)
