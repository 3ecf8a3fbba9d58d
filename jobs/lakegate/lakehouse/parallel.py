"""Runs Spark work on a few threads at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from operator import call
from typing import TYPE_CHECKING, TypeVar

from lakegate.lakehouse.jvm.session import as_active

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 4
# Fabric shows and cancels a cell's jobs by these, and Spark keeps them per thread.
_JOB_PROPERTIES = ("spark.jobGroup.id", "spark.job.description", "spark.job.interruptOnCancel", "spark.scheduler.pool")


def parallel_map(spark: SparkSession, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on a few threads, whose Spark jobs belong to the caller's job group."""
    items = list(items)
    if len(items) < 2:
        return list(map(work, items))
    with _threads(spark) as pool:
        return list(pool.map(partial(_in_session, spark, work), items))


@contextmanager
def meanwhile(spark: SparkSession, work: Callable[[], object] | None) -> Iterator[None]:
    """Does work that only saves time later on another thread, and waits for it at the end. Its errors are ignored."""
    with _threads(spark) as pool:
        if work:
            pool.submit(_in_session, spark, call, work)
        yield


def _threads(spark: SparkSession) -> ThreadPoolExecutor:
    context = spark.sparkContext
    properties = {key: value for key in _JOB_PROPERTIES if (value := context.getLocalProperty(key)) is not None}

    def inherit_properties() -> None:
        for key, value in properties.items():
            context.setLocalProperty(key, value)

    return ThreadPoolExecutor(_THREADS, "lakegate", inherit_properties)


def _in_session(spark: SparkSession, work: Callable[[Item], Result], item: Item) -> Result:
    # A new thread has no active session, and Spark 3.5 then overlooks Delta's catalog.
    with as_active(spark):
        return work(item)
