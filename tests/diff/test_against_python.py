"""Generated pairs of tables, against a diff in plain Python. LAKEGATE_TEST_WALKS takes more seeds."""

import json
import math
import os
from collections import Counter, defaultdict
from random import Random

import pytest

from lakegate.diff import matching

SEEDS = [int(seed) for seed in os.environ.get("LAKEGATE_TEST_WALKS", "1").split(",")]
SCHEMA = (
    "a string, b string, number double, numbers array<int>, labels map<string,array<string>>, "
    "inner struct<x:bigint,deep:struct<y:string>>"
)
TEXTS = [None, "", "a", "A", "ab", "b", "null"]


def value(random, column):
    def some(make):
        return random.choice([None, [make() for _ in range(random.randrange(3))]])

    match column:
        case "a" | "b":
            return random.choice([*TEXTS, *map(str, range(14))])
        case "number":
            return random.choice([None, 0.0, -0.0, math.nan, math.inf, 1.5])
        case "numbers":
            return some(lambda: random.choice([None, 1, 2]))
        case "labels":
            entries = some(lambda: (random.choice("kl"), some(lambda: random.choice(TEXTS))))
            return entries and dict(entries) if entries != [] else {}
    deep = random.choice([None, {"y": random.choice(TEXTS)}])
    return random.choice([None, {"x": random.choice([None, 2**53, 2**53 + 1]), "deep": deep}])


def tables(random):
    columns = ["a", "b", "number", "numbers", "labels", "inner"]
    base = [{column: value(random, column) for column in columns} for _ in range(300)]
    base += random.sample(base, 20)
    head = [{column: value(random, column) for column in columns} for _ in range(20)]
    for row in base:
        edits = {column: value(random, column) for column in columns[2:] if random.random() < 0.2}
        reordered = {"labels": dict(reversed(row["labels"].items()))} if row["labels"] else {}
        head += [row | reordered | edits] * random.choice([0, 2, *[1] * 10])
    return base, head


def fields(row):
    def frozen(each):
        if isinstance(each, dict):
            return frozenset((key, frozen(item)) for key, item in each.items())
        return tuple(each) if isinstance(each, list) else "NaN" if each != each else each

    inner = row["inner"] or {}
    deep = inner.get("deep") or {}
    nested = {"inner": bool(inner) or None, "inner.x": inner.get("x")}
    nested |= {"inner.deep": bool(deep) or None, "inner.deep.y": deep.get("y")}
    return tuple(({name: frozen(each) for name, each in row.items()} | nested).items())


def in_python(base, head, key):
    groups = defaultdict(lambda: ([], []))
    for side, rows in enumerate((base, head)):
        for row in rows:
            groups[tuple(row[name] for name in key)][side].append(fields(row))
    counts, changed, nulls, repeats = Counter(), Counter(), Counter(), {"base": 0, "head": 0}
    for old, new in groups.values():
        if key and len(old) == len(new) == 1:
            differing = [after for before, after in zip(old[0], new[0], strict=True) if before != after]
            counts["changed" if differing else "unchanged"] += 1
            changed.update(name for name, _ in differing)
            nulls.update(name for name, after in differing if after is None)
            continue
        same = (Counter(old) & Counter(new)).total()
        counts.update(unchanged=same, removed=len(old) - same, added=len(new) - same)
        for side, rows in (("base", old), ("head", new)):
            repeats[side] += bool(key) and len(rows) > 1
    totals = {name: counts[name] for name in ("added", "removed", "changed", "unchanged")}
    columns = {name: (count, nulls[name]) for name, count in changed.items()}
    return totals | {"base_rows": len(base), "head_rows": len(head), "duplicate_keys": repeats, "columns": columns}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_spark_and_python_agree(sandbox, spark, seed, monkeypatch):
    base, head = tables(Random(seed))

    def frame(rows):
        """By way of JSON, which needs no Python on the executors."""
        (file := sandbox.folder / f"{id(rows)}.json").write_text("\n".join(map(json.dumps, rows)))
        return spark.read.schema(SCHEMA).json(str(file))

    sandbox.write("t", frame(base))
    lake = sandbox.connect("t: {}")
    for key, most_candidates in ((["a", "b"], 10**6), ([], 10**6), (["a", "b"], 1)):
        monkeypatch.setattr(matching, "MOST_CANDIDATES", most_candidates)
        diff, expected = lake.diff("t", df=frame(head), key=key), in_python(base, head, key)
        [found] = diff.to_dict()["tables"]
        found["columns"] = {each["name"]: (each["changed"], each["became_null"]) for each in found["columns"]}
        assert {name: found[name] for name in expected} == expected
        assert min(expected["added"], expected["removed"], expected["changed"] or not key) > 0
    changed = diff.rows("changed").collect()
    assert Counter(name for row in changed for name in row._lakegate_changed) == {
        name: count for name, (count, _) in expected["columns"].items()
    }
    assert diff.rows("removed").count() == expected["removed"]
