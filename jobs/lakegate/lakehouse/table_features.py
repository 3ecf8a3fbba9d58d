"""The Delta features that a table needs for some columns, and that some of Fabric's readers lack."""

import re
from collections.abc import Iterable, Mapping

from lakegate.contracts.datatypes import DataType

_TYPE_FEATURES = {"timestamp_ntz": "timestampNtz", "variant": "variantType"}
_NOT_IN_PARQUET = re.compile(r"[ ,;{}()\n\t=]")


def type_features(types: Iterable[DataType]) -> set[str]:
    return {_TYPE_FEATURES[part.name] for each in types for part in each.walk() if part.name in _TYPE_FEATURES}


def needs_column_mapping(columns: Mapping[str, DataType]) -> list[str]:
    """The names, of columns or of their fields, that Delta can store only with column mapping."""
    fields = (name for data_type in columns.values() for part in data_type.walk() for name, _ in part.children)
    return [name for name in (*columns, *fields) if _NOT_IN_PARQUET.search(name)]
