"""Who gets which alert or notice, and when a repeat is suppressed."""

from datetime import date

import pytest

from lakegate.events.alert import Alert
from lakegate.events.alert_rules import alerts
from lakegate.events.notices import notices
from tests.events.project import REGISTRY, checked, published, settings_of, verdict, write_project

SINKS = "sinks: {a: {file: a}, b: {file: b}, c: {file: c}}"
PASSED, FAILED = verdict("row_count", "passed"), verdict("row_count", "failed", "5 rows")


class Listener:
    """Keeps the fingerprint of each alert, as the table of events does."""

    def __init__(self, folder, events="routes: {default: a}", registry=REGISTRY):
        self.metadata = write_project(folder, f"{{{SINKS}, {events}}}", registry)
        self.fingerprints = {}

    def hear(self, activity):
        return self._remember(alerts(activity, settings_of(self.metadata), self.fingerprints))

    def check(self, *checks, **more):
        return [alert.title for _, alert in self.hear(checked(self.metadata, {"silver.orders": checks}, **more))]

    def publish(self, *checks, **more):
        return [alert.title for _, alert in self.hear(published(self.metadata, *checks, **more))]

    def notices(self, today=date(2027, 1, 1)):
        found = notices(self.metadata.contracts, "prod", settings_of(self.metadata), self.fingerprints, today)
        return [(sink, alert.title, alert.recipients) for sink, alert in self._remember(found)]

    def _remember(self, messages):
        messages = list(messages)
        self.fingerprints |= {(each.event.subject, each.sink): each.event.fingerprint for each in messages}
        return [(each.sink, Alert.from_message(each)) for each in messages]


def test_a_failure_alerts_when_it_starts_changes_and_ends(tmp_path):
    owner = Listener(tmp_path)
    assert owner.check(PASSED) == []
    assert owner.check(FAILED) == ["silver.orders: 1 check failed"]
    assert owner.check(verdict("row_count", "failed", "6 rows")) == []
    assert owner.check(FAILED, verdict("freshness", "failed")) == ["silver.orders: 2 checks failed"]
    assert owner.check(verdict("readable", "error")) == ["silver.orders: 1 check had no verdict"]
    assert owner.check(PASSED) == ["silver.orders has recovered"]
    assert owner.check(PASSED) == []
    assert owner.check(FAILED) == ["silver.orders: 1 check failed"]


def test_a_recovery_by_exception_says_so(tmp_path):
    owner = Listener(tmp_path)
    owner.check(FAILED)
    [(_, alert)] = owner.hear(checked(owner.metadata, {"silver.orders": [verdict("row_count", "waived", "5 rows")]}))
    assert (alert.type, alert.lines) == ("recovered", ("row_count (waived): 5 rows",))


def test_what_did_not_run_or_is_unwanted_is_no_recovery(tmp_path):
    owner = Listener(tmp_path, "routes: {default: a}, alert_on: failed")
    stale, elsewhere = verdict("execution_freshness", "failed"), {("silver.orders", "execution_freshness")}
    assert len(owner.check(FAILED, stale, judged_elsewhere=elsewhere)) == 2
    assert owner.check(verdict("readable", "error")) == []
    assert owner.publish(PASSED, rows_in=1, accepted=1, delta_version=1) == []
    assert owner.check(PASSED) == ["silver.orders has recovered"]
    assert owner.check(PASSED, stale, judged_elsewhere=elsewhere) == []


def test_publications(tmp_path):
    owner = Listener(tmp_path)
    held = verdict("min:amount", "warned", on_fail="quarantine", bad_rows=2)
    assert owner.publish(verdict("freshness", "warned", on_fail="warn"), rows_in=9, accepted=9) == []
    assert owner.publish(held, rows_in=9, accepted=7, rejected=2) == ["silver.orders: 2 of 9 rows rejected"]
    assert owner.publish(held, rows_in=5, accepted=3, rejected=2) == []
    assert owner.publish(PASSED, rows_in=5, accepted=5, already_published=True) == []
    assert owner.publish(PASSED, rows_in=2, accepted=2, kind="replay") == []
    assert owner.publish(FAILED, rows_in=9, blocked=9) == ["silver.orders: a batch of 9 rows was blocked"]
    assert owner.publish(FAILED, verdict("x", "failed"), delta_version=3) == ["silver.orders: 2 checks failed"]
    assert owner.publish(raised=KeyboardInterrupt) == []
    assert owner.publish(raised=OSError) == ["silver.orders: a publication ended with an error"]
    assert owner.publish(rows_in=1, accepted=1) == ["silver.orders: publications have recovered"]


