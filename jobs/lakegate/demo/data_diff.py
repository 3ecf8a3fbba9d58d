"""The step of the demo in which a pull request passes the gate, and its data diff shows the fault."""

import json
import shutil
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from lakegate.demo.folder import in_environment
from lakegate.demo.notebooks import run_notebook
from lakegate.demo.pull_request import NEEDS_GIT, change_and_gate, scratch_repository
from lakegate.diff.reports.text import diff_lines
from lakegate.lake import Lake, connect

BEFORE = 'orders = exports.where(functions.col("export_date") == day).select('
AFTER = 'orders = exports.where(functions.col("export_date") == day).where("ship_date >= order_date").select('
_INPUTS = ("bronze/orders", "silver/customers")


def copy_inputs(retail: Path, dev: Path) -> None:
    for table in _INPUTS:
        shutil.copytree(retail / "Tables" / table, dev / "Tables" / table)


def diff_a_pull_request(project: Path, lake: Lake, dev: Path) -> Iterator[RenderableType]:
    if shutil.which("git") is None:
        yield NEEDS_GIT
        return
    with scratch_repository(project) as root:
        yield "Another pull request means to leave out the orders that shipped before they were placed:"
        yield from change_and_gate(root, BEFORE, AFTER)
        environments = {"dev": {"locations": {"default": {"path": str(dev)}}}}
        (root / "contracts" / "lakegate.yml").write_text(json.dumps({"environments": environments}), "utf-8")
        yield from ("", "Its author has run the notebook in a lakehouse of their own:")
        with chdir(root), in_environment("dev"):
            run_notebook(lake.spark, "silver_orders")
            diff = connect(lake.spark).diff("silver.orders", base_env=lake)
        yield from ("", Text("$ lakegate diff silver.orders --env dev --base-env local", "bold"))
        yield from diff_lines(diff)
