"""Checks that the contract of each table in scope has the keys that the `completeness` setting asks for."""

from collections.abc import Iterable, Iterator

from lakegate.config.settings import Completeness
from lakegate.contracts import Contract
from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.gate.revisions import Revisions
from lakegate.results import Finding, Severity
from lakegate.wording import listed


def check_completeness(revisions: Revisions, scope: Iterable[str]) -> Iterator[Finding]:
    metadata = revisions.head
    is_strict = metadata.settings.gate.completeness is Completeness.STRICT
    for table in scope:
        if (contract := metadata.contracts.get(table)) is None or (contract.draft and revisions.is_draft(table)):
            continue
        at = ("tables", table)
        for code, lack in _recommended(contract):
            yield metadata.finding(code, f"{table} has no {lack}.", at, Severity.WARNING, table)
        for code, lack in _required_by_strict(contract) if is_strict else ():
            yield metadata.finding(
                code, f"{table} has no {lack}, which `completeness: strict` requires.", at, table=table
            )


def _recommended(contract: Contract) -> Iterator[tuple[str, str]]:
    if not contract.min_rows:
        yield "no-min-rows", "min_rows, so it would pass if it were empty"
    if not (contract.columns or contract.schema.required_columns):
        yield "no-required-columns", "columns or schema.required_columns, so it would pass if it lost a column"


def _required_by_strict(contract: Contract) -> Iterator[tuple[str, str]]:
    for key in ("owner", "description", "version", "primary_key"):
        if not getattr(contract, key):
            yield f"no-{key.replace('_', '-')}", key
    columns = guaranteed_columns(contract).values()
    if untyped := [name for name, column in columns if column.type is None]:
        yield "no-column-types", f"type for {listed(untyped)}"
    elif not columns:
        yield "no-column-types", "columns with types"
    if absent := [key for key in ("freshness_hours", "freshness_column") if not getattr(contract, key)]:
        yield "no-freshness", listed(absent, "or")
    if contract.delivery.mode is None and contract.delivery.due is None:
        yield "no-delivery", "delivery with a mode or a due time"
