"""A file for each run that still owes audit events, so that a later run can send them if its process is killed.

A file costs no Delta commit. It says who started what, and the evidence has whatever the run went on to do.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread
from uuid import uuid4

import msgspec
from msgspec import Struct, json
from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.digest import digest
from lakegate.events.activity import Activity
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.locks import LEASE_SECONDS
from lakegate.results import Run

_ALIVE = ".alive"


class _OpenRun(Struct, frozen=True):
    run: Run
    by: str
    reason: str | None
    contract_versions: dict[str, str | None]


class OpenRuns:
    def __init__(self, lakehouse: Lakehouse, env: str | None) -> None:
        self._files = lakehouse.files
        self._folder = f"{lakehouse.own_folder('open_runs')}/{digest((env or '').lower())}"

    @contextmanager
    def keep_open(self, activity: Activity) -> Iterator[str]:
        """Write the run's file, and show that its process lives while the block runs. Yields the name for `close`."""
        name, done = uuid4().hex, Event()
        run = replace(activity.run, parameters={"batch_id": activity.batch_id} if activity.batch_id else {})
        versions = {table: contract.version for table, contract in activity.contracts.items()}
        self._files.write(f"{self._folder}/{name}", json.encode(_OpenRun(run, activity.by, activity.reason, versions)))

        def heartbeat() -> None:
            while not done.wait(LEASE_SECONDS / 8):
                with suppress(Exception):  # The next one is still in time.
                    self._files.touch(f"{self._folder}/{name}{_ALIVE}", overwrite=True)

        thread = Thread(target=heartbeat, name="lakegate-open-run", daemon=True)
        thread.start()
        try:
            yield name
        finally:
            done.set()
            thread.join()

    def close(self, name: str) -> None:
        for suffix in (_ALIVE, ""):
            self._files.delete(f"{self._folder}/{name}{suffix}")

    def abandoned(self) -> Iterator[tuple[str, Activity]]:
        """The runs whose process has shown no life for a lease. Each has ended when it last did."""
        touched = self._files.modification_times(self._folder)
        last_seen = {
            name.removesuffix(_ALIVE): at / 1000 for name, at in sorted(touched.items(), key=lambda each: each[1])
        }
        for name in (name for name, at in last_seen.items() if at < time.time() - LEASE_SECONDS):
            try:
                stored = json.decode(self._files.read(f"{self._folder}/{name}") or b"", type=_OpenRun)
            except msgspec.DecodeError:
                self.close(name)  # It was killed while it wrote the file, and so before it did anything.
                continue
            contracts = {table: Contract(version=version) for table, version in stored.contract_versions.items()}
            ended_at = datetime.fromtimestamp(last_seen[name], UTC)
            yield (
                name,
                Activity(run=stored.run, by=stored.by, reason=stored.reason, contracts=contracts, ended_at=ended_at),
            )
