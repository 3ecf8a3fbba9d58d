"""The `re` module, which code uses to tidy names. Only short, simple patterns are run, as others may never finish."""

import re
from contextlib import suppress
from warnings import catch_warnings

from msgspec.structs import replace

from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.strings import is_known
from lakegate.scanner.values import UNKNOWN_VALUE, LibraryName, Value, derived

_CHARACTER_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]")
_REPEATED_GROUP_OR_LONG_COUNT = re.compile(r"\)[*+{]|\{\d{3}")
_FLAGS = {None: re.NOFLAG, "re.I": re.IGNORECASE, "re.IGNORECASE": re.IGNORECASE}
_MAX_LENGTH = 100
METHODS = {"sub": 2, "split": 1, "findall": 1, "match": 1, "fullmatch": 1, "search": 1}
"""The number of strings that each method takes after the pattern."""


class RegexModel(LibraryModel):
    def __init__(self, pattern: str, flags: Value) -> None:
        self._pattern = pattern
        self._flags = _FLAGS.get(flags.path if isinstance(flags, LibraryName) else None if flags is None else "")

    def call(self, call: Call) -> Value:
        texts = [self._pattern, *call.args]
        is_short = all(isinstance(text, str) and len(text) < _MAX_LENGTH and is_known(text) for text in texts)
        is_plain = len(call.args) == METHODS.get(call.name) and not (call.kwargs or call.spread)
        if is_plain and is_short and self._flags is not None and self._is_simple():
            call.session.branches.budget.spend(len(call.args[-1]) ** 3 // 2000)  # At worst, each repeat backtracks.
            with suppress(re.error, IndexError, OverflowError, ValueError), catch_warnings(action="ignore"):
                result = getattr(re.compile(self._pattern, self._flags), call.name)(*call.args)
                if isinstance(result, list):
                    return call.session.branches.items(result)
                return _MatchModel(result) if isinstance(result, re.Match) else result
        return derived(call.args)

    def _is_simple(self) -> bool:
        outline = _CHARACTER_CLASS.sub("c", self._pattern).replace("(?", "(")
        repeats = sum(map(outline.count, "*+?{"))
        return repeats <= 2 and outline.count("|") <= 4 and not _REPEATED_GROUP_OR_LONG_COUNT.search(outline)


class _MatchModel(LibraryModel):
    def __init__(self, match: re.Match[str]) -> None:
        self._match = match

    def call(self, call: Call) -> Value:
        if call.name in ("group", "groups") and all(map(is_known, call.args)):
            with suppress(IndexError, TypeError):
                return getattr(self._match, call.name)(*call.args)
        return UNKNOWN_VALUE


def compile_pattern(call: Call) -> RegexModel:
    return RegexModel(call.text(0, "pattern"), call.arg(1, "flags"))


def call_function(call: Call) -> Value:
    named = dict(call.kwargs)
    pattern = RegexModel(call.text(0), named.pop("flags", None))
    return pattern.call(replace(call, args=call.args[1:], kwargs=named))
