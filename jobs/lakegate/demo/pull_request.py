"""The step of the demo in which the gate stops a pull request."""

import shutil
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from lakegate.contracts import ScopeMode
from lakegate.errors import LakegateError
from lakegate.gate import Description, run_gate
from lakegate.gate.git import run_git
from lakegate.gate.reports.text import gate_lines

NOTEBOOK = "notebooks/silver_orders.Notebook/notebook-content.py"
BEFORE = 'functions.col("amount").cast("decimal(12,2)"),'
AFTER = 'functions.col("amount").cast("decimal(12,2)").alias("order_total"),'


def stop_a_pull_request(project: Path) -> Iterator[RenderableType]:
    """Works on a copy in a scratch repository, so that `project` and any repository around it are left alone."""
    if shutil.which("git") is None:
        yield "This step needs git, which is not on the PATH."
        return
    with tempfile.TemporaryDirectory(prefix="lakegate-demo-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch)
        for folder in ("contracts", "notebooks"):
            shutil.copytree(project / folder, root / folder)
        base = _commit_everything(root)
        _rename_column(root / NOTEBOOK)
        yield "A pull request gives a column of silver.orders a better name. It changes one line:"
        yield from (Text(f"- {BEFORE}", "red"), Text(f"+ {AFTER}", "green"), "")
        yield Text("$ lakegate gate --scope downstream", "bold")
        description = Description(scope_mode=ScopeMode.DOWNSTREAM)
        yield from gate_lines(run_gate(root / "contracts", [base], description, {}, datetime.now(UTC).date()))


def _commit_everything(root: Path) -> str:
    """Commit and return the branch, ignoring the user's own hooks, signing and ignore rules."""
    settings = ("user.name=Lakegate", "user.email=demo@example.com", "commit.gpgSign=false", "core.hooksPath=no-hooks")
    run_git(root, "init", "--initial-branch=main", "--template=")
    run_git(root, "add", "--all", "--force")
    run_git(root, *(word for setting in settings for word in ("-c", setting)), "commit", "--message=The example")
    return "main"


def _rename_column(notebook: Path) -> None:
    text = notebook.read_text("utf-8")
    if BEFORE not in text:
        raise LakegateError(f"The demo's silver_orders no longer has the line {BEFORE} Use a new folder.")
    notebook.write_text(text.replace(BEFORE, AFTER), "utf-8")
