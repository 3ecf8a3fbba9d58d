"""The example's contracts and notebooks, as a repository of their own."""

import os
import shutil

from lakegate.gate.git import run_git
from tests.support.manual import ROOT

_OF_CI = ("GIT", "SYSTEM_", "BUILD_", "AGENT_", "TF_BUILD", "METADATA_PATH", "LAKEGATE_ENV")


def enter_example(folder, monkeypatch):
    """Everything is committed to main, and pushed. The tests may run in CI, whose pull request is not theirs."""
    for name in [name for name in os.environ if name.startswith(_OF_CI)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for part in ("contracts", "notebooks"):
        shutil.copytree(ROOT / part, folder / part)
    monkeypatch.chdir(folder)
    run_git(folder, "init", "--initial-branch=main", "--template=")
    run_git(folder, "add", "--all")
    run_git(folder, "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "commit", "--message=The example")
    run_git(folder, "update-ref", "refs/remotes/origin/main", "main")
