"""A diff of several tables, and the result that a notebook gets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.checks.run import record
from lakegate.contracts import Contract
from lakegate.diff.options import DiffOptions
from lakegate.diff.reports.html import diff_fragment
from lakegate.diff.reports.text import diff_lines
from lakegate.diff.table_diff import ComparedTable, diff_table
from lakegate.errors import LakegateError, UsageError
from lakegate.evidence.store import EvidenceStore
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.results import CheckResult, Run, TableResult
from lakegate.results.diff import KIND, Diff, DiffIncomplete, TableDiff
from lakegate.results.run import PULL_REQUEST
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_CHANGES = ("added", "removed", "changed")


class NotebookDiff(Diff, frozen=True, kw_only=True, dict=True):
    """A diff that shows as a table, and that can give the rows which differ."""

    def rows(self, change: str, table: str | None = None) -> DataFrame:
        """The `added`, `removed` or `changed` rows, read again from the versions that were compared.

        A changed row is the head's, with the base's in `_lakegate_base` and the names in `_lakegate_changed`.
        """
        readers: dict[str, Callable[[str], DataFrame]] = self.__dict__
        if change not in _CHANGES:
            raise UsageError(f"The rows are {listed(map(repr, _CHANGES), 'or')}.")
        wanted = [reader for name, reader in readers.items() if table is None or name.lower() == table.lower()]
        if len(wanted) != 1:
            raise UsageError(f"Name one table of this diff: {listed(readers, 'or')}.")
        return wanted[0](change)

    def _repr_html_(self) -> str:
        return diff_fragment(self)

    def __str__(self) -> str:
        return "\n".join(line.plain for line in diff_lines(self))


def diff_tables(tables: Sequence[str], options: DiffOptions, run: Run, progress: Callable[[str], None]) -> NotebookDiff:
    """Raises `DiffIncomplete` if a table has no verdict. The others are compared first."""
    compared = {}
    for number, table in enumerate(tables, 1):
        progress(f"[{number}/{len(tables)}] Comparing {table}...")
        compared[table] = _compare(table, options)
    diff = NotebookDiff(tables=tuple(each.diff for each in compared.values()))
    if run.trigger == PULL_REQUEST and tables:
        evidence = EvidenceStore(options.head.lakehouse, options.head.metadata.payload)
        recorded = record(evidence, replace(run, tables=tuple(map(_as_result, diff.tables))))
        diff = replace(diff, run_id=run.run_id, errors=recorded.errors)
    diff.__dict__.update({table: each.rows for table, each in compared.items() if each.rows})
    if diff.status.blocks:
        raise DiffIncomplete(diff)
    return diff


def _compare(table: str, options: DiffOptions) -> ComparedTable:
    contract = options.head.metadata.contracts.get(table, Contract())
    spark = getattr(options.df, "sparkSession", options.head.lakehouse.spark)
    try:
        with redact_errors(f"compare {table}"), IsolatedSession(spark, contract.timezone) as session:
            diff, rows = diff_table(session, table, contract, options)
    except LakegateError as error:
        return ComparedTable(TableDiff(table=table, error=str(error)))
    assert rows
    return ComparedTable(diff, lambda change: adopt(rows(change), spark))


def _as_result(diff: TableDiff) -> TableResult:
    """Samples are not recorded."""
    columns = (f"{column.name}: {column.summary}." for column in diff.columns)
    message = " ".join([*diff.warnings, diff.summary, *(f"{each}." for each in diff.schema), *diff.patterns, *columns])
    return TableResult(
        table=diff.table,
        delta_version=diff.head.version if diff.head else None,
        rows=diff.head_rows,
        checks=(CheckResult(name=KIND, kind=KIND, status=diff.status, message=message),),
    )
