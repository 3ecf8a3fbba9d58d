import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cli

CHECKOUT = Path(__file__).parents[2]


def install(source, target):
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-compile",
        "--target",
        target,
        source,
    ]
    subprocess.run(command, check=True)
    return {path.relative_to(target) for path in (target / "lakegate").rglob("*") if path.is_file()}


@pytest.mark.spark
@pytest.mark.slow
def test_the_installed_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, CHECKOUT], check=True)
    files = install(next(tmp_path.glob("*.whl")), tmp_path / "from-wheel")
    assert Path("lakegate/py.typed") in files
    assert install(f"git+{CHECKOUT.as_uri()}", tmp_path / "from-git") == files, "is every file committed?"

    def lakegate(*arguments, folder):
        variables = os.environ | {"PYTHONPATH": str(tmp_path / "from-wheel")}
        command = [sys.executable, "-m", "lakegate", *arguments]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shown = lakegate("demo", "my demo", folder=tmp_path)
    for words in (
        "500 in, 497 accepted, 3 rejected",
        "3 in, 2 accepted, 1 rejected",
        "500 blocked",
        "5 in, 5 accepted, 0 rejected, 0 blocked; 3 inserted",
        "Every row is accounted for",
        "2 of 200 rows have email that does not match",
        "finance-report",
        "Revenue by day",
        "The gate passes",
        "Every removed row has a null in ship_date",
    ):
        assert words in shown
    assert "ERROR" not in shown
    assert sorted(path.name for path in tmp_path.iterdir() if path.is_dir()) == ["from-git", "from-wheel", "my demo"]

    suggested = [shlex.split(line)[1:] for line in shown.splitlines() if line.startswith("  lakegate ")]
    assert "references:customer_id" in lakegate(*suggested[0], folder=tmp_path / "my demo")
    assert "unknown" in lakegate(*suggested[1], folder=tmp_path / "my demo")


def test_the_demo_leaves_other_peoples_folders_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    result = cli.lakegate("demo", tmp_path)
    assert (result.exit_code, [path.name for path in tmp_path.iterdir()]) == (2, ["mine.txt"])
