"""Creates the `Run` at the start of a call, with its id, parameters and versions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from lakegate.caller import notebook_context
from lakegate.contracts import Payload
from lakegate.results import ParentRun, Run
from lakegate.version import __version__

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass(frozen=True)
class RunFactory:
    spark: SparkSession
    payload: Payload
    env: str | None
    trigger: str

    def __call__(
        self,
        kind: str,
        parameters: Mapping[str, Any],
        code_version: str | None = None,
        run_id: str | None = None,
        trigger: str | None = None,
        parent: ParentRun | None = None,
    ) -> Run:
        parameters = {"notebook": notebook_context("currentNotebookName"), **parameters}
        now = datetime.now(UTC)
        return Run(
            run_id=run_id or str(uuid4()),
            kind=str(kind),
            trigger=trigger or self.trigger,
            parent=parent,
            environment=self.env,
            parameters={str(name): str(value) for name, value in parameters.items() if value is not None},
            started_at=now,
            finished_at=now,
            lakegate_version=__version__,
            spark_version=self.spark.version,
            code_version=code_version or self.payload.commit,
            payload_hash=self.payload.hash,
        )
