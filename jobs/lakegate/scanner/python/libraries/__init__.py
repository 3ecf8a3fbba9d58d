"""Models of the libraries that notebooks use, and the dispatch of names, attributes and methods to them."""

import ast
import builtins
from functools import lru_cache
from pathlib import PurePosixPath

from lakegate.scanner.columns.expressions import ColumnExpr, Computed
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries import (
    configuration,
    containers,
    delta,
    fabric,
    functions,
    pandas_like,
    standard,
    unknown,
)
from lakegate.scanner.python.libraries.builtin import call_builtin
from lakegate.scanner.python.libraries.frame_attributes import frame_attribute, frame_item, row_item
from lakegate.scanner.python.libraries.frames import SPARK_ONLY, frame_method
from lakegate.scanner.python.libraries.functions import Udf
from lakegate.scanner.python.libraries.local_frames import LocalFrame
from lakegate.scanner.python.libraries.readers import FrameReader
from lakegate.scanner.python.libraries.spark import SPARK
from lakegate.scanner.python.libraries.struct_types import make_type
from lakegate.scanner.python.objects import STAR_IMPORTS, Method, Scope
from lakegate.scanner.python.operators import column_operation, computed
from lakegate.scanner.python.strings import string_method
from lakegate.scanner.values import (
    UNKNOWN_VALUE,
    CollectedRows,
    DictValue,
    LibraryName,
    ListValue,
    UnknownValue,
    Value,
    as_relation,
)

__all__ = ["LibraryModel", "LocalFrame", "Udf", "frame_item", "row_item"]

_FUNCTIONS = "pyspark.sql.functions"
_SHADOWED = frozenset({"abs", "ascii", "bin", "filter", "hash", "hex", "max", "min", "pow", "round", "slice", "sum"})
"""The built-ins that `from pyspark.sql.functions import *` replaces."""
_PREDEFINED: dict[str, Value] = {"spark": SPARK, "sqlContext": SPARK, "lake": fabric.LAKE}
_SESSION_NAMES = frozenset({"spark", "_spark", "spark_session", "sparkSession"})
_USUAL_IMPORTS = {
    "F": _FUNCTIONS,
    "pd": "pandas",
    "DeltaTable": "delta.tables.DeltaTable",
    **{name: f"pyspark.sql.{name}" for name in ("SparkSession", "Window", "Row", "DataFrame")},
    **dict.fromkeys(("mssparkutils", "dbutils"), "notebookutils"),
}
"""What a name usually means when its import is not in the scanned code."""


def library_path(path: str) -> str:
    """Returns one canonical path for a module that can be imported in several ways."""
    return "notebookutils" if path in ("mssparkutils", "notebookutils.mssparkutils") else path


def undefined_name(name: str, scope: Scope) -> Value:
    return _PREDEFINED.get(name) or _usual_meaning(name, _FUNCTIONS in scope.module.get(STAR_IMPORTS, ()))


@lru_cache(maxsize=1024)
def _usual_meaning(name: str, has_functions: bool) -> LibraryName:
    if hasattr(builtins, name) and not (has_functions and name in _SHADOWED):
        return LibraryName(f"builtins.{name}")
    if name in _USUAL_IMPORTS:
        return LibraryName(_USUAL_IMPORTS[name])
    if name.endswith("Type") or name == "StructField":
        return LibraryName(f"pyspark.sql.types.{name}")
    is_function = name in functions.NAMES and (has_functions or name in ("col", "lit", "when"))
    return LibraryName(f"{_FUNCTIONS}.{name}" if is_function else name)


def exported_by(module: str, name: object) -> LibraryName | None:
    """Returns what `from module import *` binds a name to, replacing whatever the code gave that name before."""
    meaning = _usual_meaning(name, True) if isinstance(name, str) else None
    owner = meaning.path.rpartition(".")[0] if meaning else ""
    return meaning if owner and (owner == module or (module, owner) == ("delta", "delta.tables")) else None


