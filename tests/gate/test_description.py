from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegate.gate import parse_description
from lakegate.gate.pull_request_description import MAX_LENGTH
from tests.gate.project import GUID, REGISTRY, SUBSET

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases/gate/descriptions.yml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_a_description_is_read(name):
    case = CASES[name]
    description = parse_description(case["text"])
    assert list(description.tables) == case.get("tables", [])
    assert description.scope_mode == case.get("mode", "affected_only")
    assert description.overrides == case.get("overrides", {})
    assert [finding.code for finding in description.findings] == case.get("warnings", [])


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"-*#`[]<>\n \t\\x,:(", "<!--", "-->", "%0A", "## Affected Tables\n", "- [x] "])))
def test_text_after_the_list_never_cancels_it(pieces):
    assert parse_description("## Affected Tables\n- s.a\n\n" + "".join(pieces)).tables[0] == "s.a"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(shop, encoding):
    text = "Größere Änderung\r\n## Affected Tables\r\n- `Silver.ORDERS` gains a column\r\n"
    outcome = shop.gate(*shop.described(text.encode(encoding)))
    assert (outcome.json["affected"], outcome.findings) == (["silver.orders"], [])


def test_half_of_a_character_is_no_crash(shop, monkeypatch):
    monkeypatch.setenv("SYSTEM_PULLREQUEST_DESCRIPTION", "## Affected Tables\n- gold.\udcff")
    monkeypatch.setenv("AGENT_TEMPDIRECTORY", str(shop.root.parent))
    assert shop.gate().findings == ["warning not-governed"]


def test_a_folder_is_found_in_any_letter_case(shop):
    shop.write({REGISTRY: "tables:\n  Files/Raw Exports/Trips: {}\n"})
    shop.git("rm", "contracts/table_lineage.yml", SUBSET)
    shop.merge()
    outcome = shop.gate(*shop.described("## Affected Tables\n- files/raw exports/trips/"))
    assert outcome.json["affected"] == ["Files/Raw Exports/Trips"]


def test_a_misspelt_table_is_dropped_with_a_suggestion(shop):
    outcome = shop.gate("--tables", "silver.ordres")
    assert (outcome.code, outcome.json["affected"]) == (0, [])
    assert outcome.finding("not-governed")["message"].endswith("Did you mean silver.orders?")


def test_unknown_tables_past_the_first_twenty_are_counted(shop):
    outcome = shop.gate("--tables", ",".join(f"x.t{number}" for number in range(500)))
    assert len(outcome.findings) == 21
    assert "480 more declared tables" in outcome.out


def test_options_override_the_description(shop):
    described = shop.described("## Affected Tables\n- gold.sales\n## Validation Scope Mode\n- [x] downstream")
    assert shop.gate(*described, "--tables", "silver.orders", "--scope", "upstream").json["scope"] == [
        "bronze.orders",
        "silver.orders",
    ]


def test_a_description_past_the_limit_is_refused(shop):
    outcome = shop.gate(*shop.described("é" * (MAX_LENGTH * 3)))
    assert outcome.code == 2
    assert "at most 262,144 characters" in outcome.err


@pytest.mark.parametrize(
    ("variables", "finding"),
    [
        ({"ALLOWED_LAKEHOUSE_WORKSPACE_IDS": f"other, {GUID.upper()}"}, "note override"),
        ({"ALLOWED_NOTEBOOK_WORKSPACE_IDS": GUID}, "warning override-refused"),
        ({"ALLOWED_LAKEHOUSE_WORKSPACE_IDS": GUID, "ENABLE_PR_RUNTIME_OVERRIDES": "False"}, "warning override-refused"),
    ],
)
def test_an_override_is_checked_against_the_allow_list(shop, monkeypatch, variables, finding):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert shop.gate(*shop.described(f"- lakehouse_workspace_id: {GUID}")).findings == [finding]
