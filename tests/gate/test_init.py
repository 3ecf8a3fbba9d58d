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
    assert harbour.gate().json["status"] == "passed"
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


def test_the_change_that_adopts_lakegate_fits_one_screen(empty):
    code = "for n in range(300):\n    spark.table(f'raw_{n}').select('a').write.saveAsTable(f'clean_{n}')"
    empty.write(notebook("load", code))
    empty.merge()
    empty.run("init")
    outcome = empty.run("gate")
    assert (outcome.code, "no problems" in outcome.out) == (0, True)
    assert len(outcome.out.splitlines()) <= 24
    assert len(empty.run("gate", "--format", "markdown").out.splitlines()) <= 32


MINE = """\
# Ours.
Calls:  # Ask the port first.
  draft: true
  primary_key: [id]
  columns:
    id: {}
    km: {type: int, min: 0}  # Never negative.
    gone: {type: int}
    ruled: {not_null: true}
    untyped:
      description: Kept.
old: {draft: true, columns: {a: {type: int}}}
owned: {draft: true, owner: port@example.com}
binding: {columns: {gone: {}}}
raw: {draft: true, columns: {fee: {type: double}, unread: {}}}
"""
UPDATED = """\
# Ours.
Calls:  # Ask the port first.
  draft: true
  primary_key: [id]
  columns:
    id: {}
    km: {type: bigint, min: 0}  # Never negative.
    ruled: {not_null: true}
    untyped:
      description: Kept.
      type: int
    fee: {type: double}
owned: {draft: true, owner: port@example.com}
binding: {columns: {gone: {}}}
raw: {draft: true, columns: {fee: {type: double}}}
"""


def test_an_update_changes_only_what_init_could_have_written(empty):
    code = "spark.table('raw').selectExpr('CAST(1 AS BIGINT) AS km', '1 AS untyped', 'fee').write.saveAsTable('calls')"
    empty.write(notebook("load", f"{code}\nspark.range(1).write.saveAsTable('binding')"))
    registry = empty.root / "contracts/table_registry/mine.yml"
    registry.parent.mkdir(parents=True)
    registry.write_text(MINE, "utf-8-sig", newline="\r\n")
    report = empty.run("init", "--update", "--dry-run", "--format", "json").json
    assert (report["updated"], report["removed"]) == (["calls", "raw"], ["old"])
    assert (report["kept"], registry.read_text("utf-8-sig")) == (["calls.id", "calls.ruled", "owned"], MINE)
    assert "The code no longer has calls.id, calls.ruled and owned." in empty.run("init", "--update").out
    assert registry.read_bytes() == UPDATED.replace("\n", "\r\n").encode("utf-8-sig")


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
