"""A planted cell value reaches the quarantine, and none of the evidence, however a run goes wrong."""

import pytest

from lakegate import LakegateError, PublicationBlocked
from lakegate.evidence.tables import TABLES
from tests.evidence.recorded import MARKER

REGISTRY = """
    tables:
      orders:
        on_fail: quarantine
        columns: {status: {values: [open]}}
      raw:
        checks:
          - {name: cast, row: "to_number(status, '999') > 0"}
          - {name: raised, row: "raise_error(concat('[', status, '] is bad')) IS NULL"}
          - {name: text, sql: "SELECT max(status) FROM {table}", expect_eq: 0}
          - {name: bound, column: status, min: 0}
"""


@pytest.mark.slow
def test_no_value_is_stored_with_the_evidence_or_written_to_its_folder(sandbox, tmp_path):
    lake = sandbox.connect(REGISTRY)
    rows = sandbox.frame("id, status", f"(1, 'open'), (2, '{MARKER}')")
    sandbox.write("raw", rows.where("id = 2"))
    statuses = {check.name: check.status for check in lake.check("raw").tables[0].checks}
    assert statuses.items() >= {"cast": "error", "raised": "error", "text": "error", "bound": "failed"}.items()

    assert lake.publish(rows, "orders", replace_where=f"status <> '{MARKER}!'").rejected == 1
    with pytest.raises(PublicationBlocked, match="1 of 1 rows are outside replace_where") as blocked:
        lake.publish(rows.where("id = 1"), "orders", replace_where=f"status = '{MARKER}'")
    with pytest.raises(LakegateError, match="DATATYPE_MISMATCH") as mistyped:
        lake.publish(rows, "orders", replace_where=f"id = array('{MARKER}')")
    assert MARKER not in f"{blocked.value} {blocked.value.receipt.to_dict()} {mistyped.value}"
    with pytest.raises(LakegateError):
        lake.replay("orders", lambda held: held.where("raise_error(status) IS NULL"))
    assert lake.discard("orders", where=f"status = '{MARKER}'", reason="a test order").rows == 1

    assert (MARKER,) in sandbox.quarantined("orders", "status")
    assert [table.TABLE for table in TABLES if MARKER in repr(sandbox.query(table.TABLE))] == []
    folder = tmp_path / "audit"
    assert sandbox.cli("evidence", "--from", "2020-01-01", "--to", "2999-01-01", "--output", folder).exit_code == 0
    files = [*folder.rglob("*.*"), *(log for each in TABLES for log in sandbox.path(each.TABLE).glob("*/*.json"))]
    assert [path for path in files if MARKER in path.read_text("utf-8")] == []
