"""`df.write`, `df.writeStream` and `df.writeTo`."""

from collections.abc import Sequence

from lakegate.scanner.columns.relations import ByPosition, PassThrough, Relation
from lakegate.scanner.model import Arguments, WriteKind
from lakegate.scanner.names import FILE_FORMATS, HOLE
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.libraries.functions import columns_in
from lakegate.scanner.python.libraries.options import IoOptions
from lakegate.scanner.python.libraries.plain_data import to_plain
from lakegate.scanner.values import UNKNOWN_VALUE, Value, is_true, options_of

_WRITE_TO = {
    **dict.fromkeys(("create", "replace", "createOrReplace"), WriteKind.REPLACE),
    **dict.fromkeys(("overwrite", "overwritePartitions"), WriteKind.OVERWRITE),
    "append": WriteKind.APPEND,
}


class FrameWriter(IoOptions):
    def __init__(self, frame: Relation, call: Call, table: Sequence[str] | None = None) -> None:
        super().__init__(call)
        self._frame = frame
        self._table = table

    def call(self, call: Call) -> Value:
        session, name, frame = call.session, call.name, self._frame
        self.gather(call)
        if self._table and name in _WRITE_TO:
            session.write(self._table, call.at, _WRITE_TO[name], frame)
        elif name in ("saveAsTable", "toTable", "table", "synapsesql"):
            session.write(
                call.table(0, "name", "tableName"), call.at, self._kind(call), frame, arguments=self._arguments(call)
            )
        elif name == "insertInto":
            overwrites = call.arg(1, "overwrite") is True or self.option("mode") == "overwrite"
            kind = WriteKind.OVERWRITE if overwrites else WriteKind.APPEND
            session.write(call.table(0, "tableName"), call.at, kind, ByPosition((frame,), call.at))
        elif name in ("save", "start", "xml", *FILE_FORMATS):
            for path in options_of(call.arg(0) or self.option("path")):
                if path is not None:
                    target = path if isinstance(path, str) else HOLE
                    session.write(
                        target,
                        call.at,
                        self._kind(call),
                        frame,
                        as_files=self._makes_files(call),
                        arguments=self._arguments(call),
                    )
        else:
            if name in ("partitionBy", "clusterBy"):
                session.step(PassThrough((frame,), columns_in(call.args, call)))
            elif name == "foreachBatch":
                call.apply(call.arg(0, "func"), frame, UNKNOWN_VALUE)
            return self
        return UNKNOWN_VALUE

    def _arguments(self, call: Call) -> Arguments:
        condition = self.option("replacewhere")
        return {} if condition is None else {"replace_where": to_plain(condition, call.session.branches)}

    def _makes_files(self, call: Call) -> bool:
        return self.format(call) in FILE_FORMATS - {"delta"}

    def _kind(self, call: Call) -> WriteKind:
        """A mode that is not known is taken for an append, which proves the least."""
        position = 1 if call.name in FILE_FORMATS else 2
        default = "append" if call.name in ("start", "toTable", "table") else "error"
        mode = call.arg(position) or self.option("mode") or default
        mode = mode.lower() if isinstance(mode, str) else ""
        if mode == "overwrite":
            replaces = is_true(self.option("overwriteschema")) or self._makes_files(call)
            return WriteKind.REPLACE if replaces and not self.option("replacewhere") else WriteKind.OVERWRITE
        if mode == "ignore":
            return WriteKind.CREATE
        return WriteKind.REPLACE if mode in ("error", "errorifexists") else WriteKind.APPEND
