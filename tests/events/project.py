"""Contracts with sinks, and runs of them whose verdicts are given, for the tests that need no Spark."""

from datetime import UTC, datetime
from textwrap import dedent
from uuid import uuid4

import yaml

from lakegate.contracts import load_metadata
from lakegate.events.activity import Activity
from lakegate.events.dispatcher import Dispatcher
from lakegate.results import CheckResult, Run, Status, TableResult
from lakegate.results.receipt import Receipt

REGISTRY = """
    silver.orders: {version: 1.0.0, owner: sales@example.com}
    silver.customers: {owner: crm@example.com}
"""


def write_project(folder, events, registry=REGISTRY, **more):
    """`events` is the section of the one environment, prod."""
    (contracts := folder / "contracts").mkdir(exist_ok=True)
    (folder / "lake").mkdir(exist_ok=True)
    patient = {"wait_seconds": 60, **yaml.safe_load(events)}
    environment = {"locations": {"default": {"path": "lake"}}, "events": patient}
    files = {"lakegate": yaml.safe_dump({"environments": {"prod": environment}}), "table_registry": registry, **more}
    for name, text in files.items():
        (contracts / f"{name}.yml").write_text(dedent(text), encoding="utf-8")
    return load_metadata(contracts)


def settings_of(metadata):
    return metadata.settings.environments["prod"].events


def dispatcher_for(folder, sink, use="routes: {default: it}"):
    """A dispatcher with one sink, which is called `it`."""
    metadata = write_project(folder, f"{{sinks: {{it: {sink}}}, {use}}}")
    return Dispatcher(settings_of(metadata), metadata.project)


def verdict(name, status, message="as it was found", **more):
    return CheckResult(name=name, kind=name.partition(":")[0], status=Status(status), message=message, **more)


def checked(metadata, checks, errors=(), **more):
    """A check, from each table's verdicts."""
    contracts = {table: metadata.contracts[table] for table in checks}
    tables = tuple(TableResult(table=name, owner=contracts[name].owner, checks=tuple(checks[name])) for name in checks)
    run = _run("check", tables=tables, errors=errors)
    return Activity(run=run, by="operator", contracts=contracts, result=run, **more)


def published(metadata, *checks, raised=None, kind="publish", **counts):
    run, table = _run(kind, parameters={"batch_id": "b1"}), "silver.orders"
    receipt = None if raised else Receipt(run_id=run.run_id, table=table, checks=checks, **counts)
    return Activity(run=run, by="operator", contracts={table: metadata.contracts[table]}, result=receipt, raised=raised)


def _run(kind, **more):
    now = datetime.now(UTC)
    return Run(run_id=str(uuid4()), kind=kind, environment="prod", started_at=now, finished_at=now, **more)
