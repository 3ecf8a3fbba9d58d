import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_two_processes_admit_a_key_once_and_one_is_killed(sandbox, balance):
    lake = sandbox.connect("t: {primary_key: k, on_fail: quarantine}")
    command = [sys.executable, "-m", "tests.publishing.publisher", str(sandbox.folder)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], start_new_session=True, **pipes) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            print(file=child.stdin, flush=True)
            ours = lake.publish(sandbox.frame("k, by", "(1, 'parent'), (3, 'parent')"), "t", "append")
            assert ours.accepted + int(child.stdout.readline()) == 3
            assert sandbox.rows("t", "k") == [(1,), (2,), (3,)]

            print(file=child.stdin, flush=True)
            assert child.stdout.readline() == "committed\n"
        finally:
            # Python and its JVM both, with the lock held and the attempt open.
            os.killpg(child.pid, signal.SIGKILL)

    assert sandbox.cli("reconcile").exit_code == 1
    retry = lake.publish(sandbox.frame("k, by", "(5, 'child'), (NULL, 'child')"), "t", "append", batch_id="killed")
    assert (retry.already_published, retry.accepted, retry.rejected) == (True, 1, 1)
    assert sandbox.rows("t", "k") == [(1,), (2,), (3,), (5,)]
    assert balance("t") == {"rows_in": 6, "accepted": 4, "rejected": 2, "held": 2}
