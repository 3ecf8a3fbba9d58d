"""Spark's errors in words that hold no cell value, but do name files, columns and constraints."""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lakegate.contracts.sql_redaction import UNREADABLE_VALUE
from lakegate.errors import LakegateError

# These are raised while a query is read and resolved, so they can only quote the query and the schema.
_ABOUT_THE_QUERY = re.compile(
    r"\s*\[(UNRESOLVED_|AMBIGUOUS_|DATATYPE_MISMATCH|PARSE_|FIELD_NOT_FOUND|TABLE_OR_VIEW_NOT_FOUND|WRONG_NUM_ARGS"
    r"|MISSING_AGG|MISSING_GROUP|NESTED_AGG|INVALID_WHERE|INVALID_EXTRACT|PATH_NOT_FOUND"
    r"|UNSUPPORTED_SUBQUERY|DELTA_INVALID_CHARACTERS|DELTA_UNSUPPORTED_DATA_TYPES|COLUMN_ALREADY_EXISTS)"
)
# The literals of a `where` or `replace_where` condition are cell values.
_EXPRESSION = re.compile(r'".*?"(?= due to data type mismatch)', re.DOTALL)
# Only at the start, or after one of Spark's own classes: a user's own error may put a value in brackets too.
_CONDITION = re.compile(r"(?:\A\s*|\b(?:org\.apache\.spark|io\.delta)\.[\w.]+: )\[([A-Z][A-Z0-9_.]+)\]")
_JAVA_ERROR = re.compile(r"\b(?:java|org|io|com|scala)\.[\w.]+\.(\w+(?:Exception|Error))\b")
_NAMING_PARAMETERS = {
    **dict.fromkeys(("path", "file", "filePath"), "file"),
    **dict.fromkeys(("column", "columnName", "colName", "fieldName", "currentField"), "column"),
    **dict.fromkeys(("tableName", "relationName"), "table"),
    "constraintName": "constraint",
    "targetType": "type",
}
# These have no parameters, and start with the name.
_NAMING_MESSAGES = {
    "constraint": re.compile(r"DeltaInvariantViolationException: (?:\[\w+\] )?CHECK constraint (\w+) "),
    "column": re.compile(r"DeltaInvariantViolationException: (?:\[\w+\] )?NOT NULL constraint .* column: (.+)\.\s*$"),
    "file": re.compile(
        r"(?:\w*FileNotFoundException: File|RuntimeException:) (\w+:/.+?) (?:does not exist|is not a Parquet)"
    ),
}
_LOST_CHECKPOINT = re.compile(r"CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND|Checkpoint block rdd_\w+ not found")
KEEPS_EXECUTORS = "spark.dynamicAllocation.preventShutdownExecutorWithCache"
SHOW_ERRORS = "LAKEGATE_SHOW_SPARK_ERRORS"
"""With this variable set, Spark's whole error is printed. It is still kept out of messages, which are recorded."""
_MOST_CAUSES = 10
_QUERY_LOGGERS = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")


class SparkFailed(LakegateError):
    pass


def describe(error: BaseException) -> str:
    """One sentence. Spark's own text is left out unless it is known to be about the query alone."""
    if isinstance(error, LakegateError):
        return str(error)
    if os.environ.get(SHOW_ERRORS, "").strip().lower() in ("1", "true"):
        traceback.print_exception(error)
    text = str(error)
    if _LOST_CHECKPOINT.search(text):
        return (
            "An executor that held materialized rows was released or lost. It is safe to run this again. "
            f"If it recurs, set the Spark property {KEEPS_EXECUTORS} to true."
        )
    if _ABOUT_THE_QUERY.match(text):
        text = _EXPRESSION.sub("an expression", text, count=1)
        return re.split(r"\n| SQLSTATE|; line \d", text.strip())[0][:400].rstrip(";. ") + "."
    if function := re.search(rf"\b(to_number|to_binary) {UNREADABLE_VALUE}", text):
        return f"{function[0]}. Use try_{function[1]} to take such a value for null."
    cause = _CONDITION.search(text) or _JAVA_ERROR.search(text)
    name = cause[1] if cause else type(error).__name__
    about = ", ".join(f"{kind} {each}" for kind, each in _names_in(error).items())
    left_out = f"Its message may quote data, so it is left out. {SHOW_ERRORS}=1 prints it."
    return f"Spark failed with {name}{f' ({about})' if about else ''}. {left_out}"


def _names_in(error: BaseException) -> dict[str, str]:
    """The files, columns and constraints that Spark's error and its causes name."""
    names: dict[str, str] = {}
    cause: Any = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
    for _ in range(_MOST_CAUSES):
        if cause is None:
            break
        with suppress(Exception):  # Only Spark's own errors have parameters.
            for key, value in dict(cause.getMessageParameters()).items():
                if key in _NAMING_PARAMETERS:
                    names.setdefault(_NAMING_PARAMETERS[key], value)
        with suppress(Exception):
            described = f"{cause.getClass().getSimpleName()}: {cause.getMessage()}"
            for kind, pattern in _NAMING_MESSAGES.items():
                if found := pattern.match(described):
                    names.setdefault(kind, found[1])
        try:
            cause = cause.getCause()
        except Exception:
            break
    return {kind: name[:300] for kind, name in names.items()}


@contextmanager
def redact_spark_errors(doing: str) -> Iterator[None]:
    """Around the caller's own code, whose errors are the caller's to see unless they are Spark's."""
    try:
        with _unlogged():
            yield
    except Exception as error:
        if not type(error).__module__.startswith(("pyspark", "py4j", "delta")):
            raise
        raise SparkFailed(f"Could not {doing}. {describe(error)}") from None


@contextmanager
def redact_errors(doing: str) -> Iterator[None]:
    """Replace any error that is not Lakegate's own with one that is safe to show."""
    try:
        with _unlogged():
            yield
    except LakegateError:
        raise
    except Exception as error:
        raise SparkFailed(f"Could not {doing}. {describe(error)}") from None


@contextmanager
def _unlogged() -> Iterator[None]:
    """PySpark 4 logs each failed query's error, cell values and all, before it raises it."""
    pyspark_logging = sys.modules.get("pyspark.logger")
    loggers = [pyspark_logging.PySparkLogger.getLogger(name) for name in _QUERY_LOGGERS] if pyspark_logging else []

    def drop(_: object) -> bool:
        return False

    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
