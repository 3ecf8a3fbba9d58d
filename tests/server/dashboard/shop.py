"""A month in the life of a made-up shop, up to now, with tables in the states that the dashboard tells apart."""

import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from lakegate.config.orchestration import Provider
from lakegate.orchestration.model import RunState, RunUpdate
from lakegate.orchestration.store import Store
from lakegate.results import Edge, ParentRun
from lakegate.server.app import create_app
from tests.evidence.recorded import Recorder
from tests.server.dashboard.client import Client

CONTRACTS = Path(__file__).parents[2] / "cases" / "dashboard" / "contracts"
DAYS = 30
_FLAWS = {
    "us_has_zip": "have no zip where country = 'US'",
    "min:amount": "have amount below 0",
    "values:status": "have status other than open and shipped",
}


class Shop(Recorder):
    def __init__(self, folder, contracts=CONTRACTS):
        an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
        super().__init__(folder / "lake", shutil.copytree(contracts, folder / "contracts"), an_hour_ago)
        self.store = Store(f"sqlite:///{folder}/store.db", self.metadata.settings)

    def pipeline_run(self, provider, pipeline, run_id, state=RunState.SUCCEEDED):
        times = {"updated_at": self.now, "started_at": self.now - timedelta(minutes=14), "ended_at": self.now}
        self.store.runs.record(provider, "prod", RunUpdate(pipeline=pipeline, run_id=run_id, state=state, **times))

    def result(self, table, rows, failing, status):
        """With wording and numbers like those of real checks."""
        result = super().result(table, rows, failing, status)
        return replace(result, checks=tuple(self._lifelike(check, rows) for check in result.checks))

    def client(self, **options):
        return Client(self.app(**options), base_url="http://127.0.0.1:8000")

    def app(self, **options):
        return create_app(self.metadata, self.store, **{"env": "prod", **options})

    def _lifelike(self, check, rows):
        if check.name == "freshness":
            hours = round(self._random.uniform(1, 5), 1)
            return replace(check, value=hours, bad_rows=None, message=f"the newest row is {hours} h old")
        if check.name == "revenue_today":
            total = self._random.randrange(52_000, 74_000)
            return replace(check, kind="sql", value=total, bad_rows=None, message=f"the query gave {total:,}")
        found = f"{check.bad_rows:,} of {rows:,} rows {_FLAWS.get(check.name, 'break it')}"
        return replace(check, expected=None, message=found if check.bad_rows else f"no bad rows in {rows:,}")


def busy_shop(folder):
    shop, today, chance = Shop(folder), datetime.now(UTC) - timedelta(hours=3), random.Random(4)
    for age in reversed(range(DAYS)):
        shop.now = today - timedelta(days=age)
        _publish(shop, age, chance)
        _check(shop, age, chance)
    shop.pipeline_run(Provider.ADF, "copy_payments", "6f1c2d9e-0b7a-4c35-9a58-3e2f8d4b7c10", RunState.FAILED)
    shop.pipeline_run(Provider.AIRFLOW, "export_crm", "manual__1")
    shop.store.bindings.add("adf", "copy_payments", "prod", "payments")
    shop.store.bindings.add("airflow", "load_shop", "test", "orders")
    for provider in (Provider.ADF, Provider.AIRFLOW):
        shop.store.polls.begin(provider, "prod")
        shop.store.polls.succeed(provider, "prod", datetime.now(UTC))
    return shop.save(governed=False)


def _publish(shop, age, chance):
    batch = {"batch_id": f"{shop.now:%Y-%m-%d}", "rows": chance.randrange(9_000, 14_000)}
    shop.publish("bronze.orders", [Edge(source="Files/landing/orders", how="pinned")], **batch)
    failing = {"values:status": 31 + age, "min:amount": 6} if age in (0, 4, 11, 12, 23) else None
    orders = shop.publish("silver.orders", ["bronze.orders", "silver.products"], failing=failing, **batch)
    if age in (11, 12):
        shop.replay("silver.orders", orders)
    if age == 23:
        shop.discard("silver.orders", orders)
    blocked = {"failing": {"min:amount": 412}, "blocked": True} if age == 0 else {}
    shop.publish("silver.payments", ["bronze.payments"], **batch, **blocked)


def _check(shop, age, chance):
    left_out = {"gold.forecast", "silver.returns" if age < 6 else ""}
    tables = [table for table in shop.metadata.contracts if table not in left_out]
    failing = {"us_has_zip": 58} if age in (0, 1) else {"ships_after_order": 17} if age in (8, 19) else {}
    parent = ParentRun(provider="airflow", pipeline="load_shop", run_id=f"scheduled__{shop.now:%Y-%m-%d}")
    shop.pipeline_run(Provider.AIRFLOW, parent.pipeline, parent.run_id)
    trigger = shop.store.triggers.take(None)
    rows = 1_250_000 - age * 11_500 + chance.randrange(4_000)
    run = shop.check(
        *tables, failing=failing, rows=rows, trigger="pipeline", parent=parent, run_id=trigger.check_run_id
    )
    shop.store.triggers.finish(trigger, run.status)
