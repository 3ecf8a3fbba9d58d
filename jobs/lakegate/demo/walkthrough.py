"""The steps of the demo. The working directory is the demo's folder."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from lakegate.audit.reconciliation import reconcile_tables
from lakegate.audit.reconciliation_text import reconciliation_lines
from lakegate.demo.data_diff import copy_inputs, diff_a_pull_request
from lakegate.demo.exports import land_customers, land_orders, land_prices
from lakegate.demo.notebooks import attach_lakehouse, run_notebook
from lakegate.demo.pull_request import stop_a_pull_request
from lakegate.evidence.access import open_records
from lakegate.lake import connect
from lakegate.reports.run_text import receipt_lines, run_lines
from lakegate.reports.text_table import text_table_lines
from lakegate.results.receipt import PublicationBlocked

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_ORDERS = "silver.orders"


def walk_through(
    spark: SparkSession,
    shown_folder: Path,
    show: Callable[[Iterable[RenderableType]], None],
    progress: Callable[[str], None],
) -> None:
    lake = connect(spark)
    retail, dev = (Path(".lake", name).resolve() for name in ("retail", "dev"))
    today = datetime.now(UTC).date()

    def step(title: str, remark: str) -> None:
        show(["", Text(title, "bold cyan"), Text(remark, "dim")])

    def run(*notebooks: str) -> None:
        for name in notebooks:
            progress(f"Running the notebook {name}...")
            attach_lakehouse(spark, retail / "Tables")
            run_notebook(spark, name)

    step("1. The nightly notebooks run", "Yesterday's exports have some bad rows. silver_orders calls lake.publish.")
    land_customers(retail / "Files")
    land_orders(retail / "Files", today - timedelta(days=1))
    land_prices(retail / "Files", today)
    run("bronze_ingest", "silver_customers", "silver_orders", "silver_prices")

    step("2. Quarantined rows are fixed and replayed", f'>>> lake.quarantine("{_ORDERS}")')
    held = lake.quarantine(_ORDERS).groupBy("_lakegate_reasons").count().orderBy("count").collect()
    show(text_table_lines(["reasons", "held rows"], held))
    show(["", Text(f'>>> lake.replay("{_ORDERS}", fix=lambda df: df.fillna({{"status": "open"}}))', "dim")])
    show(receipt_lines(lake.replay(_ORDERS, fix=lambda rows: rows.fillna({"status": "open"}))))
    run("gold_sales")
    copy_inputs(retail, dev)

    step("3. A bad batch is blocked", "Today the shop exports its amounts in cents.")
    land_orders(retail / "Files", today, in_cents=True)
    try:
        run("bronze_ingest", "silver_orders")
    except PublicationBlocked as blocked:
        show(receipt_lines(blocked.receipt))

    step("4. Every row is accounted for", "$ lakegate reconcile")
    show(reconciliation_lines(reconcile_tables(open_records(lake.metadata, None, None), lake.metadata, [_ORDERS])))

    step("5. The stored tables are checked", "$ lakegate check")
    show(run_lines(lake.check(trigger="demo", progress=progress)))

    step("6. A pull request is stopped", "The gate needs git, and neither Spark nor the cloud.")
    show(stop_a_pull_request(Path.cwd()))

    step("7. A pull request passes the gate, and loses rows", "Only the data shows it.")
    show(diff_a_pull_request(Path.cwd(), lake, dev))

    step("Try next", "The contracts and notebooks in that folder are yours to change.")
    show(
        [
            f"  cd {shlex.quote(str(shown_folder))}",
            "  lakegate quarantine list --env local",
            "  lakegate quarantine show silver.customers --state copied --show-values --env local",
            '  lakegate quarantine replay silver.orders --set "customer_id = 1" --env local',
            "  lakegate check --env local --format html > report.html",
            "  lakegate trace silver.orders --env local",
            "  lakegate scan notebooks",
        ]
    )
