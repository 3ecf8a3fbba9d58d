import json

import pytest
from deltalake import DeltaTable

from lakegate.evidence.tables import PublicationRow
from lakegate.results import Edge


def steps(trace, *fields):
    return [tuple(step[name] for name in ("table", "version", *fields)) for step in trace["steps"]]


def reach(trace):
    return [(each["table"], each["first_version"], each["replaced_in"]) for each in trace["reach"]]


def test_back_through_each_job_to_the_versions_that_it_read(week):
    trace = week.answer("trace", "Gold.Daily_Sales", "--version", 2)
    assert steps(trace, "origin", "gap") == [
        ("gold.daily_sales", 2, "publish", False),
        ("silver.orders", 3, "publish", False),
        ("silver.customers", 2, "publish", False),
        ("bronze.orders", 2, "publish", False),
        ("bronze.customers", 0, "outside", True),
    ]
    assert (trace["gaps"], trace["differences"], trace["steps"][3]["job"]["batch_id"]) == (1, 0, "2026-12-20")


def test_a_replay_leads_to_the_publication_that_rejected_its_rows_and_back(week):
    assert steps(week.answer("trace", "silver.orders", "--version", 2), "origin") == [
        ("silver.orders", 2, "replay"),
        ("silver.orders", 1, "publish"),
        ("bronze.orders", 1, "publish"),
    ]
    replay = week.answer("trace", "silver.orders", "--version", 1, "--forward")["steps"][1]
    assert (replay["version"], replay["inputs"][0]["how"]) == (2, "held")


def test_declared_lineage_is_the_one_that_the_job_ran_with(recorder):
    for source in ("bronze.orders", "bronze.customers"):
        recorder.write_outside(source)
    recorder.publish("silver.orders", ["bronze.customers", Edge(source="bronze.orders", how="declared")])
    lineage = dict.fromkeys(recorder.metadata.contracts, ()) | {"bronze.customers": ["silver.orders"]}
    recorder.use(table_lineage=json.dumps({"lineage": {table: {"downstream": fed} for table, fed in lineage.items()}}))
    recorder.publish("silver.orders", ["bronze.customers"])
    recorder.save()
    printed = recorder.cli("trace", "silver.orders", "--version", 0).stdout
    assert "DIFFERS: read bronze.customers, which is not declared" in printed
    assert "DIFFERS: bronze.orders is declared, but was not seen to be read" in printed
    assert recorder.answer("trace", "silver.orders")["differences"] == 0


def test_other_writers_are_gaps_until_an_overwrite_and_compaction_is_none(recorder):
    recorder.publish("bronze.orders")
    recorder.write_outside("bronze.orders", "DELETE")
    recorder.publish("bronze.orders")
    recorder.write_outside("bronze.orders", "OPTIMIZE")
    recorder.publish("silver.orders", ["bronze.orders"])
    recorder.publish("bronze.orders", mode="overwrite")
    recorder.save()
    trace = recorder.answer("trace", "silver.orders")
    assert steps(trace, "earlier_gaps") == [("silver.orders", 0, []), ("bronze.orders", 2, [1])]
    printed = recorder.cli("trace", "silver.orders").stdout
    assert "bronze.orders v3  pinned; the same rows as v2" in printed
    assert "GAP: may still contain rows of v1" in printed
    assert recorder.answer("trace", "bronze.orders")["gaps"] == 0


def test_a_commit_whose_run_was_never_settled_is_a_gap(recorder):
    recorder.publish("bronze.orders")
    recorder.commits[PublicationRow].pop()
    assert steps(recorder.save().answer("trace", "bronze.orders"), "origin", "gap") == [
        ("bronze.orders", 0, "unsettled", True)
    ]


@pytest.mark.parametrize("made_again", [False, True])
def test_the_ledger_is_used_for_a_table_that_was_dropped(recorder, made_again):
    first = recorder.publish("bronze.orders")
    recorder.publish("silver.orders", ["bronze.orders"])
    recorder.drop("bronze.orders")
    if made_again:
        recorder.publish("bronze.orders")
    assert recorder.save().answer("trace", "silver.orders")["steps"][1]["job"]["run_id"] == first.run_id


def test_the_ledger_is_used_for_commits_that_delta_has_cleaned_up(recorder):
    first = recorder.publish("bronze.orders")
    recorder.write_outside("bronze.orders")
    recorder.publish("bronze.orders")
    table = recorder.save().path("bronze.orders")
    DeltaTable(table).create_checkpoint()
    for version in (0, 1):
        (table / "_delta_log" / f"{version:020}.json").unlink()
    assert recorder.answer("trace", "bronze.orders", "--version", 0)["steps"][0]["job"]["run_id"] == first.run_id
    assert steps(recorder.answer("trace", "bronze.orders", "--version", 1), "origin") == [
        ("bronze.orders", 1, "unknown")
    ]
    assert "came before the oldest commit" in recorder.answer("reconcile")["tables"][0]["notes"][0]


def test_a_table_that_feeds_itself_is_followed_once(recorder):
    for _ in range(4):
        recorder.publish("silver.orders", ["silver.orders"])
    printed = recorder.save().cli("trace", "silver.orders").stdout
    assert "silver.orders v2  pinned; an earlier version of a table above, not followed" in printed
    assert "v1" not in printed


