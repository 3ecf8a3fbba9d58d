"""The result of a run: a verdict for each check of each table, and what was run on what."""

from datetime import datetime
from typing import Any, Literal, Self

from msgspec import Struct, convert, json

from lakegate.errors import LakegateError
from lakegate.results.monitors import MetricSeries
from lakegate.results.status import Status, worst
from lakegate.wording import counted

Mode = Literal["soft", "hard"]
Role = Literal["checked", "consulted", "input"]
PULL_REQUEST = "pull-request"
"""The trigger of a pull request's check. The run is recorded, and changes nothing else."""


class CheckResult(Struct, frozen=True, kw_only=True):
    name: str
    status: Status
    message: str
    kind: str = ""
    column: str | None = None
    on_fail: str | None = None
    expected: str | None = None
    found: str | None = None
    bad_rows: int | None = None
    rows_looked_at: int | None = None
    value: float | None = None
    """The one number that a table check compared."""
    reused: bool = False
    """Whether the result uses, in whole or in part, metrics that an earlier run cached."""


class Edge(Struct, frozen=True, kw_only=True):
    """One input of a table's checks or of its publication."""

    source: str
    version: int | None = None
    how: Literal["pinned", "observed", "declared"]
    role: Role = "input"


class TableResult(Struct, frozen=True, kw_only=True):
    table: str
    batch_id: str | None = None
    """Of a publication or a replay."""
    delta_version: int | None = None
    contract_version: str | None = None
    contract_hash: str | None = None
    owner: str | None = None
    rows: int | None = None
    checks: tuple[CheckResult, ...] = ()
    inputs: tuple[Edge, ...] = ()
    quarantine: str | None = None
    """Where the bad rows are, if any were put there by this run or an earlier one."""
    seconds: float = 0.0
    series: tuple[MetricSeries, ...] = ()
    """The recent days of each metric that a monitor watches, in a check."""

    @property
    def status(self) -> Status:
        return worst(check.status for check in self.checks)


class ParentRun(Struct, frozen=True, kw_only=True):
    """The orchestrator's run that started a check or a publication."""

    provider: str
    pipeline: str
    run_id: str


class Run(Struct, frozen=True, kw_only=True):
    run_id: str
    kind: str = "check"
    trigger: str = "manual"
    parent: ParentRun | None = None
    environment: str | None = None
    parameters: dict[str, str] = {}
    started_at: datetime
    finished_at: datetime
    lakegate_version: str = ""
    spark_version: str | None = None
    code_version: str | None = None
    payload_hash: str | None = None
    tables: tuple[TableResult, ...] = ()
    errors: tuple[str, ...] = ()
    """What went wrong outside any one check, such as evidence that could not be written."""

    @property
    def status(self) -> Status:
        return Status.ERROR if self.errors else worst(table.status for table in self.tables)

    def exit_code(self, mode: Mode) -> int:
        return self.status.exit_code if mode == "hard" else 0

    def raise_for_status(self) -> None:
        """Raise `ChecksFailed` if a check failed or had no verdict."""
        if self.status.blocks:
            raise ChecksFailed(self)

    def to_dict(self) -> dict[str, Any]:
        fields = json.decode(json.encode(self))
        for table, table_fields in zip(self.tables, fields["tables"], strict=True):
            table_fields["status"] = table.status.value
        return {"format": 1, "run_id": self.run_id, "status": self.status.value, **fields}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        return convert(fields, cls)


class ChecksFailed(LakegateError):
    """A run has checks that failed or had no verdict. `run` is the whole result."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.exit_code = run.status.exit_code
        problems = [*run.errors] + [
            f"{table.table}, {check.name} ({check.status}): {check.message}"
            for table in run.tables
            for check in table.checks
            if check.status.blocks
        ]
        lines = "".join(f"\n  {problem}" for problem in problems[:20])
        super().__init__(f"Run {run.run_id} has {counted(len(problems), 'problem')}:{lines}")
