import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import permutations
from threading import Barrier

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from lakegate import UsageError
from lakegate.config.orchestration import Provider
from lakegate.orchestration.model import RunUpdate
from lakegate.orchestration.store import StoreUnavailable
from lakegate.orchestration.store.database import Database
from lakegate.orchestration.store.schema import TABLES
from tests.orchestration.site import ago, binding, dag_run, send_event
from tests.promises.stored import Stored


def test_the_migrations_build_the_schema_and_keep_what_is_there(site):
    send_event(site.configure(binding("airflow")).watcher(), "airflow", dag_run())
    with site.another_store().database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "lakegate_version"})
        assert compare_metadata(context, TABLES) == []
        [index] = inspect(connection).get_indexes("trigger_bindings")
    assert (index["column_names"], index["unique"]) == (["provider", "pipeline_or_dag_id", "env"], False)
    assert len(site.triggers()) == 1


def test_a_burst_of_first_requests_opens_the_store_once(tmp_path):
    prepared, together = [], Barrier(8)
    database = Database(f"sqlite:///{tmp_path / 'store.db'}", prepared.append)

    def request(_):
        together.wait()
        with database.transaction() as connection:
            return connection.scalar(text("SELECT COUNT(*) FROM triggers"))

    with closing(database), ThreadPoolExecutor(8) as threads:
        assert (list(threads.map(request, range(8))), len(prepared)) == ([0] * 8, 1)


def test_a_store_from_a_newer_release_is_left_alone(site):
    with site.configure().store.database.transaction() as connection:
        connection.execute(text("UPDATE lakegate_version SET version_num = '9999'"))
    with pytest.raises(StoreUnavailable, match="newer Lakegate"):
        site.another_store().runs.recent()


@pytest.mark.parametrize(
    "url", ["hunter2", "mysql://u:hunter2@127.0.0.1/d", "postgresql://u:h@unter2@x/d", "sqlite://"]
)
def test_a_wrong_url_is_refused_and_not_repeated(site, monkeypatch, url):
    monkeypatch.setenv("LAKEGATE_DATABASE_URL", url)
    with pytest.raises(UsageError, match="The store's URL is") as caught:
        site.configure()
    assert "unter2" not in str(caught.value)


