"""A lakehouse in a temporary folder beside the evidence, which no list of tables shows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from lakegate.lakehouse.lakehouse import Lakehouse

_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def scratch_lakehouse(lakehouse: Lakehouse) -> Iterator[str]:
    """Its root, which is deleted afterwards. So is any that a cancelled job has left."""
    files, parent = lakehouse.files, lakehouse.own_folder("scratch")
    for name, modified in files.modification_times(parent).items():
        if time.time() - modified / 1000 > _ABANDONED_AFTER_SECONDS:
            files.delete_folder(f"{parent}/{name}")
    root = f"{parent}/{uuid4().hex}"
    files.make_folder(root)
    try:
        yield root
    finally:
        files.delete_folder(root)
