"""Leases, which stand in for file locks in OneLake, on Hadoop's local file system."""

import time
from threading import Event, Thread

import pytest

from lakegate.lakehouse import locks
from lakegate.lakehouse.jvm.hadoop import HadoopFiles


@pytest.fixture
def lease(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.5)
    return lambda: locks.locked(HadoopFiles(spark), tmp_path.as_uri(), "t")


def test_a_living_owner_keeps_its_lease_past_its_term(lease):
    events, taken = [], Event()

    def own():
        with lease():
            taken.set()
            time.sleep(2 * locks.LEASE_SECONDS)
            events.append("first leaves")

    owner = Thread(target=own)
    owner.start()
    taken.wait()
    with lease():
        events.append("second enters")
    owner.join()
    assert events == ["first leaves", "second enters"]


def test_the_lease_of_a_dead_owner_lapses(lease, tmp_path, monkeypatch):
    with lease():
        pass
    [release] = tmp_path.glob("*/1.free")
    release.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(locks, "WAIT_SECONDS", 0.3)
        with pytest.raises(locks.LockTimeout), lease():
            pass
    with lease():
        assert [path.name for path in tmp_path.glob("*/[0-9]*")] == ["2"]
