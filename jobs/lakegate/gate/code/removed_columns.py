"""Finds columns that the head no longer writes, although its code still reads them or its contracts require them."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.contracts.compatibility import is_enforced
from lakegate.contracts.contract import ExtraColumns
from lakegate.gate.code.breakage import Breakage, finding_at
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.removal_tracing import UNLISTED, UNSTORED, ColumnLoss, LossCause, find_losses
from lakegate.gate.code.write_comparison import UNTRACED
from lakegate.gate.contracted_columns import referenced_columns, required_names
from lakegate.results import Finding, Severity
from lakegate.scanner import ColumnTracer, WriteKind
from lakegate.scanner.columns.relations import Join, Union
from lakegate.scanner.columns.required_columns import columns_required_by
from lakegate.scanner.items.model import ItemScan, Script
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import ExpectedColumn
from lakegate.wording import did_you_mean, listed


def removed_columns(comparison: CodeComparison) -> Iterator[Finding]:
    review = _ColumnReview(comparison)
    scripts = {each.script: each.item_scan for _, each in comparison.namesakes.readers(comparison.possibly_changed)}
    scripts |= {script: each for each in comparison.new_scans for script in each.scripts}
    for script, item_scan in scripts.items():
        yield from review.script(script, item_scan)
    for table in comparison.possibly_changed:
        if contract := comparison.head_columns.contracts.get(table):
            yield from review.contract(table, contract)
        review.inserts(table)
        review.updates(table)
    yield from review.removals()


class _ColumnReview:
    def __init__(self, comparison: CodeComparison) -> None:
        self._comparison, self._names = comparison, comparison.names
        self._losses = find_losses(comparison)
        self._base, self._head = comparison.base_columns, self._losses.columns
        self._broken: dict[LossCause, Breakage] = defaultdict(lambda: Breakage(comparison))
        self._referenced = referenced_columns(comparison.revisions.head)
        self._spellings: dict[LossCause, dict[str, str]] = defaultdict(dict)

    def script(self, script: Script, item_scan: ItemScan) -> Iterator[Finding]:
        is_changed, writes = item_scan not in self._base.graph.scan.started, self._comparison.head_writes
        for expected in (*self._head.expected_by(script), *self._expected_across_joins(script)):
            required, tables = expected
            losses = {table: self._loss_for(item_scan, table, required.column) for table in tables}
            others = [table for table, loss in losses.items() if not loss]
            if not (loss := min(filter(None, losses.values()), key=lambda each: not each.is_proved, default=None)):
                if is_changed and (
                    required.missing or all(writes.is_control(each, required.column) for each in tables)
                ):
                    yield self._never_written(expected, item_scan)
            elif not any(self._head.schema(table).column(required.column) for table in others):
                # Had both sides of a join had the column, the reader's name for it would have been ambiguous.
                is_sure = loss.was_there and not is_changed
                is_alone = all(writes.is_unwritten(each, required.column) for each in others)
                doubt = f"{item_scan.item.name} may get it from another table."
                breakage = self._breakage(loss, required.column)
                caveat = None if is_sure or is_alone else doubt
                named = next(table for table in tables if losses[table] is loss)
                breakage.add_reader(item_scan, script, named, required.at, loss.path, required.detail, caveat)

    def _loss_for(self, reader: ItemScan, named: TableId, column: str) -> ColumnLoss | None:
        namesakes = self._comparison.namesakes
        tables = (table for table in namesakes.meanings(named) if not namesakes.is_upstream(named, table, reader))
        return next(filter(None, (self._losses.of(table, column) for table in tables)), None)

    def _expected_across_joins(self, script: Script) -> Iterator[ExpectedColumn]:
        """Once a table lacks a column, a join seems to get it from its other side. The base's schemas say better."""
        steps = [step.relation for step in script.code.steps if step.certain and not isinstance(step.relation, Union)]
        if not any(isinstance(step, Join) for step in steps):
            return
        earlier, table_of = self._comparison.base_writes.named_columns, self._head.graph.table_of
        before = ColumnTracer(lambda read: earlier(table_of(read, script))).relation_schema
        after = self._head.tracer(script).relation_schema
        for step in steps:
            for required in columns_required_by(step, before):
                matches = [after(rows).find((required.column,)) for rows in step.inputs[:2]]
                if not any(match.fields for match in matches):
                    reads = (*required.reads, *(each.read for match in matches for each in match.wildcards))
                    tables = dict.fromkeys(table_of(read, script) for read in reads if read)
                    yield ExpectedColumn(replace(required, missing=False), tuple(tables))

    def inserts(self, table: TableId) -> None:
        """A warehouse refuses to insert a column that the table's own file no longer declares."""
        rows = self._comparison.head_writes.rows_of(table)
        writes = [
            each for each in rows if each.writer.script.is_tsql or each.writer.write.kind is not WriteKind.REPLACE
        ]
        files = {each.writer.item.path for each in writes if each.writer.write.kind is WriteKind.REPLACE}
        for write in (each for each in writes if files and each.writer.item.path not in files):
            item_scan, script, at = write.writer.item_scan, write.writer.script, write.writer.write.at
            for field in write.fields.values():
                if (loss := self._losses.of(table, field.key)) and loss.cause.drop.at.file in files:
                    self._breakage(loss, field.column.name).add_reader(item_scan, script, table, at, loss.path)

    def updates(self, table: TableId) -> None:
        """Only a write that replaces the table takes a column away from an `UPDATE`. Any other leaves it empty."""
        writes = self._comparison.head_writes.all_of(table)
        replacing = [each for each in writes if each.writer.write.kind is WriteKind.REPLACE]
        for write in writes:
            item_scan, script, change = write.writer
            for column in write.columns_updated if change.kind is WriteKind.CHANGE and change.certain else ():
                is_gone = not all(each.may_supply(column.lower()) for each in replacing)
                if is_gone and (loss := self._losses.of(table, column)):
                    self._breakage(loss, column).add_reader(item_scan, script, table, change.at, loss.path)

    def contract(self, table: TableId, contract: Contract) -> Iterator[Finding]:
        name, revisions = self._names[table], self._comparison.revisions
        referrers = self._referenced[name]
        for key, column in required_names(contract, referrers).items():
            if loss := self._losses.of(table, column):
                if not (loss.cause.table == table and loss.cause.drop.how == UNSTORED):
                    owners = (name, *(each for referenced, each in referrers.items() if referenced.lower() == key))
                    consumers = (each for each in contract.consumers if each.reads(key))
                    is_binding = not all(map(revisions.is_draft, owners))
                    self._breakage(loss, column).add_contract(loss.path, consumers, is_binding)
            elif self._head.schema(table).lacks(column) and self._comparison.head_writes.is_unwritten(table, column):
                message = f"The contract of {name} has the column {column}, which the code does not write."
                at = ("tables", name, "columns", column)
                if name in self._comparison.governed:
                    yield revisions.head.finding("column-unwritten", message, at, Severity.WARNING, name, column)

    def _breakage(self, loss: ColumnLoss, spelled: str) -> Breakage:
        """The columns that one write hides from the gate share a finding."""
        cause = loss.cause._replace(column="", was_named=True) if loss.cause.drop.caveat == UNTRACED else loss.cause
        earlier = self._base.schema(cause.table).column(loss.cause.column)
        self._spellings[cause].setdefault(loss.cause.column, earlier.name if earlier else spelled)
        return self._broken[cause]

    def removals(self) -> Iterator[Finding]:
        for cause, breakage in self._broken.items():
            table, name, (at, how, caveat) = cause.table, self._names[cause.table], cause.drop
            column = listed(self._spellings[cause].values())
            if caveat == UNTRACED:
                headline = f"The gate could not resolve whether {name} still has {column}."
                yield breakage.finding("column-removed", table, None, at, headline, caveat)
                continue
            headline = (
                f"{name}: the column {column} {'may no longer be' if caveat else 'is no longer'} written; {at} {how}."
            )
            finding = breakage.finding("column-removed", table, column, at, headline, caveat)
            if how == UNLISTED and finding.severity is Severity.ERROR and not self._lists_its_columns(table):
                finding = replace(finding, severity=Severity.WARNING)
            yield finding

    def _lists_its_columns(self, table: TableId) -> bool:
        """Whether a column that leaves the contract has left the table too, and was not just taken off the list."""
        before, after = self._base.contracts[table], self._head.contracts[table]
        return not before.draft and (is_enforced(before) or after.schema.extra_columns is ExtraColumns.FORBID)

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
