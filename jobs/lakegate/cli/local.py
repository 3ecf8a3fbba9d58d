"""Connecting from the command line, where Spark has to be started first."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from typing import TYPE_CHECKING

from lakegate.cli.output import progress
from lakegate.config.settings import Environment
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.evidence.access import located_environment
from lakegate.lakehouse.local_spark import local_spark

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from lakegate.lake import Lake


def connect_locally(metadata: Metadata, env: str | None, lakehouse: str | None) -> Lake:
    from lakegate.lake import Lake

    name, environment = local_environment(metadata, env, lakehouse)
    trigger = "ci" if os.environ.get("CI") or os.environ.get("TF_BUILD") else "cli"
    return Lake(start_spark(), metadata, environment, name, trigger)


def local_environment(metadata: Metadata, env: str | None, lakehouse: str | None) -> tuple[str | None, Environment]:
    name, environment = located_environment(metadata, env, lakehouse)
    if any(location.workspace for location in environment.locations.values()):
        raise UsageError(f"The tables of {name} are in Fabric, which Spark on this machine cannot reach. Add --fabric.")
    return name, environment


def start_spark() -> SparkSession:
    progress("Starting Spark (the first start also downloads Delta)...")
    # Spark creates a folder for its catalog, by default in the working directory. No table of ours goes there.
    warehouse = tempfile.mkdtemp(prefix="lakegate-")
    atexit.register(shutil.rmtree, warehouse, ignore_errors=True)
    return local_spark({"spark.sql.warehouse.dir": warehouse})
