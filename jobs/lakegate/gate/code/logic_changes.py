"""Warns where a change computes a column or chooses a table's rows differently, and says what that feeds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lakegate.gate.code.comparison import CodeComparison
from lakegate.graphs import parents_first
from lakegate.results import Finding, Severity
from lakegate.results.impact import ImpactReport
from lakegate.scanner import SourceLine, TableWrite, WriteKind
from lakegate.scanner.columns.relations import Relation, RowEffect
from lakegate.scanner.impact.flows import ScriptFlows
from lakegate.scanner.impact.logic import Fingerprints, RowRule
from lakegate.scanner.impact.search import ImpactSearch
from lakegate.scanner.items.model import ItemKind, Script
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import listed

_MOST_LISTED = 5
_RULES = {
    RowEffect.FILTER: "filters",
    RowEffect.JOIN: "joins",
    RowEffect.GROUPING: "grouping",
    RowEffect.DEDUPLICATION: "deduplication",
    RowEffect.MERGE: "merge conditions",
}


def logic_changes(comparison: CodeComparison) -> Iterator[Finding]:
    review = _LogicReview(comparison)
    for table in dict.fromkeys(comparison.rewritten):
        if not table.is_ambiguous:
            yield from review.table(table)


class _Write(NamedTuple):
    write: TableWrite
    rows: Relation
    flows: ScriptFlows
    prints: Fingerprints


class _Revision:
    def __init__(self, search: ImpactSearch, old_names: dict[TableId, dict[str, str]]) -> None:
        self.search, self._old_names = search, old_names
        self._prints: dict[Script, Fingerprints] = {}

    def writes(self, table: TableId) -> list[_Write]:
        writers = self.search.graph.writers.get(table, ())
        supplying = (
            each for each in writers if each.write.sources or each.write.kind not in (WriteKind.CREATE, WriteKind.ALTER)
        )
        return [
            _Write(each.write, flows.rows(each.write), flows, self._fingerprints(each.script))
            for each in supplying
            for flows in [self.search.flows(each.script)]
        ]

    def forget(self, table: TableId) -> None:
        for writer in self.search.graph.writers.get(table, ()):
            self._prints.pop(writer.script, None)

    def _fingerprints(self, script: Script) -> Fingerprints:
        if script not in self._prints:
            self._prints[script] = Fingerprints(
                self.search.flows(script),
                lambda read, key: self._old_names.get(self.search.graph.table_of(read, script), {}).get(key, key),
            )
        return self._prints[script]


class _LogicReview:
    def __init__(self, comparison: CodeComparison) -> None:
        self._comparison, self._names = comparison, comparison.names
        self._possibly_changed = set(comparison.possibly_changed)
        self._old_names: dict[TableId, dict[str, str]] = {}
        """The columns that were only renamed. A reader that follows the new name computes what it did."""
        self._base = _Revision(ImpactSearch(comparison.base_columns, self._names), {})
        self._head = _Revision(ImpactSearch(comparison.head_columns, self._names), self._old_names)

    def table(self, table: TableId) -> Iterator[Finding]:
        parents_first(table, self._changed_parents, self._renamed_columns, self._old_names)
        before, after = self._base.writes(table), self._head.writes(table)
        # A write that is only added or only removed changes nothing that was there.
        old, new = _only_in(before, after), _only_in(after, before)
        if not (old and new) or _is_unreadable(old) or _is_unreadable(new):
            return
        for key, name in (_column_names(old) | _column_names(new)).items():
            if changed := _changed_write(key, old, new):
                at = changed.prints.line_of(changed.rows, key) or changed.write.at
                yield self._finding(table, name, at, f"{name} is now computed differently")
        rules_before, rules_after = _row_rules(before), _row_rules(after)
        if differing := [
            rule for rule in rules_after | rules_before if (rule in rules_before) != (rule in rules_after)
        ]:
            what = listed(dict.fromkeys(_RULES[effect] for effect, _ in differing))
            at = rules_after.get(differing[0]) or new[0].write.at
            yield self._finding(table, None, at, f"a change to its {what} may change which rows it has")

    def _changed_parents(self, table: TableId) -> Iterable[TableId]:
        return (each for each in self._comparison.head.parents.get(table, ()) if each in self._possibly_changed)

    def _renamed_columns(self, table: TableId) -> dict[str, str]:
        before, after = self._base.writes(table), self._head.writes(table)
        old, new = _column_names(before), _column_names(after)
        gone = {each: key for key in old if key not in new for each in _fingerprints(key, before)}
        added = ((key, each) for key in new if gone and key not in old for each in _fingerprints(key, after))
        renamed = {key: gone[each] for key, each in added if each in gone}
        if renamed:
            self._head.forget(table)  # Its writers may read it too.
        return renamed

    def _finding(self, table: TableId, column: str | None, at: SourceLine, change: str) -> Finding:
        impact = self._head.search.report([table], column)
        is_governed = self._comparison.severity(self._comparison.head.with_descendants([table])) is Severity.ERROR
        return Finding(
            code="logic-changed",
            severity=Severity.WARNING if is_governed else Severity.NOTE,
            table=self._names[table],
            column=column,
            file=at.file,
            line=at.line,
            message=" ".join([f"{self._names[table]}: {change}.", *self._what_it_feeds(impact)]),
        )

    def _what_it_feeds(self, impact: ImpactReport) -> Iterator[str]:
        reached = [
            (impact.table, impact.column),
            *((each.table, impact.column and each.column) for each in impact.columns),
        ]
        contracts = self._comparison.revisions.head.contracts
        groups: dict[str, list[str]] = {label: [] for label in ("It feeds", "Consumers:", "Models:", "Visuals:")}
        groups["It feeds"] += (f"{table}.{column}" if column else table for table, column in reached[1:])
        for table, column in reached:
            consumers = contracts[table].consumers if table in contracts else ()
            groups["Consumers:"] += (each.name for each in consumers if column is None or each.reads(column.lower()))
        for reader in impact.readers:
            if reader.kind == ItemKind.REPORT:
                groups["Visuals:"].append(f"{reader.item} ({reader.detail})")
            elif reader.kind == ItemKind.SEMANTIC_MODEL:
                groups["Models:"].append(reader.item)
        yield from (
            f"{label} {listed(dict.fromkeys(names), most=_MOST_LISTED)}." for label, names in groups.items() if names
        )


def _only_in(writes: list[_Write], others: list[_Write]) -> list[_Write]:
    """The two revisions share the writes of the items that have not changed."""
    shared = {each.write for each in others}
    return [each for each in writes if each.write not in shared]


def _is_unreadable(writes: list[_Write]) -> bool:
    """Whether nothing is known of what they write, so that there is nothing to compare."""
    return not any(each.write.sources or each.prints.column_names(each.rows) for each in writes)


def _column_names(writes: list[_Write]) -> dict[str, str]:
    return {key: name for each in writes for key, name in each.prints.column_names(each.rows).items()}


def _row_rules(writes: list[_Write]) -> dict[RowRule, SourceLine | None]:
    """`CREATE TABLE IF NOT EXISTS ... AS` runs only once, so it counts only if nothing else fills the table."""
    filling = [each for each in writes if each.write.kind is not WriteKind.CREATE] or writes
    return {rule: at for each in filling for rule, at in each.prints.row_rules(each.rows).items()}


def _supplying(key: str, writes: list[_Write]) -> dict[str, _Write]:
    """Returns the writes that may give the column a value, by its fingerprint."""
    supplying = (each for each in writes if not each.flows.tracer.relation_schema(each.rows).leaves_out(key))
    return {each.prints.of_column(each.rows, key): each for each in supplying}


def _fingerprints(key: str, writes: list[_Write]) -> Iterable[str]:
    """A write that reads nothing, such as a table's definition, cannot tell one column from another."""
    return _supplying(key, [each for each in writes if each.write.sources] or writes)


def _changed_write(key: str, old: list[_Write], new: list[_Write]) -> _Write | None:
    before, after = _supplying(key, old), _supplying(key, new)
    gone, added = (
        [each for print_, each in own.items() if print_ not in other]
        for own, other in ((before, after), (after, before))
    )
    if not (gone and added):
        return next(
            (each for print_, each in after.items() if print_ in before and _switches_table(key, before[print_], each)),
            None,
        )
    # Where one revision only may pass such a column on, it has it if the other computes the column from itself.
    for own, other in ((gone[0], added[0]), (added[0], gone[0])):
        is_named = key in own.prints.column_names(own.rows)
        if not is_named and all(each.column.lower() != key for each in other.prints.inputs_of(other.rows, key)):
            return None
    return added[0]


def _switches_table(key: str, old: _Write, new: _Write) -> bool:
    """Whether the same expression now takes a column from another of the same tables, as `b.price` for `a.price`."""
    if {read.name for read in old.write.sources} != {read.name for read in new.write.sources}:
        return False
    before, after = ({flow.source for flow in each.flows.into(each.write, key)} for each in (old, new))
    return bool(before - after and after - before)
