"""`schema apply` on real Delta tables, and what it leaves of their rows, definitions and records."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import lakegate
from lakegate import BatchConflict, SchemaNotApplied
from lakegate.lakehouse.column_changes import Rename
from lakegate.lakehouse.commits import last_write
from lakegate.quarantine.renames import with_current_names
from lakegate.schema import migrator
from tests.publishing.support import once_before
from tests.support.sandbox import checks_of


def metadata_of(sandbox):
    """From the log itself, which has all that a table is defined by."""
    commits = sorted((sandbox.path("t") / "_delta_log").glob("*0*.json"))
    actions = [json.loads(line) for commit in commits for line in commit.read_text().splitlines()]
    return [action["metaData"] for action in actions if "metaData" in action][-1]


def refusal(lake, **options):
    with pytest.raises(SchemaNotApplied) as raised:
        lake.apply_schema(**options)
    return str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize("table", ["by catalog name"], indirect=True)
def test_a_table_is_created_and_changed_in_the_catalog(table, spark):
    spark.sql("DROP SCHEMA governed")
    table.govern("{delivery: {partition_by: [day]}, columns: {day: {type: date}, n: {type: bigint}}}")
    assert [step.applied for step in table.lake.apply_schema().steps] == [True, True]
    table.sql("INSERT INTO {t} VALUES (DATE'2026-01-01', 7)")

    lake = table.govern(
        "{columns: {on: {renamed_from: day}, n: {type: int, description: N}, s: {type: 'struct<a:int>'}}}"
    )
    lake.apply_schema(allow_upgrade=True)
    assert table.rows("string(`on`), typeof(n), n, s") == [("2026-01-01", "int", 7, None)]
    assert spark.table(table.name).schema["n"].metadata["comment"] == "N"
    assert table.sql("DESCRIBE DETAIL {t}").first().partitionColumns == ["on"]
    assert lake.plan_schema().steps == []


@pytest.mark.slow
def test_a_rewrite_changes_nothing_but_types_and_loses_no_value(table, sandbox, monkeypatch):
    columns = "id INT NOT NULL COMMENT 'key', n BIGINT, code CHAR(3), s STRUCT<a: INT COMMENT 'inner', b: STRING>"
    properties = "'team' = 'sales', 'delta.constraints.positive' = 'n > 0 AND id > 0'"
    table.create(columns, f"CLUSTER BY (id) COMMENT 'orders' TBLPROPERTIES ({properties})")
    table.sql("INSERT INTO {t} VALUES (1, 5, 'a', struct(1, 'x')), (2, 40000, NULL, NULL)")
    before, rows = metadata_of(sandbox), table.rows()

    lake = table.govern("{columns: {id: {type: bigint}, n: {type: smallint}, added: {type: int}}}")
    assert "n has 1 value that smallint cannot hold exactly" in refusal(lake, allow_upgrade=True)
    lake = table.govern("{columns: {id: {type: bigint}, n: {type: int}, s.a: {type: bigint}}}")
    assert "need --allow-upgrade (allow_upgrade=True in Python)" in refusal(lake)
    assert sandbox.version("t") == 1

    # A writer that takes no lock adds a row that does not fit, after the rows were counted.
    late = "INSERT INTO {t} VALUES (3, 9999999999, NULL, NULL)"
    once_before(monkeypatch, migrator.TableMigrator, "_run", lambda: table.sql(late))
    assert "9999999999" not in refusal(lake, allow_upgrade=True)
    assert (3, 9999999999) in table.rows("id, n")
    table.sql("DELETE FROM {t} WHERE id = 3")

    assert [step.rewrites for step in lake.apply_schema(allow_upgrade=True).steps] == [True]
    after, wanted = metadata_of(sandbox), json.loads(before["schemaString"])
    key, number, _, struct = wanted["fields"]
    key["type"], number["type"], struct["type"]["fields"][0]["type"] = "long", "integer", "long"
    assert json.loads(after["schemaString"]) == wanted
    del after["configuration"]["lakegate.columnChanges"]
    assert after | {"schemaString": ""} == before | {"schemaString": ""}
    assert table.rows() == rows
    # The last delivery is still the late INSERT.
    assert last_write(lambda path: Path(path).read_bytes(), str(sandbox.path("t")), sandbox.version("t")) == 3

    lake = table.govern("{columns: {key: {renamed_from: id}}}")
    lake.apply_schema(allow_upgrade=True)
    [detail] = table.sql("DESCRIBE DETAIL {t}").collect()
    assert (detail.clusteringColumns, detail.properties["delta.constraints.positive"]) == (
        ["key"],
        "n > 0 AND `key` > 0",
    )
    assert table.rows("key, n") == [(1, 5), (2, 40000)]


@pytest.mark.slow
def test_held_rows_retries_and_the_ledger_outlast_a_change(table, sandbox, balance):
    """Runtime 1.3 rewrites the table for this, and 2.0 does not. The guide has a rewrite under both."""
    rules = "primary_key: [id], on_fail: quarantine, max_quarantine: 90%, delivery: {mode: append}"
    table.govern(f"{{{rules}, columns: {{name: {{}}, amount: {{min: 0}}}}}}")
    old = ("id, name, amount, note", "(1L, 'a', 1.5F, 'x'), (2L, 'b', -2.5F, 'y')")
    first = table.publish(*old, batch_id=1)

    columns = "id: {}, full_name: {renamed_from: name}, amount: {type: double, min: 0}"
    lake = table.govern(f"{{{rules}, columns: {{{columns}}}}}")
    blocked = table.blocked("id, full_name, amount", "(3, 'c', 1F)")
    assert blocked["schema"].startswith(
        "the table's name has yet to be renamed to full_name, by `lakegate schema apply`"
    )
    assert "is float in the table, and double in the contract. `lakegate schema apply`" in blocked["type:amount"]

    done = lake.apply_schema(allow_drop=True, allow_upgrade=True)
    recorded = sandbox.rows("lakegate_runs", "kind, status", f"run_id = '{done.run_id}'")
    assert recorded == [("schema", "passed")]
    again = lake.apply_schema(allow_drop=True, allow_upgrade=True)
    assert (again.steps, again.run_id, again.tables[0].delta_version) == ([], None, done.tables[0].delta_version)

    # The table remembers the former name once the contract no longer does.
    lake = table.govern(f"{{{rules}, columns: {{{columns.replace('renamed_from: name', 'not_null: true')}}}}}")
    new = ("id, full_name, amount, note", "(1, 'a', 1.5D, 'x'), (2, 'b', -2.5D, 'y')")
    for batch in (old, new):
        retry = table.publish(*batch, batch_id=1)
        assert (retry.already_published, retry.replaced, retry.run_id) == (True, False, first.run_id)
    with pytest.raises(BatchConflict):
        table.publish(new[0], new[1].replace("1.5D", "1.50000001D"), batch_id=1)

    assert table.quarantined("id", "full_name", "note") == [(2, "b", "y")]
    assert table.replay(amount="-amount").accepted == 1
    assert table.rows() == [(1, "a", 1.5), (2, "b", 2.5)]
    assert balance("t") == {"rows_in": 3, "accepted": 1, "rejected": 1, "blocked": 1, "replayed": 1}
    assert "other writers" not in sandbox.cli("reconcile", "t").stdout


def test_held_rows_tell_a_renamed_column_from_a_later_one_of_its_name(spark):
    stored = spark.sql(
        "SELECT * FROM VALUES (1, NULL, NULL, TIMESTAMP'2026-01-01'), (NULL, 2L, NULL, TIMESTAMP'2026-01-02'), "
        "(4, NULL, 3L, TIMESTAMP'2026-01-04') AS rows(a, `a::bigint`, b, _lakegate_at)"
    )
    renamed = with_current_names(stored, [Rename("a", "b", datetime(2026, 1, 3, tzinfo=UTC))], "_lakegate_at")
    values = renamed.selectExpr("coalesce(a, `a::bigint`)", "coalesce(b, `b::int`)").collect()
    assert list(map(tuple, values)) == [(None, 1), (None, 2), (4, 3)]


@pytest.mark.slow
def test_a_publication_adds_a_declared_column_and_runs_the_rules_on_batches_and_other_tables(table, sandbox):
    sandbox.write("source", sandbox.frame("a, b", "(1, 1), (2, 2), (3, 3)"))
    table.create("a INT")
    table.govern("""
      delivery: {mode: append}
      max_quarantine: 1
      columns: {b: {type: int}}
      checks:
        - {name: known, references: {columns: [a, b], to: source}, on_fail: quarantine}
        - {name: average, sql: "SELECT AVG(b) FROM {batch}", expect_lt: 5}
        - {name: none_lost, reconciles: {with: source, within: 1}}
    """)
    assert table.blocked("a, b, c", "(1, 1, 1)") == {"schema": "the table has no c; merge_schema=True adds new columns"}
    assert list(table.blocked("a, b", "(1, 1), (2, 2), (3, 30)")) == ["average"]
    assert list(table.blocked("a, b", "(1, 1), (2, 3)")) == ["none_lost"]
    checks = checks_of(table.publish("a, b", "(1, 1), (2, 2), (3, 6)"))
    assert (checks["average"].value, checks["none_lost"].value, checks["known"].bad_rows) == (3, 2, 1)
    assert table.rows() == [(1, 1), (2, 2)]
    empty = table.lake.publish(sandbox.frame("a, b", "(1, 1)").limit(0), "t", allow_empty=True)
    assert checks_of(empty)["average"].status == "skipped"


def test_a_folder_has_no_schema_to_change(sandbox):
    lake = sandbox.connect("Files/in: {columns: {a: {type: int}}}")
    assert lake.plan_schema().tables == ()
    with pytest.raises(lakegate.UsageError, match="is a folder"):
        lake.apply_schema("Files/in")


@pytest.mark.slow
def test_a_merged_table_becomes_a_history_that_knows_its_sequences_and_deletes(table):
    contract = (
        "{primary_key: k, columns: {v: {}}, "
        "delivery: {mode: %s, sequence_by: seq, delete_when: v = 'D', control_columns: [%s]}}"
    )
    table.govern(contract % ("merge", ""))
    table.publish("k, seq, v", "(1, 5, 'new'), (2, 5, 'D')")
    table.govern(contract % ("scd2", "seq")).apply_schema(allow_upgrade=True, allow_drop=True)
    table.publish("k, seq, v", "(1, 3, 'late'), (2, 3, 'late')")
    assert table.rows() == [(1, "late", 3, 5, False), (1, "new", 5, None, True), (2, "late", 3, 5, False)]
