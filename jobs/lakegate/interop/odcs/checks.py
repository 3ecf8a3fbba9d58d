"""Exports and imports checks. The quality entries of one check share an `id`, and the first may hold its original."""

from contextlib import suppress

from msgspec.structs import replace

from lakegate.contracts.contract import CheckEntry, OnFail
from lakegate.contracts.writing import as_written
from lakegate.interop.element import Element, tree_of
from lakegate.interop.odcs.custom_properties import AS_WRITTEN, custom_of, with_custom
from lakegate.interop.odcs.entries import QualityEntry, custom_entry, native_entries
from lakegate.interop.odcs.quality import CHECK_ID, EntryContext, default_on_fail, read_entry, severity_of


def quality_of(check: CheckEntry, context: EntryContext, number: int | None) -> list[QualityEntry]:
    """`number` is the check's place in the contract, or None for one of a column's own rules."""
    entries, meaning = _export_and_reimport(check, context, number)
    custom = {"on_fail": as_written(check.on_fail)} if check.on_fail is OnFail.QUARANTINE else {}
    if meaning != [check]:
        custom[AS_WRITTEN] = as_written(check)
    return [with_custom(entries[0], custom), *entries[1:]]


def read_quality(entries: list[tuple[Element, EntryContext]]) -> None:
    """Adds all of a table's entries to its draft, with exported checks back in their order."""
    numbered: dict[int, list[tuple[Element, EntryContext]]] = {}
    for entry, context in entries:
        if found := CHECK_ID.fullmatch(entry.text("id") or ""):
            numbered.setdefault(int(found[1]), []).append((entry, context))
        else:
            for check in _read_group([(entry, context)], None):
                context.draft.merge_check(check)
    for number, group in sorted(numbered.items()):
        for check in _read_group(group, number):
            group[0][1].draft.add(check)


def _read_group(group: list[tuple[Element, EntryContext]], number: int | None) -> list[CheckEntry]:
    first, context = group[0]
    custom = custom_of(first)
    quarantines, written = custom.text("on_fail") == OnFail.QUARANTINE, custom.one(AS_WRITTEN).rest()
    checks = []
    for entry, own_context in group:
        with entry.enforcing(_label(entry), whole=True):
            checks += _import_entry(entry, own_context, quarantines)
    with suppress(ValueError):
        original = context.draft.check(**written) if written else None
        is_in_place = original and (original.column or "").lower() == (context.column or "").lower()
        if original and is_in_place and _export_and_reimport(original, context, number)[1] == checks:
            return [original]
    return checks


def _import_entry(entry: Element, context: EntryContext, quarantines: bool) -> list[CheckEntry]:
    """Reads one entry. ODCS has the one severity `error` for both `block` and `quarantine`."""
    check = read_entry(entry, context)
    if check and quarantines and entry.text("severity") == severity_of(OnFail.QUARANTINE):
        return [replace(check, on_fail=OnFail.QUARANTINE)]
    return [check] if check else []


def _label(entry: Element) -> str:
    keys = (key for key in ("name", "id", "metric", "rule", "description") if entry.holds_text(key))
    label = entry.text(next(keys, "type")) or ""
    return f"the rule {' '.join(label.split())[:60]!r}" if label else "a rule"


def _export_and_reimport(
    check: CheckEntry, context: EntryContext, number: int | None
) -> tuple[list[QualityEntry], list[CheckEntry]]:
    """Returns the check's entries, and the checks that importing them would give."""

    def with_meaning(entries: list[QualityEntry]) -> tuple[list[QualityEntry], list[CheckEntry]]:
        entries, quarantines = _identified(entries, number), check.on_fail is OnFail.QUARANTINE
        return entries, [
            each for entry in entries for each in _import_entry(Element(tree_of(entry)), context, quarantines)
        ]

    default = default_on_fail(context, is_check=number is not None)
    with suppress(ValueError):
        if native := native_entries(check, default, context.draft.type_of(context.column or "")):
            return with_meaning(native)
    return with_meaning([custom_entry(check, default)])


def _identified(entries: list[QualityEntry], number: int | None) -> list[QualityEntry]:
    ids = [f"check_{number}", *(f"check_{number}_{part}" for part in range(2, len(entries) + 1))]
    return [
        with_custom({"id": None if number is None else label} | entry, {})
        for label, entry in zip(ids, entries, strict=False)
    ]
