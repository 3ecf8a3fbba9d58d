"""The facets that Lakegate emits, each with the version of its schema."""

from typing import Any

from lakegate.version import __version__

PRODUCER = f"urn:lakegate:{__version__}"
RUN_EVENT = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"

Fields = dict[str, Any]


class Facet:
    def __init__(self, key: str, name: str, version: str, base: str = "https://openlineage.io/spec/facets/") -> None:
        self._key = key
        self._schema = f"{base}{version}/{name}.json#/$defs/{name}"

    def __call__(self, **fields: Any) -> Fields:
        """An entry for a map of facets. It is empty if every field is None."""
        present = without_nulls(**fields)
        return {self._key: {"_producer": PRODUCER, "_schemaURL": self._schema, **present}} if present else {}


def without_nulls(**fields: Any) -> Fields:
    """The schemas allow no null."""
    return {name: value for name, value in fields.items() if value is not None}


def owners(*names: str | None) -> list[Fields] | None:
    return [{"name": name, "type": "OWNER"} for name in dict.fromkeys(names) if name] or None


ASSERTIONS = Facet("dataQualityAssertions", "DataQualityAssertionsDatasetFacet", "1-1-0")
CODE_LOCATION = Facet("sourceCodeLocation", "SourceCodeLocationJobFacet", "1-1-0")
DATASET_OWNERSHIP = Facet("ownership", "OwnershipDatasetFacet", "1-0-1")
ENGINE = Facet("processing_engine", "ProcessingEngineRunFacet", "1-1-1")
ERROR = Facet("errorMessage", "ErrorMessageRunFacet", "1-0-1")
INPUT_STATISTICS = Facet("inputStatistics", "InputStatisticsInputDatasetFacet", "1-0-0")
JOB_OWNERSHIP = Facet("ownership", "OwnershipJobFacet", "1-0-1")
JOB_TYPE = Facet("jobType", "JobTypeJobFacet", "2-0-4")
OUTPUT_STATISTICS = Facet("outputStatistics", "OutputStatisticsOutputDatasetFacet", "1-0-2")
PARENT = Facet("parent", "ParentRunFacet", "1-2-0")
SCHEMA = Facet("schema", "SchemaDatasetFacet", "1-2-0")
SYMLINKS = Facet("symlinks", "SymlinksDatasetFacet", "1-0-1")
VERSION = Facet("version", "DatasetVersionDatasetFacet", "1-0-1")
LAKEGATE_RUN = Facet("lakegate_run", "LakegateRunFacet", "1-0-0", base="urn:lakegate:facets/")
"""Its schema is the JSON file beside this one."""
