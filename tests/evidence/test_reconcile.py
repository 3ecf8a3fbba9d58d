"""What `reconcile` makes of dropped tables and of runs that end while it reads. tests/publishing has the rest."""

import json

from lakegate.publishing import reconcile


def balance(recorder):
    [table] = json.loads(recorder.cli("reconcile", "--format", "json").stdout)["tables"]
    return table


def test_a_dropped_table_is_a_difference_until_it_is_made_again(recorder):
    for _ in range(3):
        recorder.publish("silver.orders", failing={"min:amount": 1})
    recorder.drop("silver.orders")
    assert balance(recorder.save())["differences"] == ["The table is gone, with 3 publications on record."]
    recorder.publish("silver.orders")
    table = balance(recorder.save())
    assert (table["status"], table["held"], table["superseded"], table["rows_in"]) == ("passed", 0, 3, 4000)
    assert table["notes"] == ["3 publications went to an earlier table of this name, which was dropped."]


def test_a_table_may_be_dropped_together_with_its_contract(recorder):
    contracts = recorder.contracts
    recorder.use(**{"table_registry/old": "tables: {old.orders: {min_rows: 1}}"})
    recorder.publish("old.orders")
    recorder.drop("old.orders")
    recorder.contracts = contracts
    assert balance(recorder.save())["status"] == "passed"


def test_a_history_that_was_cut_short_is_no_dropped_table(recorder):
    for _ in range(2):
        recorder.publish("silver.orders")
    recorder.versions["silver.orders"].pop()
    [difference] = balance(recorder.save())["differences"]
    assert "on record as version 1, but the table's history does not say so" in difference


def test_a_publication_that_ends_during_the_reading_is_no_difference(recorder, monkeypatch):
    recorder.publish("silver.orders")
    recorder.save().publish("silver.orders")
    read_entries = reconcile.read_entries

    def read_and_then_publish(*arguments):
        entries = read_entries(*arguments)
        if recorder.commits:
            recorder.save()
        return entries

    monkeypatch.setattr(reconcile, "read_entries", read_and_then_publish)
    table = balance(recorder)
    assert (table["status"], table["rows_in"]) == ("passed", 2000)
