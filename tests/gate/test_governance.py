"""Consistency, completeness, exceptions, and what a change does to the gate itself."""

from datetime import date

import pytest

from lakegate.gate import Description, run_gate
from tests.gate.project import AMOUNT, GUID, LINEAGE, REGISTRY, SUBSET, exception

STRICT = {"contracts/lakegate.yml": "gate: {completeness: strict}"}
WORKFLOW = ".github/workflows/ci.yml"


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "words"),
    [
        (SUBSET, "gold.sales", "gold.sales, gold.new", "missing-contract", "gold.new is governed"),
        (LINEAGE, "  gold.sales: {downstream: []}\n", "", "missing-lineage", "gold.sales"),
        (LINEAGE, "[]", "[gold.next]", "missing-contract", "gold.next is downstream"),
        (LINEAGE, "[]", "[silver.orders]", "lineage-cycle", "gold.sales -> silver.orders"),
    ],
)
def test_consistency_is_checked_even_if_nothing_is_affected(shop, file, old, new, code, words):
    shop.edit(file, old, new)
    shop.merge()
    outcome = shop.gate()
    assert (outcome.code, outcome.json["affected"]) == (1, [])
    assert words in outcome.finding(code)["message"]


def test_a_file_that_is_not_unicode_is_a_finding(shop):
    (shop.root / REGISTRY).write_bytes("# größe\n".encode("cp1252"))
    outcome = shop.gate()
    assert (outcome.code, outcome.findings) == (1, ["error invalid-yaml"])


def test_by_default_an_incomplete_contract_warns_while_it_is_in_scope(shop):
    shop.edit(REGISTRY, "    min_rows: 1\n    columns: {day: {}}", "    freshness_hours: 24")
    shop.merge()
    assert shop.gate("--tables", "silver.orders").findings == []
    outcome = shop.gate("--tables", "silver.orders", "--scope", "downstream")
    assert outcome.code == 0
    assert outcome.findings == ["warning no-freshness-column", "warning no-min-rows", "warning no-required-columns"]


def test_strict_demands_everything_of_each_table_in_scope(shop):
    shop.write(STRICT)
    assert shop.gate().code == 0
    lacks = ("owner", "description", "version", "primary-key", "column-types", "freshness", "delivery")
    assert shop.gate("--tables", "bronze.orders").findings == [f"error no-{lack}" for lack in lacks]
    rest = ("description: Orders.", "primary_key: order_id", "freshness_hours: 2", "freshness_column: day")
    shop.edit(REGISTRY, "min_rows: 100", "\n    ".join(("min_rows: 100", *rest, "delivery: {mode: merge}")))
    assert shop.gate("--tables", "silver.orders").findings == []


def test_an_exception_waives_what_it_names_and_no_more(shop):
    shop.write(exception("column-removed"))
    shop.merge()
    shop.edit(REGISTRY, AMOUNT)
    outcome = shop.gate()
    assert (outcome.code, outcome.json["status"]) == (0, "waived")
    shop.edit(REGISTRY, "type: bigint", "type: string")
    assert shop.gate().findings == ["error type-changed", "note column-removed"]


@pytest.mark.parametrize(
    ("today", "findings"),
    [
        (date(2030, 5, 31), ["note column-removed"]),
        (date(2030, 6, 1), ["warning exception-due", "note column-removed"]),
        (date(2030, 6, 30), ["warning exception-due", "note column-removed"]),
        (date(2030, 7, 1), ["error column-removed", "error exception-expired"]),
    ],
)
def test_an_exception_is_reassessed_and_then_expires(shop, today, findings):
    shop.write(exception("column-removed, exception-due", expires="2030-06-30", reassess="2030-06-01"))
    shop.merge()
    shop.edit(REGISTRY, AMOUNT)
    report = run_gate(shop.root / "contracts", ["main"], Description(), {}, today)
    assert [f"{finding.severity} {finding.code}" for finding in report.findings] == findings


def test_an_expired_exception_fails_a_change_that_touches_nothing(shop):
    shop.write(exception("freshness", expires="2020-01-01"))
    shop.merge()
    outcome = shop.gate()
    assert (outcome.code, outcome.finding("exception-expired")["line"]) == (1, 8)


