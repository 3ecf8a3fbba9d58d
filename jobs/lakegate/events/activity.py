"""The inputs and the outcome of one call of a `Lake`. Every event of a run is built from this alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.results import CheckResult, Edge, Run, Status, TableResult
from lakegate.results.receipt import Disposal, PublicationBlocked, Receipt
from lakegate.wording import counted

_REPLACE_WHERE = "replace_where"


@dataclass(kw_only=True)
class Activity:
    run: Run
    """The run as it was at its start."""
    by: str
    contracts: Mapping[str, Contract]
    """The contracts of the run's tables."""
    reason: str | None = None
    judged_elsewhere: Collection[tuple[str, str]] = ()
    """The table and name of each result that was passed in to the check, and that the next check may lack."""
    inputs: Sequence[Edge] = ()
    result: Run | Receipt | Disposal | None = None
    raised: type[BaseException] | None = None
    """Only the type is kept, because an error's text can quote the caller's code and its values."""
    ended_at: datetime | None = None
    """Set if the events are built long after the run, from the evidence."""

    def end_with(self, error: BaseException) -> None:
        if isinstance(error, PublicationBlocked):
            self.result = error.receipt
        else:
            self.raised = type(error)

    @property
    def table(self) -> str | None:
        """The target table. None for a check, which can have many."""
        return None if self.run.kind == "check" else next(iter(self.contracts))

    @property
    def run_id(self) -> str:
        """The id in the evidence. It differs from the starting id if the batch was revalidated, or is a retry."""
        return (self.result or self.run).run_id

    @property
    def batch_id(self) -> str | None:
        return self.run.parameters.get("batch_id")

    @property
    def receipt(self) -> Receipt | None:
        """The receipt of what this call wrote. None for a recognised retry, which wrote nothing."""
        return self.result if isinstance(self.result, Receipt) and not self.result.already_published else None

    @property
    def is_interrupted(self) -> bool:
        return self.raised is not None and not issubclass(self.raised, Exception)

    @property
    def errors(self) -> tuple[str, ...]:
        if self.raised:
            return (f"The {self.run.kind} run ended with {self.raised.__name__}. Its caller has the message.",)
        return self.result.errors if isinstance(self.result, Run) else ()

    @property
    def status(self) -> Status:
        if isinstance(self.result, Run | Receipt):
            return self.result.status
        return Status.ERROR if self.raised else Status.PASSED

    @property
    def verdicts(self) -> tuple[TableResult, ...]:
        if isinstance(self.result, Run):
            return self.result.tables
        if (receipt := self.receipt) is None:
            return ()
        contract = self.contracts[receipt.table]
        result = TableResult(
            table=receipt.table,
            delta_version=receipt.delta_version,
            contract_version=contract.version,
            contract_hash=contract.hash,
            owner=contract.owner,
            rows=receipt.rows_in,
            checks=tuple(map(_without_condition, receipt.checks)),
        )
        return (result,)


def _without_condition(check: CheckResult) -> CheckResult:
    """Redact the check of a `replace_where` condition, which quotes cell values."""
    if check.name != _REPLACE_WHERE:
        return check
    found = None if check.bad_rows is None else f"{counted(check.bad_rows, 'row')} outside the condition"
    return replace(check, message=found or "the condition could not be applied", expected=None, found=found)