def as_session(name: str, value: Value) -> Value:
    """An unknown value with a name such as `spark` is taken to be the Spark session."""
    return SPARK if name in _SESSION_NAMES and isinstance(value, UnknownValue | LibraryName) else value


def makes_udf(decorator: ast.expr) -> bool:
    name = getattr(decorator, "func", decorator)
    return getattr(name, "id", getattr(name, "attr", "")) in ("udf", "pandas_udf")


def wants_one_value(receiver: Value, call: Call) -> bool:
    """Whether to call it once for each value that an argument may have."""
    if isinstance(receiver, LibraryName):
        return call.name not in ("print", "display", "partial", "dict", "setattr")
    return not isinstance(receiver, list | dict) and not (isinstance(receiver, str) and call.name == "format")


def attribute(value: Value, name: str, call: Call) -> Value:
    match value:
        case LibraryName(path="sys") if name == "argv":
            return call.session.settings.get(standard.ARGV, UNKNOWN_VALUE)
        case LibraryName(path=path) if name == "builder" and path.endswith("SparkSession"):
            return SPARK
        case LibraryName() if name not in ("write", "writeStream", "columns", *_SESSION_NAMES):
            return LibraryName(library_path(f"{value.path[-200:]}.{name}"))
        case Relation():
            return frame_attribute(value, name, call)
        case CollectedRows(is_list=False):
            return row_item(value, name, call)
        case LocalFrame():
            return value.member(name, call)
        case LibraryModel():
            found = value.attribute(name)
            return Method(value, name) if found is None else found
        case ColumnExpr():
            return column_operation("item", (value, name))
        case DictValue() if name in value:
            return value[name]
        case str() if name in ("name", "stem", "suffix", "parent"):  # A path of pathlib's is kept as its text.
            return str(getattr(PurePosixPath(value), name))
        case ListValue() if name == "str":
            return containers.EachString(value)
        case str() | ListValue() | DictValue():
            return Method(value, name) if hasattr(value, name) else UNKNOWN_VALUE
    # The type of an unknown value is guessed from how it is used.
    if name in ("write", "writeStream", "columns", "schema", "dtypes"):
        return frame_attribute(as_relation(value), name, call)
    if name in _SESSION_NAMES:
        return SPARK
    if name in ("read", "readStream"):
        return FrameReader()
    if not isinstance(value, UnknownValue):
        return UNKNOWN_VALUE
    return computed("item", [value, name]) if value.expression else value


def call_method(receiver: Value, call: Call) -> Value:
    """A function of a module counts as its method."""
    match receiver:
        case Relation() if call.name not in pandas_like.TO_PANDAS:
            return frame_method(receiver, call)
        case LibraryName():
            return _call_function(receiver.path, call)
        case ColumnExpr():
            return functions.column_method(receiver, call)
        case LibraryModel() if (result := receiver.call(call)) is not NotImplemented:
            return result
        case str() if call.name in ("open", "read_text"):
            return configuration.path_method(receiver, call)
        case str():
            return string_method(receiver, call)
        case ListValue() | tuple():
            return containers.list_method(receiver, call)
        case DictValue():
            return containers.dict_method(receiver, call)
    return _call_unknown(receiver, call)


def _call_function(module: str, call: Call) -> Value:
    name, top = call.name, module.partition(".")[0]
    if module == _FUNCTIONS:
        return functions.call_function(call)
    if module == "builtins" and name != "open":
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
    for library in (delta, fabric, configuration, standard, pandas_like):
        if (result := library.call_function(module, call)) is not NotImplemented:
            return result
    return _call_unknown(LibraryName(module), call)


def _call_unknown(receiver: Value, call: Call) -> Value:
    is_module = isinstance(receiver, LibraryName) and unknown.is_known_library(receiver.path)
    if call.name in SPARK_ONLY and not is_module:
        return frame_method(as_relation(receiver), call)
    for guess in (pandas_like.call_method, standard.call_pool):
        if (result := guess(receiver, call)) is not NotImplemented:
            return result
    return unknown.call_unknown(receiver, call)
