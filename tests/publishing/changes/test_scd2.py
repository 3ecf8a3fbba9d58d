"""scd2 on tables that Lakegate did not make, and changes that tie across batches."""

from datetime import date

import pytest

from tests.publishing.support import both_routes

pytestmark = pytest.mark.slow


@both_routes
def test_a_hand_written_history_goes_on(table):
    lake = table.govern(
        "{primary_key: k, delivery: {mode: scd2, sequence_by: day, control_columns: [day], "
        "history: {valid_from: Since, valid_to: until, is_current: live}}}"
    )
    table.create("K char(3), tags map<string, int>, since date, until date, live boolean", "PARTITIONED BY (live)")
    table.sql(
        "INSERT INTO {t} VALUES ('a', map('x', 1, 'y', 2), DATE'2026-01-01', DATE'9999-12-31', true), "
        "('b', map(), DATE'2026-01-01', DATE'2026-01-05', false), ('c', map(), DATE'2026-01-01', NULL, true), "
        "('d', map(), DATE'2026-01-01', NULL, true), ('e', map('x', 1), DATE'2026-01-01', DATE'2026-01-01', false), "
        "('e', map('x', 2), DATE'2026-01-01', NULL, true)"
    )
    receipt = table.publish(
        "k, tags, day",
        "('a', map('y', 2, 'x', 1), DATE'2026-01-03'), ('a', map('x', 0), DATE'2026-01-04'), "
        "('b', map('x', 1), DATE'2026-01-03'), ('c', map('x', 1), DATE'2026-01-01'), "
        "('e', map('x', 3), DATE'2026-01-02')",
    )
    assert (receipt.inserted, receipt.updated, receipt.deleted, receipt.delta_version) == (3, 4, 0, 2)
    table.publish("k, tags, day", "('a', map('x', 5), DATE'2026-01-01')")

    assert table.rows("rtrim(k), day(since), day(until), tags.x, live") == [
        ("a", 1, 3, 5, False),
        ("a", 3, 4, 1, False),
        ("a", 4, None, 0, True),
        ("b", 1, 3, None, False),
        ("b", 3, 5, 1, False),
        ("c", 1, None, 1, True),
        ("d", 1, None, None, True),
        ("e", 1, 1, 1, False),
        ("e", 1, 2, 2, False),
        ("e", 2, None, 3, True),
    ]
    assert table.rows("max(since)") == [(date(2026, 1, 4),)]
    assert lake.check().status == "passed"
