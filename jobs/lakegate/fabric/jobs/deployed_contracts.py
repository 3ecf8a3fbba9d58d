"""Finds the deployed contracts from a notebook that has Lakegate's Environment attached."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegate.contracts import Metadata
from lakegate.errors import LakegateError
from lakegate.fabric.job_spec import JobSpec
from lakegate.fabric.jobs.spark_files import SparkFiles

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

DEPLOYMENT_PROPERTY = "spark.lakegate.deployment"
"""The URL of the deployed job spec. It never changes, so new contracts need no publish of the Environment."""
NOT_DEPLOYED = (
    "This Spark session has no deployed contracts. Attach the Environment that `lakegate deploy` made, "
    "or name the contracts yourself."
)


def deployment_url(spark: SparkSession) -> str | None:
    return spark.conf.get(DEPLOYMENT_PROPERTY, None)


def deployed_contracts(spark: SparkSession | None = None) -> tuple[Metadata, str | None]:
    """The deployed contracts, and the name of the environment that they were deployed for."""
    from pyspark.sql import SparkSession

    spark = spark or SparkSession.active()
    if not (url := deployment_url(spark)):
        raise LakegateError(NOT_DEPLOYED)
    files = SparkFiles(spark)
    spec = JobSpec.read(files, url)
    return spec.metadata(files), spec.env
