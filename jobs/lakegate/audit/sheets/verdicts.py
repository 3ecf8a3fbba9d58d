"""The sheets of runs and their results, and of the alerts and notices that were sent."""

from collections import Counter
from typing import Any

from lakegate.audit.period import Period
from lakegate.evidence.history import production_results
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import IS_VERDICT, EventRow, ResultRow, RunRow
from lakegate.results import Status, worst
from lakegate.results.evidence_folder import Sheet
from lakegate.results.run import PULL_REQUEST
from lakegate.wording import counted

_WORST_FIRST = tuple(reversed(Status))


def runs(records: Records, period: Period) -> Sheet:
    rows = records.query(RunRow, f"SELECT * FROM records WHERE {period.of()} ORDER BY started_at")
    kinds = Counter(PULL_REQUEST if row["trigger"] == PULL_REQUEST else row["kind"] for row in rows)
    own = [row for row in rows if row["trigger"] != PULL_REQUEST]
    incomplete = sum(bool(row["errors"]) for row in own)
    return Sheet(
        name="runs",
        title="Runs",
        about="Every run, with what started it and the code and contracts that it ran with.",
        summary=_with_counts(counted(len(rows), "run"), dict(kinds.most_common()))
        + (f"; {incomplete:,} cut short or not fully recorded" if incomplete else ""),
        needs_attention=bool(incomplete or not own),
        columns=tuple(RunRow.columns()),
        rows=rows,
    )


def days(records: Records, period: Period) -> Sheet:
    wanted = production_results(records, *period)
    found = records.query(
        ResultRow,
        'SELECT table_name AS "table", CAST(started_at AS DATE) AS "day", count(DISTINCT run_id) AS runs, '
        f"array_agg(DISTINCT table_status) AS statuses FROM records WHERE {wanted} AND {IS_VERDICT} "
        "GROUP BY 1, 2 ORDER BY 1, 2",
    )
    tables, dates = (len({row[name] for row in found}) for name in ("table", "day"))
    return Sheet(
        name="days",
        title="Day by day",
        about="Each table's worst verdict on each day on which it was checked or published to.",
        summary=f"{counted(tables, 'table')} checked, on {counted(dates, 'day')}",
        columns=("table", "day", "status", "runs"),
        rows=[row | {"status": worst(map(Status, row["statuses"]))} for row in found],
    )


def thresholds_and_results(records: Records, period: Period) -> list[Sheet]:
    wanted = production_results(records, *period)
    counts = ", ".join(f"count(*) FILTER (WHERE status = '{status}') AS \"{status}\"" for status in _WORST_FIRST)
    rows = records.query(
        ResultRow,
        'SELECT table_name AS "table", contract_version, check_name AS "check", on_fail, '
        f"last_value(expected ORDER BY expected IS NOT NULL, started_at) AS expected, {counts}, contract_hash, "
        f"bool_and({IS_VERDICT}) AS is_check "
        f"FROM records WHERE {wanted} GROUP BY 1, 2, 3, 4, contract_hash ORDER BY 1, 3, min(started_at)",
    )
    for row in rows:
        row["status"] = worst(status for status in Status if row[status])
    totals = {status: sum(row[status] for row in rows) for status in _WORST_FIRST}
    rows = [row for row in rows if row["is_check"]]
    breached = sum(row["status"].blocks for row in rows)
    shown = ("status", "table", "contract_version", "check", "expected", "on_fail", *map(str, _WORST_FIRST))
    thresholds = Sheet(
        name="thresholds",
        title="Thresholds",
        about="What each check expects, what a failure does, and how often it had each verdict. The worst come first.",
        summary=f"{counted(len(rows), 'check')}; {breached:,} failed or had no verdict at least once",
        columns=(*shown, "contract_hash"),
        shown=shown,
        rows=sorted(rows, key=lambda row: -row["status"].rank),
    )
    results = Sheet(
        name="results",
        title="Results",
        about="The verdict of every check in every run, with the Delta version that it checked.",
        summary=_with_counts(counted(sum(totals.values()), "verdict"), totals),
        columns=tuple(ResultRow.columns()),
        rows=records.stream(
            ResultRow, f"SELECT * FROM records WHERE {wanted} ORDER BY started_at, table_name, check_name"
        ),
    )
    return [thresholds, results]


def alerts(records: Records, period: Period) -> Sheet:
    return _deliveries(records, period, "alert", "Alerts", "Each message to an owner about a failure or a recovery")


def notices(records: Records, period: Period) -> Sheet:
    return _deliveries(records, period, "notice", "Change notices", "Each message to a consumer about a contract")


def _deliveries(records: Records, period: Period, kind: str, title: str, about: str) -> Sheet:
    shown = ("occurred_at", "table_name", "event_type", "summary", "recipients", "sink", "state")
    columns = (*shown, "recorded_at", "error", "run_id", "event_id")
    wanted = f"{equal(kind=kind)} AND {period.of('occurred_at')}"
    steps = records.stream(
        EventRow,
        f"SELECT {', '.join(columns)} FROM records WHERE {wanted} "
        "ORDER BY occurred_at, state = 'sent', state = 'dropped', recorded_at",
    )
    rows = list({(step["event_id"], step["sink"]): step for step in steps}.values())
    states = Counter(row["state"] for row in rows)
    return Sheet(
        name=f"{kind}s",
        title=title,
        about=f"{about}, and whether it has been delivered.",
        summary=_with_counts(counted(len(rows), kind), dict(states.most_common())),
        needs_attention=bool(states.keys() - {"sent"}),
        columns=columns,
        shown=shown,
        rows=rows,
    )


def _with_counts(total: str, counts: dict[Any, int]) -> str:
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f"{total}: {parts}" if parts else total
