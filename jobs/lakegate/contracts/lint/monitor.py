"""Checks each contract's `monitor` against its columns."""

from collections.abc import Iterator

from lakegate.contracts.contract import Contract, ExtraColumns
from lakegate.contracts.delivery import is_among
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.monitor import Monitor
from lakegate.results import Finding
from lakegate.wording import did_you_mean


def lint_monitor(metadata: Metadata) -> Iterator[Finding]:
    for table, contract in metadata.contracts.items():
        for key, message in _problems(contract, contract.monitor) if contract.monitor else ():
            at = ("tables", table, "monitor", key)
            yield metadata.finding("invalid-contract", f"{table}: {message}", at, table=table)


def _problems(contract: Contract, monitor: Monitor) -> Iterator[tuple[str, str]]:
    if not monitor.metrics:
        yield "metrics", "the monitor has no metric, so it could never find anything."
    known = (*contract.required_columns, *contract.primary_key, *contract.not_null_columns)
    # A contract that lists no columns leaves them to be found in the table.
    named = [("columns", name) for name in monitor.columns if contract.required_columns]
    named += [("by", monitor.by)] if monitor.by and contract.schema.extra_columns is ExtraColumns.FORBID else []
    for key, name in named:
        if not is_among(name, known):
            advice = did_you_mean(name, known) or " List it under columns."
            yield key, f"the monitor names {name}, which is not in the contract.{advice}"
    for key, name in (("by", monitor.by or ""), *(("columns", each) for each in monitor.columns)):
        if contract.delivery.is_control(name):
            yield key, f"{name} is in control_columns, and a monitor watches only what is stored."
