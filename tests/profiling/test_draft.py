from datetime import UTC, datetime, timedelta

import pytest

from lakegate.contracts.datatypes import DataType, parse_type
from lakegate.profiling.draft import draft_contract
from lakegate.profiling.facts import ColumnFacts, TableFacts
from lakegate.profiling.keys import candidate_keys
from tests.interop.documents import contracts_in
from tests.support.manual import examples

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


def time_column(hours_old):
    return ColumnFacts(type=DataType("timestamp"), filled=9, newest=NOW - timedelta(hours=hours_old))


@pytest.mark.parametrize(
    ("ages", "column", "hours"),
    [
        ({"placed": 12}, "placed", 24),
        ({"placed": 13}, "placed", 48),
        ({"placed": 100, "shipped": 1}, "shipped", 24),
        ({"placed": 1, "LoadedAt": 100}, "LoadedAt", 168),
        ({"placed": 5000}, "placed", 0),
        ({"birth_date": 1, "valid_to": 1}, None, 0),
    ],
)
def test_freshness_follows_the_load_with_time_to_spare(ages, column, hours):
    facts = TableFacts(rows=9, columns={name: time_column(age) for name, age in ages.items()})
    contract, _ = draft_contract(facts, {}, NOW)
    assert (contract.freshness_column, contract.freshness_hours) == (column, hours)


def test_a_monitor_goes_by_the_day_that_a_row_is_about_if_the_table_is_still_loaded():
    def by(**ages):
        columns = {
            name: ColumnFacts(type=DataType("date"), filled=9, newest=NOW - timedelta(age))
            for name, age in ages.items()
        }
        monitor = draft_contract(TableFacts(rows=9, columns=columns), {}, NOW)[0].monitor
        return monitor and monitor.by

    assert by(updated_at=0, loaded_at=0, birth_date=0, sold_on=1) == "sold_on"
    assert (by(updated_at=0, loaded_at=0), by(updated_at=0), by(sold_on=400)) == ("loaded_at", None, None)


def test_names_and_types_decide_what_could_be_a_key():
    types = {"note": "string", "cents": "int", "paid": "int", "ratio_id": "double", "at": "timestamp"}
    types |= {"ORDERID": "bigint", "LineNo": "decimal(4,0)"}
    keys = candidate_keys({name: parse_type(each) for name, each in types.items()})
    assert [key for key in keys if len(key) == 1] == [("ORDERID",), ("LineNo",), ("note",)]
    assert ("ORDERID", "LineNo") in keys


def test_the_manuals_example_is_what_its_table_gives():
    columns = {
        "order_id": ColumnFacts(type=DataType("bigint"), filled=12_480),
        "status": ColumnFacts(type=DataType("string"), filled=12_480),
        "amount": ColumnFacts(type=parse_type("decimal(12,2)"), filled=12_000),
        "updated_at": ColumnFacts(type=DataType("timestamp"), filled=12_480, newest=NOW),
    }
    contract, _ = draft_contract(TableFacts(rows=12_480, columns=columns, key=("order_id",)), {}, NOW)
    assert contracts_in(examples("docs/profile.md")[0]) == {"silver.orders": contract}
