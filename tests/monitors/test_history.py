"""What the monitor makes of a history, without Spark. Most cases are complaints that users of other tools have."""

from datetime import date, timedelta
from random import Random

import pytest

from lakegate.checks.kinds.volume import usual_rows
from lakegate.checks.metrics import Watched
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.monitor import Monitor
from lakegate.contracts.rules import VolumeRule
from lakegate.contracts.scalars import Allowance
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.in_check import monitor_table
from lakegate.monitors.in_publish import monitor_batch, monitor_days
from lakegate.monitors.outcome import metric_rows
from lakegate.monitors.runs import EarlierRun, RunKey
from lakegate.monitors.table_monitor import TableMonitor, every_day
from lakegate.monitors.totals import Sums, Totals
from lakegate.results import Run, TableResult

MONDAY = date(2026, 1, 5)
BY_DAY = Monitor(by="day")
COLUMN = (SchemaField(("c",), DataType("double")),)
WATCHED = Watched("day", COLUMN, COLUMN, COLUMN)


def day(number):
    return MONDAY + timedelta(days=number)


def totals(rows=1000, nulls=0.02, mean=50.0, mix=(0.7, 0.3, 0)):
    sums = Sums(rows, rows * mean, rows * abs(mean), rows * mean**2 * 1.25)
    buckets = {bucket: round(share * rows) for bucket, share in enumerate(mix) if share}
    return Totals(rows, {"c": round(rows * nulls)}, {"c": sums}, {"c": buckets}) if rows else Totals()


def noisy(size, days=120):
    random = Random(1)
    return {day(number): totals(round(size(number) * random.gauss(1, 0.04))) for number in range(days)}


def alarms(history, settings=BY_DAY, watched=WATCHED):
    judged = TableMonitor(settings, watched).follow(every_day(history, max(history), 1000))
    return {(each.day - MONDAY).days: [s.name for s in each.anomalies] for each in judged if each.anomalies}


def is_month_end(number):
    return day(number + 1).day == 1


ROW_CASES = {
    "weekends are quiet": (lambda n: 300 if n % 7 > 4 else 1000, []),
    "weekends are empty": (lambda n: 0 if n % 7 > 4 else 1000, []),
    "a Saturday like a weekday": (lambda n: 300 if n % 7 > 4 and n != 61 else 1000, [61]),
    "a weekday is missing beside empty weekends": (lambda n: 0 if n % 7 > 4 or n == 57 else 1000, [57]),
    "only the first month end is news": (lambda n: 3000 if is_month_end(n) else 1000, [26]),
    "a day is not in its own baseline": (lambda n: 2000 if n == 14 else 1000, [14]),
    "an incident does not widen the band": (
        lambda n: 10_000 if n in (40, 41) else 500 if n == 43 else 1000,
        [40, 41, 43],
    ),
    "nor does it pass a week later": (lambda n: 2000 if n in (40, 47) else 1000, [40, 47]),
    "an incident in the first weeks": (lambda n: 100 if n == 3 else 1000, []),
    "a lasting change": (lambda n: 1000 if n < 60 else 1500 if n == 70 else 3000, [60, 61, 62, 63, 64, 70]),
    "a lasting change to one weekday": (lambda n: 200 if n > 58 and n % 7 == 2 else 1000, [65, 72, 79]),
    "an outage never becomes usual": (lambda n: 0 if 40 <= n < 75 else 1000, list(range(40, 75))),
    "growth by 3% a day": (lambda n: 1000 * 1.03**n, []),
    "half a load during growth": (lambda n: (1000 + 40 * n) / (1 + (n == 80)), [80]),
}


@pytest.mark.parametrize("name", ROW_CASES)
def test_rows(name):
    size, expected = ROW_CASES[name]
    assert alarms(noisy(size)) == {number: ["monitor:rows"] for number in expected}


