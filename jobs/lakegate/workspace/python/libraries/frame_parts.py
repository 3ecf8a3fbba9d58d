"""A DataFrame's attributes and subscripts."""

from msgspec.structs import replace

from lakegate.workspace.columns.relations import Relation, Uses
from lakegate.workspace.columns.scalars import Ref, Scalar
from lakegate.workspace.python.calls import Call, Model
from lakegate.workspace.python.libraries.frames import METHODS, filtered, frame_method, project
from lakegate.workspace.python.libraries.functions import column, columns_in
from lakegate.workspace.python.libraries.spark import SPARK
from lakegate.workspace.python.libraries.writers import FrameWriter
from lakegate.workspace.python.objects import Method
from lakegate.workspace.values import Mystery, Value

_NOT_COLUMNS = frozenset({"rdd", "stat", "isStreaming", "is_cached", "storageLevel", "plot", "shape", "empty"})


class _Nulls(Model):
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
        call.session.flow.budget.spend(len(schema.columns) // 4)
        if schema.closed:
            return call.session.flow.items(found.name for found in schema.columns)
    if name in ("columns", "schema", "dtypes"):
        return Mystery(about_columns=True)
    if name == "na":
        return _Nulls(frame)
    if name == "sparkSession":
        return SPARK
    if name in METHODS:
        return Method(frame, name)
    return Mystery((frame,)) if name in _NOT_COLUMNS or name.startswith("_j") else frame_item(frame, name, call)


def frame_item(frame: Relation, key: Value, call: Call) -> Value:
    if isinstance(key, Scalar):
        return filtered(frame, replace(call, args=[key]))
    if isinstance(key, list | tuple):
        return project(frame, columns_in([key], call), call)
    found = column(key, call, frame)
    if isinstance(found, Ref):
        call.session.step(Uses((frame,), (Ref(found.parts, found.at),)))
    return found
