"""Whatever is cancelled, lost or damaged, the table gets going again."""

import json
from pathlib import Path

import pytest

from lakegate import LakegateError
from lakegate.quarantine.schema import quarantine_name
from tests.publishing.support import both_routes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

HOLDS = "{on_fail: quarantine, columns: {v: {min: 0}}}"


@both_routes
def test_a_cancelled_first_write_leaves_nothing_in_the_way(table, spark, sandbox):
    table.govern(HOLDS)
    own = [quarantine_name(table.name), "lakegate_publications"]
    warehouse = Path(spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:"))
    by_path = table.name == "t"
    for folder in map(sandbox.path, ["t", *own]) if by_path else map(warehouse.joinpath, ["governed.db/t", *own]):
        (folder / "_delta_log").mkdir(parents=True)
        (folder / "part-00000-cancelled.snappy.parquet").write_bytes(b"PAR1")
    if by_path:
        assert sandbox.cli("reconcile").exit_code == sandbox.cli("quarantine", "list").exit_code == 0
    assert table.publish("v", "1, -1", "append", batch_id="a").accepted == 1
    assert (table.rows(), table.quarantined("v")) == ([(1,)], [(-1,)])


def current_files(spark, folder):
    return [
        folder.parent / url.partition("/Tables/")[2]
        for url in spark.read.format("delta").load(str(folder)).inputFiles()
    ]


def damage(spark, file, how):
    file.with_name(f".{file.name}.crc").unlink(missing_ok=True)
    if how == "lost":
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:40])
    getattr(spark._jvm, "org.apache.spark.sql.delta.DeltaLog").clearCache()


@pytest.mark.parametrize("how", ["lost", "damaged", "damaged log"])
def test_a_repair_records_what_the_quarantine_has_lost(table, spark, sandbox, balance, how):
    lake, folder = table.govern(HOLDS), sandbox.path(quarantine_name("t"))
    table.publish("v", "1, -1, -2", "append", batch_id="a")
    [file] = [folder / "_delta_log" / f"{1:020}.json"] if how == "damaged log" else current_files(spark, folder)
    table.publish("v", "2, -3", "append", batch_id="b")
    damage(spark, file, how)

    with pytest.raises(LakegateError, match=rf"{file.name} is lost or damaged.*repair"):
        table.publish("v", "3", "append", batch_id="c")
    repaired = sandbox.cli("reconcile", "--repair")
    assert (repaired.exit_code, f"{file} is recorded as lost" in repaired.stderr) == (0, True), repaired.output
    assert table.publish("v", "3, -4", "append", batch_id="c").accepted == 1
    lost = 3 if how == "damaged log" else 2
    assert balance("t") == {"rows_in": 7, "accepted": 3, "rejected": 4, "held": 4 - lost}
    assert f"{lost} rejected rows lost" in sandbox.cli("reconcile").stdout
    assert lake.repair("t") == {}


@pytest.mark.parametrize("how", ["lost", "damaged log"])
def test_no_table_publishes_a_batch_twice_after_the_ledger_is_repaired(sandbox, spark, balance, how):
    lake, folder = sandbox.connect(f"{{t: {HOLDS}, u: {HOLDS}}}"), sandbox.path("lakegate_publications")
    lake.publish(sandbox.frame("v", "1, -1"), "u", "append", batch_id="a")
    files = [folder / "_delta_log" / f"{1:020}.json"] if how == "damaged log" else current_files(spark, folder)
    lake.publish(sandbox.frame("v", "2"), "u", "append", batch_id="b")
    for file in files:
        damage(spark, file, how)

    # Only a retry needs the earlier entries.
    lake.publish(sandbox.frame("v", "3"), "u", "append")
    with pytest.raises(LakegateError, match=files[0].name):
        lake.publish(sandbox.frame("v", "1, -1"), "u", "append", batch_id="a")
    assert lake.repair("t") == dict.fromkeys(map(str, files), "lost")
    assert lake.publish(sandbox.frame("v", "1, -1"), "u", "append", batch_id="a").already_published
    assert balance("u") == {"rows_in": 4, "accepted": 3, "rejected": 1, "held": 1}


def test_a_blocked_batch_stays_open_until_it_is_published_replaced_or_given_up(table, sandbox):
    lake = table.govern("{columns: {v: {min: 0}}}")

    def still_open():
        result = sandbox.cli("reconcile", "--format", "json")
        [report] = json.loads(result.stdout)["tables"]
        names = [batch["batch_id"] for batch in report["open_batches"]]
        assert (result.exit_code, report["status"]) == (0, "warned" if names else "passed")
        return names

    for day in (1, 2):
        table.blocked("day, v", f"({day}, -1)", "append", batch_id=day)
    table.blocked("day, v", "(3, -1)", replace_where="day = 3", batch_id=3)
    table.publish("day, v", "(4, 1)", replace_where="day = 4", batch_id=4)
    assert still_open() == ["1", "2", "3"]
    assert "Batch 2 is open" in sandbox.cli("reconcile").stdout

    table.publish("day, v", "(1, 1)", "append", batch_id=1)
    table.publish("day, v", "(3, 1)", replace_where="day = 3", batch_id="3, again")
    assert not lake.discard("t", batch_id=2, where="v < 0", reason="some rows").gave_up_batch
    assert still_open() == ["2"]
    assert lake.discard("t", batch_id=2, reason="the source has no more").gave_up_batch
    assert still_open() == []
