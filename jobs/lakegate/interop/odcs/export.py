from collections.abc import Mapping

from lakegate.contracts.contract import Contract
from lakegate.contracts.yaml_text import dump_yaml
from lakegate.interop.odcs.document import describe
from lakegate.interop.odcs.round_trip import original_keys


def odcs_yaml(contracts: Mapping[str, Contract]) -> str:
    """One ODCS 3.1 document, with an object for each table."""
    copies = {table: original_keys(table, contract) for table, contract in contracts.items()}
    return dump_yaml(
        describe(contracts, copies), ("team", "members", "schema", "properties", "quality", "slaProperties")
    )
