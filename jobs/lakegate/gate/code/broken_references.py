"""Finds fields, queries and items that the base had, and that a visual, a formula or a query still names."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from lakegate.gate.code.breakage import reader_texts, shortened
from lakegate.gate.code.comparison import CodeComparison
from lakegate.results import Severity
from lakegate.results.gate import BrokenReader, CodeBreak
from lakegate.scanner.items.model import ItemFile, Presence, Reference
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import listed

_Use = tuple[ItemFile, Reference]


def broken_references(comparison: CodeComparison) -> Iterator[CodeBreak]:
    """Only a name that the same item found at the base counts, so neither a stale one nor a gap in the scan blocks."""
    before: dict[tuple[str, str], set[Presence]] = defaultdict(set)
    for item_scan in comparison.base.scan.started:
        for reference in item_scan.references:
            before[_identity(item_scan.item), reference.name.lower()].add(reference.presence)
    broken: dict[tuple[str, Presence], dict[_Use, None]] = defaultdict(dict)
    for item_scan in comparison.new_scans:
        for reference in item_scan.references:
            if _is_lost(before[_identity(item_scan.item), reference.name.lower()], reference.presence):
                broken[reference.name, reference.presence][item_scan.item, reference] = None
    for (name, presence), uses in broken.items():
        yield _finding(comparison, name, presence is Presence.ABSENT, uses)


def _is_lost(before: Collection[Presence], after: Presence) -> bool:
    if after is Presence.ASSUMED:
        return Presence.DEFINED in before and Presence.ASSUMED not in before
    return after is Presence.ABSENT and bool(before) and Presence.ABSENT not in before


def _finding(comparison: CodeComparison, name: str, is_proved: bool, uses: Collection[_Use]) -> CodeBreak:
    readers = [
        (item, BrokenReader(item=item.name, file=use.at.file, line=use.at.line, path=(), detail=use.detail or None))
        for item, use in uses
    ]
    tables = _tables_of({_identity(item) for item, _ in uses}, comparison)
    names = sorted(map(comparison.names.__getitem__, tables), key=lambda each: (each not in comparison.governed, each))
    severity, texts = comparison.severity(tables), reader_texts(readers)
    # With no table, nobody has chosen whether to govern it, and no exception could let it through.
    if not tables or (severity is Severity.ERROR and not is_proved):
        severity = Severity.WARNING
    headline = (
        f"This change removes or renames {name}." if is_proved else f"No step of the query makes {name} any more."
    )
    remarks = [] if is_proved else ["The gate could not resolve whether the query's source has it."]
    remarks += ["None of this is governed."] if severity is Severity.NOTE else []
    return CodeBreak(
        code="reference-broken" if is_proved else "unresolved",
        severity=severity,
        table=next(iter(names), None),
        file=readers[0][1].file,
        line=readers[0][1].line,
        message=" ".join((headline, f"It is still used by {listed(texts)}.", *remarks)),
        outline=(headline, *(f"still used by {text}" for text in shortened(texts)), *remarks),
        readers=tuple(reader for _, reader in readers),
    )


def _tables_of(identities: Collection[str], comparison: CodeComparison) -> set[TableId]:
    """Returns what these items, and the dataflows that they import, read or write at the base."""
    base, tables = comparison.base, set[TableId]()
    own = [each for each in base.scan.started if _identity(each.item) in identities]
    included = {include.file for each in own for script in each.scripts for include in script.code.includes}
    for item_scan in (*own, *(each for each in base.scan.started if each.item.path in included)):
        tables.update(base.table_of(read, script) for script in item_scan.scripts for read in script.code.reads)
        tables.update(base.written_by[item_scan])
    return tables


def _identity(item: ItemFile) -> str:
    """An item keeps its logical id when it is moved or renamed."""
    return (item.folder.logical_id or item.folder.path) if item.folder else item.path
