"""Fabric turns a schedule off, or lets it expire, and says nothing."""

import json
from datetime import UTC, datetime, time, timedelta

import pytest
import yaml
from msgspec.structs import replace

from lakegate import connect
from lakegate.config.settings import Schedule, Weekday
from lakegate.contracts import load_metadata
from lakegate.events.missed_schedule import is_overdue
from lakegate.evidence.access import open_records
from lakegate.evidence.rows import run_row
from lakegate.results import Run
from tests.support import cli

NOW = datetime.now(UTC)


@pytest.mark.parametrize(
    ("schedule", "hours"),
    [
        (Schedule(every_minutes=30), 2.5),
        (Schedule(at=(time(6),)), 26),
        (Schedule(at=(time(18), time(8))), 16),
        (Schedule(at=(time(6),), days=(Weekday.FRIDAY, Weekday.MONDAY)), 98),
    ],
)
def test_a_schedule_is_overdue_after_its_longest_gap_and_two_hours(schedule, hours):
    overdue = [is_overdue(schedule, NOW - timedelta(hours=hours, minutes=more), NOW) for more in (0, 1)]
    assert overdue == [False, True]


class Site:
    def __init__(self, folder):
        self.contracts, self._sink = folder / "contracts", folder / "alerts.jsonl"
        events = {"sinks": {"team": {"file": str(self._sink)}}, "routes": {"default": "team"}, "wait_seconds": 60}
        prod = {"locations": {"default": {"path": str(folder)}}, "schedule": {"at": "06:00"}, "events": events}
        self.contracts.mkdir()
        (self.contracts / "lakegate.yml").write_text(yaml.safe_dump({"environments": {"prod": prod}}))
        (self.contracts / "table_registry.yml").write_text("t: {}")

    def record(self, trigger, days_ago):
        metadata, at = load_metadata(self.contracts), NOW - timedelta(days=days_ago)
        run = Run(run_id=str(at), environment="prod", started_at=at, finished_at=at, payload_hash=metadata.payload.hash)
        open_records(metadata, None, None).append([run_row(replace(run, trigger=trigger))])

    def send(self):
        assert cli.lakegate("events", "send", "--contracts", self.contracts).exit_code == 0
        return self.alerts()

    def alerts(self):
        lines = self._sink.read_text().splitlines() if self._sink.exists() else []
        return [json.loads(line)["title"] for line in lines]


@pytest.mark.parametrize("trigger", ["fabric-job", "notebook"], ids=["stopped", "never ran"])
def test_one_alert_says_that_it_has_stopped_and_one_that_it_is_back(tmp_path, trigger):
    site = Site(tmp_path)
    assert site.send() == []
    site.record(trigger, days_ago=3)
    site.record("jobs-api", days_ago=0)
    assert site.send() == site.send() == ["Scheduled checks have stopped"]
    site.record("fabric-job", days_ago=0.5)
    assert site.send() == site.send() == ["Scheduled checks have stopped", "Scheduled checks run again"]


def test_a_notebooks_run_sends_that_alert_too(tmp_path, spark):
    site = Site(tmp_path)
    site.record("fabric-job", days_ago=3)
    connect(spark, site.contracts).check([])
    assert site.alerts() == ["Scheduled checks have stopped"]