def test_a_lock_that_is_never_released_ends_in_an_error(site, monkeypatch):
    monkeypatch.setattr("lakegate.orchestration.store.database.WAIT_SECONDS", 0.05)
    site.configure().store.polls.begin(Provider.ADF, "prod")
    with closing(sqlite3.connect(site.folder / ".lake" / "orchestration.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreUnavailable, match="locked"):
            site.store.polls.begin(Provider.ADF, "prod")


def test_one_run_id_in_two_dags_and_two_environments_is_three_runs(site):
    watcher = site.configure(binding("airflow"), binding("airflow", suite="daily")).watcher()
    assert send_event(watcher, "airflow", dag_run()) == ["daily", "orders"]
    assert send_event(watcher, "airflow", dag_run("failed", dag_id="load_daily")) == []
    assert send_event(watcher, "airflow", dag_run() | {"env": "DEV"}) == []
    assert sorted((run.env, run.pipeline, run.state) for run in site.store.runs.recent()) == [
        ("dev", "load_orders", "succeeded"),
        ("prod", "load_daily", "failed"),
        ("prod", "load_orders", "succeeded"),
    ]


@pytest.mark.parametrize(
    ("history", "state", "successes"),
    [
        ([("running", 50, None), ("success", 50, 40)], "succeeded", 1),
        ([("success", 50, 40), ("running", 30, None)], "running", 1),
        ([("success", 50, 40), ("running", 30, None), ("success", 30, 20)], "succeeded", 2),
        ([("failed", 50, 40), ("running", 30, None), ("success", 30, 20)], "succeeded", 1),
        ([("success", 50, 40), ("running", 30, None), ("failed", 30, 20)], "failed", 1),
    ],
)
def test_events_in_any_order_and_repeated_leave_the_newest_state_and_a_trigger_for_each_success(
    site, history, state, successes
):
    watcher = site.configure(binding("airflow")).watcher()
    for number, order in enumerate(permutations(history)):
        events = [dag_run(*step, run_id=str(number)) for step in order] * 2
        assert sum(len(send_event(watcher, "airflow", event)) for event in events) == successes
    assert {(run.state, len(run.triggers)) for run in site.runs().values()} == {(state, successes)}


def test_an_end_is_not_undone_by_a_sender_whose_clock_is_ahead(site):
    watcher = site.configure().watcher()
    for status, minutes in (("Succeeded", 5), ("InProgress", 1)):
        event = {"pipelineName": "p", "runId": "a", "status": status, "lastUpdated": ago(minutes).isoformat()}
        send_event(watcher, "adf", event)
    assert site.states() == {"a": "succeeded"}


def test_the_files_bindings_follow_the_file_and_the_others_stay(site):
    bindings = site.configure(binding("adf"), binding("airflow")).store.bindings
    added = bindings.add(" ADF ", "load_orders", "Prod", "DAILY")
    with pytest.raises(UsageError, match=r"comes from lakegate\.yml"):
        bindings.remove(next(each.id for each in bindings.all() if each.read_only))

    bindings = site.configure(binding("airflow")).store.bindings
    listed = [(each.provider, each.suite, each.read_only) for each in bindings.all()]
    assert listed == [("adf", "daily", False), ("airflow", "orders", True)]
    for binding_id in (added, added, 2**70):
        bindings.remove(binding_id)
    assert [each.provider for each in bindings.all()] == ["airflow"]


def test_a_binding_that_could_never_fire_is_refused(site):
    bindings = site.configure(binding("adf")).store.bindings
    for words, fields in {
        "provider is one of": ("dagster", "p", "prod", "orders"),
        "pipeline is empty": ("adf", " ", "prod", "orders"),
        "environment is one of": ("adf", "p", "prd", "orders"),
        "Did you mean orders": ("adf", "p", "prod", "order"),
        "already starts": ("adf", "LOAD_ORDERS", "prod", "Orders"),
    }.items():
        with pytest.raises(UsageError, match=words):
            bindings.add(*fields)
    assert len(bindings.all()) == 1


def test_a_binding_that_has_never_matched_says_why(site):
    watcher = site.configure(*(binding("airflow", name) for name in ("A", "b", "c"))).watcher()
    assert send_event(watcher, "airflow", dag_run(dag_id="a")) == ["orders"]
    assert send_event(watcher, "airflow", dag_run(dag_id="b") | {"env": "dev"}) == []
    assert [each.warning for each in site.store.bindings.all()] == [
        None,
        "Never matched: b has run in dev, but not in prod.",
        "Never matched: no run of c has been seen.",
    ]


@pytest.mark.parametrize(
    ("history", "checks", "alerts"),
    [
        ([("success", None, 8), ("success", None, 7)], 1, 0),
        ([("success", None, 8), ("success", 20, 9)], 1, 0),
        ([("running", 50, None), ("success", None, 8), ("success", 50, 9)], 1, 0),
        ([("failed", None, 8), ("failed", None, 7), ("failed", 20, 9)], 0, 1),
        ([("success", None, 50), ("success", None, 8)], 2, 0),
        ([("success", None, 50), ("success", 45, 44)], 2, 0),
        ([("failed", None, 9), ("success", None, 8)], 1, 1),
    ],
)
def test_a_report_with_no_start_is_the_attempt_that_ended_then(site, history, checks, alerts):
    watcher = site.configure(binding("airflow")).watcher()
    orders = list(permutations(history))
    for number, order in enumerate(orders):
        events = [dag_run(*step, run_id=str(number)) for step in order]
        assert sum(len(send_event(watcher, "airflow", event)) for event in events * 2) == checks, order
    watcher.run_once()
    assert len(site.alerts()) == alerts * len(orders)
    assert set(site.states().values()) == {"succeeded" if checks else "failed"}


def test_two_spellings_of_a_pipeline_or_an_environment_are_one_run(site):
    watcher = site.configure(binding("airflow", "stg_é")).watcher()
    events = [dag_run(dag_id=name) | {"env": env} for name, env in (("stg_é", "prod"), ("STG_É", "PROD"))]
    assert [send_event(watcher, "airflow", event) for event in events] == [["orders"], []]
    assert len(site.runs()) == 1


def test_a_store_of_format_1_is_migrated_with_every_row_and_its_binding_still_applies(tmp_path):
    def contents():
        with closing(sqlite3.connect(tmp_path / ".lake" / "orchestration.db")) as file:
            return {name: file.execute(f"SELECT * FROM {name}").fetchall() for name in TABLES.tables}

    stored = Stored(tmp_path)
    before = contents()
    with stored.store() as store:
        [bound], [run] = store.bindings.all(), store.runs.recent()
        assert contents() == before | {"trigger_bindings": [(*row, None) for row in before["trigger_bindings"]]}
        with store.database.transaction() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": "lakegate_version"})
            assert compare_metadata(context, TABLES) == []
        assert bound.last_matched_at == run.updated_at
        older = RunUpdate(
            pipeline=run.pipeline, run_id="older", state=run.state, updated_at=run.updated_at - timedelta(1)
        )
        assert store.runs.record(run.provider, run.env, older, is_current=True) == ["orders"]
