"""`doctor --live`, with the runner's cells on real Spark and Delta."""

import json
import os

import pytest

from lakegate.commands import probes
from lakegate.lakehouse.jvm import commit_log, delta_state, plan_inputs
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from tests.fabric.stand_in.kernel import Kernel


@pytest.fixture
def fabric(project, tenant, spark):
    tenant.jobs.default_work = Kernel(spark, tenant)
    project.run("deploy")
    return project


def live_steps(project):
    steps = json.loads(project.run("doctor", "--live", "--format", "json").stdout)["steps"]
    return {step["name"]: step for step in steps if step["name"] in (*probes._PROBES, "job")}


@pytest.mark.slow
def test_every_step_works_and_nothing_is_left(fabric, tenant):
    abandoned = tenant.onelake.local(f"{tenant.quality.url}/Files/lakegate/scratch/abandoned")
    before = {path for path in tenant.onelake.root.rglob("*") if path.is_file()}
    abandoned.mkdir(parents=True)
    os.utime(abandoned, (0, 0))

    result = fabric.run("doctor", "--live")

    assert result.exit_code == 0, result.stdout
    for line, name in zip(result.stdout.splitlines()[-len(probes._PROBES) :], probes._PROBES, strict=True):
        assert " ".join(line.split()).startswith(f"working {name}")
    assert {path for path in tenant.onelake.root.rglob("*") if path.is_file() and path.suffix != ".crc"} == before
    assert (len(tenant.jobs.all), list(abandoned.parent.iterdir())) == (1, [])


class Without:
    """A JVM object of a build that lacks one of its methods."""

    def __init__(self, target, method):
        self._target, self._method = target, method

    def __getattr__(self, name):
        return getattr(self._target, f"no_{name}" if name == self._method else name)


@pytest.mark.slow
def test_on_another_build_of_delta_each_private_call_falls_back(fabric, monkeypatch):
    make_state, make_log, touch = delta_state.DeltaState.__init__, commit_log.CommitLog.__init__, HadoopFiles.touch

    def other_log(log, *arguments):
        make_log(log, *arguments)
        log._store = Without(Without(log._store, "write"), "readAsIterator")

    def other_state(state, snapshot, session):
        make_state(state, Without(snapshot, "protocol"), session)

    monkeypatch.setattr(delta_state.DeltaState, "__init__", other_state)
    monkeypatch.setattr(commit_log.CommitLog, "__init__", other_log)
    monkeypatch.setattr(plan_inputs, "_version", lambda index: index.no_version())
    monkeypatch.setattr(HadoopFiles, "touch", lambda files, url, overwrite: touch(files, url, True))
    for name in ("commit guard", "quarantine", "replay"):
        monkeypatch.delitem(probes._PROBES, name)

    steps = live_steps(fabric)

    assert {name: step["outcome"] for name, step in steps.items() if step["outcome"] != "working"} == {
        "delta state": "fallen back",
        "plan inputs": "fallen back",
        "commit log": "fallen back",
        "lock": "broken",
    }, steps
    assert "Method no_version([]) does not exist" in steps["plan inputs"]["message"]
    assert "`inputs=`" in steps["plan inputs"]["message"]


def test_what_needs_a_broken_step_is_skipped(fabric, monkeypatch):
    monkeypatch.setattr(probes.IsolatedSession, "__init__", lambda _, spark: spark._jsparkSession.no_cloneSession())
    monkeypatch.setattr(probes.delta, "save", lambda *_: 1 / 0)
    steps = live_steps(fabric)
    assert (steps["session"]["outcome"], steps["publish"]["status"]) == ("broken", "skipped")
    assert "no_cloneSession" in steps["session"]["message"]


def test_no_job_is_started_before_a_deployment_and_one_that_dies_is_broken(project, tenant):
    assert (live_steps(project)["job"]["status"], tenant.jobs.all) == ("skipped", [])
    project.run("deploy")
    tenant.jobs.default_work = lambda job: job.end("Failed")
    assert live_steps(project)["job"]["outcome"] == "broken"
