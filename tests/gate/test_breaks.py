from datetime import date

import pytest

from lakegate.contracts.contract import Consumer
from lakegate.gate import Description, run_gate
from lakegate.gate.dependents import Dependents
from tests.gate.project import AMOUNT, LINEAGE, REGISTRY, SHOP, SUBSET, exception

RECORD = """\
version: 2.0.0
    changes:
      - version: "2.0"
        summary: The amount moves to silver.payments.
        effective: 2030-01-01
        notified: [Finance@example.com, support]
        approved_by: governance@example.com"""


def record(shop):
    shop.edit(REGISTRY, "version: 1.2.0", RECORD)


def delete_the_orders(shop):
    text = SHOP[REGISTRY]
    shop.edit(REGISTRY, text[text.index("  silver.orders:") : text.index("  gold.sales:")])
    shop.edit(SUBSET, "silver.orders, ")
    shop.write({LINEAGE: "lineage: {bronze.orders: , gold.sales: }"})


def test_a_breaking_change_blocks_and_names_its_consumers(shop):
    shop.edit(REGISTRY, AMOUNT)
    outcome = shop.gate()
    assert (outcome.code, outcome.json["status"], outcome.findings) == (1, "failed", ["error column-removed"])
    finding = outcome.finding("column-removed")
    assert [finding[key] for key in ("table", "column", "file", "line")] == ["silver.orders", "amount", REGISTRY, 12]
    assert "Read by finance (finance@example.com)." in finding["message"]
    assert "Downstream: gold.sales (bi@example.com)." in finding["message"]
    assert finding["notice"].startswith("To: finance@example.com, support, bi@example.com\n")
    assert "silver.orders moves to version 2.0.0:\n- The column amount was removed." in finding["notice"]


def test_a_recorded_break_passes(shop):
    shop.edit(REGISTRY, AMOUNT)
    record(shop)
    outcome = shop.gate()
    assert (outcome.code, outcome.findings) == (0, ["note column-removed"])
    assert "On 2030-01-01" in outcome.finding("column-removed")["notice"]


@pytest.mark.parametrize(
    ("old", "new", "needs"),
    [
        ("version: 2.0.0", "version: 1.3.0", "version 2.0.0"),
        ('version: "2.0"', "version: 1.0.0", "an entry for 2.0.0 under changes"),
        ("approved_by: governance@example.com", "approved_by: ' '", "approved_by"),
        (", support]", "]", "support under notified"),
    ],
)
def test_each_part_of_the_record_is_needed(shop, old, new, needs):
    shop.edit(REGISTRY, AMOUNT)
    record(shop)
    shop.edit(REGISTRY, old, new)
    outcome = shop.gate()
    assert outcome.code == 1
    assert outcome.finding("column-removed")["message"].endswith(f"The contract needs {needs}.")


def test_a_record_without_a_date_warns(shop):
    shop.edit(REGISTRY, AMOUNT)
    record(shop)
    shop.edit(REGISTRY, "2030-01-01")
    assert shop.gate().findings == ["warning incomplete-record", "note column-removed"]


def test_an_earlier_record_does_not_cover_a_later_break(shop):
    record(shop)
    shop.merge()
    shop.edit(REGISTRY, AMOUNT)
    assert "The contract needs version 3.0.0" in shop.gate().finding("column-removed")["message"]


def test_a_removed_consumer_must_still_be_notified(shop):
    shop.edit(REGISTRY, AMOUNT)
    shop.edit(REGISTRY, "      - {name: support, columns: [order_id]}\n")
    record(shop)
    shop.edit(REGISTRY, ", support]", "]")
    assert shop.gate().findings == ["error column-removed", "warning consumer-removed"]


def test_a_consumer_of_a_field_reads_the_struct_that_holds_it():
    consumers = [Consumer(name="post", columns=("Address.zip",)), Consumer(name="crm", columns=("address_id",))]
    assert Dependents(consumers, {}).describe("address") == "Read by post. Consumers of other columns: crm."


def test_the_suggested_record_passes_once_it_is_approved(shop):
    shop.edit(REGISTRY, AMOUNT)
    shop.edit(REGISTRY, "version: 1.2.0", shop.gate().finding("column-removed")["record"].replace("\n", "\n    "))
    assert shop.gate().code == 1
    shop.edit(REGISTRY, "approved_by:", "approved_by: governance@example.com")
    assert shop.gate().code == 0


