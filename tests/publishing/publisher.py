"""A second process for test_processes.py. It takes a step each time it reads a line, and reports with a line."""

import sys
from pathlib import Path

from lakegate.lakehouse.local_spark import local_spark
from lakegate.publishing.commit_protocol import CommitProtocol
from tests.support.sandbox import QUICK_TO_START, Sandbox


def wait(report):
    print(report, flush=True)
    return sys.stdin.readline()


sandbox = Sandbox(local_spark(QUICK_TO_START), Path(sys.argv[1]))
lake = sandbox.connect()
batch = sandbox.frame("k, by", "(1, 'child'), (2, 'child')").localCheckpoint()
wait("ready")
wait(lake.publish(batch, "t", "append").accepted)

CommitProtocol._finish = lambda *_: wait("committed")
lake.publish(sandbox.frame("k, by", "(5, 'child'), (NULL, 'child')"), "t", "append", batch_id="killed")
