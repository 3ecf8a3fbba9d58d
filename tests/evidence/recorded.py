"""Evidence as Lakegate writes it, but written with deltalake alone: for tests, screenshots and the benchmark.

`Recorder` takes checks and publications one by one. `example` is some days in the life of the example lakehouse.
"""

import json
import random
import shutil
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from pathlib import Path
from tempfile import mkdtemp
from textwrap import dedent
from uuid import UUID

from arro3.core import Array, DataType, Table
from deltalake import write_deltalake
from msgspec.structs import asdict, replace

from lakegate.contracts import load_metadata
from lakegate.contracts.rules import rules_of
from lakegate.evidence.reader import DeltaReader
from lakegate.evidence.records import Records
from lakegate.evidence.rows import lineage_rows, result_rows, run_row
from lakegate.evidence.tables import EventRow, PayloadRow
from lakegate.lakehouse.locations import choose_environment
from lakegate.lakehouse.resolver import TableResolver
from lakegate.publishing.attempt import Attempt, AttemptStep, StateChange
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.history import WHOLE_TABLE
from lakegate.quarantine import schema
from lakegate.quarantine.schema import quarantine_name
from lakegate.results import CheckResult, Edge, ParentRun, Run, Status, TableResult
from lakegate.results.receipt import Receipt
from lakegate.version import __version__
from tests.support import cli