def test_an_exception_that_a_change_adds_or_extends_is_called_out(shop):
    shop.write(exception("exception-added", expires="2998-01-01"))
    assert shop.gate().findings == ["warning exception-added"]
    shop.merge()
    assert shop.gate().findings == []
    shop.write(exception("exception-added"))
    assert shop.gate().findings == ["warning exception-added"]


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("", f"env:\n  ALLOWED_NOTEBOOK_WORKSPACE_IDS: {GUID}\n", 2),
        ("ENABLE_PR_RUNTIME_OVERRIDES: false\n", "ENABLE_PR_RUNTIME_OVERRIDES: true\n", 1),
        (
            "- name: ALLOWED_LAKEHOUSE_WORKSPACE_IDS\n  value: a\n",
            "- name: ALLOWED_LAKEHOUSE_WORKSPACE_IDS\n  value: b\n",
            2,
        ),
        ("ALLOWED_LAKEHOUSE_WORKSPACE_IDS: >\n", f"ALLOWED_LAKEHOUSE_WORKSPACE_IDS: >\n  {GUID}\n", 2),
        ("ENABLE_PR_RUNTIME_OVERRIDES: false\n", "name: ci\n", None),
    ],
)
def test_an_allow_list_that_a_change_edits_is_called_out(shop, before, after, line):
    shop.write({WORKFLOW: before})
    shop.merge()
    shop.write({WORKFLOW: after})
    finding = shop.gate().finding("allow-list-changed")
    assert (finding["file"], finding["line"]) == (WORKFLOW, line)


def test_other_edits_to_a_workflow_are_not_called_out(shop):
    shop.write({WORKFLOW: f"ALLOWED_NOTEBOOK_WORKSPACE_IDS: {GUID}\nname: ci\n"})
    shop.merge()
    shop.write({WORKFLOW: f"on: push\nALLOWED_NOTEBOOK_WORKSPACE_IDS: {GUID}\nname: tests\n"})
    assert shop.gate().findings == []


def test_leaving_the_subset_hides_no_break(shop):
    shop.edit(SUBSET, "silver.orders, ")
    shop.edit(REGISTRY, AMOUNT)
    assert shop.gate().findings == ["error column-removed", "warning no-longer-governed"]


def test_lowering_the_level_is_called_out(shop):
    shop.write(STRICT)
    shop.merge()
    shop.git("rm", *STRICT)
    assert shop.gate().findings == ["warning completeness-lowered"]


def test_a_change_that_switches_the_gate_off_is_still_judged(shop):
    shop.edit(REGISTRY, AMOUNT)
    unwaived = shop.gate()
    shop.edit(SUBSET, "enabled: true", "enabled: false")
    outcome = shop.gate()
    assert (unwaived.code, outcome.code) == (1, 1)
    assert sorted(outcome.findings) == sorted([*unwaived.findings, "warning gate-disabled"])
    assert shop.gate("--base", "nowhere").code == 3, "With no base to ask, its own word is not taken."


def test_a_gate_that_is_off_in_the_base_passes_until_the_base_has_it_on(shop):
    shop.edit(SUBSET, "enabled: true", "enabled: false")
    shop.merge()
    shop.edit(REGISTRY, AMOUNT)
    for switch in ("false", "true"):
        shop.edit(SUBSET, "enabled: false", f"enabled: {switch}")
        outcome = shop.gate()
        assert (outcome.code, outcome.findings) == (0, ["note gate-disabled"])


@pytest.mark.parametrize(("at_the_fork", "at_the_tip", "code"), [("false", "true", 1), ("true", "false", 0)])
def test_the_switch_is_read_at_the_tip_of_the_base(shop, at_the_fork, at_the_tip, code):
    shop.edit(SUBSET, "enabled: true", f"enabled: {at_the_fork} # for now")
    shop.merge()
    shop.edit(SUBSET, f"enabled: {at_the_fork}", f"enabled: {at_the_tip}")
    shop.merge()
    shop.git("reset", "--hard", "HEAD~1")
    shop.edit(REGISTRY, AMOUNT)
    assert shop.gate().code == code
