"""Which changes of a feed are bad. Each key is a case of its own, and `validate` makes no commit."""

import pytest

from lakegate import UsageError
from tests.support.sandbox import checks_of

COLUMNS = "k, seq, op, email, city, loaded"
CONTRACT = """{primary_key: k, on_fail: quarantine, max_quarantine: 90%%, schema: {extra_columns: forbid},
    columns: {k: {type: int}, seq: {max: 99}, op: {values: [I, U, D]}, loaded: {},
              email: {type: string, not_null: true, unique: true}, city: {type: int, references: cities.id}},
    delivery: {mode: %s, sequence_by: seq, delete_when: op = 'D', control_columns: [op], volatile_columns: [loaded]}}"""
CASES = {
    "several changes": ("(1, 1, 'I', 'a', 1, 0), (1, 2, 'U', 'a', 2, 0), (1, 3, 'U', 'b', 1, 0)", []),
    "a repeat, with another control and volatile value": ("(2, 1, 'I', 'c', 1, 0), (2, 1, 'U', 'c', 1, 5)", []),
    "a tie": ("(3, 1, 'I', 'd', 1, 0), (3, 1, 'U', 'd', 2, 0), (3, 2, 'U', 'd', 1, 0)", [(3, 1, "unique:k")] * 2),
    "a tie with a delete": ("(4, 1, 'I', 'e', 1, 0), (4, 1, 'D', 'e', 1, 0)", [(4, 1, "unique:k")] * 2),
    "deletes that differ": ("(5, 1, 'D', NULL, 9, 0), (5, 1, 'D', 'b', 1, 0)", []),
    "no sequence": ("(6, NULL, 'I', 'f', 1, 0), (6, NULL, 'D', 'f', 1, 0)", [(6, None, "not_null:seq")] * 2),
    "a delete with no key": ("(NULL, 1, 'D', NULL, 1, 0)", [(None, 1, "not_null:k")]),
    "a delete with a bad sequence": ("(7, 100, 'D', NULL, 1, 0)", [(7, 100, "max:seq")]),
    "an unknown operation": ("(8, 1, 'X', 'g', 1, 0)", [(8, 1, "values:op")]),
    "a unique value that its owner gives up": ("(9, 1, 'I', 'a', 1, 0)", []),
    "a unique value that a delete frees": ("(20, 6, 'D', NULL, 1, 0), (10, 1, 'I', 'old20', 1, 0)", []),
    "a unique value that a late delete does not free": (
        "(21, 4, 'D', NULL, 1, 0), (11, 1, 'I', 'old21', 1, 0)",
        [(11, 1, "unique:email")],
    ),
    "a unique value in a late change": ("(22, 4, 'U', 'old21', 1, 0)", []),
    "a unique value that is current once its successor is rejected": (
        "(12, 1, 'I', 'old22', 1, 0), (12, 2, 'U', NULL, 1, 0)",
        [(12, 1, "unique:email"), (12, 2, "not_null:email")],
    ),
    "a current orphan": ("(13, 1, 'I', 'h', 9, 0)", [(13, 1, "references:city")]),
}


@pytest.mark.parametrize("mode", ["merge", "scd2"])
def test_bad_changes(table, sandbox, mode):
    lake = table.govern(CONTRACT % mode)
    history = ["5 AS valid_from", "CAST(NULL AS INT) AS valid_to", "true AS is_current"] * (mode == "scd2")
    stored = sandbox.frame("k", "(20), (21), (22)").selectExpr(
        "k", "5 AS seq", "concat('old', k) AS email", "1 AS city", "0 AS loaded", *history
    )
    past_orphan = "(14, 1, 'I', 'i', 9, 0), (14, 2, 'U', 'i', 1, 0)"
    batch = sandbox.frame(COLUMNS, ", ".join([past_orphan, *(rows for rows, _ in CASES.values())]))

    result = lake.validate(batch, "t", tables={"t": stored, "cities": sandbox.frame("id", "(1), (2)")})
    found = [(row.k, row.seq, *row._lakegate_reasons) for row in result.invalid.collect()]
    expected = [bad for _, each in CASES.values() for bad in each] + [(14, 1, "references:city")] * (mode == "merge")
    assert (result.status, sorted(found, key=repr)) == ("warned", sorted(expected, key=repr))
    assert checks_of(result)["unique:k"].message == "4 of 28 rows share their k and seq with a different change"


def test_batches_that_lack_columns(table, sandbox):
    lake, cities = table.govern(CONTRACT % "merge"), {"cities": sandbox.frame("id", "(1)")}

    def blocking(columns, rows, mode=None):
        checks = lake.validate(sandbox.frame(columns, rows), "t", mode, tables=cities).checks
        return {check.name: check.message for check in checks if check.status.blocks}

    assert blocking("k, seq, op, loaded", "(1, 1, 'D', 0)") == {}
    assert "has no email or city" in blocking("k, seq, op, loaded", "(1, 1, 'D', 0), (2, 1, 'I', 0)")["schema"]
    full_load = "k, seq, email, city, loaded", "(1, 1, 'a', 1, 0)"
    assert blocking(*full_load)["schema"] == "the batch has no op, which delete_when needs"
    assert blocking(*full_load, "overwrite") == {}
    overwrite = sandbox.frame(COLUMNS, "(1, 1, 'D', 'a', 1, 0), (2, 1, 'I', 'b', 1, 0)")
    [delete] = lake.validate(overwrite, "t", "overwrite", tables=cities).invalid.collect()
    assert (delete.k, delete._lakegate_reasons) == (1, ["delete_when"])


@pytest.mark.parametrize(
    ("mode", "options"), [("scd2", {"mode": "merge"}), ("scd2", {"write": print}), ("merge", {"mode": "scd2"})]
)
def test_a_table_keeps_history_on_every_write_or_on_none(table, mode, options):
    table.govern(CONTRACT % mode)
    with pytest.raises(UsageError, match="scd2"):
        table.publish(COLUMNS, "(1, 1, 'I', 'a', 1, 0)", **options)
