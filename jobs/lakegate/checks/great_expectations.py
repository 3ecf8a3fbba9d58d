"""Runs one expectation on Great Expectations' own Spark engine.

It is given our session and no data context, so it never starts or stops Spark, writes no file and sends no telemetry.
"""

from __future__ import annotations

import json
import sys
from decimal import Decimal
from numbers import Real
from threading import Lock
from typing import TYPE_CHECKING, Any

from lakegate.checks.kinds.expectation import ExpectationResult
from lakegate.checks.metrics import Expectation
from lakegate.checks.plan import CannotCheck
from lakegate.errors import require_extra
from lakegate.lakehouse.jvm.read_only import RefusedSql, require_read_only
from lakegate.lakehouse.spark_errors import describe
from lakegate.wording import did_you_mean

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_NO_ROWS = {"result_format": "BASIC", "partial_unexpected_count": 0}
_IMPORTING = Lock()


def run_expectation(expectation: Expectation, frame: DataFrame) -> ExpectationResult:
    require_extra("gx", "great_expectations", "An `expectation:` check")
    # Its modules import one another in circles, which two threads cannot do at once.
    with _IMPORTING:
        from great_expectations.core.batch import Batch
        from great_expectations.execution_engine import SparkDFExecutionEngine
        from great_expectations.validator.validator import Validator

    configuration = _configured(expectation)
    engine = SparkDFExecutionEngine(spark=frame.sparkSession, persist=False)
    if condition := _filter_of(configuration, engine):
        # A filter may be parsed under the caller's settings, which fill ${env:NAME} in, even between quotes.
        if "${" in condition:
            raise RefusedSql("a row_condition may not hold ${, which Spark takes for a variable")
        require_read_only(condition, expectation.views)
    validator = Validator(execution_engine=engine, batches=[Batch(data=frame)])
    validator.metrics_calculator.show_progress_bars = False
    [result] = validator.graph_validate([configuration], {"catch_exceptions": True})
    if failure := _failure(result.exception_info or {}):
        raise CannotCheck(f"{expectation.name} could not be evaluated. {describe(Exception(failure))}")
    observed = result.result.get("observed_value")
    is_number = isinstance(observed, Real | Decimal) and not isinstance(observed, bool)
    counts = (result.result.get("unexpected_count"), result.result.get("element_count"))
    return ExpectationResult(bool(result.success), float(observed) if is_number else None, *counts)


def is_built_in(name: str) -> bool:
    """Without importing it, which takes seconds: nobody can have registered an expectation before that."""
    registry = sys.modules.get("great_expectations.expectations.registry")
    if registry is None or name not in registry.list_registered_expectation_implementations():
        return True
    return str(registry.get_expectation_impl(name).__module__).startswith("great_expectations.")


def _configured(expectation: Expectation) -> Any:
    from great_expectations.expectations import registry

    # The others run SQL of their own, past the proof that a check only reads.
    known = [name for name in registry.list_registered_expectation_implementations() if _runs_no_sql(name)]
    if expectation.name not in known:
        raise CannotCheck(f"Lakegate cannot run {expectation.name}.{did_you_mean(expectation.name, known)}")
    kwargs = json.loads(expectation.kwargs_json) | {"result_format": _NO_ROWS}
    try:
        return registry.get_expectation_impl(expectation.name)(**kwargs).configuration
    except ValueError as error:
        raise CannotCheck(f"Its kwargs are refused: {' '.join(str(error).split())[:300]}") from None


def _filter_of(configuration: Any, engine: Any) -> str | None:
    """The SQL that the engine will make of the row condition, in whichever form that was given."""
    from great_expectations.expectations.row_conditions import PassThroughCondition, deserialize_row_condition

    condition = deserialize_row_condition(configuration.kwargs.get("row_condition"))
    if isinstance(condition, PassThroughCondition):
        return str(condition.pass_through_filter)
    if condition is None or isinstance(condition, str):
        return condition
    return str(engine.condition_to_filter_clause(condition))


def _runs_no_sql(name: str) -> bool:
    return name.startswith("expect_") and "query" not in name


def _failure(exception_info: dict[str, Any]) -> str | None:
    """There is one report for the expectation, or one for each of its metrics that failed."""
    reports = [exception_info] if "raised_exception" in exception_info else exception_info.values()
    return next((str(report["exception_message"]) for report in reports if report["raised_exception"]), None)
