"""Calls into code that the scanner cannot see."""

import re
import sys
from functools import partial

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import ColumnExpr
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.model import Unresolved
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.libraries.spark import SPARK
from lakegate.scanner.python.objects import Function, Partial
from lakegate.scanner.python.operators import column_operation, computed
from lakegate.scanner.values import DictValue, LibraryName, ListValue, UnknownValue, Value

_KNOWN = sys.stdlib_module_names | set(
    """
    pyspark delta deltalake notebookutils pandas polars numpy pyarrow matplotlib seaborn plotly sklearn scipy mlflow
    synapse sempy sempy_labs requests great_expectations IPython azure msal faker duckdb pyodbc sqlalchemy yaml
    lakegate display displayHTML sc
    """.split()
)
"""Libraries that write no lakehouse table, other than in the ways that are modelled."""
_HARMLESS = frozenset(
    """
    fit transform fit_transform predict evaluate append extend add put info debug warning error exception format get
    """.split()
)
_TABLE_LIKE = re.compile(r"(?i)[a-z_]\w+(\.[a-z_]\w{4,}){1,2}|.*\bTables/.*")
_SCANNED = re.compile(r"""(?i)\b(?:delta_scan|read_parquet|read_csv|read_csv_auto|read_json)\s*\(\s*['"]([^'"]+)""")


def is_known_library(path: str) -> bool:
    return path.partition(".")[0] in _KNOWN


def call_unknown(receiver: Value, call: Call) -> Value:
    values = call.values
    takes_frame = any(isinstance(value, Relation) for value in values)
    if not takes_frame and any(isinstance(value, ColumnExpr) for value in values):
        return column_operation(call.name, values)
    results = []
    for value in values:
        if isinstance(value, Function | Partial) and call.name not in ("wraps", "register"):
            # It will be called back, with arguments that cannot be known.
            callback = replace(call, name="", args=[], kwargs={}, node=None, spread=True)
            results.append(call.session.branches.maybe(partial(call.evaluator.invoke, value, callback)))
        elif isinstance(value, str) and call.name in ("sql", "execute", "query"):  # DuckDB, perhaps.
            results += [call.session.read(path, call.at) for path in _SCANNED.findall(value)]
    if isinstance(receiver, LibraryName) and not is_known_library(receiver.path or call.name):
        reason = f"{_spelled(receiver, call)} is called, whose code was not scanned"
        call.session.foreign_calls.append(Unresolved(call.at, reason))
        for value in values:
            if isinstance(value, ListValue | DictValue) and not value:  # It may be there to be filled.
                value.partial = True
    if what := _what_may_hide_a_table(receiver, call):
        call.session.unresolved(call.at, f"{what} is passed to {_spelled(receiver, call)}, whose code was not scanned")
    result = computed(call.name, [receiver, *values, *results])
    return UnknownValue(result.sources, True) if takes_frame else result


def _what_may_hide_a_table(receiver: Value, call: Call) -> str | None:
    is_named = isinstance(receiver, LibraryName)
    if is_known_library(receiver.path or call.name) if is_named else call.name in _HARMLESS:
        return None
    for value in call.values:
        if isinstance(value, Relation):
            return "a DataFrame"
        if value is SPARK:
            return "the Spark session"
        is_short_text = isinstance(value, str) and len(value) < 500
        if is_named and is_short_text and _TABLE_LIKE.fullmatch(value.replace(HOLE, "xxxxx")):
            return "a table's name"
    return None


def _spelled(receiver: Value, call: Call) -> str:
    if isinstance(receiver, LibraryName):
        return f"{receiver.path}.{call.name}".lstrip(".")
    return "a function" if call.name == "__call__" else call.name
