"""The cases in tests/cases/checks.yml, on real Delta tables and for two very different callers, one with `full`."""

import json
import os
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent

import pytest
import yaml

from lakegate.lakehouse.parallel import parallel_map
from tests.support.sandbox import Sandbox, checks_of, settings

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases" / "checks.yml").read_text(encoding="utf-8"))
CALLERS = {"ansi-in-tokyo": ("true", "Asia/Tokyo"), "lenient-in-los-angeles": ("false", "America/Los_Angeles")}


@pytest.fixture(scope="module")
def graph(spark, tmp_path_factory):
    sandbox = Sandbox(spark, tmp_path_factory.mktemp("cases"))

    def write(name):
        frame = sandbox.frame(CASES[name]["columns"], CASES[name]["rows"])
        frame = frame.limit(0) if CASES[name].get("empty") else frame
        sandbox.write(f"cases.{name}", frame, **{"delta.columnMapping.mode": "name"})

    parallel_map(spark, write, CASES)
    sandbox.connect("".join(f"cases.{name}:\n{indent(case['contract'], '  ')}\n" for name, case in CASES.items()))
    return sandbox


@pytest.fixture(scope="module", params=CALLERS)
def run(request, spark, graph):
    ansi, zone = CALLERS[request.param]
    caller = {"spark.sql.ansi.enabled": ansi, "spark.sql.session.timeZone": zone, "spark.sql.caseSensitive": ansi}
    with settings(spark, caller), machine_in(spark, zone):
        return graph.connect().check(now="2026-03-09T03:00Z", full=ansi == "false")


@contextmanager
def machine_in(spark, zone):
    java_zone = spark._jvm.java.util.TimeZone
    before = java_zone.getDefault()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(os.environ, "TZ", zone)
            time.tzset()
            java_zone.setDefault(java_zone.getTimeZone(zone))
            yield
    finally:
        time.tzset()
        java_zone.setDefault(before)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(run, name):
    [table] = [table for table in run.tables if table.table == f"cases.{name}"]
    checks = checks_of(table)
    assert checks.keys() - {"schema"} == CASES[name]["expect"].keys() - {"schema"}, checks
    for check_name, expected in CASES[name]["expect"].items():
        if isinstance(expected, int):
            expected = {"status": "failed" if expected else "passed", "bad_rows": expected}
        fields = {"status": expected} if isinstance(expected, str) else dict(expected)
        check = checks[check_name]
        assert fields.pop("says", "") in check.message
        assert {field: getattr(check, field) for field in fields} == fields, check


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "quarantine" in case])
def test_bad_rows_are_copied_once_however_many_runs(run, graph, name):
    expected = CASES[name]["quarantine"]
    found = graph.quarantined(f"cases.{name}", expected["columns"], "_lakegate_state = 'copied'")
    assert found == sorted(map(tuple, expected["rows"]), key=repr)


def test_no_cell_value_is_in_the_result_or_the_evidence(run, graph):
    assert not run.errors
    assert "MARKER" not in json.dumps(run.to_dict())
    evidence = graph.query("lakegate_results")
    assert len(evidence) > 100
    assert "MARKER" not in repr(evidence)
