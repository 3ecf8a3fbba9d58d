"""`spark.read` and `spark.readStream`."""

from lakegate.scanner.columns.relations import UNKNOWN_ROWS, UNLIKELY_COLUMNS, InlineRows, Join, Opaque, Relation
from lakegate.scanner.located_text import located
from lakegate.scanner.names import FILE_FORMATS, HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.configuration import file_rows
from lakegate.scanner.python.libraries.options import IoOptions
from lakegate.scanner.python.libraries.struct_types import with_schema
from lakegate.scanner.python.operators import elements
from lakegate.scanner.sql.scripts import run_script
from lakegate.scanner.values import Value, is_true

_SELF_DESCRIBING = ("delta", "parquet", "orc")


class FrameReader(LibraryModel):
    """Each use starts with no options."""

    def call(self, call: Call) -> Value:
        return _ReadOptions(call).call(call)


class _ReadOptions(IoOptions):
    def call(self, call: Call) -> Value:
        self.gather(call)
        if call.name in ("table", "synapsesql"):
            return self._with_changes(self._table(call))
        if call.name in ("load", "xml", *FILE_FORMATS):
            return self._with_changes(self._files(call))
        return UNKNOWN_ROWS if call.name == "jdbc" else self

    def _table(self, call: Call) -> Relation:
        if call.name == "synapsesql" and call.text(0).lstrip()[:7].lower().rstrip() in ("select", "with"):
            return run_script(call.session, located(call.text(0), call.at), "tsql")
        return call.session.read(call.table(0, "tableName"), call.at)

    def _files(self, call: Call) -> Relation:
        given = call.args if call.name == "parquet" and len(call.args) > 1 else call.arg(0) or self.option("path")
        if given is None or isinstance(given, Relation):  # Another database, or JSON held in a frame.
            return Opaque((given,) if given else ())
        paths = [given] if isinstance(given, str) else elements(given)[0]
        sources = [call.session.read(path if isinstance(path, str) else HOLE, call.at) for path in paths]
        is_whole = is_true(self.option("wholetext")) or is_true(self.option("multiline"))
        if isinstance(given, str) and (rows := file_rows(given, self.format(call), is_whole, call.session)):
            return InlineRows((Opaque(tuple(sources), call.at),), rows=rows)
        if schema := self.option("schema"):
            # Folders named `day=1` add columns that the schema need not list.
            return Join((with_schema(schema, call, *sources), UNLIKELY_COLUMNS))
        return (
            sources[0]
            if len(sources) == 1 and self.format(call) in _SELF_DESCRIBING
            else Opaque(tuple(sources), call.at)
        )

    def _with_changes(self, rows: Relation) -> Relation:
        if self.option("versionasof") is not None or self.option("timestampasof"):
            return Opaque((rows,))  # An older version may have other columns.
        return Join((rows, UNKNOWN_ROWS)) if self.option("readchangefeed") or self.option("readchangedata") else rows
