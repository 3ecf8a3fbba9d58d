"""A DataFrame's attributes and subscripts."""

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import ColumnExpr, ColumnRef
from lakegate.scanner.columns.relations import PassThrough, Relation
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.column_lists import AnyColumn, ColumnNames
from lakegate.scanner.python.libraries.frames import METHODS, filtered, frame_method, project
from lakegate.scanner.python.libraries.functions import column, columns_in
from lakegate.scanner.python.libraries.spark import SPARK
from lakegate.scanner.python.libraries.writers import FrameWriter
from lakegate.scanner.python.objects import Method
from lakegate.scanner.python.strings import is_known_text
from lakegate.scanner.values import CollectedRows, UnknownValue, Value, derived

_NOT_COLUMNS = frozenset({"rdd", "stat", "isStreaming", "is_cached", "storageLevel", "plot", "shape", "empty"})


class _Nulls(LibraryModel):
    def __init__(self, frame: Relation) -> None:
        self._frame = frame

    def call(self, call: Call) -> Value:
        return frame_method(
            self._frame, replace(call, name={"fill": "fillna", "drop": "dropna"}.get(call.name, "replace"))
        )


def frame_attribute(frame: Relation, name: str, call: Call) -> Value:
    if name in ("write", "writeStream"):
        return FrameWriter(frame, call)
    if name == "columns":
        schema = call.session.tracer.schema(frame)
        call.session.branches.budget.spend(len(schema.columns) // 4)
        if schema.closed:
            return call.session.branches.items(found.name for found in schema.columns)
        return ColumnNames(about_columns=True, of=frame)
    if name in ("schema", "dtypes"):
        return AnyColumn(about_columns=True, of=frame)
    if name == "na":
        return _Nulls(frame)
    if name == "sparkSession":
        return SPARK
    if name in METHODS:
        return Method(frame, name)
    return UnknownValue((frame,)) if name in _NOT_COLUMNS or name.startswith("_j") else frame_item(frame, name, call)


def row_item(rows: CollectedRows, key: Value, call: Call) -> Value:
    """Taking a field from a collected row needs the column."""
    if rows.is_list:
        return replace(rows, is_list=isinstance(key, slice))
    if is_known_text(key) and not key.startswith("_") and key != "Index":
        call.session.step(PassThrough(rows.sources, (ColumnRef((str(key),), call.at),)))
    return derived([rows])


def frame_item(frame: Relation, key: Value, call: Call) -> Value:
    if isinstance(key, ColumnExpr):
        return filtered(frame, replace(call, args=[key]))
    if isinstance(key, list | tuple):
        return project(frame, columns_in([key], call), call)
    found = column(key, call, frame)
    if isinstance(found, ColumnRef):
        call.session.step(PassThrough((frame,), (ColumnRef(found.parts, found.at),)))
    return found
