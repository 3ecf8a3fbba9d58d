import json
import subprocess
import sys

import pytest

from lakegate import UsageError
from lakegate.checks.request import select_tables
from lakegate.contracts import Payload, load_metadata

EXCEPTION = """
- {tables: [a], checks: [Row_Count, broken], compensating_reconciliation: by hand, residual_risk: low, owner: sales,
   approved_by: governance, expires: 2026-06-30, reassess: 2026-06-01}
"""


def test_modes_exceptions_and_exit_codes(sandbox, spark):
    sandbox.write("a", spark.range(1))
    lake = sandbox.connect("{a: {min_rows: 2}, missing: {min_rows: 1}}", exceptions=EXCEPTION)

    waived = sandbox.cli("check", "A", "--mode", "hard", "--now", "2026-06-30T23:00", "--format", "json")
    report = json.loads(waived.stdout)
    assert (waived.exit_code, report["format"], report["status"]) == (0, 1, "waived")
    assert "[1/1] a: waived" in waived.stderr
    assert {"table": "a", "delta_version": 0, "rows": 1, "status": "waived"}.items() <= report["tables"][0].items()

    expired = sandbox.cli("check", "a", "--mode", "hard", "--now", "2026-07-01")
    assert (expired.exit_code, "1 row; at least 2 expected" in expired.stdout) == (1, True)
    assert sandbox.cli("check", "missing", "--mode", "hard", "--format", "junit").exit_code == 3
    soft = sandbox.cli("check")
    assert (soft.exit_code, "missing was not found" in soft.stdout) == (0, True)
    assert '<table class="checks">' in lake.check("a")._repr_html_()


def test_from_gate_takes_the_scope_even_if_it_is_empty(sandbox, tmp_path):
    sandbox.connect("{a: {}, b: {}}")
    for scope in ([], ["b"]):
        (tmp_path / "gate.json").write_text(json.dumps({"format": 1, "affected": scope, "scope": scope}))
        result = sandbox.cli("check", "--from-gate", str(tmp_path / "gate.json"), "--format", "json")
        assert [table["table"] for table in json.loads(result.stdout)["tables"]] == scope


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["silver.order"], "Did you mean silver.orders?"),
        (["--now", "noon"], "not a date"),
        (["--env", "x"], "not both"),
    ],
)
def test_wrong_usage_exits_2(sandbox, arguments, words):
    sandbox.connect("silver.orders: {}")
    result = sandbox.cli("check", *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_scope_modes():
    edges = {"a": "b, x", "b": "c", "c": "hidden", "hidden": "d", "d": "", "x": ""}
    lineage = "lineage:" + "".join(f"\n  {table}: {{downstream: [{below}]}}" for table, below in edges.items())
    files = {
        "table_registry.yml": "{a: , b: , c: , d: , x: , hidden: }",
        "table_lineage.yml": lineage,
        "subset_scope.yml": "subset: {enabled: true, tables: [a, b, c, d, x]}",
    }
    metadata = load_metadata(Payload(files=files))
    scopes = [
        "".join(select_tables(metadata, "b", m)) for m in ("affected_only", "upstream", "downstream", "full_lineage")
    ]
    assert scopes == ["b", "ab", "bc", "abc"]
    assert "".join(select_tables(metadata, None, "affected_only")) == "abcdx"
    with pytest.raises(UsageError, match="Did you mean downstream"):
        select_tables(metadata, "b", "down_stream")


def test_help_imports_no_spark():
    program = (
        "import sys, lakegate; from lakegate.cli import main; lakegate.connect; "
        "main(['--help'], standalone_mode=False); "
        "sys.exit(bool({'pyspark', 'py4j', 'deltalake', 'great_expectations', 'jinja2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=False).returncode == 0
