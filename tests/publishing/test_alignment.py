"""Rows are judged as Delta will store them."""

from decimal import Decimal

import pytest
from delta import DeltaTable

from tests.publishing.support import both_routes

pytestmark = pytest.mark.slow

REASONS = "_lakegate_reasons"


def test_a_partition_value_that_delta_stores_as_null_is_a_null_key(table):
    table.govern("{primary_key: [region, id], on_fail: quarantine, delivery: {mode: merge, partition_by: region}}")
    for _ in range(2):
        table.publish("region, id", "('', 1), ('__HIVE_DEFAULT_PARTITION__', 2), ('eu', 1)")
    assert table.rows() == [("eu", 1)]
    assert table.quarantined("region", REASONS)[0] == ("", ["not_null:region"])


@both_routes
def test_a_char_key_is_compared_with_its_padding(table):
    table.govern("{primary_key: k, on_fail: quarantine, columns: {k: {values: [A1, B2, C3]}, v: {min: 0}}}")
    table.create("k char(5), v int")
    table.sql("INSERT INTO {t} VALUES ('A1', 0)")
    assert table.publish("k, v", "('A1', 1), ('B2', 1), ('C3', -1)", "append").accepted == 1
    assert table.quarantined("k", REASONS) == [("A1", ["unique:k"]), ("C3", ["min:v"])]
    assert table.publish("k, v", "('A1 ', 2), ('B2', 2), ('C3', 2)", "merge").superseded == 2
    assert table.rows() == [("A1   ", 2), ("B2   ", 2), ("C3   ", 2)]


def test_the_tables_own_constraints_are_row_rules(table):
    table.create("k int NOT NULL, code varchar(5), place struct<zip: int NOT NULL, tags: array<varchar(2)>>, n int")
    table.sql("ALTER TABLE {t} ADD CONSTRAINT positive CHECK (n > 0)")
    place = "named_struct('zip', %s, 'tags', array('%s'))"
    good = place % (1, "a")
    rows = [
        f"(0, 'fits', {good}, 1)",
        f"(NULL, 'a', {good}, 1)",
        f"(2, 'MARKER', {good}, 1)",
        f"(3, 'a', {place % ('CAST(NULL AS INT)', 'a')}, 1)",
        f"(4, 'a', {place % (1, 'long')}, 1)",
        f"(5, 'a', {good}, NULL)",
    ]
    names = ["fits:code:length", "table_not_null:place.zip", "fits:place:length", "table_check:positive"]

    table.govern("{on_fail: warn, columns: {k: {not_null: true, on_fail: quarantine}, n: {min: 1, tolerance: 100%}}}")
    problems = table.blocked("k, code, place, n", ", ".join(rows), "append")
    assert sorted(problems) == sorted(names)
    assert problems["fits:code:length"] == "1 of 6 rows have a code too long for varchar(5)"

    table.govern("{on_fail: quarantine}")
    assert table.publish("k, code, place, n", ", ".join(rows), "append").accepted == 1
    assert table.quarantined("k", REASONS) == [
        *((k, [name]) for k, name in enumerate(names, 2)),
        (None, ["table_not_null:k"]),
    ]

    # A row that the contract holds back anyway does not block.
    table.govern("{checks: [{name: short, row: length(code) < 6, on_fail: quarantine}]}")
    assert table.publish("k, code, place, n", ", ".join(rows[0:3:2]), "append").rejected == 1


def test_numbers_are_narrowed_where_they_fit_exactly(table):
    table.govern("{on_fail: quarantine}")
    table.create("n int, price decimal(12,2), parts array<struct<q: smallint>>")
    rows = [(1, "1.50", 1), (2**31, "1.50", 1), (3, "1.505", 1), (4, "12345678901.00", 1), (5, "1.50", 2**15)]
    values = ", ".join(f"({n}L, CAST({price} AS DECIMAL(15,3)), array(named_struct('q', {q})))" for n, price, q in rows)
    assert table.publish("n, price, parts", values, "append").accepted == 1
    assert table.rows("n, price, parts[0].q") == [(1, Decimal("1.50"), 1)]
    assert table.quarantined("n", "price", REASONS) == [
        (2**31, Decimal("1.500"), ["fits:n"]),
        (3, Decimal("1.505"), ["fits:price"]),
        (4, Decimal("12345678901.000"), ["fits:price"]),
        (5, Decimal("1.500"), ["fits:parts"]),
    ]
    assert table.replay(price="round(price, 2)").accepted == 1
    table.govern("{}")
    assert list(table.blocked("n, price, parts", values, "append")) == ["fits:n", "fits:price", "fits:parts"]


@pytest.mark.parametrize("mode", ["append", "merge"])
def test_fields_are_matched_by_name_at_every_depth(table, mode):
    table.govern("{primary_key: k}")
    pair = "struct<a: int, b: int>"
    table.create(f"k int, s {pair}, items array<{pair}>, named map<string, {pair}>")
    swapped, longer = "named_struct('B', 2, 'a', 1)", "named_struct('c', 3, 'b', 2, 'a', 1)"
    table.publish("k, s, items, named", f"(1, {swapped}, array({swapped}), map('x', {swapped}))", mode)
    row = f"(2, {longer}, array({swapped}), map('x', {swapped}))"
    assert table.blocked("k, s, items, named", row, mode) == {
        "type:s": "the table has no s.c; merge_schema=True adds new fields"
    }
    table.publish("k, s, items, named", row, mode, merge_schema=True)
    assert table.rows("s.*, items[0].a, named['x'].b") == [(1, 2, 3, 1, 2), (1, 2, None, 1, 2)]


@pytest.mark.parametrize("mode", ["append", "merge"])
def test_delta_fills_generated_and_identity_columns(table, spark, mode):
    builder = (
        DeltaTable.create(spark).location(str(table.sandbox.path("t"))).addColumn("k", "int").addColumn("v", "int")
    )
    builder = builder.addColumn("twice", "int", generatedAlwaysAs="v * 2")
    has_identity = not spark.version.startswith("3")
    if has_identity:
        from delta.tables import IdentityGenerator

        builder = builder.addColumn("number", "bigint", generatedAlwaysAs=IdentityGenerator())
    builder.execute()
    rules = "twice: {max: 10}" + ", number: {not_null: true, unique: true}" * has_identity
    table.govern(f"{{primary_key: k, on_fail: quarantine, columns: {{{rules}}}}}")

    assert table.publish("k, v", "(1, 1), (2, 6)", mode).accepted == 1
    assert table.publish("k, v, twice", "(3, 3, 6), (4, 4, 9)", mode).accepted == 1
    assert table.quarantined("k", REASONS) == [(2, ["max:twice"]), (4, ["generated:twice"])]
    assert table.replay(v="2").accepted == 2
    assert table.rows("k, twice") == [(1, 2), (2, 4), (3, 6), (4, 4)]
    if has_identity:
        assert table.rows("count(DISTINCT number)") == [(4,)]


@both_routes
def test_a_name_that_needs_column_mapping_is_named(table):
    table.govern("{}")
    [problem] = table.blocked("`Unit Price`", "1", "append").values()
    assert "'Unit Price'" in problem
    assert "column_mapping=True" in problem
    table.publish("`Unit Price`", "1", "append", column_mapping=True)
    table.publish("`unit price`", "2", "append")
    assert table.rows("`Unit Price`") == [(1,), (2,)]
