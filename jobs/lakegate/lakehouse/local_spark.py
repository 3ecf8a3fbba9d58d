"""Spark with Delta on this machine, for the command line and for tests."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from lakegate.errors import LakegateError, require_extra
from lakegate.wording import listed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_JAVA_FOR_SPARK = {"3": (8, 11, 17), "4": (17, 21)}
_DEFAULTS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.jars.ivySettings": str(Path(__file__).with_name("ivysettings.xml")),
    "spark.master": "local[*]",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
    "spark.databricks.delta.snapshotPartitions": "1",
}
_FLAGS = {"spark.master": "--master", "spark.driver.memory": "--driver-memory"}


class SparkUnavailable(LakegateError):
    pass


def local_spark(settings: Mapping[str, str] = {}) -> SparkSession:
    """The running session, or a new and quiet one. `PYSPARK_SUBMIT_ARGS` and `spark-defaults.conf` win over ours."""
    for module in ("pyspark", "delta"):
        require_extra("local", module, "Running Spark outside Fabric")
    from delta import configure_spark_with_delta_pip
    from pyspark import __version__ as spark_version
    from pyspark.sql import SparkSession

    if running := SparkSession.getActiveSession():
        return running
    java = _find_java(spark_version)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    own_settings = _users_settings()
    builder = SparkSession.builder.appName("lakegate")
    for key, value in _defaults_beside(own_settings).items():
        builder = builder.config(key, value)
    builder = builder.config(map=dict(settings))
    if "delta-spark" not in own_settings:
        builder = configure_spark_with_delta_pip(builder)

    # The JVM inherits this file as its output. It has no name, as Spark's messages can quote data.
    with tempfile.TemporaryFile() as log:
        try:
            with _output_to(log):
                spark = builder.getOrCreate()
        except Exception:
            log.seek(0)
            raise SparkUnavailable(_why_not(log.read().decode(errors="replace"), java, spark_version)) from None
    return spark


def _find_java(spark_version: str) -> str:
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=str(Path(home, "bin")) if home else None):
        return java
    place = f"in JAVA_HOME ({home})" if home else "on the PATH"
    raise SparkUnavailable(f"Spark needs Java, and there is none {place}. {_java_advice(spark_version)}")


def _java_advice(spark_version: str) -> str:
    return f"Install Java {listed(map(str, _JAVA_FOR_SPARK[spark_version[0]]), 'or')}, and point JAVA_HOME at it."


def _defaults_beside(own_settings: str) -> dict[str, str]:
    return {
        key: value
        for key, value in _DEFAULTS.items()
        if key not in own_settings and _FLAGS.get(key, key) not in own_settings
    }


def _users_settings() -> str:
    folder = os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", ""), "conf")
    defaults = Path(folder, "spark-defaults.conf")
    written = re.sub(r"(?m)^\s*#.*", "", defaults.read_text(errors="replace")) if defaults.is_file() else ""
    return f"{os.environ.get('PYSPARK_SUBMIT_ARGS', '')}\n{written}"


@contextmanager
def _output_to(file: IO[bytes]) -> Iterator[None]:
    sys.stdout.flush()
    sys.stderr.flush()
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        for descriptor in originals:
            os.dup2(file.fileno(), descriptor)
        yield
    finally:
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


def _why_not(log: str, java: str, spark_version: str) -> str:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version and int(version[1]) not in _JAVA_FOR_SPARK[spark_version[0]]:
        return f"Spark {spark_version} does not run on Java {version[1]}. {_java_advice(spark_version)}"
    if missing := re.search(r"(?:unresolved dependency|download failed): ([^#\s]+)#([^;\s]+);([^:!\s]+)", log):
        return (
            f"Spark could not download {':'.join(missing.groups())} from Maven Central. Connect once, or name a "
            'mirror with PYSPARK_SUBMIT_ARGS="--conf spark.jars.ivySettings=FILE pyspark-shell".'
        )
    cause = re.search(r".*(Exception|Error).*", log)
    return f"Spark did not start: {(cause[0] if cause else log).strip()[-400:]}"
