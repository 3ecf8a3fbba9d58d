"""The inputs and outputs of a run, named as OpenLineage's Spark listener names them, so that the two graphs join."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.events.activity import Activity
from lakegate.events.lineage import facets
from lakegate.events.lineage.facets import Fields, without_nulls
from lakegate.results import CheckResult, Status, TableResult

_URL = re.compile(r"(\w{2,})://([^/]*)/*(.*)", re.DOTALL)


class DatasetLocation(NamedTuple):
    path: str | None = None
    """None if the dataset is in no lakehouse, or could not be located."""
    columns: Mapping[str, DataType] = {}


Locate = Callable[[str, int | None], DatasetLocation]
"""Finds a dataset's path and, if a Delta version is given, the columns that it had then."""


@dataclass(frozen=True)
class Datasets:
    namespace: str
    contracts: Mapping[str, Contract]
    locate: Locate

    def inputs(self, activity: Activity) -> list[Fields]:
        checked = {(each.table, each.delta_version): each for each in activity.verdicts if activity.table is None}
        # A check reads the tables that it consults, but not those that they are declared to be made from.
        consulted = [edge for each in checked.values() for edge in each.inputs if edge.role == "consulted"]
        others = dict.fromkeys((edge.source, edge.version) for edge in (*consulted, *activity.inputs))
        return [*map(self._checked, checked.values()), *(self._dataset(*key) for key in others if key not in checked)]

    def outputs(self, activity: Activity) -> list[Fields]:
        if (table := activity.table) is None:
            return []
        if (receipt := activity.receipt) is None:
            return [self._dataset(table, None)]
        target = self._dataset(table, receipt.delta_version, _assertions(activity.verdicts[0].checks))
        written = [(target, receipt.accepted)]
        if receipt.rejected and receipt.quarantine and activity.run.kind == "publish":
            written.append((self._dataset(receipt.quarantine, None), receipt.rejected))
        return [dataset | {"outputFacets": facets.OUTPUT_STATISTICS(rowCount=rows)} for dataset, rows in written]

    def _checked(self, result: TableResult) -> Fields:
        # The spec makes assertions an input facet, and its example a dataset facet. Consumers read one or the other.
        assertions = _assertions(result.checks)
        dataset = self._dataset(result.table, result.delta_version, assertions)
        return dataset | {"inputFacets": assertions | facets.INPUT_STATISTICS(rowCount=result.rows)}

    def _dataset(self, name: str, version: int | None, more: Fields | None = None) -> Fields:
        found, contract = self.locate(name, version), self.contracts.get(name, Contract())
        identity = _identity(found.path) if found.path else {"namespace": self.namespace, "name": _redacted(name)}
        alias = {"namespace": self.namespace, "name": name, "type": "TABLE"}
        descriptions = {column.lower(): each.description for column, each in contract.columns.items()}
        own = {
            **facets.SCHEMA(fields=_fields(found.columns.items(), descriptions) or None),
            **facets.VERSION(datasetVersion=None if version is None else str(version)),
            **facets.DATASET_OWNERSHIP(owners=facets.owners(contract.owner)),
            **facets.SYMLINKS(identifiers=[alias] if found.path and name in self.contracts else None),
        }
        return identity | {"facets": own | (more or {})}


def _identity(path: str) -> Fields:
    if not (url := _URL.fullmatch(path)) or url[1] == "file":
        return {"namespace": "file", "name": re.sub("^file:/*", "/", path).rstrip("/")}
    scheme = "abfss" if url[1] == "abfs" else url[1]
    return {"namespace": f"{scheme}://{url[2]}", "name": url[3].rstrip("/")}


def _redacted(name: str) -> str:
    """A declared input may be a URL or a connection string, with a password or a signature in it."""
    return re.sub(r"(?<=//)[^/]*@|[?;].*", "", name, flags=re.DOTALL)


def _fields(columns: Iterable[tuple[str, DataType]], descriptions: Mapping[str, str | None]) -> list[Fields]:
    return [
        without_nulls(
            name=name,
            type=data_type.name if data_type.children else str(data_type),
            description=descriptions.get(name.lower()),
            ordinal_position=position,
            fields=_fields(data_type.children, {}) or None,
        )
        for position, (name, data_type) in enumerate(columns, 1)
    ]


def _assertions(checks: Iterable[CheckResult]) -> Fields:
    """A check that ended in an error counts as not successful."""
    assertions = [
        without_nulls(
            assertion=check.kind or check.name,
            name=check.name,
            column=check.column,
            success=check.status is Status.PASSED,
            severity=_severity(check),
            description=check.message,
            expected=check.expected,
            actual=check.found,
            params=without_nulls(status=check.status, badRows=check.bad_rows, rowsLookedAt=check.rows_looked_at),
        )
        for check in checks
        if check.status is not Status.SKIPPED
    ]
    return facets.ASSERTIONS(assertions=assertions or None)


def _severity(check: CheckResult) -> str:
    could_block = check.status is Status.PASSED and check.on_fail != "warn"
    return "error" if check.status.blocks or could_block else "warn"
