"""Finds the rules that were dropped, loosened, tightened or added."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.contracts.compatibility.difference import Difference, additive, breaking, change_text, cosmetic, risky
from lakegate.contracts.compatibility.guarantees import Guarantee, guarantees_of
from lakegate.contracts.compatibility.strength import Strength, compare_allowances, compare_guarantees
from lakegate.contracts.compatibility.table_settings import compare_on_fail, threshold
from lakegate.contracts.contract import Contract
from lakegate.contracts.rules import RowRule

_THRESHOLDS = ("min_rows", "max_rows", "freshness_hours", "due", "volume")


def compare_rules(old: Contract, new: Contract) -> Iterator[Difference]:
    before, after = guarantees_of(old, new)
    successors = _Successors(before, after)
    old_columns, new_columns = guaranteed_columns(old).keys(), guaranteed_columns(new).keys()
    removed, added = old_columns - new_columns, new_columns - old_columns
    rekeyed = set(map(str.lower, old.primary_key)) != set(map(str.lower, new.primary_key))

    def is_reported_elsewhere(guarantee: Guarantee, columns: set[str]) -> bool:
        """A column or key that is added or removed is reported once, and not again for each of its rules."""
        named = set(map(str.lower, getattr(guarantee.rule, "columns", [guarantee.family[1]])))
        return bool(named & columns) or (rekeyed and guarantee.rule.at[0] == "primary_key")

    for guarantee in before:
        if is_reported_elsewhere(guarantee, removed):
            continue
        successor, is_new = successors.take(guarantee)
        if successor is None:
            at = guarantee.rule.at[:1] if guarantee.rule.at[0] == "checks" else guarantee.rule.at
            yield breaking("rule-dropped", f"the rule {guarantee.label} was dropped", at, guarantee.column)
            continue
        if is_new:
            yield from _compare_demands(guarantee, successor)
        yield from _compare_enforcement(guarantee, successor, old, new)
    for guarantee in successors.unclaimed():
        if not is_reported_elsewhere(guarantee, added):
            yield additive("rule-added", f"the rule {guarantee.label} was added", guarantee.rule.at, guarantee.column)


class _Successors:
    """Matches each guarantee of the old contract with the one that replaces it in the new contract."""

    def __init__(self, before: list[Guarantee], after: list[Guarantee]) -> None:
        self._by_identity: dict[Hashable, list[Guarantee]] = defaultdict(list)
        self._by_family: dict[Hashable, list[Guarantee]] = defaultdict(list)
        for guarantee in after:
            self._by_identity[guarantee.identity].append(guarantee)
            self._by_family[guarantee.family].append(guarantee)
        self._claimed = {guarantee.identity for guarantee in before}
        self._old_names = {guarantee.rule.name.lower() for guarantee in before}

    def take(self, old: Guarantee) -> tuple[Guarantee | None, bool]:
        """Returns the successor, and whether it has yet to be compared and reported."""
        if identical := self._by_identity.get(old.identity):
            match = min(identical, key=lambda new: not _same_name(old, new))
            return match, match.rule.name.lower() not in self._old_names
        ranked = ((compare_guarantees(old, new), new) for new in self._by_family[old.family])
        fits = [(strength, new) for strength, new in ranked if self._may_follow(old, new, strength)]
        if not fits:
            return None, False
        _, best = min(fits, key=lambda fit: (fit[0], not _same_name(old, fit[1])))
        is_new = best.identity not in self._claimed
        self._claimed.add(best.identity)
        return best, is_new

    def unclaimed(self) -> list[Guarantee]:
        return [identical[0] for identity, identical in self._by_identity.items() if identity not in self._claimed]

    def _may_follow(self, old: Guarantee, new: Guarantee, strength: Strength) -> bool:
        """A stronger guarantee replaces the old one under any name. A weaker one must be the same check, edited."""
        if strength <= Strength.TIGHTER:
            return True
        return new.identity not in self._claimed and (_same_name(old, new) or not (old.is_named or new.is_named))


def _same_name(old: Guarantee, new: Guarantee) -> bool:
    return old.rule.name.lower() == new.rule.name.lower()


def _compare_demands(old: Guarantee, new: Guarantee) -> Iterator[Difference]:
    strength, place = compare_guarantees(old, new), (new.rule.at, new.column)
    message = change_text(old.label, old.shown, new.shown)
    if old.kind in _THRESHOLDS or (old.kind == "reconciles" and old.basis == new.basis):
        yield from threshold(strength, message, *place)
    elif strength is Strength.TIGHTER:
        yield additive("rule-tightened", message, *place)
    elif strength is Strength.LOOSER:
        yield breaking("rule-loosened", message, *place)
    elif strength is Strength.UNKNOWN:
        what = f"the SQL of {old.label} was rewritten" if old.kind in ("sql", "reconciles") else message
        yield risky("rule-rewritten", f"{what}, and may guarantee less", *place)
    elif not _same_name(old, new) and (old.is_named or new.is_named):
        yield cosmetic("rule-renamed", f"the rule {old.label} is now called {new.label}", *place)


def _compare_enforcement(old: Guarantee, new: Guarantee, before: Contract, after: Contract) -> Iterator[Difference]:
    place = (new.rule.at, new.column)
    message = change_text(f"the tolerance of {old.label}", old.tolerance, new.tolerance)
    yield from threshold(compare_allowances(old.tolerance, new.tolerance), message, *place)
    on_fail = (old.rule.on_fail, new.rule.on_fail)
    # A change to the table's default is reported once.
    if not (isinstance(old.rule, RowRule) and on_fail == (before.on_fail, after.on_fail)):
        yield from threshold(compare_on_fail(*on_fail), change_text(f"on_fail of {old.label}", *on_fail), *place)
