"""The `write=` mode: passes the accepted rows to the caller's function, and adds metadata to its commits."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.jvm.thread_metadata import thread_commit_metadata
from lakegate.publishing.attempt import CUSTOM
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.modes.base import Destination, WriteStrategy

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

WriteFunction = Callable[["DataFrame"], object]


@dataclass(frozen=True, kw_only=True)
class Custom(WriteStrategy):
    mode = CUSTOM

    function: WriteFunction
    sessions: tuple[SparkSession, ...]
    """The sessions that the function may write with. It receives its rows in the first."""

    def staying(self, session: IsolatedSession, landing: DataFrame, table: DataFrame) -> None:
        return None

    def commit(self, session: IsolatedSession, rows: DataFrame, to: Destination, metadata: CommitMetadata) -> None:
        with ExitStack() as stack:
            for spark in self.sessions:
                stack.enter_context(thread_commit_metadata(spark, str(metadata)))
            self.function(adopt(rows, self.sessions[0]))
