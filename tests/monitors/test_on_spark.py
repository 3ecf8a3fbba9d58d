import gzip
import json
from datetime import date, timedelta

import pytest

import lakegate
from lakegate import PublicationBlocked
from tests.events.project import write_project
from tests.support.sandbox import checks_of
from tests.support.usage import usage_of

FIRST, ROWS = date(2026, 1, 5), 100


def days(spark, start, end, **columns):
    defaults = {
        "day": f"date_add(DATE'{FIRST}', int(id / {ROWS}))",
        "amount": "CAST(10 + id % 7 AS DECIMAL(9,2))",
        "status": "if(id % 3 = 0, 'secret-open', 'secret-shipped')",
        "note": "nullif(concat('n', id), if(id % 50 = 0, concat('n', id), ''))",
        "rate": "7654321D",
    }
    values = (f"{sql} AS {name}" for name, sql in (defaults | columns).items())
    return spark.range(start * ROWS, end * ROWS, numPartitions=1).selectExpr("id", *values)


def on(number):
    return f"{FIRST + timedelta(days=number)}T06:00"


def test_check_finds_an_incident_alerts_once_reads_only_new_files_and_stores_no_value(sandbox, spark):
    sandbox.write("t", days(spark, 0, 30))
    write_project(
        sandbox.folder, "{sinks: {own: {file: sent.jsonl}}, routes: {default: own}}", "t: {monitor: {by: day}}"
    )
    lake = lakegate.connect(spark, sandbox.contracts, env="prod")
    first = lake.check(now=on(30))
    assert (first.status, "monitor:values:note" in checks_of(first.tables[0])) == ("passed", False)

    sandbox.write("t", days(spark, 30, 31, amount="CAST(1000 + id % 7 AS DECIMAL(9,2))", status="'SECRET-OPEN'"))
    run, usage = usage_of(spark, lambda: lake.check(now=on(31)))
    warned = [check.name for check in run.tables[0].checks if check.status == "warned"]
    assert (warned, usage.rows_read < 10 * ROWS) == (["monitor:mean:amount", "monitor:values:status"], True)
    assert run._repr_html_().count("<circle") == 2
    full = lake.check(now=on(31), full=True)
    assert [check.message for check in full.tables[0].checks] == [check.message for check in run.tables[0].checks]

    assert checks_of(lake.check(now=on(32)).tables[0])["monitor:rows"].message.startswith("2026-02-05: no rows; ")
    [alert] = (sandbox.folder / "sent.jsonl").read_text().splitlines()
    assert "2 metrics outside the usual band" in alert
    caches = [gzip.decompress(file.read_bytes()).decode() for file in sandbox.root.rglob("*.json.gz")]
    stored = str([alert, *caches, sandbox.query("lakegate_metrics"), sandbox.query("lakegate_results"), run.to_dict()])
    assert (len(caches), "secret" in stored.lower(), "7654321" in stored) == (1, False, False)

    printed = json.loads(sandbox.cli("backtest", "t", "--format", "json").stdout)
    assert [each["status"] for each in printed["days"]] == ["skipped"] * 14 + ["passed"] * 16 + ["warned"]
    assert printed["days"][-1]["anomalies"][0]["column"] == "amount"


def test_a_by_that_is_missing_or_holds_no_dates_is_an_error(sandbox, spark):
    sandbox.write("t", days(spark, 0, 1))
    for keys, cause in (("by: dya", "Did you mean day?"), ("by: status", "holds no dates"), ("by: rate", "not a date")):
        [check] = sandbox.connect(f"t: {{monitor: {{{keys}}}}}").check().tables[0].checks
        assert (check.status, cause in check.message) == ("error", True)


@pytest.mark.slow
def test_publish_keeps_a_strange_batch_out(sandbox, spark):
    sandbox.write("t", days(spark, 0, 30).where("id DIV 100 <> 20"))
    lake = sandbox.connect("{t: {monitor: {by: day, on_fail: block}}, u: {monitor: {}}}")
    with pytest.raises(PublicationBlocked, match="monitor:nulls:note: 2026-02-04: 100% null"):
        lake.publish(days(spark, 30, 31, note="string(NULL)"), "t", "append")
    assert checks_of(lake.publish(days(spark, 20, 21), "t", "append"))["monitor:rows"].status == "passed"
    assert checks_of(lake.validate(days(spark, 20, 21), "t"))["monitor:rows"].message.startswith("2026-01-25: 200 rows")
    shifted = days(spark, 30, 31, rate="double('NaN')", status="string(id)")
    checks = checks_of(lake.validate(shifted.unionAll(days(spark, 30, 31, day="date(NULL)")), "t"))
    assert {name: check.message.split(";")[0] for name, check in checks.items() if check.status == "failed"} == {
        "monitor:dates": "100 new rows where day is null, no date, or in the future",
        "monitor:nulls:rate": "2026-02-04: 100% null or NaN",
        "monitor:values:status": "2026-02-04: over 50 different values",
    }
    with pytest.raises(PublicationBlocked, match=r"monitor:rows: .*: no rows"):
        lake.publish(days(spark, 30, 31), "t", "overwrite", dry_run=True)
    recorded = sandbox.rows("lakegate_metrics", "day, table_status", "metric = 'totals'")
    assert recorded == [("2026-01-25", "passed"), ("2026-02-04", "failed")]

    messages = [lake.publish(days(spark, 0, 1), "u", "append").checks[-1].message for _ in range(2)]
    assert messages == [f"needs 14 runs of history, and has {count}" for count in range(2)]
