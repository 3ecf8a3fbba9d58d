import pytest
import yaml

from lakegate.contracts import load_metadata
from tests.gate.harbour import CLEAN_FILE, HARBOUR
from tests.gate.project import LINEAGE, REGISTRY, SUBSET, shows
from tests.scanner.items.building import notebook

NEW = notebook("Fares", 'spark.table("LH_Silver.Trips").select("Fare").write.saveAsTable("Fares")', "LH_Gold")


def files_in(project):
    return {path.name: path.read_bytes() for path in (project.root / "contracts").rglob("*.yml")}


@pytest.fixture
def harbour(empty):
    empty.write(HARBOUR)
    empty.merge()
    outcome = empty.run("init")
    assert shows(outcome.out, "docs/init.md"), outcome.out
    return empty


def test_one_command_gives_a_gate_that_stops_a_break(harbour):
    assert harbour.run("lint", "--format", "json").findings == []
    assert set(harbour.gate().findings) == {"warning no-min-rows"}
    shown, advised = harbour.run("gate").out, len(harbour.gate().findings)
    assert shown.count("[no-min-rows]") == 3
    assert f"The JSON report has {advised - 3} more warnings with the code no-min-rows." in shown
    metadata = load_metadata("contracts")
    assert metadata.lineage.upstream["lh_gold.ferry load"] == ["lh_gold.ferries", "lh_silver.trips"]
    assert str(metadata.contracts["lh_silver.ferries"].columns["Seats"].type) == "int"
    assert list(metadata.contracts["lh_bronze.ferries"].columns) == ["Deleted", "Capacity", "Id", "Name"]
    harbour.merge()
    harbour.edit(CLEAN_FILE, ', "Seats")', ")")
    [reader] = harbour.gate().finding("column-removed")["readers"]
    assert (reader["item"], reader["path"]) == ("03 Mart", ["lh_silver.ferries", "lh_gold.ferries"])


def test_run_again_it_adds_what_is_new_and_keeps_edits(harbour):
    first = files_in(harbour)
    assert "already has everything" in harbour.run("init").out
    assert files_in(harbour) == first
    harbour.edit(REGISTRY, "      Seats: {type: int}\n", "    owner: port@example.com  # Ask first.\n")
    harbour.edit(SUBSET, "    - lh_bronze.trips\n", "    # Not lh_bronze.trips.\n")
    (harbour.root / LINEAGE).write_text((harbour.root / LINEAGE).read_text(), "utf-8-sig", newline="\r\n")
    harbour.write(NEW)
    edited = files_in(harbour)
    assert harbour.run("init", "--dry-run", "--format", "json").json["tables"] == ["lh_gold.fares"]
    assert files_in(harbour) == edited
    harbour.run("init")
    for name, content in files_in(harbour).items():
        remaining = iter(content)
        assert all(byte in remaining for byte in edited[name]), f"{name} was only added to"
    metadata = load_metadata("contracts")
    assert metadata.lineage.upstream["lh_gold.fares"] == ["lh_silver.trips"]
    assert ("lh_gold.fares" in metadata.governed, "lh_bronze.trips" in metadata.governed) == (True, False)
    assert "Seats" not in metadata.contracts["lh_gold.ferries"].columns
    assert harbour.run("init", "--format", "json").json["files"] == []


@pytest.mark.parametrize("path", [REGISTRY, "contracts/table_registry/mine.yml"])
def test_a_registry_that_exists_keeps_its_names_and_stays_governed(empty, path):
    empty.write(HARBOUR | {path: "silver.trips: {min_rows: 5}\nother: {}\n"})
    empty.run("init")
    metadata = load_metadata("contracts")
    assert metadata.lineage.downstream["lh_bronze.trips"] == ["silver.trips"]
    assert {"other", "silver.trips"} < metadata.governed == metadata.contracts.keys()


def test_tables_that_feed_each_other_give_valid_lineage(empty):
    empty.write(notebook("n", "for a, b in ('xy', 'yx'):\n    spark.table(a).write.saveAsTable(b)"))
    empty.run("init")
    assert yaml.safe_load((empty.root / LINEAGE).read_text())["lineage"]["x"] == {"downstream": ["y"]}
    assert empty.run("lint").code == 0


def test_nothing_is_written_without_tables_or_over_broken_metadata(empty):
    outcome = empty.run("init")
    assert (outcome.code, "lakegate scan" in outcome.err, (empty.root / "contracts").exists()) == (2, True, False)
    assert "lakegate init" in empty.gate().err
    empty.write(HARBOUR | {LINEAGE: "lineage: [\n"})
    assert (empty.run("init").code, list(files_in(empty))) == (2, ["table_lineage.yml"])
