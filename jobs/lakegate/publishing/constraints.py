"""A Delta table's constraints as row rules, which allow no tolerance and no exception."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lakegate.checks.plan import row_plan
from lakegate.checks.planner import PlannedCheck
from lakegate.contracts.contract import OnFail
from lakegate.contracts.rules import ConditionRule
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, identifier


class Constraint(NamedTuple):
    name: str
    condition: str
    """A condition on the aligned row. As in Delta, null breaks it."""
    requirement: str
    violation: str
    """`requirement` and `violation` both complete a sentence that starts with "rows"."""
    column: str | None = None
    always_rejects: bool = False
    """Whether its bad rows are held, whatever the contract's `on_fail`."""

    def planned(self, on_fail: OnFail) -> PlannedCheck:
        rule = ConditionRule(name=self.name, condition="true", on_fail=on_fail)
        return PlannedCheck(
            rule, row_plan(rule, None, f"({self.condition}) IS NOT TRUE", self.requirement, self.violation)
        )


def table_constraints(table: TableDefinition, unknown: set[str]) -> Iterator[Constraint]:
    """`unknown` are the columns whose values Delta chooses as it writes."""
    for path in _required_fields(table.fields):
        if path[0] not in unknown:
            name, value = ".".join(path), ".".join(map(identifier, path))
            violation = f"have no {name}, which is NOT NULL in the table"
            yield Constraint(f"table_not_null:{name}", f"{value} IS NOT NULL", f"have a {name}", violation, path[0])
    for name, described in table.char_types.items():
        declared = described if isinstance(described, str) else "its type"
        condition = _within_length(identifier(name), described) or "true"
        yield Constraint(
            f"fits:{name}:length", condition, f"fit {declared}", f"have a {name} too long for {declared}", name
        )
    for name, condition in table.check_constraints.items():
        if not any(re.search(rf"\b{re.escape(column)}\b", condition, re.IGNORECASE) for column in unknown):
            violation = f"break the table's constraint {name}"
            yield Constraint(f"table_check:{name}", condition, f"meet the table's constraint {name}", violation)


def _required_fields(fields: list[dict[str, Any]], parent: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for field in fields:
        path = (*parent, field["name"])
        if not field["nullable"]:
            yield path
        if isinstance(field["type"], dict):
            yield from _required_fields(field["type"].get("fields", []), path)


def _within_length(value: str, described: str | dict[str, Any], depth: int = 0) -> str | None:
    if isinstance(described, str):
        limit = re.fullmatch(r"(?:var)?char\((\d+)\)", described)
        return limit and f"(length({value}) <= {limit[1]}) IS NOT FALSE"
    if described["type"] == "struct":
        fields = ((f"{value}.{identifier(each['name'])}", each["type"]) for each in described["fields"])
        return all_of(_within_length(field, inner, depth) for field, inner in fields)
    item = f"lakegate_item_{depth}"
    parts = {"elementType": value, "keyType": f"map_keys({value})", "valueType": f"map_values({value})"}
    return all_of(
        f"forall({items}, {item} -> {condition}) IS NOT FALSE"
        for part, items in parts.items()
        if part in described and (condition := _within_length(item, described[part], depth + 1))
    )
