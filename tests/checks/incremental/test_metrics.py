"""The bookkeeping of reuse, against brute force, on tables that are lists in cache."""

import json
from bisect import bisect_right
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

from lakegate.checks import metric_runner
from lakegate.checks.incremental import duplicates
from lakegate.checks.incremental.cache import MetricCache
from lakegate.checks.incremental.duplicates import DuplicateRows
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.incremental.metrics import NewestTime, RowsPerFile, RowsWithBadKeys
from lakegate.checks.incremental.parents import ParentChanges
from lakegate.checks.metrics import BadKeys, Count, Newest
from lakegate.contracts.datatypes import DataType
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Statistics

KEY, TIME = SchemaField(("key",), DataType("bigint")), SchemaField(("time",), DataType("timestamp"))
NULLS = Count("key IS NULL", proof=lambda statistics: statistics.nulls(KEY))
REPEATS = BadKeys("", (), shared_columns=(KEY,))
MINUTE = 60_000_000


def data_file(rows, deleted=0, has_statistics=True):
    """Statistics are of the rows as they were written, of which the first `deleted` are gone."""
    keys = [key for key, _ in rows if key is not None]
    times = [datetime.fromtimestamp(time // 1_000_000, UTC).isoformat() for _, time in rows]
    statistics = {
        "numRecords": len(rows),
        "nullCount": {"key": len(rows) - len(keys)},
        "minValues": {"key": min(keys, default=None), "time": min(times)},
        "maxValues": {"key": max(keys, default=None), "time": max(times)},
    }
    text, names = json.dumps(statistics) if has_statistics else None, {each.path: each.path for each in (KEY, TIME)}
    return SimpleNamespace(written=rows, rows=rows[deleted:], statistics=Statistics(text, {}, deleted, names))


def versions(random):
    names, table, earlier = map(str, count()), {}, [{}]
    for step in range(40):
        start = random.choice([step * 10, step * 10, random.randrange(400)])
        keys = [None if random.random() < 0.1 else start + random.randrange(12) for _ in range(random.randint(1, 4))]
        rows = [(key, random.randrange(50 * MINUTE)) for key in keys]
        change, table = random.choice("aaaaadrcn") if table else "a", dict(table)
        if change == "a":
            table[next(names)] = data_file(rows, has_statistics=random.random() > 0.03)
        elif change == "d":
            table[next(names)] = data_file(table.pop(random.choice(list(table))).written, deleted=1)
        elif change == "c":
            taken = [table.pop(name) for name in random.sample(list(table), min(2, len(table)))]
            table[next(names)] = data_file([row for file in taken for row in file.rows] + rows)
        elif change == "r":
            table = random.choice(earlier)
        earlier.append(table)
        yield table


def repeats(files):
    counts = Counter(key for file in files for key, _ in file.rows if key is not None)
    return sum(times for times in counts.values() if times > 1)


def nulls(files):
    return sum(key is None for file in files for key, _ in file.rows)


def around(horizon, files):
    times = [time for file in files for _, time in file.rows]
    return max((t for t in times if t <= horizon), default=None), min((t for t in times if t > horizon), default=None)


@pytest.mark.parametrize("few_rows", [0, 1000])
def test_every_metric_is_that_of_reading_all_files(monkeypatch, few_rows):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", few_rows)
    for seed in range(60):
        random, cache = Random(seed), MetricCache()
        for table in versions(random):
            files = FileChanges(SimpleNamespace(identity=",".join(table), files=table), cache, trusts_statistics=True)
            horizon = random.choice([20, 45, 45, 45, 60]) * MINUTE
            null = RowsPerFile(files, cache.metrics.get("null"), NULLS.proof)
            repeat = RowsWithBadKeys(REPEATS, files, cache.metrics.get("repeat"))
            newest = NewestTime(Newest("", horizon, TIME, UTC), files, cache.metrics.get("newest"))
            assert null.unread <= files.new
            if files.all == cache.files:
                assert not repeat.unread

            null.accept({name: nulls([table[name]]) for name in null.unread})
            repeat.accept(repeats([table[name] for name in repeat.unread]))
            while newest.unread:
                newest.accept({name: around(horizon, [table[name]]) for name in newest.unread})

            everything = table.values()
            assert (null.value, repeat.value) == (nulls(everything), repeats(everything)), seed
            assert newest.value[0] == around(horizon, everything)[0], seed
            metrics = {"null": null.parts, "repeat": repeat.parts, "newest": newest.parts}
            cache = MetricCache(identity=",".join(table), files=files.all, metrics=metrics)


def test_keys_are_read_again_only_in_files_whose_range_meets_a_new_one():
    table = {name: data_file([(least, 0), (least + 9, 0)]) for name, least in {"a": 0, "b": 10, "c": 20}.items()}
    cache = MetricCache(identity="earlier", files=frozenset(table))
    state = SimpleNamespace(identity="now", files=table | {"new": data_file([(25, 0), (40, 0)])})
    assert RowsWithBadKeys(REPEATS, FileChanges(state, cache, trusts_statistics=True), []).unread == {"c", "new"}


def state_of(table):
    return SimpleNamespace(identity=",".join(table), version=0, files=table, metadata={"schemaString": ""})


def keys_in(table, names):
    return Counter(key for name in names for key, _ in table[name].rows if key is not None)


@pytest.mark.parametrize(("few_rows", "most_keys"), [(0, 1000), (0, 3), (1000, 1000), (6, 3)])
def test_duplicates_are_those_of_reading_all_files(monkeypatch, few_rows, most_keys):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", few_rows)
    monkeypatch.setattr(duplicates, "MOST_KEYS_TO_BROADCAST", most_keys)
    monkeypatch.setattr(duplicates, "_MOST_RUNS", 6)
    for seed in range(100):
        random, cache = Random(seed), MetricCache()
        for table in (each for each in versions(random) if random.random() < 0.7):
            files = FileChanges(state_of(table), cache, trusts_statistics=True)
            found = DuplicateRows(REPEATS, files, cache.metrics.get("key"))
            new, old, added = keys_in(table, found.unread), keys_in(table, found.search.beside), Counter()
            for key, times in new.items():
                if times + old[key] > 1:
                    added[bisect_right(found.search.starts, key)] += times + (old[key] == 1)
            found.accept(added)
            assert found.value == repeats(table.values()), seed
            cache = MetricCache(identity=",".join(table), files=files.all, metrics={"key": found.parts})


def test_a_rewritten_file_takes_only_its_own_duplicates_with_it(monkeypatch):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", 0)
    table = {name: data_file([(least, 0), (least, 0)]) for name, least in {"a": 0, "b": 10, "c": 20}.items()}
    first = DuplicateRows(REPEATS, FileChanges(state_of(table), MetricCache(), trusts_statistics=True), None)
    first.accept({0: 2, 1: 2, 2: 2})
    cache = MetricCache(identity="earlier", files=frozenset(table))
    merged = {"a": table["a"], "b": table["b"], "new": data_file([(10, 0), (20, 0), (21, 0)])}
    second = DuplicateRows(REPEATS, FileChanges(state_of(merged), cache, trusts_statistics=True), first.parts)
    assert (second.value, second.unread, second.search.beside) == (4, {"new"}, {"b"})


def test_orphans_are_those_of_reading_all_files():
    reference, spared = SimpleNamespace(pairs=((KEY, KEY),)), 0
    for seed in range(100):
        random, cache, then = Random(seed), MetricCache(), None
        for table, parent in zip(versions(random), versions(random), strict=True):
            files, earlier = FileChanges(state_of(table), cache, trusts_statistics=True), cache.metrics.get("key")
            changes, known = ParentChanges(None, reference, state_of(parent), then), keys_in(parent, parent)
            orphans = {name: sum(n for key, n in keys_in(table, [name]).items() if key not in known) for name in table}
            found = RowsPerFile(files, earlier, outdated=changes.outdated(files, earlier))
            spared += len(table) - len(found.unread)
            found.accept({name: orphans[name] for name in found.unread})
            assert found.value == sum(orphans.values()), seed
            cache = MetricCache(identity=",".join(table), files=files.all, metrics={"key": found.parts})
            then = changes.now
    assert spared > 10_000
