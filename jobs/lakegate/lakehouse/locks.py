"""One writer at a time, across processes and machines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock, Timeout

from lakegate.digest import digest
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.locations import is_url

WAIT_SECONDS = 3600.0
LEASE_SECONDS = 120.0


class LockTimeout(LakegateError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"Another Lakegate run has been writing {name} for {WAIT_SECONDS:.0f} seconds. Try again later."
        )


@contextmanager
def locked(files: HadoopFiles, folder: str, name: str) -> Iterator[None]:
    """Hold the lock called `name` in `folder`. The lock of a process that has died frees itself."""
    with _leased(files, _path(folder, name), name) if is_url(folder) else locked_on_disk(folder, name):
        yield


def _path(folder: str, name: str) -> str:
    return f"{folder}/{digest(name)}"


@contextmanager
def locked_on_disk(folder: str, name: str) -> Iterator[None]:
    Path(folder).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{_path(folder, name)}.lock").acquire(timeout=WAIT_SECONDS)
    except Timeout:
        raise LockTimeout(name) from None
    with lock:
        yield


@contextmanager
def _leased(files: HadoopFiles, folder: str, name: str) -> Iterator[None]:
    """Object stores have no locks, but can create a file only if it is absent.

    Leases are numbered files, and the highest holds the lock. Its owner keeps touching it, and leaves `<n>.free` when
    done. Whoever finds it free, or untouched for `LEASE_SECONDS` by their own clock, races to create the next.
    """
    lease = f"{folder}/{_acquire(files, folder, name)}"
    done = Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 8):
            with suppress(Exception):  # The next renewal is still in time.
                files.touch(lease, overwrite=True)

    renewer = Thread(target=renew, name="lakegate-lease", daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(Exception):  # It then lapses, and the work that it guarded stands.
            files.touch(f"{lease}.free", overwrite=True)


def _acquire(files: HadoopFiles, folder: str, name: str) -> int:
    started = unchanged_since = time.monotonic()
    last_seen = refusal = None
    while time.monotonic() - started < WAIT_SECONDS:
        touched = files.modification_times(folder)
        newest = _newest(touched)
        if (seen := (newest, touched.get(str(newest)))) != last_seen:
            last_seen, unchanged_since = seen, time.monotonic()
        elif refusal:
            raise refusal  # Nobody else created the file, so it was not a race that we lost.
        refusal = None
        if not newest or f"{newest}.free" in touched or time.monotonic() - unchanged_since > LEASE_SECONDS:
            try:
                files.touch(f"{folder}/{newest + 1}", overwrite=False)
            except Exception as error:
                refusal = error
                continue
            # After a long pause, our number may be one that was used and tidied away meanwhile.
            if _newest(files.modification_times(folder)) == newest + 1:
                for old in touched:
                    files.delete(f"{folder}/{old}")
                return newest + 1
        time.sleep(min(2.0, LEASE_SECONDS / 8))
    raise LockTimeout(name)


def _newest(touched: dict[str, int]) -> int:
    return max((int(file) for file in touched if file.isdecimal()), default=0)
