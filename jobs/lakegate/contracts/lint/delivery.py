"""Checks that each contract's `delivery` has what its mode needs."""

from collections.abc import Iterator

from lakegate.contracts.contract import Contract
from lakegate.contracts.delivery import CHANGE_MODES, HistoryColumns, WriteMode, is_among
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.rule_columns import columns_in
from lakegate.contracts.sql import parse_condition
from lakegate.results import Finding
from lakegate.wording import did_you_mean, listed

_Problem = tuple[str, str]
"""A key of `delivery`, and what is wrong with it."""


def lint_delivery(metadata: Metadata) -> Iterator[Finding]:
    for table, contract in metadata.contracts.items():
        for problems in (_mode_problems, _delete_problems, _control_problems, _history_problems):
            for key, message in problems(contract):
                at = ("tables", table, "delivery", key)
                yield metadata.finding("invalid-contract", f"{table}: {message}", at, table=table)


def _mode_problems(contract: Contract) -> Iterator[_Problem]:
    delivery = contract.delivery
    if delivery.mode in CHANGE_MODES and not contract.primary_key:
        yield "mode", f"{'a merge' if delivery.mode is WriteMode.MERGE else 'scd2'} needs a primary_key."
    if delivery.mode is WriteMode.SCD2 and len(delivery.sequence_by) != 1:
        yield "sequence_by" if delivery.sequence_by else "mode", "scd2 needs one column in sequence_by."


def _delete_problems(contract: Contract) -> Iterator[_Problem]:
    delivery = contract.delivery
    if delivery.delete_when is None:
        return
    if delivery.mode not in (None, *CHANGE_MODES):
        yield "delete_when", f"only merge and scd2 delete rows, and the mode is {delivery.mode}."
    try:
        if parse_condition(delivery.delete_when).has_subquery:
            raise ValueError("it may name only the batch's own columns")
    except ValueError as error:
        yield "delete_when", f"delete_when cannot run: {error}."
        return
    known = (
        *(*contract.required_columns, *contract.primary_key, *contract.not_null_columns),
        *(*delivery.control_columns, *delivery.sequence_by, *delivery.volatile_columns),
    )
    for name in sorted(columns_in(delivery.delete_when)):
        if not is_among(name, known):
            advice = did_you_mean(name, known) or " List it in control_columns, or under columns if it is stored."
            yield "delete_when", f"delete_when names {name}, which is not in the contract.{advice}"


def _control_problems(contract: Contract) -> Iterator[_Problem]:
    delivery = contract.delivery
    stored = {
        "the primary_key": contract.primary_key,
        "partition_by": delivery.partition_by,
        "the freshness_column": (contract.freshness_column or "",),
        # scd2 keeps the sequence in valid_from.
        "sequence_by": () if delivery.mode is WriteMode.SCD2 else delivery.sequence_by,
    }
    for role, names in stored.items():
        if both := list(filter(delivery.is_control, names)):
            yield "control_columns", f"{role} must be stored, so {listed(both)} cannot be in control_columns."


def _history_problems(contract: Contract) -> Iterator[_Problem]:
    delivery = contract.delivery
    if delivery.history != HistoryColumns() and delivery.mode is not WriteMode.SCD2:
        yield "history", "only scd2 has history columns."
    if len({name.lower() for name in delivery.history.names}) < len(delivery.history.names):
        yield "history", "each history column needs a name of its own."
    for name in delivery.history_columns:
        if is_among(name, contract.primary_key):
            yield "mode", f"in scd2 the primary_key is that of the current rows, so leave {name} out of it."
        elif delivery.is_control(name) or (
            name != delivery.history.valid_from and is_among(name, delivery.sequence_by)
        ):
            yield "history", f"scd2 writes {name} itself. Give that history column another name."
