"""The columns that contracts rely on."""

from collections import defaultdict
from collections.abc import Iterable

from lakegate.contracts import Contract, Metadata
from lakegate.contracts.contract import ForeignKey


def required_names(contract: Contract, referenced: Iterable[str]) -> dict[str, str]:
    """Returns the columns that a contract relies on, by lower-case name. Names in SQL or with a dot are left out."""
    foreign_keys = (check.references for check in contract.checks if isinstance(check.references, ForeignKey))
    names = (
        *(column for consumer in contract.consumers for column in consumer.columns),
        *referenced,
        *(check.column for check in contract.checks),
        *(column for check in contract.checks if isinstance(check.unique, tuple) for column in check.unique),
        *(column for key in foreign_keys for column in key.columns),
        *contract.primary_key,
        *contract.not_null_columns,
        *contract.delivery.sequence_by,
        *contract.delivery.control_columns,
        contract.freshness_column,
        *contract.required_columns,
    )
    return {name.lower(): name for name in names if name and "." not in name}


def referenced_columns(metadata: Metadata) -> defaultdict[str, dict[str, str]]:
    """Returns, by table, the columns that a `references` rule points at, each with a table whose rule it is."""
    columns: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, contract in sorted(metadata.contracts.items(), key=lambda each: not each[1].draft):
        for rules in (*contract.columns.values(), *contract.checks):
            if isinstance(key := rules.references, ForeignKey):
                columns[key.to] |= dict.fromkeys(key.to_columns or key.columns, name)
            elif key:
                columns[key.table][key.column] = name
    return columns
