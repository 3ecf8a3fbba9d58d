"""A contract's rules as they apply to a batch and to the stored table, which `delivery` makes differ."""

from collections.abc import Mapping

from msgspec.structs import replace

from lakegate.contracts.contract import Contract
from lakegate.contracts.delivery import is_among
from lakegate.contracts.rule_columns import columns_of
from lakegate.contracts.rules import ExpectationRule, HistoryRule, ReferenceRule, Rule, SchemaRule, UniqueRule, rules_of


def rules_on_batch(contract: Contract, contracts: Mapping[str, Contract]) -> list[Rule]:
    """For a batch that has its control columns, and that may have been given its history columns."""
    optional = (*contract.delivery.control_columns, *contract.delivery.history_columns)
    return [
        replace(rule, optional=optional) if isinstance(rule, SchemaRule) else _with_current_parent(rule, contracts)
        for rule in rules_of(contract)
    ]


def rules_at_rest(contract: Contract, contracts: Mapping[str, Contract]) -> list[Rule]:
    """The table has no control columns and, in scd2, several versions of each key."""
    delivery = contract.delivery
    rules = [_with_current_parent(rule, contracts) for rule in rules_of(contract)]
    if delivery.control_columns:
        rules = [rule for rule in rules if not any(map(delivery.is_control, _columns_of(rule)))]
    if delivery.history_columns:
        rules = [_on_current_rows(rule, delivery.history.is_current) for rule in rules]
        rules.append(HistoryRule(name="history", key=contract.primary_key, history=delivery.history))
    return [
        replace(rule, required=stored_columns(contract)) if isinstance(rule, SchemaRule) else rule for rule in rules
    ]


def stored_columns(contract: Contract) -> tuple[str, ...]:
    """The columns that the table must have."""
    delivery = contract.delivery
    required = tuple(name for name in contract.required_columns if not delivery.is_control(name))
    return (*required, *(name for name in delivery.history_columns if not is_among(name, required)))


def _columns_of(rule: Rule) -> set[str]:
    if isinstance(rule, ExpectationRule):
        return {str(value) for key, value in rule.kwargs.items() if key in ("column", "column_A", "column_B")}
    return columns_of(rule)


def _on_current_rows(rule: Rule, is_current: str) -> Rule:
    """A row from before the table had history columns counts as current."""
    if not isinstance(rule, UniqueRule | ReferenceRule):
        return rule
    current = f"`{is_current.replace('`', '``')}` IS NOT FALSE"
    return replace(rule, where=f"({rule.where.rstrip().rstrip(';')}\n) AND {current}" if rule.where else current)


def _with_current_parent(rule: Rule, contracts: Mapping[str, Contract]) -> Rule:
    """A reference to anything but the primary key, such as a surrogate key, may mean any version."""
    if not isinstance(rule, ReferenceRule) or (parent := contracts.get(rule.parent)) is None:
        return rule
    is_to_key = set(map(str.lower, rule.parent_columns)) == set(map(str.lower, parent.primary_key))
    means_current = is_to_key and parent.delivery.history_columns
    return replace(rule, parent_is_current=parent.delivery.history.is_current) if means_current else rule
