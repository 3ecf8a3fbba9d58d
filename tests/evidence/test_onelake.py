"""Reading the evidence in OneLake. deltalake speaks the Blob API there: List Blobs, and Get Blob with a range."""

import json
import shutil
import subprocess
import sys
from functools import partial

import pytest

from tests.fabric.fixtures import certificate, tenant  # noqa: F401


@pytest.fixture
def in_onelake(week, tenant, monkeypatch):  # noqa: F811
    """Runs a command on a copy of the example's week in the stand-in."""
    onelake = tenant.onelake
    shutil.copytree(week.root, onelake.local(tenant.quality.url), dirs_exist_ok=True)
    # The fixture's guard does not reach into another process. This keeps all its connections on loopback.
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, onelake.url)
    place = ("--contracts", week.contracts, "--lakehouse", tenant.quality.url, "--format", "json")
    # deltalake can hold the interpreter's lock while it waits for a reply, so the server needs a process to itself.
    run = partial(subprocess.run, capture_output=True, text=True, timeout=60)
    return lambda *command: run([sys.executable, "-m", "lakegate", *command, *place])


@pytest.mark.parametrize("command", [["history", "--limit", "3"], ["trace", "gold.daily_sales"]], ids=lambda c: c[0])
def test_the_answer_is_the_same_as_from_a_folder(week, in_onelake, command):
    result = in_onelake(*command)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == week.answer(*command)
