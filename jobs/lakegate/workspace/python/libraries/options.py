"""The options that a DataFrame's readers and writers gather."""

from lakegate.workspace.names import FILE_FORMATS, HOLE
from lakegate.workspace.python.calls import Call, Model
from lakegate.workspace.values import Entries, Value

_SET_BY_METHOD = frozenset({"format", "mode", "schema", "outputMode", "using"})


class Options(Model):
    def __init__(self, call: Call) -> None:
        self._options = call.session.flow.new(Entries())

    def gather(self, call: Call) -> None:
        given = dict(call.kwargs)
        if call.name == "option":
            given = {call.text(0, "key"): call.arg(1, "value")}
        elif call.name in _SET_BY_METHOD:
            given = {call.name: call.arg(0, *call.kwargs)}
        for key, value in given.items():
            call.session.flow.store(self._options, key.lower(), value)

    def option(self, key: str) -> Value:
        return self._options.get(key)

    def format(self, call: Call) -> str:
        """That of a method such as `csv`, or else the option's."""
        chosen = call.name if call.name in (*FILE_FORMATS, "xml") else self._options.get("format", "delta")
        return chosen.lower() if isinstance(chosen, str) else HOLE