def test_forward_until_an_overwrite_replaces_the_rows(recorder):
    def night(mode):
        recorder.publish("bronze.customers", mode=mode)
        recorder.publish("silver.customers", ["bronze.customers"], mode="overwrite")
        recorder.publish("gold.daily_sales", ["silver.customers"])

    for mode in ("append", "append", "append", "overwrite"):
        night(mode)
    trace = recorder.save().answer("trace", "bronze.customers", "--version", 1, "--forward")
    assert steps(trace) == [
        ("bronze.customers", 1),
        *(("silver.customers", 1), ("gold.daily_sales", 1)),
        *(("silver.customers", 2), ("gold.daily_sales", 2)),
    ]
    assert reach(trace) == [("bronze.customers", 1, 3), ("silver.customers", 1, 3), ("gold.daily_sales", 1, None)]


def test_forward_leaves_out_older_reads_and_consulted_tables_and_marks_other_writers_as_uncertain(recorder):
    recorder.publish("bronze.orders")
    recorder.publish("bronze.orders")
    recorder.publish("silver.orders", [Edge(source="bronze.orders", version=0, how="observed")])
    recorder.publish("silver.customers", [Edge(source="bronze.orders", version=1, how="pinned", role="consulted")])
    recorder.write_outside("silver.orders")
    recorder.publish("gold.daily_sales", ["silver.orders"])
    trace = recorder.save().answer("trace", "bronze.orders", "--forward")
    assert steps(trace, "certain", "gap") == [
        ("bronze.orders", 1, True, False),
        ("silver.orders", 1, False, True),
        ("gold.daily_sales", 0, False, False),
    ]


def test_a_partial_overwrite_replaces_nothing_for_sure(recorder):
    recorder.publish("bronze.orders")
    recorder.publish("bronze.orders", mode="overwrite", parameters={"replace_where": "(left out)"})
    assert reach(recorder.save().answer("trace", "bronze.orders", "--version", 0, "--forward")) == [
        ("bronze.orders", 0, None)
    ]


def test_a_file_counts_as_part_of_its_folder(recorder):
    for source in ("Files/landing/orders/monday.csv", "Files/landing/orders_old", "Files/landing/orders"):
        recorder.publish("bronze.orders", [Edge(source=source, how="observed")])
    recorder.save()

    def fed(start):
        return [
            (step["version"], step["certain"]) for step in recorder.answer("trace", start, "--forward")["steps"][1:]
        ]

    assert fed("Files/landing/orders") == [(0, True), (2, True)]
    assert fed("Files/landing/orders/monday.csv") == [(0, True), (2, False)]
    assert [recorder.answer("trace", "bronze.orders", "--version", each)["differences"] for each in (0, 1)] == [0, 2]


def test_a_long_forward_trace_is_cut_in_text_only(recorder):
    recorder.publish("bronze.orders")
    for _ in range(12):
        recorder.publish("silver.orders", ["bronze.orders"])
    assert (
        "... and 2 more versions of silver.orders" in recorder.save().cli("trace", "bronze.orders", "--forward").stdout
    )
    assert len(recorder.answer("trace", "bronze.orders", "--forward")["steps"]) == 13


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["silver.ordrs"], "Did you mean silver.orders?"),
        (["silver.orders", "--version", 99], "Its latest is 7"),
        (["Files/landing/ordrs", "--forward"], "Did you mean Files/landing/orders?"),
        (["Files/landing/orders", "--version", 1], "a folder, which has no versions"),
    ],
)
def test_wrong_usage_is_named(week, options, message):
    result = week.cli("trace", *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_restore_takes_rows_away_and_brings_them_back(recorder):
    def build_gold():
        recorder.publish("gold.daily_sales", ["silver.orders"], mode="overwrite")

    recorder.publish("silver.orders")
    recorder.write_outside("silver.orders")  # v1 has the bad rows.
    recorder.restore("silver.orders", 0)
    recorder.publish("silver.orders")
    build_gold()
    recorder.publish("silver.orders", mode="overwrite")
    recorder.restore("silver.orders", 1)
    build_gold()
    recorder.publish("silver.orders")
    recorder.save()

    def traced(*arguments):
        steps = recorder.answer("trace", *arguments)["steps"]
        return [(step["table"][0], step["version"], step["origin"], step["earlier_gaps"]) for step in steps]

    assert traced("gold.daily_sales", "--version", 0) == [("g", 0, "publish", []), ("s", 3, "publish", [])]
    through_the_restore = [("g", 1, "publish", []), ("s", 5, "restore", []), ("s", 1, "outside", [])]
    assert traced("gold.daily_sales") == through_the_restore
    assert traced("silver.orders") == [("s", 6, "publish", [1])]
    assert traced("silver.orders", "--version", 1, "--forward") == through_the_restore[::-1]
    text = recorder.cli("trace", "silver.orders", "--version", 1, "--forward").stdout
    assert "silver.orders contained such rows from v1 until v2 replaced them." in text
    assert "silver.orders may still contain rows made from it, since v5." in text
