"""Delta logs by writers other than Spark, whose operations have other names or no `commitInfo` at all."""

import json

import pytest
from arro3.core import Array, DataType, Table
from deltalake import DeltaTable, write_deltalake

from lakegate.evidence.reader import OpenTable
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.commits import commit_file, last_write
from lakegate.publishing.history import Effect, History


def info(operation, **metrics):
    return {"commitInfo": {"operation": operation, "operationMetrics": metrics}}


def add(rows=None, changes=True):
    return {"add": {"path": "a", "dataChange": changes, "stats": rows is not None and json.dumps({"numRecords": rows})}}


@pytest.mark.parametrize(
    ("actions", "delivers"),
    [
        ([add()], True),
        ([info("ReplaceTable"), add(3)], True),
        ([add(3), info("Update")], True),
        ([info("MERGE", numSourceRows="5", numOutputRows="0")], True),
        ([info("MERGE", num_source_rows=0)], False),
        ([info("WRITE", numOutputRows="0"), add()], False),
        ([info("WRITE")], False),
        ([add(0)], False),
        ([info("Compact"), add(9, changes=False)], False),
        ([info("DELETE"), add(2)], False),
        ([info("RESTORE"), add(2)], False),
        ([{"remove": {"path": "a"}}, add(2)], False),
    ],
)
def test_a_commit_is_a_delivery_if_it_adds_data(actions, delivers):
    log = {f"t/{commit_file(1)}": [add(1)], f"t/{commit_file(2)}": actions}
    files = {path: "\n".join(map(json.dumps, commit)).encode() for path, commit in log.items()}
    assert last_write(files.get, "t", 2) == (2 if delivers else 1)


def test_an_expired_log_has_no_write_on_record():
    assert last_write({}.get, "t", 7) is None


def drop_commit_info(table, version):
    file = table / commit_file(version)
    file.write_text("\n".join(line for line in file.read_text().splitlines() if "commitInfo" not in line))


def test_a_commit_without_commit_info_shifts_no_version(tmp_path):
    for mode in ("append", "overwrite", "append", "append"):
        write_deltalake(tmp_path, Table.from_pydict({"id": Array([1], DataType.int64())}), mode=mode)
    drop_commit_info(tmp_path, 2)

    history = History.of(OpenTable(Address(path=str(tmp_path)), DeltaTable(tmp_path)))

    assert [(commit.version, *commit.effects) for commit in history.back_from()] == [
        (3, Effect.INSERT),
        (2, Effect.UNKNOWN),
        (1, Effect.REPLACE),
        (0, Effect.INSERT),
    ]
    assert abs(history.at(2).at - history.at(3).at).total_seconds() < 60
