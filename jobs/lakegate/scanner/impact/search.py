"""Follows column lineage from item to item, downstream or upstream."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from lakegate.graphs import reachable
from lakegate.results.impact import ALL_COLUMNS, ColumnReader, ImpactReport, LinkedColumn, LostTrail, Transformation
from lakegate.scanner.dynamic_sites import DynamicSites
from lakegate.scanner.impact.flows import READS, ColumnId, Flow, ScriptFlows, Use
from lakegate.scanner.items.model import ItemFile, ItemScan, Script
from lakegate.scanner.lineage_graph import Writer
from lakegate.scanner.model import SourceLine, WriteKind
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns
from lakegate.wording import listed

_UPDATES = (WriteKind.CHANGE, WriteKind.MERGE)
_Column = tuple[TableId, str]
"""A column, as it is spelled."""


class ImpactSearch:
    """Answers any number of questions about one revision. A script is analysed when a trail first reaches it."""

    def __init__(self, columns: TableColumns, names: Mapping[TableId, str]) -> None:
        self.columns, self.graph, self.names = columns, columns.graph, names
        self._flows: dict[Script, ScriptFlows] = {}

    def flows(self, script: Script) -> ScriptFlows:
        if script not in self._flows:
            self._flows[script] = ScriptFlows(self.columns, script)
        return self._flows[script]

    def known_columns(self, table: TableId) -> Iterator[str]:
        """Yields the columns that the table is known to have, and then those that each reader expects of it."""
        yield from (column.name for column in self.columns.schema(table).columns)
        for script in self.scripts_reading(table):
            yield from (each.required.column for each in self.columns.expected_by(script) if table in each.tables)

    def scripts_reading(self, table: TableId) -> dict[Script, ItemScan]:
        return {reader.script: reader.item_scan for reader in self.graph.readers.get(table, ())}

    def report(self, tables: list[TableId], column: str | None, upstream: bool = False) -> ImpactReport:
        """`tables` are one table's copies in each workspace."""
        trail = _Trail(self, upstream)
        starts = [(table, name) for table in tables for name in ([column] if column else self.known_columns(table))]
        trail.follow_columns(starts, with_readers=column is not None)
        if column is None:
            trail.follow_tables(tables)
        return ImpactReport(
            table=self.names[tables[0]],
            column=column,
            upstream=upstream,
            columns=tuple(trail.columns),
            readers=tuple(trail.readers),
            unresolved=tuple(trail.lost),
        )

    @cached_property
    def dynamic_sites(self) -> DynamicSites:
        return DynamicSites(self.graph)


