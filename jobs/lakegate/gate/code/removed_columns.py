"""Finds columns that the head no longer writes, although its code still reads them or its contracts require them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lakegate.contracts import Contract, Metadata
from lakegate.contracts.compatibility import is_enforced
from lakegate.contracts.contract import ExtraColumns
from lakegate.gate.code.breakage import Breakage, finding_at
from lakegate.gate.code.column_losses import ColumnLosses, LossCause, is_unwritten
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Finding, Severity
from lakegate.scanner import SourceLine, WriteKind
from lakegate.scanner.items.model import ItemScan, Script
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import ExpectedColumn
from lakegate.wording import did_you_mean, listed


def removed_columns(comparison: CodeComparison) -> Iterator[Finding]:
    review = _ColumnReview(comparison)
    head = comparison.head
    readers = (reader for table in comparison.possibly_changed for reader in head.readers.get(table, ()))
    scripts = {reader.script: reader.item_scan for reader in readers}
    scripts |= {script: each for each in comparison.new_scans for script in each.scripts}
    for script, item_scan in scripts.items():
        yield from review.script(script, item_scan)
    for table in comparison.possibly_changed:
        if contract := comparison.head_columns.contracts.get(table):
            yield from review.contract(table, contract)
    yield from review.removals()
    yield from review.untraced()


class _ColumnReview:
    def __init__(self, comparison: CodeComparison) -> None:
        self._comparison, self._names = comparison, comparison.names
        self._base, self._head = comparison.base_columns, comparison.head_columns
        self._losses = ColumnLosses(comparison)
        self._broken: dict[LossCause, Breakage] = defaultdict(lambda: Breakage(comparison))
        self._referenced = _referenced_columns(comparison.revisions.head)
        self._spellings: dict[LossCause, str] = {}
        self._in_use: dict[TableId, dict[str, None]] = defaultdict(dict)

    def script(self, script: Script, item_scan: ItemScan) -> Iterator[Finding]:
        for expected in self._head.expected_by(script):
            required, tables = expected
            if not all(self._losses.is_absent(table, required.column) for table in tables):
                for table in tables:
                    self._in_use[table][required.column.lower()] = None
            elif loss := next(filter(None, (self._losses.of(table, required.column) for table in tables)), None):
                self._broken[loss.cause].add_reader(item_scan, script, required.at, loss.path)
                self._spellings.setdefault(loss.cause, required.column)
            elif required.missing and item_scan not in self._base.graph.scan.started:
                yield self._never_written(expected, item_scan)

    def contract(self, table: TableId, contract: Contract) -> Iterator[Finding]:
        for key, column in _required_names(contract, self._referenced[self._names[table]]).items():
            if loss := self._losses.of(table, column):
                breakage = self._broken[loss.cause]
                breakage.contracts[table] = loss.path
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
            caveat = self._caveat(table, cause.column)
            verb = "may no longer be" if caveat else "is no longer"
            headline = f"{name}: the column {column} {verb} written; {cause.at} {cause.how}."
            yield breakage.finding("column-removed", table, column, cause.at, headline, caveat)

    def untraced(self) -> Iterator[Finding]:
        """Warns of columns in use that the base certainly wrote, and that the changed code may or may not write."""
        for table, keys in self._in_use.items():
            writers = [
                each for each, _ in self._head.written_to(table) if each.item_scan not in self._base.graph.scan.started
            ]
            if not writers or self._comparison.severity([table]) is Severity.NOTE or not self._base.written_to(table):
                continue
            before, after = self._base.schema(table), self._head.schema(table)
            uncertain = (key for key in keys if not after.column(key) and not self._losses.is_absent(table, key))
            if columns := [column.name for key in uncertain if (column := before.column(key))]:
                name, at = self._names[table], writers[0].write.at
                message = f"The gate could not resolve whether {name} still has {listed(columns)}."
                yield finding_at(at, "unresolved", Severity.WARNING, message, table=name)

    def _caveat(self, table: TableId, key: str) -> str | None:
        """Says why a removal is not proved: the write may be unresolved, or an update or default may replace it."""
        before, after = self._base.graph, self._head.graph
        lost_a_writer = len(after.row_writers(table)) < len(before.row_writers(table))
        if lost_a_writer and (site := self._comparison.hidden_write(table)):
            return f"It may be written at {site.at} ({site.reason})."
        keeps_column = all(each.write.kind is not WriteKind.REPLACE for each in after.row_writers(table))
        if keeps_column and (updates := self._comparison.added_writers(table, WriteKind.CHANGE)):
            return f"The gate could not resolve whether {updates[-1].write.at} sets it."
        if keeps_column and (at := self._head.declared_at(table, key)) and not self._base.declared_at(table, key):
            return f"The gate could not resolve whether {at} gives it a default or generates it."
        return None

    def _dropped_from_contract(self, cause: LossCause, column: str, breakage: Breakage) -> Finding:
        name, contract = self._names[cause.table], self._base.contracts[cause.table]
        file, line = self._comparison.revisions.head.locate("tables", name, "columns")
        headline = f"{name}: the column {column} is no longer in its contract, and nothing here writes the table."
        at, extra = SourceLine(file or "", line or 1), self._head.contracts[cause.table].schema.extra_columns
        finding = breakage.finding("column-removed", cause.table, column, at, headline, None)
        is_proof = is_enforced(contract) or extra is ExtraColumns.FORBID
        return finding if is_proof or finding.severity is Severity.NOTE else replace(finding, severity=Severity.WARNING)

    def _never_written(self, expected: ExpectedColumn, item_scan: ItemScan) -> Finding:
        """Only warns, since the table may be older than its code and have a column that neither revision writes."""
        (required, tables), reader = expected, item_scan.item.name
        known = (each.name for table in tables for each in self._head.schema(table).columns)
        names, column = [self._names[table] for table in tables], required.column
        advice = did_you_mean(column, known)
        message = f"{reader} reads the column {column}, which no code writes to {listed(names, 'or')}.{advice}"
        is_governed = self._comparison.severity(tables, [item_scan]) is Severity.ERROR
        severity = Severity.WARNING if is_governed else Severity.NOTE
        return finding_at(required.at, "column-unwritten", severity, message, table=names[0], column=column)


def _required_names(contract: Contract, referenced: Iterable[str]) -> dict[str, str]:
    """Returns the columns that a contract relies on, by lower-case name. Names in SQL or with a dot are left out."""
    names = (
        *(column for consumer in contract.consumers for column in consumer.columns),
        *referenced,
        *(check.column for check in contract.checks),
        *(column for check in contract.checks if isinstance(check.unique, tuple) for column in check.unique),
        *contract.primary_key,
        *contract.not_null_columns,
        contract.freshness_column,
        *contract.required_columns,
    )
    return {name.lower(): name for name in names if name and "." not in name}


def _referenced_columns(metadata: Metadata) -> defaultdict[str, list[str]]:
    """Returns, by table, the columns that a `references` rule of any contract points at."""
    columns = defaultdict(list)
    for contract in metadata.contracts.values():
        for rules in (*contract.columns.values(), *contract.checks):
            if rules.references:
                columns[rules.references.table].append(rules.references.column)
    return columns
