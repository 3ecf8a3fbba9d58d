"""Compares two versions of a contract, and classifies each change as breaking, additive or cosmetic."""

from collections.abc import Iterable, Mapping

from lakegate.contracts.compatibility.columns import compare_columns, guaranteed_columns
from lakegate.contracts.compatibility.difference import Difference, additive, breaking, cosmetic
from lakegate.contracts.compatibility.renames import Renames, renames_between, with_new_names
from lakegate.contracts.compatibility.rules import compare_rules
from lakegate.contracts.compatibility.table_settings import compare_table_settings
from lakegate.contracts.contract import Compatibility, Contract
from lakegate.contracts.metadata import Metadata
from lakegate.results.gate import ChangeKind, ContractChange

_PASSES = (compare_columns, compare_rules, compare_table_settings)


def compare_metadata(base: Metadata, head: Metadata, tables: Iterable[str]) -> list[ContractChange]:
    new_names = {head.contracts[table].hash: table for table in sorted(head.contracts.keys() - base.contracts.keys())}
    renames = {
        table: columns
        for table, new in head.contracts.items()
        if new.renames and table in base.contracts and (columns := renames_between(base.contracts[table], new))
    }
    changes = []
    for table in tables:
        old, new = base.contracts.get(table), head.contracts.get(table)
        if old and new:
            differences = compare_contracts(old, new, renames)
        elif old:
            renamed = f" or renamed to {new_names[old.hash]}" if old.hash in new_names else ""
            differences = [_apply_compatibility(old, breaking("table-removed", f"the contract was deleted{renamed}"))]
        else:
            differences = [additive("table-added", "the contract is new")] if new else []
        changes += [each.placed(table, head if new else base) for each in differences]
    return changes


def compare_contracts(old: Contract, new: Contract, parents: Mapping[str, Renames] = {}) -> list[Difference]:
    """Returns every difference, the breaking ones first. `parents` has the columns renamed in other tables."""
    if old == new:
        return []
    renames, columns = renames_between(old, new), guaranteed_columns(old)
    differences = [_renamed(columns[former].name, name) for former, name in renames.items()]
    # The same in both: a reference that was left as it is has not changed.
    before = with_new_names(old, renames, parents) if renames or parents else old
    after = with_new_names(new, {}, parents) if parents else new
    differences += [each for compare in _PASSES for each in compare(before, after)]
    differences = [_apply_compatibility(old, each) for each in differences]
    differences.sort(key=lambda each: (list(ChangeKind).index(each.kind), each.warns))
    return differences or [cosmetic("reworded", "the contract says the same in other words")]


def is_enforced(contract: Contract) -> bool:
    """Whether the contract has a version or consumers. Until it does, breaking changes only warn."""
    return bool(contract.version or contract.consumers)


def _renamed(former: str, name: str) -> Difference:
    """It breaks whoever reads the former name, so that is the column that it is about."""
    return breaking("column-renamed", f"the column {former} was renamed to {name}", ("columns", name), former)


def _apply_compatibility(old: Contract, difference: Difference) -> Difference:
    """Applies the old contract's `compatibility`, so that a change cannot exempt itself."""
    touches_columns = difference.at[:1] == ("columns",) and difference.code != "threshold-tightened"
    if old.compatibility is Compatibility.FROZEN and difference.kind is ChangeKind.ADDITIVE and touches_columns:
        message = f"{difference.message}, and the columns are frozen"
        difference = difference._replace(kind=ChangeKind.BREAKING, message=message)
    if difference.kind is ChangeKind.BREAKING and (old.compatibility is Compatibility.NONE or not is_enforced(old)):
        return difference._replace(warns=True)
    return difference
