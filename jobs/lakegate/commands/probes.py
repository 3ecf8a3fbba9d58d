"""`doctor --live`: tries, on scratch tables, each thing that depends on Fabric's own Spark, Delta and OneLake."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lakegate.commands.scratch_lakehouse import scratch_lakehouse
from lakegate.config.settings import Environment, Location
from lakegate.contracts import Payload, load_metadata
from lakegate.evidence.tables import RunRow
from lakegate.lake import Lake
from lakegate.lakehouse import delta
from lakegate.lakehouse.commits import commit_file
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.jvm.conditional_write import require_table_version
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.plan_inputs import inputs_in_plan
from lakegate.lakehouse.jvm.read_only import require_own_condition
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import read_definition
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.locations import DEFAULT
from lakegate.lakehouse.spark_errors import KEEPS_EXECUTORS, SparkFailed
from lakegate.quarantine.location import quarantine_address
from lakegate.results import CheckResult, Status

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_REGISTRY = """
source: {min_rows: 3, columns: {id: {min: 0}}}
orders: {on_fail: quarantine, max_quarantine: 50%, columns: {id: {min: 0}, amount: {min: 0}}}
"""
_OUTCOMES = {Status.PASSED: "working", Status.WARNED: "fallen back", Status.FAILED: "broken"}
_OTHER_RUNTIME = "Try the other runtime, with `fabric: {runtime: ...}` in lakegate.yml."


class _Unmet(Exception):
    """A probe ran, and found something other than it should."""


def _expect(condition: object, problem: str) -> None:
    if not condition:
        raise _Unmet(problem)


class _Scratch:
    """Each public method is a probe. It raises, or returns what it has confirmed."""

    def __init__(self, spark: SparkSession, root: str) -> None:
        metadata = load_metadata(Payload(files={"table_registry.yml": _REGISTRY}))
        environment = Environment(locations={DEFAULT: Location(path=root)})
        self._spark = spark
        self._root = root
        self._lakehouse = Lakehouse(spark, metadata, environment)
        self._files = self._lakehouse.files
        self._lake = Lake(spark, metadata, environment, None)
        self._source = self._lakehouse.resolver.address("source")

    def session(self) -> str:
        with IsolatedSession(self._spark) as session:
            session.configure({"spark.lakegate.probe": "set"})
            _expect(self._spark.conf.get("spark.lakegate.probe", None) is None, "A clone's setting reached the caller.")
            _expect(session.materialize(session.spark.range(3)).frame.count() == 3, "Materialized rows were lost.")
        return f"Cloned the session of Spark {self._spark.version}, and materialized rows."

    def executors(self) -> str:
        is_kept = str(self._spark.conf.get(KEEPS_EXECUTORS, "true")).lower() != "false"
        _expect(is_kept, "Fabric may release an executor that holds a batch's rows.")
        return "Nothing tells Fabric to release an executor that holds rows."

    def sql_parser(self) -> str:
        require_own_condition("The condition", "id > 0")
        return "Spark's parser confirmed that a condition only reads."

    def delta_table(self) -> str:
        delta.save(self._spark.range(3, numPartitions=1).write, self._source)
        _expect(self._read_source().count() == 3, "The table does not have the rows that were written.")
        return "Wrote and read a Delta table."

    def delta_state(self) -> str:
        state = DeltaState.behind(self._read_source())
        if state is None:
            raise _Unmet("Delta does not give a table's snapshot.")
        _expect(state.read(state.files).count() == 3, "The snapshot's files do not have the table's rows.")
        return "Read a table's files and statistics from Delta's snapshot."

    def plan_inputs(self) -> str:
        inputs = inputs_in_plan(self._read_source(), self._lakehouse.resolver)
        found = [(edge.source, edge.version) for edge in inputs]
        _expect(found == [("source", 0)], "A query plan does not give the table and the version that it reads.")
        return "Read a DataFrame's input and its version from the query plan."

    def commit_guard(self) -> str:
        table = read_definition(self._session, self._source)
        assert table
        rows = self._session.spark.range(1)
        current, outdated = (require_table_version(table, self._session, rows) for _ in range(2))
        _expect(current.count() == 1, "The guard changes a batch's rows.")
        delta.save(self._spark.range(3, 4, numPartitions=1).write.mode("append"), self._source)
        _expect(_raises(outdated.count), "A write does not notice that its table has a newer version.")
        return "A write fails if its table has a newer version."

    def lock(self) -> str:
        lease = f"{self._root}/lease"
        self._files.touch(lease, overwrite=False)
        _expect(_raises(lambda: self._files.touch(lease, overwrite=False)), "Two writers can both create one file.")
        taken = self._files.modification_time(lease)
        time.sleep(1.1)  # OneLake's times are in whole seconds.
        self._files.touch(lease, overwrite=True)
        _expect(self._files.modification_time(lease) > taken, "Renewing a lease does not change its time.")
        with self._lakehouse.lock("probe"):
            pass
        left = self._files.matching(f"{self._lakehouse.own_folder('locks')}/*/*.free")
        _expect(left or self._lakehouse.is_local, "A lock was not released.")
        return "Only one writer gets a lease, and it can be renewed and released."

    def evidence(self) -> str:
        run = self._lake.check("source")
        problems = [*run.errors, *(each.message for each in run.tables[0].checks if each.status.blocks)]
        _expect(not problems, " ".join(problems))
        recorded = delta.read(self._spark, self._lakehouse.resolver.evidence(RunRow.TABLE))
        _expect([row.run_id for row in recorded.collect()] == [run.run_id], "The run is not in the evidence.")
        return "Checked a table, and read the run back from the evidence."

    def commit_log(self) -> str:
        path = str(self._lakehouse.resolver.evidence(RunRow.TABLE).path)
        _expect(b"Lakegate/" in (self._files.read(f"{path}/{commit_file(0)}") or b""), "Spark wrote the evidence.")
        log = CommitLog(self._lakehouse, path)
        _expect("commitInfo" in log.first_action(0), "A commit cannot be read.")
        _expect(not log.commit(0, [{"commitInfo": {}}]), "A commit replaced another.")
        return "Committed evidence from the driver, and a second commit of that version was refused."

    def publish(self) -> str:
        batch = self._spark.sql("SELECT * FROM VALUES (1, 5), (2, 7), (3, -9) AS batch(id, amount)")
        first, retry = (self._lake.publish(batch, "orders", "append", batch_id="1") for _ in range(2))
        _expect((first.accepted, self._amounts()) == (2, [5, 7]), "The table does not have the accepted rows, once.")
        _expect(retry.already_published, "A retry was not recognised.")
        return "Published a batch, and recognised its retry."

    def quarantine(self) -> str:
        _expect([row.id for row in self._lake.quarantine("orders").collect()] == [3], "The bad row is not held.")
        statistics = f"{quarantine_address(self._lakehouse.resolver, 'orders')}/_delta_log/_stats"
        _expect(not self._files.names(statistics), "Fabric keeps statistics of the quarantine, which quote its values.")
        return "The rejected row is held, and Fabric keeps no statistics of it."

    def replay(self) -> str:
        orders = self._lakehouse.resolver.address("orders")
        self._lake.replay(
            "orders",
            lambda rows: rows.withColumn("amount", -rows.amount),
            write=lambda rows: delta.save(rows.write.mode("append"), orders),
        )
        _expect(self._amounts() == [5, 7, 9], "The table does not have the replayed row, once.")
        return "Replayed the held row through a `write=` function."

    @cached_property
    def _session(self) -> IsolatedSession:
        return IsolatedSession(self._spark)

    def _read_source(self) -> DataFrame:
        return delta.read(self._spark, self._source)

    def _amounts(self) -> list[int]:
        return sorted(row.amount for row in self._lake.read("orders").collect())


class _Probe(NamedTuple):
    run: Callable[[_Scratch], str]
    needs: tuple[str, ...]
    on_failure: Status
    """`WARNED` if Lakegate has another way."""
    remedy: str


_PROBES = {
    "session": _Probe(_Scratch.session, (), Status.FAILED, f"Nothing can run. {_OTHER_RUNTIME}"),
    "executors": _Probe(
        _Scratch.executors,
        (),
        Status.WARNED,
        f"The run then fails, and can be repeated. To prevent it, set the Spark property {KEEPS_EXECUTORS} to true.",
    ),
    "sql parser": _Probe(
        _Scratch.sql_parser, ("session",), Status.FAILED, f"Rules in SQL get no verdict. {_OTHER_RUNTIME}"
    ),
    "delta table": _Probe(
        _Scratch.delta_table, (), Status.FAILED, "Give the job's identity the Contributor role for the evidence."
    ),
    "delta state": _Probe(
        _Scratch.delta_state,
        ("delta table",),
        Status.WARNED,
        f"Checks read every row, which is slower. {_OTHER_RUNTIME}",
    ),
    "plan inputs": _Probe(
        _Scratch.plan_inputs, ("delta table",), Status.WARNED, "Give `publish` its `inputs=`, for the lineage."
    ),
    "commit guard": _Probe(
        _Scratch.commit_guard,
        ("session", "delta table"),
        Status.WARNED,
        "A commit is checked afterwards, and undone if it breaks a key. Let only Lakegate write such tables.",
    ),
    "lock": _Probe(_Scratch.lock, (), Status.FAILED, "Do not let two jobs publish to one table at the same time."),
    "evidence": _Probe(_Scratch.evidence, ("session", "delta table"), Status.FAILED, _OTHER_RUNTIME),
    "commit log": _Probe(
        _Scratch.commit_log, ("evidence",), Status.WARNED, "Each run takes some seconds more. Nothing needs to be done."
    ),
    "publish": _Probe(_Scratch.publish, ("session", "delta table"), Status.FAILED, _OTHER_RUNTIME),
    "quarantine": _Probe(_Scratch.quarantine, ("publish",), Status.FAILED, _OTHER_RUNTIME),
    "replay": _Probe(_Scratch.replay, ("publish",), Status.FAILED, _OTHER_RUNTIME),
}


def probe(lake: Lake) -> list[CheckResult]:
    """One result for each probe, whose `found` is `working`, `fallen back` or `broken`."""
    lakehouse = lake._lakehouse
    with scratch_lakehouse(lakehouse) as root:
        return list(_results(_Scratch(lakehouse.spark, root)))


def _results(scratch: _Scratch) -> Iterator[CheckResult]:
    working: set[str] = set()
    for name, each in _PROBES.items():
        if lacking := [need for need in each.needs if need not in working]:
            yield CheckResult(name=name, status=Status.SKIPPED, message=f"Needs the {lacking[0]} step to work first.")
            continue
        try:
            status, message = Status.PASSED, each.run(scratch)
            working.add(name)
        except Exception as error:
            status, message = each.on_failure, f"{_cause(error)} {each.remedy}"
        yield CheckResult(name=name, status=status, found=_OUTCOMES[status], message=message)


def _cause(error: Exception) -> str:
    """The scratch tables have no one's data, so Spark's own words are shown, even where Lakegate has replaced them."""
    if isinstance(error, _Unmet):
        return str(error)
    original = error.__context__ if isinstance(error, SparkFailed) and error.__context__ else error
    return f"{type(original).__name__}: {' '.join(str(original).split())[:400].rstrip('.')}."


def _raises(action: Callable[[], object]) -> bool:
    with suppress(Exception):
        action()
        return False
    return True