def test_a_run_that_fails_as_a_whole(tmp_path):
    owner = Listener(tmp_path)
    assert owner.check(PASSED, errors=("No evidence at 06:00.",)) == ["A check run ended with an error"]
    assert owner.check(PASSED, errors=("No evidence at 07:00.",)) == []
    assert owner.check(PASSED) == ["Checks run again"]


@pytest.mark.parametrize(
    ("owner", "sinks"),
    [
        ("sales@example.com", ["a", "b"]),
        ("Sales Team <SALES@example.com>", ["a", "b"]),
        ("crm@example.com", ["b"]),
        ("'[platform]'", ["a"]),
        ("p", ["c"]),
        ("", ["c"]),
        ("muted", []),
    ],
)
def test_routes(tmp_path, owner, sinks):
    routes = "routes: {sales@example.com: [A, b], '*@example.com': b, '[platform]': a, muted: [], Default: c}"
    listener = Listener(tmp_path, routes, f"t:\n  min_rows: 1\n  owner: {owner}")
    assert sorted(sink for sink, _ in listener.hear(checked(listener.metadata, {"t": [FAILED]}))) == sinks


CHANGING = """
    t:
      version: 3.1.0
      consumers:
        - {name: finance, contact: finance@example.com, columns: [amount]}
        - {name: mailing, columns: [Address.zip]}
        %s
      changes:
        - {version: 1.0.0}
        - {version: 2.0.0, effective: 2026-11-01}
        - {version: 3.0.0, effective: %s, notified: [Finance, former@example.com]}
      columns:
        address: {deprecated: {remove_after: 2027-03-31}}
        fax: {deprecated: {remove_after: 2026-12-31}}
"""


def test_each_consumer_is_notified_once_of_what_concerns_it(tmp_path):
    routes = "routes: {finance: a, default: b}"
    change = "t: version 3.0.0 of its contract takes effect on 2027-02-01"
    column = "t: the column address may be removed after 2027-03-31"
    first = Listener(tmp_path, routes, CHANGING % ("", "2027-02-01"))
    assert first.notices() == [
        ("a", change, ("finance@example.com",)),
        ("b", change, ("mailing", "former@example.com")),
        ("b", column, ("mailing",)),
    ]
    assert first.notices() == []

    joined = Listener(tmp_path, routes, CHANGING % ("- {name: new}", "2027-02-01"))
    joined.fingerprints = first.fingerprints
    assert joined.notices() == [("b", change, ("new",)), ("b", column, ("new",))]
    assert joined.notices() == []

    brought_forward = Listener(tmp_path, routes, CHANGING % ("", "2027-01-05"))
    brought_forward.fingerprints = first.fingerprints
    assert [title[-10:] for _, title, _ in brought_forward.notices()] == ["2027-01-05"] * 2


@pytest.mark.parametrize("events", ["routes: {default: a}", "routes: {default: a}, alert_on: [failed, warned]"])
def test_a_batch_that_is_blocked_by_its_limit_names_the_rules_that_its_rows_broke(tmp_path, events):
    owner, limit = Listener(tmp_path, events), verdict("max_quarantine", "failed", "4 of 5 rows would be rejected")

    def lines(rule, **more):
        broken = verdict(rule, "warned", "4 rows", bad_rows=4, **more)
        found = owner.hear(published(owner.metadata, PASSED, broken, limit, rows_in=5, blocked=5))
        return [(alert.type, *alert.lines) for _, alert in found]

    blocked = ("failed", "max_quarantine (failed): 4 of 5 rows would be rejected")
    assert lines("min:amount", on_fail="quarantine") == [(*blocked, "min:amount (bad rows): 4 rows")]
    assert lines("min:amount", on_fail="quarantine") == []
    assert lines("constraint:note") == [(*blocked, "constraint:note (bad rows): 4 rows")]
