"""The bookkeeping of reuse, against brute force, on tables that are lists in cache."""

import json
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

from lakegate.checks import metric_runner
from lakegate.checks.incremental.cache import MetricCache
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.incremental.metrics import NewestTime, RowsPerFile, RowsWithBadKeys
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
            null = RowsPerFile(NULLS, files, cache.metrics.get("null"))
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