EXAMPLE_CONTRACTS = Path(__file__).parents[2] / "contracts"
MARKER = "MARKER-7f3a"
"""The cell value of every row in a governed table or a quarantine."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TYPES = {
    "STRING": DataType.string(),
    "BIGINT": DataType.int64(),
    "DOUBLE": DataType.float64(),
    "BOOLEAN": DataType.bool(),
}


def arrow_table(columns, rows):
    """`columns` maps names to SQL types, and `rows` are dicts."""
    return Table.from_pydict({name: _array(kind, [row.get(name) for row in rows]) for name, kind in columns.items()})


def _array(kind, values):
    if kind == "TIMESTAMP":
        counts = [value and (value - _EPOCH) // timedelta(microseconds=1) for value in values]
        return Array(counts, DataType.int64()).cast(DataType.timestamp("us", tz="UTC"))
    if kind == "ARRAY<STRING>":
        return Array(values, DataType.string()).cast(DataType.list(DataType.string()))
    return Array(values, _TYPES[kind])


def read_commit(path, version):
    """The last action of each kind."""
    lines = (path / "_delta_log" / f"{version:020}.json").read_text().splitlines()
    return {kind: action for line in lines for kind, action in json.loads(line).items()}


def write_commit(path, version, actions):
    lines = [json.dumps({kind: action}) for kind, action in actions.items()]
    (path / "_delta_log" / f"{version:020}.json").write_text("\n".join(lines))


class Recorder:
    """Each call is a run, a minute after the one before; set `now` to jump. Nothing is on disk until `save`."""

    def __init__(self, root, contracts=EXAMPLE_CONTRACTS, now=datetime(2026, 12, 1, 5, tzinfo=UTC)):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.contracts = contracts
        self.metadata = load_metadata(contracts)
        self.now = now
        self.commits = defaultdict(list)
        """The rows of each commit that is yet to be saved, by row class."""
        self.versions = defaultdict(list)
        """The commit information of each version of each governed table."""
        self._quarantined = defaultdict(list)
        self._payloads = set()
        self._random = random.Random(0)

    def check(self, *tables, failing=None, status=Status.FAILED, rows=1000, **fields):
        """`failing` maps check names to bad rows. `fields` are the run's, such as `parent=`."""
        results = [
            replace(
                self.result(table, rows, failing or {}, status),
                delta_version=self.version(table),
                inputs=(Edge(source=table, version=self.version(table), how="pinned", role="checked"),),
            )
            for table in tables or self.metadata.contracts
        ]
        return self.record(self._run("check", results, **{"trigger": "schedule", **fields}))

    def publish(
        self,
        table,
        inputs=(),
        *,
        mode="append",
        rows=1000,
        failing=None,
        advisory=None,
        blocked=False,
        batch_id=None,
        **fields,
    ):
        """`inputs` are edges, or the names of tables that were pinned as they are now. `failing` rows are held."""
        result = self.result(table, rows, failing or {}, Status.FAILED if blocked else Status.WARNED)
        warning = {"status": Status.WARNED, "on_fail": "warn", "bad_rows": 1}
        result = replace(
            result, checks=tuple(replace(each, **warning) if each.name == advisory else each for each in result.checks)
        )
        edges = [
            Edge(source=each, version=self.version(each), how="pinned") if isinstance(each, str) else each
            for each in inputs
        ]
        version = None if blocked else len(self.versions[table])
        run = self._run(
            "publish", [replace(result, inputs=tuple(edges), delta_version=version, batch_id=batch_id)], **fields
        )
        bad = sum((failing or {}).values())
        scope = WHOLE_TABLE if mode == "overwrite" and "replace_where" not in run.parameters else None
        counts = {"blocked": rows} if blocked else {"accepted": rows - bad, "rejected": bad}
        self._quarantined[table] += [
            {
                "value": MARKER,
                schema.ROW_ID: f"{run.run_id}-{reason}-{number}",
                schema.REASONS: reason,
                schema.RUN_ID: run.run_id,
                schema.STATE: "copied" if blocked else "held",
                schema.BATCH_ID: batch_id,
                schema.QUARANTINED_AT: run.started_at,
            }
            for reason, count in (failing or {}).items()
            for number in range(count)
        ]
        return self._attempt(run, table, {"batch_id": batch_id, "rows_in": rows, **counts}, mode=mode, scope=scope)

    def replay(self, table, origin, reason="fixed at the source"):
        """Publish all that the run `origin` left held."""
        result = replace(self.result(table, 0, {}, Status.PASSED), delta_version=len(self.versions[table]))
        run = self._run("replay", [result])
        move = self._move(table, origin, run, "replayed", reason)
        run = replace(run, tables=(replace(result, rows=move.rows),))
        counts = {"rows_in": move.rows, "accepted": move.rows}
        return self._attempt(run, table, counts, mode="append", moves=(move,), reason=reason)

    def discard(self, table, origin, reason="test orders"):
        run = self._run("discard", [])
        return self._attempt(
            run, table, {}, moves=(self._move(table, origin, run, "discarded", reason),), reason=reason
        )

    def give_up(self, table, batch_id):
        """Discard a blocked batch."""
        return self._attempt(self._run("discard", []), table, {"batch_id": batch_id}, scope=WHOLE_TABLE)

    def event(self, event_id, *states, **fields):
        """The steps in the delivery of an event, by default an alert, a minute apart."""
        usual = {"event_id": event_id, "sink": "teams", "kind": "alert", "event_type": "failed", "body": "{}"}
        usual |= {"occurred_at": self.now, "summary": f"Event {event_id}", "subject": "silver.orders"}
        for state in states:
            self.now += timedelta(minutes=1)
            step = {"state": state, "recorded_at": self.now}
            self.add(EventRow(**dict.fromkeys(EventRow.columns()) | usual | step | fields))

    def write_outside(self, table, operation="WRITE", mode="Append"):
        """A commit by another writer."""
        self.now += timedelta(minutes=1)
        self._commit(table, operation, mode)

    def restore(self, table, version):
        self.now += timedelta(minutes=1)
        self._commit(table, "RESTORE", operationParameters={"version": str(version)})

    def drop(self, table):
        del self.versions[table]
        shutil.rmtree(self.path(table), ignore_errors=True)

    def version(self, table):
        return len(self.versions[table]) - 1 if self.versions[table] else None

    def record(self, run):
        payload = self.metadata.payload
        if payload.hash not in self._payloads:
            self._payloads.add(payload.hash)
            self.add(
                PayloadRow(payload_hash=payload.hash, stored_at=run.started_at, payload=payload.to_json().decode())
            )
        for rows in (result_rows(run), lineage_rows(run), [run_row(run)]):
            self.add(*rows)
        return run

    def add(self, *rows):
        """One commit to any evidence table."""
        if rows:
            self.commits[type(rows[0])].append(rows)

    def save(self, without=(), governed=True):
        """One commit to each evidence table. `without` leaves columns out, as an older release would."""
        for row_type in list(self.commits):
            self.save_table(row_type, without)
        for table, rows in self._quarantined.items():
            if rows:
                columns = {"value": "STRING", **schema.OWN_COLUMNS}
                write_deltalake(self.path(quarantine_name(table)), arrow_table(columns, rows), mode="overwrite")
        if governed:
            self._save_governed()
        return self

    def save_table(self, row_type, without=()):
        columns = {name: kind for name, kind in row_type.columns().items() if name not in without}
        rows = arrow_table(columns, [asdict(row) for commit in self.commits.pop(row_type) for row in commit])
        properties = {"delta.appendOnly": "true"}
        write_deltalake(self.path(row_type.TABLE), rows, mode="append", schema_mode="merge", configuration=properties)
        return self

    def path(self, table):
        return self.root.joinpath("Tables", *table.split("."))

    def cli(self, *arguments):
        return cli.lakegate(*arguments, "--contracts", self.contracts, "--lakehouse", self.root)

    def answer(self, *arguments):
        """What a command that must succeed prints as JSON."""
        result = self.cli(*arguments, "--format", "json")
        assert result.exit_code == 0, result.stdout + result.stderr
        return json.loads(result.stdout)

    def use(self, **files):
        """Run from now on with the contracts as they are, but for these files."""
        self.contracts = shutil.copytree(self.contracts, mkdtemp(dir=self.root.parent), dirs_exist_ok=True)
        for name, text in files.items():
            Path(self.contracts, f"{name}.yml").write_text(dedent(text), encoding="utf-8")
        self.metadata = load_metadata(self.contracts)

    def records(self):
        directory = TableResolver(self.metadata, choose_environment(self.metadata, None, self.root)[1])
        return Records(DeltaReader(directory), directory)

    def _save_governed(self):
        """deltalake writes the first commit. The others are copies of it, with their own time and metadata."""
        for table, commits in filter(itemgetter(1), self.versions.items()):
            shutil.rmtree(path := self.path(table), ignore_errors=True)
            write_deltalake(path, arrow_table({"value": "STRING"}, [{"value": MARKER}]))
            first = read_commit(path, 0)
            first["metaData"]["createdTime"] = commits[0]["timestamp"]
            for version, info in enumerate(commits):
                write_commit(path, version, (first if version == 0 else {}) | {"commitInfo": info})

    def _commit(self, table, operation="WRITE", mode="Append", **info):
        at = int(self.now.timestamp() * 1000)
        self.versions[table].append(
            {"timestamp": at, "operation": operation, "operationParameters": {"mode": mode}} | info
        )

    def _run(self, kind, results, **fields):
        self.now += timedelta(minutes=1)
        usual = {
            "run_id": str(UUID(int=self._random.getrandbits(128), version=4)),
            "trigger": "notebook",
            "started_at": self.now,
            "finished_at": self.now + timedelta(seconds=self._random.uniform(4, 40)),
            "lakegate_version": __version__,
            "spark_version": "4.1.1",
            "code_version": "3f9c2ab41d07e6558a1b90c3d2e4f5a6b7c8d9e0",
            "payload_hash": self.metadata.payload.hash,
        }
        return Run(kind=kind, tables=tuple(results), **usual | fields)

    def result(self, table, rows, failing, status):
        contract = self.metadata.contracts[table]
        checks = [
            CheckResult(
                name=rule.name,
                kind=rule.name.partition(":")[0],
                status=status if rule.name in failing else Status.PASSED,
                message=f"{failing.get(rule.name, 0):,} of {rows:,} rows break {rule.name}",
                on_fail=str(rule.on_fail),
                expected="no bad rows",
                bad_rows=failing.get(rule.name, 0),
                rows_looked_at=rows,
            )
            for rule in rules_of(contract)
        ]
        facts = {"contract_version": contract.version, "contract_hash": contract.hash, "owner": contract.owner}
        return TableResult(table=table, rows=rows, checks=tuple(checks), **facts)

    def _move(self, table, origin, run, state, reason):
        rows = [row for row in self._quarantined[table] if row[schema.RUN_ID] == origin.run_id]
        for row in rows:
            row |= {schema.STATE: state, schema.DISPOSED_RUN_ID: run.run_id, schema.DISPOSED_FOR: reason}
        return StateChange(origin.run_id, state, len(rows))

    def _attempt(self, run, table, counts, **fields):
        result = run.tables[0] if run.tables else TableResult(table=table)
        receipt = Receipt(run_id=run.run_id, table=table, checks=result.checks, **counts)
        attempt = Attempt(run=run, receipt=receipt, by="sales-data@example.com", content_hash=run.run_id, **fields)
        if receipt.blocked:
            self.add(attempt.ledger_row(AttemptStep.BLOCKED, run.finished_at))
        else:
            self.add(attempt.ledger_row(AttemptStep.INTENT, run.started_at))
            attempt = replace(attempt, receipt=replace(receipt, delta_version=result.delta_version))
            self.add(attempt.ledger_row(AttemptStep.COMMITTED, run.finished_at))
        if result.delta_version is not None:
            mode = "Overwrite" if attempt.mode == "overwrite" else "Append"
            operation = "MERGE" if attempt.mode == "merge" else "WRITE"
            self._commit(
                table, operation, mode, userMetadata=str(CommitMetadata(run_id=run.run_id, batch_id=receipt.batch_id))
            )
        self.add(*attempt.disposition_rows())
        return self.record(run)