def test_a_constant_history_allows_a_little_and_misses_no_day():
    assert alarms({day(n): totals(1000 + 30 * (n == 20)) for n in range(30)}) == {}
    assert list(alarms({day(n): totals(1 + (n == 25)) for n in range(30) if n != 20})) == [20, 25]


def test_small_counts_vary_by_chance():
    random = Random(2)
    assert alarms({day(n): totals(sum(random.random() < 0.01 for _ in range(400))) for n in range(300)}) == {}


@pytest.mark.parametrize(
    ("change", "check", "message"),
    [
        ({"nulls": 0.2}, "nulls", "20% null or NaN; 0.3% to 5.1% is usual"),
        ({"mean": 5000}, "mean", "the mean is 100 times the usual one; 0.74 to 1.4 is usual"),
        ({"mean": -50}, "mean", "the mean is -1 times the usual one; 0.74 to 1.4 is usual"),
        ({"mean": 0}, "mean", "the mean is 0 times the usual one; 0.74 to 1.4 is usual"),
        ({"mix": (0, 0.3, 0.7)}, "values", "70% of the values differ from the usual mix; up to 25% is usual"),
    ],
)
def test_a_column_alarms_until_its_change_has_lasted(change, check, message):
    history = {day(n): totals(**change if n >= 30 else {}) for n in range(50)}
    assert alarms(history) == {number: [f"monitor:{check}:c"] for number in range(30, 35)}
    *_, first = TableMonitor(BY_DAY, WATCHED).follow(every_day(history, day(30)))
    assert [reading.message for reading in first.anomalies.values()] == [message]


def test_a_column_of_few_values_that_gets_too_many_alarms_until_that_has_lasted():
    too_many = Totals(1000, totals().nulls, totals().sums, {})
    history = {day(n): too_many if n >= 30 else totals() for n in range(70)}
    assert alarms(history) == {number: ["monitor:values:c"] for number in range(30, 35)}


def test_two_hundred_columns_raise_no_more_alarms_than_the_target():
    random, names = Random(3), [f"c{number}" for number in range(200)]
    fields = tuple(SchemaField((name,), DataType("double")) for name in names)

    def one_day():
        means = {name: 100 * random.lognormvariate(0, 0.12) for name in names}
        return Totals(100, {}, {name: Sums(100, 100 * m, 100 * m, 110 * m * m) for name, m in means.items()})

    assert len(alarms({day(n): one_day() for n in range(150)}, watched=Watched("day", (), fields, ()))) <= 2


def test_skipped_days_and_sensitivity():
    history = {day(n): totals({20: 100, 21: 100, 30: 1300, 40: 1500}.get(n, 1000)) for n in range(45)}
    skipping = {"by": "day", "skip_days": ("01-25", "2026-01-26")}
    found = [list(alarms(history, Monitor(**skipping, sensitivity=each))) for each in ("low", "medium", "high")]
    assert found == [[], [40], [30, 40]]


def test_what_could_be_a_cells_value_is_blurred():
    for count in (1, 500):
        kept = Sums(count, count * 42.0, count * 42.0, count * 42.0**2).blurred()
        assert kept == Sums(count, count * 41.0, count * 41.0, count * 41.0**2).blurred()
        assert kept.total / count != pytest.approx(42, rel=0.005)


class Runs:
    """Keeps what each run records, as the evidence does."""

    def __init__(self):
        self.stored = []

    def record(self, kind, outcome, **fields):
        table = TableResult(table="t", checks=tuple(outcome.checks), **fields)
        self.stored += metric_rows(
            Run(run_id="r", kind=kind, started_at=None, finished_at=None), table, outcome.measurements
        )
        self.stored = [row for row in self.stored if row.metric == "totals"]
        self.message = outcome.checks[0].message
        return table.status

    def check(self, settings, measured, today, version):
        return self.record(
            "check", monitor_table(settings, WATCHED, measured, self.stored, today, version), delta_version=version
        )

    def check_days(self, history, today):
        measured = [(each and (each - date(1970, 1, 1)).days, own) for each, own in history.items()]
        return self.check(BY_DAY, measured, day(today), today)

    def publish_day(self, table, number, batch, today=100):
        after = {day(number): totals(batch.rows + table[day(number)].rows) if day(number) in table else batch}
        settings = Monitor(by="day", on_fail=Monitor().on_fail.BLOCK)
        days = {"batch": {day(number): batch}, "before": table, "after": after}
        status = self.record("publish", monitor_days(settings, WATCHED, **days, stored=self.stored, today=day(today)))
        table.update({} if status.blocks else after)
        return status


