"""pandas, Polars and their like: making a frame, converting it, reading and writing."""

from lakegate.scanner.columns.relations import Opaque, Relation, declared
from lakegate.scanner.model import WriteKind
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.libraries import polars_frames
from lakegate.scanner.python.libraries.delta import write_delta
from lakegate.scanner.python.libraries.local_frames import LocalFrame, concatenated, names_in, refs
from lakegate.scanner.python.libraries.pandas_frames import PandasFrame
from lakegate.scanner.python.libraries.polars_frames import PolarsFrame
from lakegate.scanner.python.libraries.struct_types import from_records
from lakegate.scanner.python.objects import Method
from lakegate.scanner.values import UnknownValue, Value, as_relation, derived, is_partial

_LIBRARIES = ("pandas", "polars", "pyarrow", "geopandas", "daft", "duckdb", "pyspark")
_FRAMES: dict[str, type[LocalFrame]] = {
    **dict.fromkeys(("pandas", "pandas.DataFrame", "geopandas", "pyspark.pandas"), PandasFrame),
    "polars": PolarsFrame,
}
_FORMATS = ("csv", "parquet", "json", "ndjson", "excel", "orc", "feather", "xml", "delta", "table")
_READS = {f"{verb}_{kind}" for verb in ("read", "scan") for kind in _FORMATS}
_WRITES = {f"{verb}_{kind}" for verb in ("to", "write", "sink") for kind in _FORMATS}
_PATH = ("path", "source", "file", "target", "filepath_or_buffer", "path_or_buf", "io", "excel_writer", "name")
_CONSTRUCTORS = frozenset("DataFrame LazyFrame from_records from_dicts from_pandas from_arrow".split())
TO_PANDAS = frozenset({"toPandas", "to_pandas", "pandas_api", "to_pandas_on_spark"})


def call_function(module: str, call: Call) -> Value:
    name, kind = call.name, _FRAMES.get(module)
    if module.partition(".")[0] not in _LIBRARIES:
        return NotImplemented
    if name == "write_table":
        rows = as_relation(call.arg(0, "table"))
        call.session.write(call.text(1, "where"), call.at, WriteKind.REPLACE, rows, as_files=True)
        return None
    if name in _READS:
        is_named = module == "pyspark.pandas" and name == "read_table"
        rows = call.session.read(call.table(0, *_PATH) if is_named else call.text(0, *_PATH), call.at)
        return (
            _read(kind, rows, is_named or name.endswith(("delta", "parquet")), call) if kind else UnknownValue((rows,))
        )
    if kind is None:
        if name != "from_pandas" or not isinstance(call.arg(0, "df"), LocalFrame):
            return NotImplemented
        frame = call.arg(0, "df")  # An Arrow table cannot be changed, so it is kept as its relation.
        return _without_index(frame, call) if call.kwargs.get("preserve_index") is False else as_relation(frame)
    if name in _CONSTRUCTORS:
        return _constructed(kind, call.arg(0, "data"), call)
    if name == "concat":
        return _concatenated(kind, call.arg(0, "objs", "items"), call)
    if name.startswith(("read_", "scan_", "from_")) or name == "json_normalize":
        return kind(Opaque(derived(call.values).sources, call.at), call)
    if name == "merge" and call.args:
        return call.apply(Method(call.args[0], name), *call.args[1:], **call.kwargs)
    if name == "NamedAgg":
        return call.arg(0, "column"), call.arg(1, "aggfunc")
    return polars_frames.call_function(call) if kind is PolarsFrame else NotImplemented


def _read(kind: type[LocalFrame], rows: Relation, has_schema: bool, call: Call) -> Value:
    if call.kwargs.get("sheet_name", "") is None or isinstance(call.kwargs.get("sheet_name"), list):
        return UnknownValue((rows,))  # A dict of frames.
    frame = kind(rows if has_schema and "version" not in call.kwargs else Opaque((rows,), call.at), call)
    if "index_col" in call.kwargs:
        return frame.not_followed(call)
    chosen = call.kwargs.get("columns")
    if has_schema and chosen is not None:
        return frame.selected(refs(names, call), call) if (names := names_in(chosen)) else frame.not_followed(call)
    return frame


def _constructed(kind: type[LocalFrame], data: Value, call: Call) -> LocalFrame:
    listed = call.kwargs.get("columns", call.kwargs.get("schema", call.arg(1) if kind is PolarsFrame else None))
    sources = derived([data]).sources
    if listed is not None:
        names = names_in(listed)
        return kind(
            declared([(name, None) for name in names], call.at, *sources) if names else Opaque(sources, call.at), call
        )
    if isinstance(data, LocalFrame | Relation):
        return kind(_without_index(data, call), call)
    if isinstance(data, dict | None) and not is_partial(data):
        return kind(declared((), call.at), call).assigned((data or {}).items(), call)
    return kind(from_records(data, call), call)


def _concatenated(kind: type[LocalFrame], frames: Value, call: Call) -> LocalFrame:
    frame = kind(concatenated(frames, call), call)
    has_index = any(getattr(each, "index", ()) != () for each in frames) if isinstance(frames, list | tuple) else False
    return frame.not_followed(call) if has_index or call.kwargs.keys() & {"keys", "join"} else frame


def _without_index(frame: Value, call: Call) -> Relation:
    return frame.without_index(call) if isinstance(frame, PandasFrame) else as_relation(frame)


def _kind_shown_by(call: Call) -> type[LocalFrame] | None:
    """Some calls show an unknown value to be a frame."""
    if call.name == "with_columns":
        return PolarsFrame
    return PandasFrame if call.name in ("rename", "drop") and "columns" in call.kwargs else None


def call_method(receiver: Value, call: Call) -> Value:
    if call.name in TO_PANDAS:
        return PandasFrame(as_relation(receiver), call)
    if isinstance(receiver, UnknownValue) and not receiver.expression and (kind := _kind_shown_by(call)):
        frame = kind(Opaque(receiver.sources, call.at), call)
        return (frame.indexed(None) if isinstance(frame, PandasFrame) else frame).call(call)
    if call.name == "to_lakehouse_table":  # Semantic Link's.
        call.session.write(call.table(0, "name"), call.at, WriteKind.APPEND, _without_index(receiver, call))
        return None
    if call.name not in _WRITES or call.arg(0, *_PATH) is None or call.name == "write_table":
        return NotImplemented
    rows = as_relation(receiver)
    if call.name.endswith("_delta"):
        return write_delta(call.text(0, *_PATH), rows, call)
    if call.name == "to_table":
        call.session.write(call.table(0, *_PATH), call.at, WriteKind.APPEND, _without_index(receiver, call))
    else:
        call.session.write(call.text(0, *_PATH), call.at, WriteKind.REPLACE, rows, as_files=True)
    return None
