"""Runs the example's Fabric notebooks on local Spark, as they are."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from lakegate.lakehouse.quoting import identifier, literal

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CELL = re.compile(r"^# (?:PARAMETERS )?CELL \*{20}$(.*?)(?=^# [A-Z ]+ \*{20}$|\Z)", re.MULTILINE | re.DOTALL)
_SCHEMAS = ("bronze", "silver", "gold")


def run_notebook(spark: SparkSession, name: str) -> None:
    source = Path("notebooks", f"{name}.Notebook", "notebook-content.py")
    variables = {"spark": spark}
    for cell in _CELL.findall(source.read_text(encoding="utf-8")):
        code = re.sub(r"(?m)^# MAGIC ?", "", cell.strip())
        if code.startswith("%%sql"):
            spark.sql(code.removeprefix("%%sql"))
        else:
            exec(compile(code, source, "exec"), variables)


def attach_lakehouse(spark: SparkSession, tables: Path) -> None:
    """Fabric puts whatever is under a lakehouse's `Tables/` into Spark's catalog."""
    for schema in _SCHEMAS:
        spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema} LOCATION {literal(str(tables / schema))}")
        for log in (tables / schema).glob("*/_delta_log"):
            name = f"{schema}.{identifier(log.parent.name)}"
            spark.sql(f"CREATE TABLE IF NOT EXISTS {name} USING DELTA LOCATION {literal(str(log.parent))}")
