"""A private copy of the caller's Spark session.

It shares the caller's cluster, catalog and credentials, but has its own settings and views. That is how results come
out the same whatever the caller has set, without anything of the caller's being changed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Self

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
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.sources.partitionOverwriteMode": "static",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.variable.substitute": "false",
    "spark.databricks.delta.schema.autoMerge.enabled": "false",
    "spark.databricks.delta.stalenessLimit": "0",
}
MOST_ROWS_TO_BROADCAST = 200_000


class Held(NamedTuple):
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


class Workbench:
    def __init__(self, parent: SparkSession, timezone: str = "UTC") -> None:
        # `newSession()` would lose what the caller set at run time: credentials, functions and the current schema.
        self.session = type(parent)(parent.sparkContext, parent._jsparkSession.cloneSession())
        self._held: list[Any] = []
        for key in (COMMIT_METADATA, TRANSACTION_ID, TRANSACTION_VERSION):
            self.session.conf.unset(key)
        self.configure(_SETTINGS | {"spark.sql.session.timeZone": timezone})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._held:
            self._held.pop().unpersist(False)

    def fork(self, timezone: str | None = None) -> Workbench:
        """A workbench that starts with this one's views and settings."""
        return Workbench(self.session, timezone or self.session.conf.get("spark.sql.session.timeZone") or "UTC")

    def configure(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            self.session.conf.set(key, value)

    def sql(self, query: str) -> DataFrame:
        return self.session.sql(query)

    def define(self, view: str, query: str | DataFrame) -> None:
        (self.sql(query) if isinstance(query, str) else adopt(query, self.session)).createOrReplaceTempView(view)

    def only_row(self, query: str) -> tuple[Any, ...]:
        """The row of a query that aggregates."""
        [row] = self.sql(query).collect()
        return tuple(row)

    def hold(self, frame: DataFrame) -> Held:
        """Evaluate a DataFrame once, onto the executors. Losing one is then an error, never a second evaluation."""
        held = frame.localCheckpoint(eager=False)
        plan = held._jdf.queryExecution().logical()
        self._held.append(plan.rdd())
        # Spark 3.5 cannot join two sets of held rows on a column that one took from the other, unless it has a new id.
        return Held(frame_of(plan.newInstance(), frame.sparkSession), plan.rdd().count())

    def hold_as(self, view: str, frame: DataFrame) -> int:
        """Hold rows as a view that is joined to others, and count them."""
        held = self.hold(frame)
        self.define(view, held.frame.hint("broadcast") if held.rows <= MOST_ROWS_TO_BROADCAST else held.frame)
        return held.rows