def example(root, days=7, last_day=datetime(2026, 12, 24, tzinfo=UTC)):
    """A nightly pipeline of five runs a day, with held rows, a replay, a discard and a failed check. Call `save`."""
    recorder = Recorder(root, now=last_day - timedelta(days=days))
    recorder.write_outside("bronze.customers")
    for number in range(days):
        day = last_day - timedelta(days=days - 1 - number)
        recorder.now, batch_id, rows = day.replace(hour=5), f"{day:%Y-%m-%d}", 1000 + number * 37 % 200
        landing = Edge(source="Files/landing/orders", how="pinned")
        recorder.publish("bronze.orders", [landing], rows=rows, batch_id=batch_id)
        recorder.publish("silver.customers", ["bronze.customers"], mode="overwrite", rows=400, batch_id=batch_id)
        failing = {"values:status": 3, "min:amount": 1} if number % 7 in (1, 3, 5) else None
        orders = recorder.publish(
            "silver.orders", ["bronze.orders"], mode="merge", rows=rows, failing=failing, batch_id=batch_id
        )
        if number % 7 == 1:
            recorder.replay("silver.orders", orders)
        if number % 7 == 3:
            recorder.discard("silver.orders", orders)
        sources = ["silver.orders", "silver.customers"]
        recorder.publish("gold.daily_sales", sources, mode="overwrite", rows=120, batch_id=batch_id)
        parent = ParentRun(provider="fabric", pipeline="nightly", run_id=str(UUID(int=number + 1, version=4)))
        recorder.check(failing={"us_has_zip": 31} if number % 7 in (2, 6) else None, parent=parent, trigger="pipeline")
    return recorder
