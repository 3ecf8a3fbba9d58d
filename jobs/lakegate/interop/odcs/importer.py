"""Imports an ODCS document."""

import re

from lakegate.contracts.contract import Contract
from lakegate.contracts.writing import as_written
from lakegate.interop.element import Element
from lakegate.interop.odcs.objects import read_objects
from lakegate.interop.odcs.round_trip import restore_original
from lakegate.wording import listed

DESCRIPTIVE_KEYS = frozenset(
    """
    authoritativeDefinitions businessImpact businessName classification context contractCreatedTs criticalDataElement
    customProperties dataGranularityDescription dataProduct description dimension distanceMetric domain driver
    embeddingModel embeddingModelVersion encryptedName examples id limitations meta method notes price purpose roles
    schedule scheduler semanticType servers support synonyms tags tenant transformDescription transformLogic
    transformSourceObjects usage
    """.lower().split()
)
"""Keys that only document the data, and hold no rule that a table could break."""

_VARIABLE = re.compile(r"\$\{[^{}]+\}")


def read_contracts(document: Element, rename: str | None) -> dict[str, Contract]:
    for key in ("kind", "id", "name", "status"):
        document.node(key)
    contracts = {table: restore_original(table, *read) for table, read in read_objects(document, rename).items()}
    # Before version 3.2, ${NAME} is text like any other.
    if not re.match(r"v?3\.[01]\b", document.text("apiVersion") or "", re.IGNORECASE):
        for table, contract in contracts.items():
            if variables := sorted(set(_VARIABLE.findall(f"{table} {as_written(contract)}"))):
                document.omit(f"{table}: variables are not expanded. Replace {listed(variables)} by hand")
    return contracts
