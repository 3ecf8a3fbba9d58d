"""The demo's pull requests, and the step in which the gate stops one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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
NEEDS_GIT = "This step needs git, which is not on the PATH."


def stop_a_pull_request(project: Path) -> Iterator[RenderableType]:
    if shutil.which("git") is None:
        yield NEEDS_GIT
        return
    with scratch_repository(project) as root:
        yield "A pull request gives a column of silver.orders a better name. It changes one line:"
        yield from change_and_gate(root, BEFORE, AFTER)


@contextmanager
def scratch_repository(project: Path) -> Iterator[Path]:
    """A copy, so that `project` and any repository around it are left alone."""
    with tempfile.TemporaryDirectory(prefix="lakegate-demo-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch)
        for folder in ("contracts", "notebooks"):
            shutil.copytree(project / folder, root / folder)
        _commit_everything(root)
        yield root


def change_and_gate(root: Path, before: str, after: str) -> Iterator[RenderableType]:
    text = (root / NOTEBOOK).read_text("utf-8")
    if before not in text:
        raise LakegateError(f"The demo's silver_orders no longer has the line {before} Use a new folder.")
    (root / NOTEBOOK).write_text(text.replace(before, after), "utf-8")
    yield from (Text(f"- {before}", "red"), Text(f"+ {after}", "green"), "")
    yield Text("$ lakegate gate --scope downstream", "bold")
    description = Description(scope_mode=ScopeMode.DOWNSTREAM)
    yield from gate_lines(run_gate(root / "contracts", ["main"], description, {}, datetime.now(UTC).date()))


def _commit_everything(root: Path) -> None:
    """Commit to main, ignoring the user's own hooks, signing and ignore rules."""
    settings = ("user.name=Lakegate", "user.email=demo@example.com", "commit.gpgSign=false", "core.hooksPath=no-hooks")
    run_git(root, "init", "--initial-branch=main", "--template=")
    run_git(root, "add", "--all", "--force")
    run_git(root, *(word for setting in settings for word in ("-c", setting)), "commit", "--message=The example")
