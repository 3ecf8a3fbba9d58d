"""The two steps that Delta has no statement for: a rewrite in other types, and a rename that constraints follow.

`overwriteSchema` and `REPLACE TABLE ... AS` would lose NOT NULL, generated columns and clustering. Here the table's
metadata is edited instead, so all that is not named stays as it is, the table's id included.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING

from lakegate.contracts.datatypes import type_from_spark
from lakegate.contracts.sql import with_columns_renamed
from lakegate.lakehouse.jvm.redefinition import redefine
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.publishing.conversion import Conversion, Converter, Inconvertible
from lakegate.schema.differences import Retype
from lakegate.schema.fields import Fields, with_types
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_GENERATED = "delta.generationExpression"


def losses(
    rows: DataFrame, table: TableDefinition, retypes: Sequence[Retype], renames: Mapping[str, str]
) -> Iterator[str]:
    """What a narrowing would lose. `rows` and `table` are from before the `renames`, and `retypes` from after."""
    former = {name: each for each, name in renames.items()}
    retypes = [each._replace(path=(former.get(each.path[0], each.path[0]), *each.path[1:])) for each in retypes]
    try:
        conversions = _conversions(table, with_types(table.fields, retypes))
    except Inconvertible:
        yield "the keys of a map cannot be narrowed"
        return
    if narrowed := {name: each for name, each in conversions.items() if each.is_exact}:
        [counts] = rows.selectExpr(*(f"count_if(NOT ({each.is_exact}))" for each in narrowed.values())).collect()
        for (name, conversion), count in zip(narrowed.items(), counts, strict=True):
            if count:
                yield f"{name} has {counted(count, 'value')} that {conversion.type} cannot hold exactly"


def rewrite(session: IsolatedSession, rows: DataFrame, table: TableDefinition, retypes: Sequence[Retype]) -> None:
    fields, values = with_types(table.fields, retypes), []
    for name, (value, _, is_exact) in _conversions(table, fields).items():
        if is_exact:  # A writer that takes no lock may have added a row since they were counted.
            value = f"if({is_exact}, {value}, raise_error({literal(f'{name} does not fit')}))"
        # Spark pads a `char` as it reads, and Delta stores none.
        values.append(f"{f'rtrim({value})' if name in table.char_lengths else value} AS {identifier(name)}")
    # Spark 3.5 otherwise refuses to write the dates before 1582 that it has just read.
    session.configure({f"spark.sql.parquet.{kind}RebaseModeInWrite": "CORRECTED" for kind in ("datetime", "int96")})
    redefine(session, table, {"schemaString": _schema_string(fields)}, rows.selectExpr(*values))


def rename(session: IsolatedSession, table: TableDefinition, former: str, name: str) -> None:
    """The table has column mapping, so its files need no change."""

    def renamed(sql: str) -> str:
        return with_columns_renamed(sql, {former.lower(): identifier(name)})

    fields = deepcopy(table.fields)
    for field in fields:
        field["name"] = name if field["name"] == former else field["name"]
        if _GENERATED in field["metadata"]:
            field["metadata"][_GENERATED] = renamed(field["metadata"][_GENERATED])
    naming = ("delta.constraints.", "delta.dataSkippingStatsColumns")
    metadata = {
        "schemaString": _schema_string(fields),
        "partitionColumns": [name if each == former else each for each in table.partition_columns],
        "configuration": {key: renamed(v) if key.startswith(naming) else v for key, v in table.properties.items()},
    }
    redefine(session, table, metadata)


def _conversions(table: TableDefinition, fields: Fields) -> dict[str, Conversion]:
    wanted = {field["name"]: type_from_spark(field["type"]) for field in fields}
    columns = table.schema.columns.items()
    return {name: Converter().convert(identifier(name), given, wanted[name], name) for name, given in columns}


def _schema_string(fields: Fields) -> str:
    return json.dumps({"type": "struct", "fields": fields}, separators=(",", ":"))
