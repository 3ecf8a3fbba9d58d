"""What people see when Spark cannot start. Each case needs a process of its own."""

import os
import subprocess
import sys

import pytest

from lakegate.lakehouse.local_spark import _defaults_beside


@pytest.fixture
def check(tmp_path):
    (tmp_path / "table_registry.yml").write_text("t: {min_rows: 1}")

    def error_of(prelude="", **variables):
        program = f"{prelude}\nfrom lakegate.cli import main; main()"
        command = [sys.executable, "-c", program, "check", "--contracts", tmp_path, "--lakehouse", tmp_path]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == (3, "")
        _, error = done.stderr.splitlines()
        return error

    return error_of


def test_no_java(check, tmp_path):
    assert "Spark needs Java, and there is none in JAVA_HOME" in check(JAVA_HOME=str(tmp_path))


def test_a_java_that_spark_does_not_run_on(check, tmp_path):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text("#!/bin/sh\necho 'openjdk version \"25.0.1\"' >&2\nexit 1\n")
    java.chmod(0o755)
    assert "does not run on Java 25. Install Java" in check(JAVA_HOME=str(tmp_path))


def test_no_extra(check):
    assert 'pip install "lakegate[local]"' in check("import sys; sys.modules['pyspark'] = None")


@pytest.mark.spark
def test_unreachable_jars(check, tmp_path):
    settings = tmp_path / "ivy.xml"
    settings.write_text(
        '<ivysettings><settings defaultResolver="empty"/><resolvers>'
        f'<ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}"/></resolvers></ivysettings>'
    )
    own = f"--conf spark.jars.ivySettings={settings} --conf spark.jars.ivy={tmp_path}/ivy pyspark-shell"
    assert "could not download io.delta:delta-spark_" in check(PYSPARK_SUBMIT_ARGS=own)


@pytest.mark.parametrize(
    "own", ["--master local[1] --driver-memory 1g", "spark.master local[1]\nspark.driver.memory 1g"]
)
def test_a_users_own_master_and_memory_win(own):
    assert _defaults_beside("").keys() - _defaults_beside(own).keys() == {"spark.master", "spark.driver.memory"}
