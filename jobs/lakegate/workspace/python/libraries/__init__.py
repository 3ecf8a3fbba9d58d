"""Models of the libraries that notebooks use, and which of them a name, attribute or method belongs to."""

import ast
import builtins
from functools import lru_cache
from pathlib import PurePosixPath

from lakegate.workspace.columns.relations import Relation
from lakegate.workspace.columns.scalars import Computed, Scalar
from lakegate.workspace.python.calls import Call, Model
from lakegate.workspace.python.libraries import containers, delta, fabric, functions, local_frames, standard, unknown
from lakegate.workspace.python.libraries.builtin import call_builtin
from lakegate.workspace.python.libraries.frame_parts import frame_attribute, frame_item
from lakegate.workspace.python.libraries.frames import SPARK_ONLY, frame_method
from lakegate.workspace.python.libraries.functions import UDF
from lakegate.workspace.python.libraries.readers import FrameReader
from lakegate.workspace.python.libraries.spark import SPARK
from lakegate.workspace.python.libraries.struct_types import make_type
from lakegate.workspace.python.objects import STAR_IMPORTS, Method, Scope
from lakegate.workspace.python.strings import string_method
from lakegate.workspace.values import MYSTERY, Entries, External, Items, Mystery, Value, as_relation

__all__ = ["UDF", "Model", "frame_item"]

_FUNCTIONS = "pyspark.sql.functions"
_SHADOWED = frozenset({"abs", "ascii", "bin", "filter", "hash", "hex", "max", "min", "pow", "round", "slice", "sum"})
"""The built-ins that `from pyspark.sql.functions import *` replaces."""
_GIVEN: dict[str, Value] = {"spark": SPARK, "sqlContext": SPARK, "lake": fabric.LAKE}
_SESSION_NAMES = frozenset({"spark", "_spark", "spark_session", "sparkSession"})
_USUAL_HOMES = {
    "F": _FUNCTIONS,
    "pd": "pandas",
    "DeltaTable": "delta.tables.DeltaTable",
    **{name: f"pyspark.sql.{name}" for name in ("SparkSession", "Window", "Row", "DataFrame")},
    **dict.fromkeys(("mssparkutils", "dbutils"), "notebookutils"),
}
"""What a name means when its import is out of sight."""


def library_path(path: str) -> str:
    """One spelling for what can be imported in several ways."""
    return "notebookutils" if path in ("mssparkutils", "notebookutils.mssparkutils") else path


def undefined_name(name: str, scope: Scope) -> Value:
    return _GIVEN.get(name) or _usual_meaning(name, _FUNCTIONS in scope.module.get(STAR_IMPORTS, ()))


@lru_cache(maxsize=1024)
def _usual_meaning(name: str, has_functions: bool) -> Value:
    if hasattr(builtins, name) and not (has_functions and name in _SHADOWED):
        return External(f"builtins.{name}")
    if name in _USUAL_HOMES:
        return External(_USUAL_HOMES[name])
    if name.endswith("Type") or name == "StructField":
        return External(f"pyspark.sql.types.{name}")
    is_function = name in functions.NAMES and (has_functions or name in ("col", "lit", "when"))
    return External(f"{_FUNCTIONS}.{name}" if is_function else name)


def as_session(name: str, value: Value) -> Value:
    """An unknown value that is named as Spark sessions are is taken for one."""
    return SPARK if name in _SESSION_NAMES and isinstance(value, Mystery | External) else value


def makes_udf(decorator: ast.expr) -> bool:
    name = getattr(decorator, "func", decorator)
    return getattr(name, "id", getattr(name, "attr", "")) in ("udf", "pandas_udf")


def wants_one_value(receiver: Value, call: Call) -> bool:
    """Whether to call it once for each value that an argument may have."""
    if isinstance(receiver, External):
        return call.name not in ("print", "display", "partial", "dict", "setattr")
    return not isinstance(receiver, list | dict) and not (isinstance(receiver, str) and call.name == "format")


def attribute(value: Value, name: str, call: Call) -> Value:
    match value:
        case External(path="sys") if name == "argv":
            return call.session.settings.get(standard.ARGV, MYSTERY)
        case External(path=path) if name == "builder" and path.endswith("SparkSession"):
            return SPARK
        case External() if name not in ("write", "writeStream", "columns", *_SESSION_NAMES):
            return External(library_path(f"{value.path[-200:]}.{name}"))
        case Relation():
            return frame_attribute(value, name, call)
        case Model():
            found = value.attribute(name)
            return Method(value, name) if found is None else found
        case Scalar():
            return Computed((value,))
        case Entries() if name in value:
            return value[name]
        case str() if name in ("name", "stem", "suffix", "parent"):  # A path of pathlib's is kept as its text.
            return str(getattr(PurePosixPath(value), name))
        case str() | Items() | Entries():
            return Method(value, name) if hasattr(value, name) else MYSTERY
    # What is unknown is judged by how it is used.
    if name in ("write", "writeStream", "columns", "schema", "dtypes"):
        return frame_attribute(as_relation(value), name, call)
    if name in _SESSION_NAMES:
        return SPARK
    if name in ("read", "readStream"):
        return FrameReader()
    return value if isinstance(value, Mystery) else MYSTERY


def call_method(receiver: Value, call: Call) -> Value:
    """A function of a module counts as its method."""
    match receiver:
        case Relation():
            return frame_method(receiver, call)
        case External():
            return _call_function(receiver.path, call)
        case Scalar():
            return functions.column_method(receiver, call)
        case Model():
            return receiver.call(call)
        case str():
            return string_method(receiver, call)
        case Items() | tuple():
            return containers.list_method(receiver, call)
        case Entries():
            return containers.dict_method(receiver, call)
    return _call_unknown(receiver, call)


def _call_function(module: str, call: Call) -> Value:
    name, top = call.name, module.partition(".")[0]
    if module == _FUNCTIONS:
        return functions.call_function(call)
    if module == "builtins":
        return call_builtin(call)
    if module == "builtins.str" and call.args:  # As in `map(str.strip, names)`.
        return call.apply(Method(call.args[0], name), *call.args[1:])
    if top == "pyspark":
        if module.endswith(".types") and name != "Row":
            return make_type(call)
        if module.endswith(".Window"):
            return functions.column_method(Computed(), call)
        if module.endswith(".DataFrame") and call.args:
            return call.apply(Method(call.args[0], name), *call.args[1:], **call.kwargs)
        if module.endswith(".SparkSession") or name in ("SparkSession", "SQLContext"):
            return SPARK
    for library in (delta, fabric, standard, local_frames):
        if (result := library.call_function(module, call)) is not NotImplemented:
            return result
    return _call_unknown(External(module), call)


def _call_unknown(receiver: Value, call: Call) -> Value:
    is_module = isinstance(receiver, External) and unknown.is_known_library(receiver.path)
    if call.name in SPARK_ONLY and not is_module:
        return frame_method(as_relation(receiver), call)
    for guess in (local_frames.call_method, standard.call_pool):
        if (result := guess(receiver, call)) is not NotImplemented:
            return result
    return unknown.call_unknown(receiver, call)
