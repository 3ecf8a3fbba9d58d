"""Takes a pandas, Polars or Arrow table as a batch, in the types that its contract or its table gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import methodcaller
from typing import TYPE_CHECKING, Any, NamedTuple

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.contracts.file_format import FileFormat
from lakegate.errors import UsageError
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.jvm.arrow_tables import from_arrow
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.attempt import CUSTOM
from lakegate.publishing.conversion import from_float
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.quarantine.schema import refuse_repeated

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_WIDE_DECIMAL = DataType("decimal", 38, 18)


def require_table(given: object) -> None:
    """Raises unless it is something that `as_spark` takes."""
    library, name = _class_of(given)
    if hasattr(given, "sparkSession") or (library, name) in _TO_ARROW:
        return
    advice = {
        "str": " The DataFrame comes first, and then the table's name.",
        "LazyFrame": " Call its collect().",
    }.get(name, " Convert it with df.to_spark()." if library == "pyspark" else "")
    described = name if library == "builtins" else f"{library} {name}"
    raise UsageError(f"A batch is a Spark, pandas or Polars DataFrame or an Arrow table, not a {described}.{advice}")


class SparkBatch(NamedTuple):
    frame: DataFrame
    write: WriteStrategy
    unconverted: DataFrame | None = None
    """A local table in its own types, which do not depend on the contract of the day."""


def as_batch(
    session: IsolatedSession,
    given: Any,
    contract: Contract,
    write: WriteStrategy,
    stored: Callable[[], TableSchema | None],
) -> SparkBatch:
    """`stored` gives the table's columns, if there is a table."""
    if hasattr(given, "sparkSession"):
        return SparkBatch(given, write)
    table = None if write.overwrite_schema or write.mode == CUSTOM else stored()
    frame = _from_local(session, given)
    return SparkBatch(_converted(frame, contract, table), replace(write, is_local=True), frame)


def as_spark(session: IsolatedSession, given: Any, contract: Contract) -> DataFrame:
    return given if hasattr(given, "sparkSession") else _converted(_from_local(session, given), contract, None)


def _from_local(session: IsolatedSession, given: Any) -> DataFrame:
    with redact_errors("convert the batch"):
        return _from_arrow(session, _TO_ARROW[_class_of(given)](given))


def _converted(frame: DataFrame, contract: Contract, table: TableSchema | None) -> DataFrame:
    """A column that cannot take its type without a loss keeps its own, and is then refused by name or row by row."""
    wanted = {name.lower(): each for name, each in (table.columns if table else {}).items()}
    wanted |= {name.lower(): column.type for name, column in contract.columns.items() if column.type}
    with redact_errors("convert the batch"):
        casts = {
            name: list(_casts(identifier(name), data_type, wanted.get(name.lower())))
            for name, data_type in TableSchema.from_spark(frame.schema).columns.items()
        }
        tests = [f"bool_and({cast.is_exact}) IS NOT FALSE" for each in casts.values() for cast in each]
        verdicts = iter(frame.selectExpr(*tests).collect()[0] if tests else ())
        exact = {name: [cast.sql for cast in each if next(verdicts)] for name, each in casts.items()}
        return frame.selectExpr(*(f"{[*each, identifier(n)][0]} AS {identifier(n)}" for n, each in exact.items()))


class _Cast(NamedTuple):
    sql: str
    is_exact: str


def _casts(value: str, given: DataType, wanted: DataType | None) -> Iterator[_Cast]:
    """The conversions to try, the best first. Those that `publish` makes of any batch are left to it."""
    if wanted is None:
        # These libraries leave a time without a zone unless they are told otherwise, where Spark gives it one.
        wanted = DataType("timestamp") if given.name == "timestamp_ntz" else given
    if given.widens_to(wanted) or (given.is_exact_number and wanted.is_exact_number):
        return
    if given.name == "string" and not wanted.children:
        sql = parsed(value, wanted, FileFormat())
        yield _Cast(sql, f"{value} IS NULL OR {value} = '' OR {sql} IS NOT NULL")
    elif given.is_float and wanted.is_exact_number:
        # pandas turns integers into floats as soon as one is missing. Held rows in a wide decimal can be replayed
        # together with those of batches that had none missing.
        for data_type in (wanted, _WIDE_DECIMAL):
            sql, _, is_exact = from_float(value, given, data_type)
            yield _Cast(sql, str(is_exact))
    elif given.is_float and wanted.is_float:
        sql = f"try_cast({value} AS {wanted})"
        yield _Cast(sql, f"{value} <=> try_cast(CAST({sql} AS STRING) AS {given})")
    elif (given.is_time and wanted.is_time) or (
        given.name in INTEGER_BITS and (wanted.is_float or wanted.name in ("string", "boolean"))
    ):
        sql = f"try_cast({value} AS {wanted})"
        yield _Cast(sql, f"{value} <=> try_cast({sql} AS {given})")
    # The type of a column with no values is the library's guess, such as floats from `read_csv`.
    yield _Cast(f"CAST(NULL AS {wanted})", f"{value} IS NULL")


def _from_arrow(session: IsolatedSession, table: Any) -> DataFrame:
    import pyarrow
    from pyspark.sql.pandas.types import from_arrow_schema

    refuse_repeated(table.column_names)
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns[name] = column.cast(_spark_type(column.type))
            from_arrow_schema(pyarrow.schema([(name, columns[name].type)]))
        except (pyarrow.ArrowException, TypeError):
            raise UsageError(f"Spark has no type that holds the values of {name} ({column.type}). Cast it.") from None
    table = pyarrow.table(columns)
    return from_arrow(session.spark, table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))


def _spark_type(given: Any) -> Any:
    """The Arrow type that Spark takes for the same values."""
    import pyarrow

    kind = str(given).partition("<")[0].partition("[")[0]
    if kind == "dictionary":
        return _spark_type(given.value_type)
    if kind == "timestamp":
        return pyarrow.timestamp("us", given.tz)
    if kind in ("list", "large_list", "fixed_size_list"):
        return pyarrow.list_(_spark_type(given.value_type))
    if kind == "map":
        return pyarrow.map_(_spark_type(given.key_type), _spark_type(given.item_type))
    if kind == "struct":
        return pyarrow.struct([(field.name, _spark_type(field.type)) for field in given])
    wider = {"uint8": "int16", "uint16": "int32", "uint32": "int64", "uint64": "int64", "date64": "date32"}
    plain = wider.get(kind, kind.removeprefix("large_").removesuffix("_view"))
    return given if plain == kind else pyarrow.type_for_alias(plain)


def _pandas_to_arrow(frame: Any) -> Any:
    """An index that has a name is a column, as after `groupby`."""
    import pyarrow

    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame.columns])
    columns = []
    for name, column in frame.items():
        try:
            columns.append(pyarrow.array(column, from_pandas=True))
        except (pyarrow.ArrowException, OverflowError):  # Arrow's own message quotes the value.
            raise UsageError(f"The values of {name} are not all of one type that Spark has. Cast it.") from None
    return pyarrow.table(columns, names=list(map(str, frame.columns)))


def _class_of(given: object) -> tuple[str, str]:
    return type(given).__module__.partition(".")[0], type(given).__name__


_TO_ARROW: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("pandas", "DataFrame"): _pandas_to_arrow,
    ("polars", "DataFrame"): methodcaller("to_arrow"),
    ("pyarrow", "Table"): lambda table: table,
}
