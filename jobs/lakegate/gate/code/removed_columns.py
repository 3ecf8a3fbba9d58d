"""Columns that the head no longer writes, while its code still reads them or its contracts still promise them."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.contracts.compatibility import is_binding
from lakegate.contracts.contract import Contract, ExtraColumns
from lakegate.gate.code.breakage import Breakage
from lakegate.gate.code.comparison import Comparison
from lakegate.gate.code.losses import Cause, Losses, is_unwritten
from lakegate.gate.code.promises import promised_names, referenced_columns
from lakegate.results import Finding, Severity
from lakegate.wording import did_you_mean, listed
from lakegate.workspace import Place, WriteKind
from lakegate.workspace.items.model import Reading, Script
from lakegate.workspace.table_columns import Expected
from lakegate.workspace.tables import Table


def removed_columns(comparison: Comparison) -> Iterator[Finding]:
    review = _Review(comparison)
    head = comparison.head
    readers = (reader for table in comparison.disturbed for reader in head.readers.get(table, ()))
    scripts = {reader.script: reader.reading for reader in readers}
    scripts |= {script: reading for reading in comparison.new for script in reading.scripts}
    for script, reading in scripts.items():
        yield from review.script(script, reading)
    for table in comparison.disturbed:
        if contract := comparison.head_columns.contracts.get(table):
            yield from review.contract(table, contract)
    yield from review.removals()
    yield from review.untraced()


class _Review:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._names = comparison, comparison.names
        self._base, self._head = comparison.base_columns, comparison.head_columns
        self._losses = Losses(comparison)
        self._broken: dict[Cause, Breakage] = defaultdict(lambda: Breakage(comparison))
        self._referenced = referenced_columns(comparison.revisions.head)
        self._spellings: dict[Cause, str] = {}
        self._in_use: dict[Table, dict[str, None]] = defaultdict(dict)

    def script(self, script: Script, reading: Reading) -> Iterator[Finding]:
        for expected in self._head.expected_by(script):
            need, tables = expected
            if not all(self._losses.is_absent(table, need.column) for table in tables):
                for table in tables:
                    self._in_use[table][need.column.lower()] = None
            elif loss := next(filter(None, (self._losses.of(table, need.column) for table in tables)), None):
                self._broken[loss.cause].add_reader(reading, script, need.at, loss.path)
                self._spellings.setdefault(loss.cause, need.column)
            elif need.missing and reading not in self._base.estate.scan.started:
                yield self._never_written(expected, reading)

    def contract(self, table: Table, contract: Contract) -> Iterator[Finding]:
        for key, column in promised_names(contract, self._referenced[self._names[table]]).items():
            if loss := self._losses.of(table, column):
                breakage = self._broken[loss.cause]
                breakage.promises[table] = loss.path
                breakage.consumers |= dict.fromkeys(each for each in contract.consumers if each.reads(key))
                self._spellings.setdefault(loss.cause, column)
            elif self._head.schema(table).lacks(column) and is_unwritten(self._head, table, column):
                name = self._names[table]
                message = f"The contract of {name} has the column {column}, which the code does not write."
                at = ("tables", name, "columns", column)
                if name in self._comparison.governed:
                    yield self._comparison.revisions.head.finding(
                        "column-unwritten", message, at, Severity.WARNING, name, column
                    )
            else:
                self._in_use[table][key] = None

    def removals(self) -> Iterator[Finding]:
        for cause, breakage in self._broken.items():
            table, name = cause.table, self._names[cause.table]
            earlier = self._base.schema(table).column(cause.column)
            column = earlier.name if earlier else self._spellings[cause]
            if cause.at is None:
                yield self._dropped_from_contract(cause, column, breakage)
                continue
            doubt = self._doubt(table, cause.column)
            verb = "may no longer be" if doubt else "is no longer"
            headline = f"{name}: the column {column} {verb} written; {cause.at} {cause.how}."
            yield breakage.finding("column-removed", table, column, cause.at, headline, doubt)

    def untraced(self) -> Iterator[Finding]:
        """Columns in use that the base surely wrote, and that the changed code may or may not."""
        for table, keys in self._in_use.items():
            writers = [
                each for each, _ in self._head.shapes(table) if each.reading not in self._base.estate.scan.started
            ]
            if not writers or self._comparison.severity([table]) is Severity.NOTE or not self._base.shapes(table):
                continue
            before, after = self._base.schema(table), self._head.schema(table)
            unsure = (key for key in keys if not after.column(key) and not self._losses.is_absent(table, key))
            if columns := [column.name for key in unsure if (column := before.column(key))]:
                name, at = self._names[table], writers[0].write.at
                message = f"The gate could not resolve whether {name} still has {listed(columns)}."
                yield Finding(
                    code="unresolved",
                    severity=Severity.WARNING,
                    table=name,
                    file=at.file,
                    line=at.line,
                    message=message,
                )

    def _doubt(self, table: Table, key: str) -> str | None:
        """The write that supplied the column may have become unresolvable, or an update or a default may do its job."""
        before, after = self._base.estate, self._head.estate
        if len(after.fillers(table)) < len(before.fillers(table)) and (gap := self._comparison.hidden_write(table)):
            return f"It may be written at {gap.at} ({gap.reason})."
        keeps_column = all(each.write.kind is not WriteKind.REPLACE for each in after.fillers(table))
        if keeps_column and (updates := self._comparison.added_writers(table, WriteKind.CHANGE)):
            return f"The gate could not resolve whether {updates[-1].write.at} sets it."
        if keeps_column and (at := self._head.declared_at(table, key)) and not self._base.declared_at(table, key):
            return f"The gate could not resolve whether {at} gives it a default or generates it."
        return None

    def _dropped_from_contract(self, cause: Cause, column: str, breakage: Breakage) -> Finding:
        name, contract = self._names[cause.table], self._base.contracts[cause.table]
        file, line = self._comparison.revisions.head.locate("tables", name, "columns")
        headline = f"{name}: the column {column} is no longer in its contract, and nothing here writes the table."
        finding = breakage.finding("column-removed", cause.table, column, Place(file or "", line or 1), headline, None)
        is_proof = is_binding(contract) or self._head.contracts[cause.table].schema.extra_columns is ExtraColumns.FORBID
        return finding if is_proof or finding.severity is Severity.NOTE else replace(finding, severity=Severity.WARNING)

    def _never_written(self, expected: Expected, reading: Reading) -> Finding:
        """The table may be older than its code, and so have a column that neither side writes."""
        need, tables = expected
        advice = did_you_mean(need.column, (each.name for table in tables for each in self._head.schema(table).columns))
        sources = listed((self._names[table] for table in tables), "or")
        is_governed = self._comparison.severity(tables, [reading]) is Severity.ERROR
        return Finding(
            code="column-unwritten",
            severity=Severity.WARNING if is_governed else Severity.NOTE,
            table=self._names[tables[0]],
            column=need.column,
            file=need.at.file,
            line=need.at.line,
            message=f"{reading.item.name} reads the column {need.column}, which no code writes to {sources}.{advice}",
        )
