"""What `history` and `evidence` make of a pull request's runs."""

import pytest
from msgspec.structs import replace

from lakegate.evidence.tables import ResultRow
from lakegate.results import Status
from tests.evidence.test_folder import DECEMBER, EXCEPTIONS, REGISTRY, sheet


def record_both(recorder):
    """Production fails. One pull request then loosens the rule, and one has it waived and breaks another."""
    recorder.use(**{"table_registry/shop": REGISTRY.format(version="1.0.0", least=0, changes="[]")})
    real = recorder.check("shop.items", failing={"min:price": 5})
    proposed = REGISTRY.format(version="2.0.0", least=-9, changes="[{version: 2.0.0, summary: Has refunds}]")
    recorder.use(**{"table_registry/shop": proposed}, exceptions=EXCEPTIONS)
    recorder.check("shop.items", trigger="pull-request")
    recorder.check("shop.items", failing={"min:price": 5}, status=Status.WAIVED, trigger="pull-request")
    recorder.check("shop.items", failing={"not_null:id": 1}, trigger="pull-request", errors=("Cut short.",))
    return real


@pytest.mark.parametrize("has_trigger", [True, False], ids=["today", "format 1"])
def test_the_audit_lists_them_and_counts_none_of_their_results_or_contracts(recorder, tmp_path, has_trigger):
    real = record_both(recorder)
    if not has_trigger:
        commits = recorder.commits[ResultRow]
        commits[:] = [[replace(row, trigger=None) for row in rows] for rows in commits]
    recorder.save().answer("evidence", *DECEMBER, "--output", folder := tmp_path / "folder")

    assert sheet(folder, "runs", "trigger") == [("schedule",), *[("pull-request",)] * 3]
    assert set(sheet(folder, "results", "run_id")) == {(real.run_id,)}
    assert sheet(folder, "failures", "check", "ended_as") == [("min:price", "open")]
    assert sheet(folder, "days", "status", "runs") == [("failed", "1")]
    assert set(sheet(folder, "thresholds", "contract_version")) == {("1.0.0",)}
    contracts = sheet(folder, "contracts", "table", "version", "runs")
    assert [row for row in contracts if row[0] == "shop.items"] == [("shop.items", "1.0.0", "1")]
    assert ("shop.items",) not in sheet(folder, "changes", "table") + sheet(folder, "exceptions", "tables")
    index = (folder / "index.html").read_text(encoding="utf-8")
    assert ("3 pull-request, 1 check" in index, "cut short" in index) == (True, False)


def test_history_lists_them_as_runs_and_not_as_the_tables_own(recorder):
    real = record_both(recorder)
    recorder.save()
    runs = recorder.answer("history")["runs"]
    assert [run["trigger"] for run in runs] == [*["pull-request"] * 3, "schedule"]
    assert recorder.answer("history", "--run", runs[0]["run_id"])["tables"][0]["status"] == "failed"
    assert [run["run_id"] for run in recorder.answer("history", "shop.items")["runs"]] == [real.run_id]
