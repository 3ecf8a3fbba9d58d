import os
import sys

import pytest

from lakegate.lakehouse.local_spark import local_spark
from tests.support.sandbox import Sandbox

os.environ["GX_ANALYTICS_ENABLED"] = "false"
_JVM = "-XX:+UseParallelGC -XX:ReservedCodeCacheSize=512m -Xms2g"
if sys.platform == "linux":
    # Hadoop starts a chmod for each file that it writes.
    _JVM += " -XX:+UseTransparentHugePages -Djdk.lang.Process.launchMechanism=VFORK"


def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One Spark for all tests. Code generation and adaptive execution are on by default, as they are for users."""
    session = local_spark(
        {
            "spark.master": "local[2]",
            "spark.driver.memory": "4g",
            "spark.driver.extraJavaOptions": _JVM,
            # The default starts some ten processes for each commit. Tests with a Spark of their own still use it.
            "spark.delta.logStore.file.impl": "io.delta.storage.LocalLogStore",
            "spark.sql.codegen.cache.maxEntries": "5000",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
    )
    yield session
    session.stop()


@pytest.fixture(scope="module", autouse=True)
def _forget_tables():
    """Delta keeps the state of every table that it has opened for an hour, and a few hundred fill the driver."""
    yield
    if (pyspark := sys.modules.get("pyspark")) and (context := pyspark.SparkContext._active_spark_context):
        getattr(context._jvm, "org.apache.spark.sql.delta.DeltaLog").clearCache()


@pytest.fixture
def sandbox(spark, tmp_path):
    return Sandbox(spark, tmp_path)
