"""A private copy of the caller's Spark session.

It shares the caller's cluster, catalog and credentials, but has its own settings and views. That is how results come
out the same whatever the caller has set, without anything of the caller's being changed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

COMMIT_METADATA = "spark.databricks.delta.commitInfo.userMetadata"
SKIP_EMPTY_COMMITS = "spark.databricks.delta.skipRecordingEmptyCommits"
TRANSACTION_ID = "spark.databricks.delta.write.txnAppId"
TRANSACTION_VERSION = "spark.databricks.delta.write.txnVersion"

_SETTINGS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "false",
    # The JVM only interprets a larger method, which many rules in one filter can add up to.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    # Spark 4 otherwise knows few encodings, and fails on a bad byte without naming its file.
    "spark.sql.legacy.codingErrorAction": "true",
    "spark.sql.legacy.javaCharsets": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    # Files by other writers do not say which calendar they use, and all of them use today's.
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.sources.partitionOverwriteMode": "static",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.variable.substitute": "false",
    "spark.databricks.delta.schema.autoMerge.enabled": "false",
    "spark.databricks.delta.stalenessLimit": "0",
}
MOST_ROWS_TO_BROADCAST = 200_000


class Materialized(NamedTuple):
    frame: DataFrame
    rows: int


def adopt(frame: DataFrame, session: SparkSession) -> DataFrame:
    """The same rows as a DataFrame of another session, with no view left in either."""
    return frame if frame.sparkSession is session else frame_of(frame._jdf.queryExecution().analyzed(), session)


def frame_of(plan: Any, session: SparkSession) -> DataFrame:
    from pyspark.sql import DataFrame

    # Spark 4 moved the class.
    package = "org.apache.spark.sql" + ("" if session.version.startswith("3.") else ".classic")
    return DataFrame(getattr(session._jvm, f"{package}.Dataset").ofRows(session._jsparkSession, plan), session)


@contextmanager
def as_active(spark: Any) -> Iterator[None]:
    """Spark's parser and parts of Delta follow the settings of the JVM thread's active session, whichever was asked."""
    from py4j.clientserver import ClientServer

    # Unless each Python thread has one JVM thread, the caller's session could not be put back for certain.
    if not isinstance(spark.sparkContext._gateway, ClientServer):
        yield
        return
    sessions = getattr(spark._jvm, "org.apache.spark.sql.SparkSession")
    before = sessions.getActiveSession()
    sessions.setActiveSession(spark._jsparkSession)
    try:
        yield
    finally:
        sessions.setActiveSession(before.get()) if before.isDefined() else sessions.clearActiveSession()


class IsolatedSession:
    def __init__(self, parent: SparkSession, timezone: str = "UTC") -> None:
        # `newSession()` would lose what the caller set at run time: credentials, functions and the current schema.
        self.spark = type(parent)(parent.sparkContext, parent._jsparkSession.cloneSession())
        self._materialized: list[Any] = []
        for key in (COMMIT_METADATA, TRANSACTION_ID, TRANSACTION_VERSION):
            self.spark.conf.unset(key)
        self.configure(_SETTINGS | {"spark.sql.session.timeZone": timezone})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._materialized:
            self._materialized.pop().unpersist(False)

    def fork(self, timezone: str | None = None) -> IsolatedSession:
        """A session that starts with this one's views and settings."""
        return IsolatedSession(self.spark, timezone or self.spark.conf.get("spark.sql.session.timeZone") or "UTC")

    def configure(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            self.spark.conf.set(key, value)

    def sql(self, query: str) -> DataFrame:
        return self.spark.sql(query)

    def define(self, view: str, query: str | DataFrame) -> None:
        (self.sql(query) if isinstance(query, str) else adopt(query, self.spark)).createOrReplaceTempView(view)

    def view(self, frame: DataFrame) -> str:
        """A name by which SQL can refer to a DataFrame, and which nothing else has."""
        self.define(name := f"lakegate_{uuid4().hex}", frame)
        return name

    def only_row(self, query: str) -> tuple[Any, ...]:
        """The row of a query that aggregates."""
        [row] = self.sql(query).collect()
        return tuple(row)

    def materialize(self, frame: DataFrame) -> Materialized:
        """Evaluate a DataFrame once, onto the executors. Losing one is then an error, never a second evaluation."""
        checkpointed = frame.localCheckpoint(eager=False)
        plan = checkpointed._jdf.queryExecution().logical()
        self._materialized.append(plan.rdd())
        # Spark 3.5 cannot join two checkpoints on a column that one took from the other, unless it has a new id.
        return Materialized(frame_of(plan.newInstance(), frame.sparkSession), plan.rdd().count())

    def materialize_as(self, view: str, frame: DataFrame) -> int:
        """Materialize rows as a view that is joined to others, and count them."""
        checkpointed = self.materialize(frame)
        self.define(
            view,
            checkpointed.frame.hint("broadcast") if checkpointed.rows <= MOST_ROWS_TO_BROADCAST else checkpointed.frame,
        )
        return checkpointed.rows
