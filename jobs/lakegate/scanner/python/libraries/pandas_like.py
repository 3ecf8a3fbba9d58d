"""pandas, polars and their like. Their columns are not followed, but what they read and write is."""

from lakegate.scanner.columns.relations import Opaque
from lakegate.scanner.model import WriteKind
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.libraries.delta import write_delta
from lakegate.scanner.values import UnknownValue, Value, as_relation

_FORMATS = ("csv", "parquet", "json", "ndjson", "excel", "orc", "feather", "xml", "delta", "table")
_READS = {f"{verb}_{kind}" for verb in ("read", "scan") for kind in _FORMATS}
_WRITES = {f"{verb}_{kind}" for verb in ("to", "write", "sink") for kind in _FORMATS}
_PATH = ("path", "source", "file", "target", "filepath_or_buffer", "path_or_buf", "io", "excel_writer", "name")


def call_function(module: str, call: Call) -> Value:
    if module.partition(".")[0] not in ("pandas", "polars", "pyarrow", "geopandas", "daft", "duckdb", "pyspark"):
        return NotImplemented
    if call.name == "write_table":
        rows = as_relation(call.arg(0, "table"))
        call.session.write(call.text(1, "where"), call.at, WriteKind.REPLACE, rows, as_files=True)
        return None
    if call.name not in _READS:
        return NotImplemented
    is_named = module == "pyspark.pandas" and call.name == "read_table"
    return UnknownValue((call.session.read(call.table(0, *_PATH) if is_named else call.text(0, *_PATH), call.at),))


def call_method(receiver: Value, call: Call) -> Value:
    if call.name == "to_lakehouse_table":  # Semantic Link's.
        call.session.write(call.table(0, "name"), call.at, WriteKind.APPEND, Opaque((as_relation(receiver),)))
        return None
    if call.name not in _WRITES or call.arg(0, *_PATH) is None or call.name == "write_table":
        return NotImplemented
    rows = Opaque((as_relation(receiver),))
    if call.name.endswith("_delta"):
        write_delta(call.text(0, *_PATH), rows, call)
    elif call.name == "to_table":
        call.session.write(call.table(0, *_PATH), call.at, WriteKind.APPEND, rows)
    else:
        call.session.write(call.text(0, *_PATH), call.at, WriteKind.REPLACE, rows, as_files=True)
    return None
