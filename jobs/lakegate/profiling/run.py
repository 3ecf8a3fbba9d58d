"""`profile`: pins each table, measures it, and drafts its contract. It writes nothing to the lakehouse."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.contracts.file_format import FileType, parse_encoding
from lakegate.contracts.writing import registry_yaml
from lakegate.errors import UsageError
from lakegate.lakehouse.folders.folder import FolderContract
from lakegate.lakehouse.folders.malformed_rows import losses
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.snapshots import Snapshot, pin
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.profiling.draft import draft_contract
from lakegate.profiling.facts import TableFacts
from lakegate.profiling.metrics import measure_table
from lakegate.profiling.text_types import is_header
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_HEADING = "A draft: it says what the data is today. Keep what should stay true, and add an owner and a version."
_VALUES_HEADING = "Its ranges and lists are values from the data. Read them before you commit this."
_NO_HEADER = "Its first line may be data, so its columns are not named. If that is a header, use --show-values."


def profile(lakehouse: Lakehouse, tables: list[str], *, show_values: bool = False, encoding: str | None = None) -> str:
    names = list(dict.fromkeys(map(lakehouse.resolver.named, tables)))
    if not names:
        raise UsageError("Name at least one table or Files/ folder to profile.")
    now = datetime.now(UTC)
    with IsolatedSession(lakehouse.spark) as session:
        expected = {name: _expected(lakehouse.contracts.get(name, Contract()), encoding) for name in names}
        # All are pinned first, so that a mistyped name costs no scan.
        pinned = parallel_map(
            session.spark,
            lambda name: pin(lakehouse, session, session.spark, name, expected=expected[name], may_cache=False),
            names,
        )
        drafted = parallel_map(
            session.spark, lambda each: _draft(*each, expected[each[0].name], now, show_values), pinned
        )
    drafts = dict(zip(names, drafted, strict=True))
    heading = [_HEADING, _VALUES_HEADING] if show_values else [_HEADING]
    contracts = {name: contract for name, (contract, _) in drafts.items()}
    return registry_yaml(contracts, heading, {name: remarks for name, (_, remarks) in drafts.items()})


def _expected(contract: Contract, encoding: str | None) -> FolderContract:
    """A folder that has a contract already is read in its format, and its header is found by its columns."""
    try:
        file_format = replace(contract.format, encoding=parse_encoding(encoding or contract.format.encoding))
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    own = FolderContract.of(contract)
    return FolderContract(format=file_format, columns=own.columns, known=own.known, guess_titles=True)


def _draft(
    snapshot: Snapshot, frame: DataFrame, expected: FolderContract, now: datetime, show_values: bool
) -> tuple[Contract, list[str]]:
    folder, notes = snapshot.folder, []
    csv = folder.format if folder and folder.format.type is FileType.CSV else None
    with redact_errors(f"profile {snapshot.name}"):
        facts = measure_table(frame, snapshot.schema, now, show_values, csv)
        if folder:
            notes = [
                f"A check would fail: {each}." for each in dict.fromkeys([*folder.problems, *losses(folder, expected)])
            ]
    is_vouched_for = show_values or expected.known or expected.format.header is not None
    may_be_data = (
        csv and not is_vouched_for and not is_header({name: each.type for name, each in facts.columns.items()})
    )
    comments = {field.name: str(field.metadata.get("comment") or "") for field in frame.schema}
    contract, remarks = draft_contract(TableFacts(rows=facts.rows, columns={}) if may_be_data else facts, comments, now)
    version = "" if snapshot.version is None else f" at version {snapshot.version}"
    contract = replace(contract, format=folder.format) if folder else contract
    return contract, [f"{counted(facts.rows, 'row')}{version}.", *notes, *([_NO_HEADER] if may_be_data else remarks)]
