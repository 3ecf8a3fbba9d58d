"""Which metrics of which columns a monitor measures."""

import re

from lakegate.checks.comparison_sql import as_date
from lakegate.checks.metrics import Watched
from lakegate.contracts import Contract
from lakegate.contracts.delivery import is_among
from lakegate.contracts.monitor import Monitor, MonitoredMetric
from lakegate.errors import LakegateError
from lakegate.lakehouse.schema import SchemaField, TableSchema

MOST_COLUMNS = 200
_IDENTIFIERS = "id key sk number no nr code guid uuid"
_CALENDAR = "year yr quarter season month mnth week weekday dow date holiday workingday period batch load"


def watched_in(schema: TableSchema, contract: Contract, monitor: Monitor) -> Watched:
    """Raises `LakegateError` if the table lacks a column that the monitor names."""
    by = schema.field(monitor.by) if monitor.by else None
    if monitor.columns:
        columns = with_values = list(dict.fromkeys(map(schema.field, monitor.columns)))
    else:
        unwatched = (*contract.delivery.volatile_columns, *contract.delivery.history_columns)
        columns = [each for each in map(schema.field, schema.columns) if not is_among(each.name, unwatched)]
        columns = [each for each in columns if each != by]
        with_values = [each for each in columns if _has_telling_values(each, contract)]
    if len(columns) > MOST_COLUMNS and set(monitor.metrics) != {MonitoredMetric.ROWS}:
        raise LakegateError(f"A monitor watches at most {MOST_COLUMNS} columns. Choose some with its key `columns`.")

    def having(metric: MonitoredMetric, fields: list[SchemaField]) -> tuple[SchemaField, ...]:
        return tuple(fields) if metric in monitor.metrics else ()

    return Watched(
        by and as_date(by),
        having(MonitoredMetric.NULLS, columns),
        having(MonitoredMetric.MEAN, [each for each in with_values if each.type.is_float or each.type.is_exact_number]),
        having(MonitoredMetric.VALUES, [each for each in with_values if each.type.name in ("string", "boolean")]),
    )


def _has_telling_values(field: SchemaField, contract: Contract) -> bool:
    """The mean of an id says nothing, and a part of a date changes as the calendar does."""
    classified = tuple(name for name, column in contract.columns.items() if column.classification)
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field.name).lower()) or [""]
    is_id = words[-1] in _IDENTIFIERS.split() or is_among(field.name, contract.primary_key)
    is_calendar = words[-1] in _CALENDAR.split() or words[0] == "day" or words[-2:] == ["month", "name"]
    return not (is_among(field.name, classified) or is_calendar or (is_id and field.type.name != "string"))
