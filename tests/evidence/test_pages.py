"""The examples in docs/audit.md and docs/evidence.md, on the example's last week."""

import re

from tests.evidence.manual import DOCS, manual_queries, query_result


def test_the_commands_run_and_print_what_is_shown(week, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / "audit.md").read_text("utf-8")
    listed = re.findall(r"\| `lakegate (.*)` \|", page)
    assert [week.cli(*command.split()).exit_code for command in listed] == [0] * 6
    back, forward = re.findall(r"```console\n\$ lakegate (.*?)\n(.*?)```", page, re.DOTALL)
    for command, printed in (back, forward):
        assert week.cli(*command.split()).stdout == printed


def test_the_queries_give_the_right_answers(week):
    latest, failed, published, held, inputs = (query_result(week, query) for query in manual_queries())
    assert len(latest) == len(week.metadata.contracts)
    assert [row[0] for row in latest if row[2] != "passed"] == ["silver.customers"]
    assert failed == [("silver.customers", "crm@example.com", "us_has_zip", 2, 31)]
    assert [row[2:] for row in published if (row[0], row[1].day) == ("silver.orders", 19)] == [(1037, 1033, 4, 0)]
    assert held == [("silver.orders", 4)]
    assert sorted(row[3:5] for row in inputs) == [("silver.customers", 6), ("silver.orders", 7)]
