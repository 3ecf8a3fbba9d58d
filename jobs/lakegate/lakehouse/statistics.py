"""What the Delta log says of one data file, as far as it can be trusted whoever wrote it."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any

from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.lakehouse.schema import SchemaField

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

StoredNames = Mapping[tuple[str, ...], tuple[str, ...]]
"""The path of each column, and its path in the files, which differs under column mapping."""
Range = tuple[int | Decimal, int | Decimal]

_DIGITS_IN_A_DOUBLE = 15
_SECOND = 1_000_000
# Python and the JVM may disagree on a zone's rules, and on an hour that occurs twice.
_ZONE_DOUBT = 2 * 3600 * _SECOND


class Statistics:
    """Each answer is None where the log does not tell. They stay true of a file that has had rows deleted."""

    def __init__(self, text: str | None, partition: Mapping[str, str | None], deleted: int, names: StoredNames) -> None:
        self._text = text
        self._partition = partition
        self._deleted = deleted
        self._names = names

    @property
    def rows(self) -> int | None:
        written = self._parsed.get("numRecords")
        return None if written is None else written - self._deleted

    def nulls(self, field: SchemaField) -> int | None:
        if self._partition_value(field):
            return 0
        # Writers disagree on what a null is in a list, a map or a whole struct.
        count = None if field.type.children else self._look_up("nullCount", field)
        return count if isinstance(count, int) and not (count and self._deleted) else None

    def range(self, field: SchemaField, zone: tzinfo = UTC) -> Range | None:
        """Bounds on a column's values, with times in microseconds.

        Floats have none, since some writers leave NaN out. Nor has text, which is cut short.
        """
        partition = self._partition_value(field) if field.type.name in ("date", *INTEGER_BITS) else None
        least, most = (partition or self._look_up(section, field) for section in ("minValues", "maxValues"))
        if least is None or most is None:
            return None
        try:
            if field.type.is_exact_number:
                return _numbers(Decimal(least), Decimal(most), field.type)
            return _times(least, most, field.type, zone) if field.type.is_time else None
        except (ArithmeticError, TypeError, ValueError):
            return None

    @cached_property
    def _parsed(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._text or "{}", parse_float=Decimal))
        except (TypeError, ValueError):
            return {}

    def _look_up(self, section: str, field: SchemaField) -> Any:
        found = self._parsed.get(section)
        for name in self._names[field.path]:
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def _partition_value(self, field: SchemaField) -> str | None:
        value = self._partition.get(self._names[field.path][0])
        return None if value == "__HIVE_DEFAULT_PARTITION__" else value


def stored_names(metadata: Mapping[str, Any]) -> StoredNames:
    is_mapped = metadata.get("configuration", {}).get("delta.columnMapping.mode", "none").lower() != "none"

    def walk(struct: Any, path: tuple[str, ...], stored: tuple[str, ...]) -> Iterator[Any]:
        for field in struct.get("fields", ()) if isinstance(struct, dict) else ():
            name = field["metadata"]["delta.columnMapping.physicalName"] if is_mapped else field["name"]
            yield (*path, field["name"]), (*stored, name)
            yield from walk(field["type"], (*path, field["name"]), (*stored, name))

    return dict(walk(json.loads(metadata["schemaString"]), (), ()))


def microseconds(moment: datetime, zone: tzinfo = UTC) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or zone) - EPOCH) // timedelta(microseconds=1)


def instants(moment: datetime, zone: tzinfo) -> tuple[int, int]:
    """The earliest and the latest instant that Spark may take a time to mean."""
    doubt = 0 if moment.tzinfo or str(zone) == "UTC" else _ZONE_DOUBT
    return microseconds(moment, zone) - doubt, microseconds(moment, zone) + doubt


def _numbers(least: Decimal, most: Decimal, data_type: DataType) -> Range:
    def doubt(bound: Decimal) -> Decimal:
        """deltalake writes a decimal's bounds as doubles, or at a scale of 0 as the nearest 64-bit integer."""
        if data_type.name != "decimal" or bound.adjusted() + data_type.scale < _DIGITS_IN_A_DOUBLE:
            return Decimal(0)
        return Decimal("Infinity") if abs(bound) >= 2**63 - 1 else abs(bound).scaleb(2 - _DIGITS_IN_A_DOUBLE)

    return least - doubt(least), most + doubt(most)


def _times(least: str, most: str, data_type: DataType, zone: tzinfo) -> Range | None:
    first, last = datetime.fromisoformat(least), datetime.fromisoformat(most)
    # Writers disagree on the calendar of earlier days, and a time with no zone may have been written in any.
    if first.year < 1900 or (data_type.name == "timestamp" and not (first.tzinfo and last.tzinfo)):
        return None
    if data_type.name != "timestamp":
        first, last = first.replace(tzinfo=None), last.replace(tzinfo=None)
    cut_off = 0 if data_type.name == "date" else _SECOND
    return instants(first, zone)[0], instants(last, zone)[1] + cut_off