def test_too_little_history_says_how_much_it_needs():
    runs = Runs()
    assert (runs.check_days(noisy(lambda n: 1000, 6), 6), runs.message) == (
        "skipped",
        "needs 14 days of history, and has 5",
    )


def test_today_is_unfinished_and_a_missed_run_is_caught_up():
    runs, history = Runs(), noisy(lambda n: 0 if n == 32 else 10 if n == 36 else 1000, 37)
    assert [runs.check_days(history, today) for today in (31, 35, 35)] == ["passed", "warned", "warned"]
    assert runs.message.startswith(f"{day(32)}: no rows; ")
    assert runs.check_days(history, 36) == "passed"
    assert (runs.check_days(history, 900), "no rows" in runs.message) == ("warned", True)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({day(39): Totals()}, {day(39): totals(mean=5000)}, f"{day(39)}: the mean is 100 times"),
        ({day(39): Totals()}, {day(39): totals(400)}, f"{day(39)}: 400 rows"),
        ({}, {day(25): Totals()}, f"{day(25)}: no rows"),
        ({}, {None: totals(500)}, "500 new rows where day is null, no date, or in the future; the table had 0"),
        ({}, {day(9000): totals(500)}, "500 new rows"),
        ({}, {day(n): Totals() for n in range(40)}, "the table had 40 days, and now has 1"),
        ({day(39): Totals()}, {}, None),
        ({day(39): totals(300)}, {day(39): totals(310)}, None),
        ({None: totals(500)}, {None: totals(1500)}, None),
    ],
    ids=["late and wrong", "late and short", "deleted", "no date", "future", "emptied", "late", "known", "often null"],
)
def test_what_has_changed_behind_the_last_check_is_reported_once(before, after, message):
    def table(changes):
        every = {day(n): totals() for n in range(42)} | changes
        return {each: own for each, own in every.items() if own.rows}

    runs = Runs()
    runs.check_days(table(before), 40)
    assert [runs.check_days(table(after), 41) for _ in "ab"] == ["warned" if message else "passed"] * 2
    assert runs.message.startswith(message or str(day(40)))
    assert runs.check_days(table(after), 42) != "warned"


@pytest.mark.parametrize(
    ("kept", "lost"),
    [(range(1, 21), None), ([20], "14"), ([*range(17), 18, 19, 20], "17"), (range(18), "18")],
    ids=["a window moves on", "one day replaces all", "a day is left out", "an old copy"],
)
def test_an_overwrite_is_judged_by_the_days_that_it_takes_away_too(kept, lost):
    before, after = ({day(n): totals() for n in each} for each in (range(20), kept))
    days = {"batch": after, "before": before, "after": after}
    [first, *_] = monitor_days(BY_DAY, WATCHED, **days, stored=[], today=day(21), removes_rows=True).checks
    assert first.message.startswith(f"{day(int(lost))}: no rows") if lost else first.status == "passed"


def test_without_by_several_runs_a_day_count_once_and_a_growing_table_is_judged_by_its_growth():
    runs, size, statuses = Runs(), 0, []
    for number in range(30):
        before_the_load = runs.check(Monitor(), [(None, totals(size))], day(number), number - 1) if number else None
        size += 200 if number == 28 else 1000 + number % 3
        statuses += [
            before_the_load,
            *(runs.check(Monitor(), [(None, totals(size))], day(number), number) for _ in "ab"),
        ]
    assert set(statuses[:-6]) == {None, "skipped", "passed"}
    assert statuses[-6:] == ["skipped", "warned", "warned", "skipped", "passed", "passed"]


