"""The cases in tests/cases/schema.yml."""

from datetime import UTC, datetime
from pathlib import Path
from textwrap import indent

import pytest
import yaml

from lakegate.contracts import Payload, load_metadata
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.column_changes import PROPERTY, ColumnChange, current_names, renames_of, with_changes
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.schema.steps import plan_alteration, plan_creation

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases" / "schema.yml").read_text(encoding="utf-8"))
ADDRESS, NOW = Address(parts=("t",)), datetime(2026, 1, 1, tzinfo=UTC)


def contract_of(text):
    return load_metadata(Payload(files={"table_registry.yml": f"t:\n{indent(text, '  ')}"})).contracts["t"]


def definition(table, comments=None, partitions=(), properties=None, **_):
    metadata = {name: {"comment": comment} for name, comment in (comments or {}).items()}
    return TableDefinition(
        id="id",
        path="t",
        version=0,
        created_at=NOW,
        fields=[{"name": name, "type": each, "metadata": metadata.get(name, {})} for name, each in table.items()],
        char_types={},
        partition_columns=tuple(partitions),
        properties=properties or {},
        may_be_clustered=False,
    )


@pytest.mark.parametrize("name", CASES)
def test_the_plan(name):
    case = CASES[name]
    contract, options = (
        contract_of(case["contract"]),
        {"allow_drop": False, "can_widen": True} | case.get("options", {}),
    )
    if "table" in case:
        plan = plan_alteration(contract, definition(**case), ADDRESS, has_rows=lambda _: "has_nulls" in case, **options)
    else:
        plan = plan_creation(contract, ADDRESS)
    for step, expected in zip(plan.steps, case.get("steps", ()), strict=True):
        text = (step.sql or step.description).replace("`", "").removeprefix("ALTER TABLE t ")
        if isinstance(expected, str):
            assert (text, step.needs) == (expected, None)
        else:
            assert (text[: len(expected["sql"])], step.needs) == (expected["sql"], expected["needs"])
    for messages, key in ((plan.refusals, "refused"), (plan.notes, "notes")):
        for message, part in zip(messages, case.get(key, ()), strict=True):
            assert part in message


@pytest.mark.parametrize(
    ("columns", "recorded", "old_names", "now"),
    [
        ("c", "a>b b>c", "a", "c"),
        ("c", "a>b b>c", "b", "c"),
        ("a", "a>b", "a", "a"),  # It was recorded, and never made.
        ("b", "a>b a>b", "a", "b"),
        ("a", "a>b b>a", "b", "a"),
        ("a b", "a>b", "a b", "a b"),  # The name has been used again.
        ("z", "", "y", "z"),
        ("y z", "", "y", "y"),
    ],
)
def test_former_names_count_only_as_far_as_the_columns_bear_them_out(columns, recorded, old_names, now):
    changes = [ColumnChange(column=each[2], former_name=each[0], at=NOW) for each in recorded.split()]
    table = definition(
        dict.fromkeys(columns.split(), "int"), properties={PROPERTY: with_changes(definition({}), changes)}
    )
    renames = renames_of(table, contract_of("columns: {z: {renamed_from: y}}"))
    assert current_names(old_names.split(), renames) == now.split()
