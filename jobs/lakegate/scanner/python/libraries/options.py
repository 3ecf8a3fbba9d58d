"""The options that a DataFrame's readers and writers gather."""

from lakegate.scanner.names import FILE_FORMATS, HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.values import DictValue, Value

_SET_BY_METHOD = frozenset({"format", "mode", "schema", "outputMode", "using"})


class IoOptions(LibraryModel):
    def __init__(self, call: Call) -> None:
        self._options = call.session.branches.new(DictValue())

    def gather(self, call: Call) -> None:
        given = dict(call.kwargs)
        if call.name == "option":
            given = {call.text(0, "key"): call.arg(1, "value")}
        elif call.name in _SET_BY_METHOD:
            given = {call.name: call.arg(0, *call.kwargs)}
        for key, value in given.items():
            call.session.branches.store(self._options, key.lower(), value)

    def option(self, key: str) -> Value:
        return self._options.get(key)

    def format(self, call: Call) -> str:
        """Returns the format that a method such as `csv` implies, or else the `format` option."""
        chosen = call.name if call.name in (*FILE_FORMATS, "xml") else self._options.get("format", "delta")
        return chosen.lower() if isinstance(chosen, str) else HOLE
