import json
import operator
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegate.contracts import Payload, load_metadata
from lakegate.contracts.compatibility import compare_contracts, compare_metadata

CASES = {
    f"{path.stem}: {name}": case
    for path in sorted((Path(__file__).parents[2] / "cases/compatibility").glob("*.yml"))
    for name, case in yaml.safe_load(path.read_text()).items()
}


def contract(keys):
    registry = json.dumps({"tables": {"s.t": {"version": "1.0.0"} | keys}}, default=str)
    return load_metadata(Payload(files={"table_registry.yml": registry})).contracts["s.t"]


def classify(old, new):
    return [
        f"{'warns' if each.warns and each.kind == 'breaking' else each.kind} {each.code}"
        for each in compare_contracts(contract(old), contract(new))
    ]


@pytest.mark.parametrize("name", CASES)
def test_each_change_is_classified(name):
    old, new, expected = CASES[name]
    assert classify(old, new) == expected


def test_a_message_shows_both_sides():
    old, new = (contract({"columns": {"status": {"values": values}}}) for values in (["open"], ["open", "lost"]))
    assert [each.message for each in compare_contracts(old, new)] == ["values:status went from [open] to [open, lost]"]


def test_a_likely_rename_is_pointed_out():
    old, new = (contract({"columns": {name: {"type": "int"}}}) for name in ("amount", "total"))
    assert compare_contracts(old, new)[0].message == "the column amount was removed or renamed to total"


def test_references_follow_a_rename_in_their_parent():
    def registry(column, more=""):
        text = f"""
        p: {{columns: {{{column}: {{{more}}}, b: {{}}}}}}
        c:
          columns: {{a: {{references: p.{column}}}}}
          checks: [references: {{columns: [a, b], to: p, to_columns: [{column}, b]}}]
        """
        return load_metadata(Payload(files={"table_registry.yml": text}))

    changes = compare_metadata(registry("a"), registry("key", "renamed_from: a"), ["p", "c"])
    assert [(each.table, each.code, each.column) for each in changes] == [
        ("p", "column-renamed", "a"),
        ("c", "reworded", None),
    ]


EXPECTS = st.dictionaries(st.sampled_from(["eq", "ne", "lt", "le", "gt", "ge"]), st.integers(-3, 3), min_size=1)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(EXPECTS, EXPECTS)
def test_expectations_break_exactly_when_a_new_number_passes(old, new):
    def check(expects):
        return {"checks": [{"sql": "SELECT 1"} | {f"expect_{key}": bound for key, bound in expects.items()}]}

    def passes(number, expects):
        return all(getattr(operator, key)(number, bound) for key, bound in expects.items())

    lets_more_pass = any(passes(n / 4, new) and not passes(n / 4, old) for n in range(-20, 21))
    assert ("breaking rule-loosened" in classify(check(old), check(new))) == lets_more_pass