def test_weekends_that_vary_far_more_neither_alarm_nor_hide_a_half_load():
    random = Random(3)

    def size(number):
        return 550 if number == 100 else 1000 * (random.lognormvariate(0, 0.3) if number % 7 > 4 else 1)

    assert list(alarms(noisy(size))) == [100]


def test_one_row_a_day_for_each_shop_is_steadier_than_a_sample():
    def shops(scale, first):
        mix = dict.fromkeys(range(first, first + 40), 1)
        return Totals(40, {"c": 0}, {"c": Sums(40, 40 * scale, 40 * scale, 120 * scale**2)}, {"c": mix})

    history = {day(n): shops(1.6 if n == 40 else 1 + n % 5 / 100, 32 if n == 50 else 0) for n in range(60)}
    assert alarms(history) == {40: ["monitor:mean:c"], 50: ["monitor:values:c"]}


def test_a_backfill_is_judged_as_its_day_and_a_second_load_shows():
    runs, table = Runs(), noisy(lambda n: 300 if n % 7 > 4 else 1000, 60)
    del table[day(40)]
    assert [runs.publish_day(table, 40, totals(rows)) for rows in (1000, 300, 300)] == ["failed", "passed", "failed"]


def test_late_rows_for_a_strange_day_and_the_first_hours_of_today_get_in():
    runs, table = Runs(), noisy(lambda n: 100 if n == 50 else 1000, 60)
    assert not runs.publish_day(table, 50, totals(5)).blocks
    assert runs.publish_day(table, 60, totals(50, mean=5000), today=60) == "failed"
    assert runs.publish_day(table, 60, totals(50, mean=30), today=60) == "passed"


def test_blocked_batches_make_a_new_normal_but_their_retries_do_not():
    runs, table = Runs(), noisy(lambda n: 1000, 60)
    assert {runs.publish_day(table, 60, totals(3000)) for _ in range(8)} == {"failed"}
    assert [runs.publish_day(table, n, totals(3000)) for n in range(61, 67)] == ["failed"] * 4 + ["passed"] * 2

    def publish(number, rows):
        outcome = monitor_batch(Monitor(), WATCHED, totals(rows), runs.stored, RunKey(day(number), str(number)))
        return runs.record("publish", outcome, batch_id=str(number))

    runs.stored = []
    assert [publish(n, 1000) for n in range(15)][-2:] == ["skipped", "passed"]
    assert [publish(n, 3000) for n in (15, 15, 15, 15, 15, 15, 16, 17, 18, 19, 20)] == ["warned"] * 10 + ["passed"]


@pytest.mark.parametrize(
    ("size", "failures"),
    [
        (lambda n: 1000 * (n + 1), []),
        (lambda n: 300 if n % 7 > 4 else 1000, [5, 6]),
        (lambda n: 1000 if n < 30 else 2000, [30, 31, 32, 33, 34]),
        (lambda n: 500 if n in (30, 31, 40) else 1000, [30, 31, 40]),
    ],
    ids=["steady growth", "only the first weekend", "a lasting change", "incidents"],
)
def test_volume(size, failures):
    rule = VolumeRule(name="volume", within=Allowance(10, is_percentage=True))
    runs = [EarlierRun(RunKey(day(number)), size(number)) for number in range(50)]
    usual = {number: usual_rows(rule, runs[:number], day(number), size(number)) for number in range(3, 50)}
    assert [number for number, rows in usual.items() if abs(size(number) - rows) > rows / 10] == failures


def test_runs_on_one_day_are_judged_alike_on_any_date():
    rule = VolumeRule(name="volume", within=Allowance(30, is_percentage=True))
    for number in range(35):
        runs = [EarlierRun(RunKey(day(number), str(rows)), rows) for rows in (9, 10, 50)]
        assert {usual_rows(rule, runs, day(number), rows) for rows in (10, 14)} == {10}, day(number)
