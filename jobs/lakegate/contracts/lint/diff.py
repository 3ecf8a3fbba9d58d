"""Checks each contract's `diff` against its columns."""

from collections.abc import Iterator

from lakegate.contracts.contract import Contract
from lakegate.contracts.delivery import is_among
from lakegate.contracts.metadata import Metadata
from lakegate.results import Finding

_LEAST_TOLERANCE, _MOST_TOLERANCE = 1e-18, 1e18


def lint_diff(metadata: Metadata) -> Iterator[Finding]:
    for table, contract in metadata.contracts.items():
        for key, message in _problems(contract):
            yield metadata.finding(
                "invalid-contract", f"{table}: {message}", ("tables", table, "diff", key), table=table
            )


def _problems(contract: Contract) -> Iterator[tuple[str, str]]:
    types = {name.lower(): column.type for name, column in contract.columns.items()}
    for name in contract.diff.ignore:
        if is_among(name, contract.primary_key):
            yield "ignore", f"{name} is in the primary_key, by which rows are matched, so it cannot be ignored."
    for name in contract.diff.unordered:
        if (declared := types.get(name.lower())) and declared.name != "array":
            yield "unordered", f"{name} is {declared}, and only an array has an order."
    for key in ("absolute", "relative"):
        for name, tolerance in getattr(contract.diff, key).items():
            declared = types.get(name.lower())
            if tolerance and not _LEAST_TOLERANCE <= float(tolerance) < (1 if key == "relative" else _MOST_TOLERANCE):
                yield key, f"the {key} tolerance of {name} must be positive{', and below 1' * (key == 'relative')}."
            elif is_among(name, contract.primary_key):
                yield key, f"{name} is in the primary_key, which is matched exactly."
            elif declared and not (declared.is_float or declared.is_exact_number or declared.name == "struct"):
                yield key, f"{name} is {declared}, and a tolerance is for numbers."
