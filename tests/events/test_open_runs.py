"""When a run counts as killed. `test_runs.py` has the events that are then rebuilt, on Spark."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from lakegate.events import open_runs
from lakegate.events.killed_runs import events_of_killed_run
from tests.events.project import published, write_project
from tests.services.processes import wait_for


class LocalFiles:
    """The calls of `HadoopFiles` that are used, without a JVM."""

    def write(self, url, data):
        Path(url).parent.mkdir(parents=True, exist_ok=True)
        Path(url).write_bytes(data)

    def read(self, url):
        return Path(url).read_bytes()

    def touch(self, url, overwrite):
        Path(url).touch(exist_ok=overwrite)

    def delete(self, url):
        Path(url).unlink(missing_ok=True)

    def modification_times(self, url):
        return {file.name: file.stat().st_mtime * 1000 for file in Path(url).glob("*")}


@pytest.fixture
def activity(tmp_path):
    return published(write_project(tmp_path, "{}"))


def test_a_long_run_is_abandoned_only_once_its_heartbeat_stops(activity, tmp_path, monkeypatch):
    def age_files():
        for file in (files := list(tmp_path.glob("open_runs/*/*"))):
            os.utime(file, (0, 0))
        return files

    monkeypatch.setattr(open_runs, "LEASE_SECONDS", 2)
    lakehouse = SimpleNamespace(files=LocalFiles(), own_folder=tmp_path.joinpath)
    prod, dev = (open_runs.OpenRuns(lakehouse, env) for env in ("prod", "dev"))
    with prod.keep_open(activity) as name:
        [file] = age_files()
        wait_for(lambda: not list(prod.abandoned()), "a heartbeat", seconds=30)
    age_files()
    assert [(each, found.by, found.batch_id) for each, found in prod.abandoned()] == [(name, "operator", "b1")]
    assert list(dev.abandoned()) == []

    file.write_text('{"cut sh')
    age_files()
    assert (list(prod.abandoned()), age_files()) == ([], [])


@pytest.mark.parametrize(("state", "events"), [("intent", []), ("aborted", ["run_started", "run_ended"])])
def test_nothing_is_said_of_an_attempt_until_it_is_settled(activity, state, events):
    activity.result = None
    step = {"state": state, "started_at": activity.run.started_at}
    evidence = SimpleNamespace(literal=repr, query=lambda *_: [step])
    assert [each.event_type for each in events_of_killed_run(activity, evidence) or []] == events