class _Trail:
    def __init__(self, search: ImpactSearch, upstream: bool) -> None:
        self._search, self._graph, self._names, self._upstream = search, search.graph, search.names, upstream
        self.columns: dict[LinkedColumn, None] = {}
        self.readers: dict[ColumnReader, None] = {}
        self.lost: dict[LostTrail, None] = {}

    def follow_columns(self, starts: list[_Column], with_readers: bool) -> None:
        spelled = {ColumnId(table, name.lower()): name for table, name in reversed(starts)}

        def neighbours(node: ColumnId) -> Iterator[ColumnId]:
            column = node.table, spelled[node]
            self._note_dynamic(column)
            for table, name in self._sources(column) if self._upstream else self._targets(column, with_readers):
                spelled.setdefault(ColumnId(table, name.lower()), name)
                yield ColumnId(table, name.lower())

        reachable((ColumnId(table, name.lower()) for table, name in starts), neighbours)

    def follow_tables(self, starts: list[TableId]) -> None:
        """Adds the tables whose rows are linked though no column is known to be, and all who read them."""
        links = {(each.via[0], each.table) for each in self.columns}
        edges = self._graph.parents if self._upstream else self._graph.children
        for table in reachable(starts, lambda each: edges.get(each, ())):
            here = table, ALL_COLUMNS
            self._note_dynamic(here)
            for other in edges.get(table, ()):
                writer = self._graph.parents[table][other] if self._upstream else self._graph.parents[other][table]
                if (self._names[table], self._names[other]) not in links:
                    self._link(here, (other, ALL_COLUMNS), Transformation.COMPUTED, writer.write.at, writer.item)
            if not self._upstream:
                self._note_table_readers(table)

    def _note_table_readers(self, table: TableId) -> None:
        keys = dict.fromkeys(ColumnId(table, name.lower()) for name in self._search.known_columns(table))
        for item_scan, script, read in self._graph.readers.get(table, ()):
            uses = (use for key in keys if script.code.usages for use in self._search.flows(script).uses(key))
            for use in [use for use in uses if use.detail] or [Use(READS, read.at)]:
                self._read((table, ALL_COLUMNS), item_scan.item, use.detail or f"{READS} {self._names[table]}", use.at)

    def _targets(self, column: _Column, with_readers: bool) -> Iterator[_Column]:
        table, name = column
        source, readers = ColumnId(table, name.lower()), self._search.scripts_reading(table)
        # An update or a merge may set one column of the table from another, though it is not a read.
        updates = (each for each in self._graph.writers.get(table, ()) if each.write.kind in _UPDATES)
        for script, item_scan in ({each.script: each.item_scan for each in updates} | readers).items():
            flows, item = self._search.flows(script), item_scan.item
            uses = list(flows.uses(source)) if with_readers else []
            for write in script.code.writes:
                target = self._graph.tables.resolve(write.name, script)
                for flow in flows.out_of(source, name, write):
                    if _moves(flow, target) and self._is_stored(target, flow.column):
                        uses.append(Use(READS, flow.at))
                        self._link(column, (target, flow.column), flow.how, flow.at, item)
                        yield target, flow.column
            if with_readers:
                self._note_uses(column, item, uses)
            for at in flows.lost(source):
                self._lose(column, item, at, "the columns are not followed past this line")
            for site in script.code.unresolved if script in readers else ():
                self._lose(column, item, site.at, site.reason)

    def _sources(self, column: _Column) -> Iterator[_Column]:
        table, name = column
        for writer in self._writers(table, name):
            flows = self._search.flows(writer.script)
            found = [flow for flow in flows.into(writer.write, name) if _moves(flow, table)]
            guesses = {self._names[flow.source] for flow in found if flow.is_guess and flow.source != table}
            for flow in found:
                if flow.is_guess and len(guesses) > 1:
                    reason = f"{flow.source_column} may come from {listed(sorted(guesses), 'or')}"
                    self._lose(column, writer.item, flow.at, reason)
                else:
                    self._link(column, (flow.source, flow.source_column), flow.how, flow.at, writer.item)
                    yield flow.source, flow.source_column
            for at in flows.untraced(writer.write, name):
                self._lose(column, writer.item, at, "the columns are not known before this line")

    def _writers(self, table: TableId, name: str) -> Iterator[Writer]:
        for writer in self._graph.writers.get(table, ()):
            flows, write = self._search.flows(writer.script), writer.write
            is_named = name.lower() in map(str.lower, flows.names(flows.rows(write)))
            supplies = write.kind.writes_rows or (write.kind is WriteKind.CREATE and write.sources)
            if flows.may_have(flows.rows(write), name) if supplies else is_named and write.kind is WriteKind.CHANGE:
                yield writer

    def _is_stored(self, table: TableId, name: str) -> bool:
        """A batch may have columns that the table does not take, such as a change feed's."""
        contract = self._search.columns.contracts.get(table)
        if contract and contract.delivery.is_control(name):
            return False
        is_control = any(name.lower() in each.write.control_columns for each in self._graph.writers.get(table, ()))
        return not is_control or self._search.columns.schema(table).column(name) is not None

    def _note_uses(self, column: _Column, item: ItemFile, uses: list[Use]) -> None:
        for use in uses:
            if use.detail:
                self._read(column, item, use.detail, use.at)
        # What chooses rows says more than a plain mention, and is not otherwise shown.
        plain = sorted((use for use in uses if not use.detail), key=lambda use: use.verb == READS)
        if plain and not any(use.detail for use in uses):
            verbs = dict.fromkeys(use.verb for use in plain if use.verb != READS) or [READS]
            self._read(column, item, f"{listed(verbs)} {self._names[column[0]]}.{column[1]}", plain[0].at)

    def _note_dynamic(self, column: _Column) -> None:
        sites = self._search.dynamic_sites
        for site, item in (sites.that_may_write if self._upstream else sites.that_may_read)(column[0]).items():
            self._lose(column, item, site.at, site.reason)

    def _link(self, via: _Column, column: _Column, how: Transformation, at: SourceLine, item: ItemFile) -> None:
        name = self._names[column[0]]
        self.columns[LinkedColumn(name, column[1], how, at.file, at.line, self._via(via), item.name)] = None

    def _read(self, via: _Column, item: ItemFile, detail: str, at: SourceLine) -> None:
        self.readers[ColumnReader(item.name, item.kind.value, detail, at.file, at.line, self._via(via))] = None

    def _lose(self, via: _Column, item: ItemFile, at: SourceLine, reason: str) -> None:
        self.lost[LostTrail(item.name, reason, at.file, at.line, self._via(via))] = None

    def _via(self, column: _Column) -> tuple[str, str]:
        return self._names[column[0]], column[1]


def _moves(flow: Flow, target: TableId) -> bool:
    """False for a column that is written back as it was."""
    return flow.source != target or flow.how is not Transformation.COPIED