@pytest.mark.parametrize(
    ("spelling", "kinds", "code"),
    [("DECIMAL(10, 2)", [], 0), ("decimal(12,2)", ["additive"], 0), ("decimal(8,2)", ["breaking"], 1)],
)
def test_no_false_alarm_over_a_type(shop, spelling, kinds, code):
    shop.edit(REGISTRY, "decimal(10,2)", spelling)
    outcome = shop.gate()
    assert ([change["kind"] for change in outcome.json["changes"]], outcome.code) == (kinds, code)


def test_a_deleted_contract_blocks_until_it_has_an_exception(shop):
    delete_the_orders(shop)
    outcome = shop.gate()
    assert outcome.findings == ["error table-removed"]
    assert all(name in outcome.finding("table-removed")["message"] for name in ("finance", "support", "bi@example.com"))
    shop.write(exception("table-removed"))
    assert shop.gate().findings == ["warning exception-added", "note table-removed"]


def test_a_renamed_table_is_a_break(shop):
    for name in (REGISTRY, SUBSET, LINEAGE, LINEAGE):
        shop.edit(name, "silver.orders", "silver.purchases")
    assert "deleted or renamed to silver.purchases" in shop.gate().finding("table-removed")["message"]


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [("refund < 0", "refund > 0", "rule-rewritten"), ("min_rows: 100", "min_rows: 5", "threshold-loosened")],
)
def test_flipped_sql_and_looser_thresholds_warn(shop, old, new, finding):
    shop.edit(REGISTRY, old, new)
    outcome = shop.gate()
    assert (outcome.code, outcome.json["status"], outcome.findings) == (0, "warned", [f"warning {finding}"])


@pytest.mark.parametrize(("today", "status"), [(date(2030, 3, 31), "failed"), (date(2030, 4, 1), "passed")])
@pytest.mark.parametrize("successor", ["", "      total: {renamed_from: amount}\n"])
def test_a_column_cannot_be_removed_before_remove_after_even_with_a_record(shop, today, status, successor):
    deprecated = "      amount: {deprecated: {remove_after: 2030-03-31}}\n"
    shop.edit(REGISTRY, AMOUNT, deprecated)
    shop.merge()
    shop.edit(REGISTRY, deprecated, successor)
    record(shop)
    assert run_gate(shop.root / "contracts", ["main"], Description(), {}, today).status == status


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("    columns:\n", "    colums:\n", ["error unknown-key"]),
        ("tables:", "tabels:", ["error unknown-key"]),
        ("min_rows: 100", "min_rows: [", ["error invalid-yaml"]),
    ],
)
def test_a_typo_is_not_taken_for_a_removal(shop, old, new, findings):
    shop.edit(REGISTRY, old, new)
    outcome = shop.gate()
    assert (outcome.code, outcome.json["changes"]) == (1, [])
    assert {*findings, "note not-compared"} <= set(outcome.findings)


def test_a_typo_in_one_contract_hides_no_break_in_another(shop):
    shop.edit(REGISTRY, "owner: bi@", "onwer: bi@")
    shop.edit(REGISTRY, AMOUNT)
    assert shop.gate().findings[:2] == ["error unknown-key", "error column-removed"]


def test_contract_diff(shop):
    shop.edit(REGISTRY, AMOUNT, "      tax: {type: int}\n")
    shop.edit(REGISTRY, "bi@example.com", "reports@example.com")
    outcome = shop.run("contract", "diff")
    assert outcome.code == 1
    assert outcome.out.splitlines()[1:4] == [
        "  cosmetic  gold.sales     the owner went from bi@example.com to reports@example.com",
        "  breaking  silver.orders  the column amount was removed",
        "  additive  silver.orders  the column tax was added",
    ]
    assert "| additive | silver.orders |" in shop.run("contract", "diff", "--format", "markdown").out
    one = shop.run("contract", "diff", "Gold.Sales", "--format", "json")
    assert (one.code, [change["code"] for change in one.json["changes"]]) == (0, ["owner-changed"])


def test_contract_diff_takes_a_deleted_table_and_refuses_an_unknown_one(shop):
    delete_the_orders(shop)
    assert shop.run("contract", "diff", "silver.orders").code == 1
    outcome = shop.run("contract", "diff", "gold.sails")
    assert (outcome.code, "Did you mean gold.sales?" in outcome.err) == (2, True)


def test_contract_diff_refuses_invalid_metadata(shop):
    shop.edit(REGISTRY, "min_rows", "min_rose")
    assert shop.run("contract", "diff").code == 2
