from pathlib import Path

import pytest
import yaml

from lakegate.contracts import Payload
from lakegate.contracts.loading import decode_metadata
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import NameResolver, TableId
from lakegate.scanner.scan import Scanner
from lakegate.scanner.table_columns import TableColumns
from tests.scanner.items.building import notebook
from tests.scanner.test_cases import spelled

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases/stored_schemas.yml").read_bytes())
TABLE = TableId("", "", "t")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    scan = Scanner().scan(notebook("n", case["python"]))
    registry = yaml.safe_dump({"tables": {"t": case.get("contract", {})}})
    contract = decode_metadata(Payload(files={"table_registry.yml": registry}))[0].contracts["t"]
    columns = TableColumns(LineageGraph(scan, NameResolver([scan])), {TABLE: contract})
    assert spelled(columns.schema(TABLE)) == case["columns"]
