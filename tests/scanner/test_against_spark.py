"""Whatever is claimed of a generated chain, Spark must agree: its columns, their types, and which are missing."""

import os
from collections import Counter

import pytest
from pyspark.errors import AnalysisException

from lakegate.contracts.datatypes import type_from_spark
from lakegate.scanner import ColumnTracer, KnownColumn, KnownSchema, read_python
from tests.scanner.chains import TABLES, Chains

CHAINS = int(os.environ.get("LAKEGATE_TEST_CHAINS", "80"))
STEPS = 6


def schema_of(frame):
    fields = frame.schema.jsonValue()["fields"]
    return KnownSchema(
        tuple(KnownColumn(field["name"], type_from_spark(field["type"])) for field in fields), closed=True
    )


def traced(lines, schemas):
    code = read_python("chain.py", "\n".join([*lines, "df.write.saveAsTable('result')"]))
    assert not code.unresolved, lines
    tracer = ColumnTracer(lambda read: schemas.get(read.name.table, KnownSchema()))
    return tracer.written(code.writes[0]), [
        required.column for required in tracer.needs(code) if required.missing and required.certain
    ]


def disagreement(claimed, actual):
    if claimed.closed and [column.name for column in claimed.columns] != [column.name for column in actual.columns]:
        return "names"
    for column in claimed.columns:
        types = [other.type for other in actual.columns if other.name.lower() == column.name.lower()]
        if not types or (column.type and column.type not in types):
            return column.name
    return None


@pytest.fixture(scope="module")
def trial(spark):
    """The chains that Spark contradicts, and counts of what was claimed."""
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.enabled", "false")  # As in Fabric.
    for name, columns in TABLES.items():
        session.createDataFrame([], columns).createOrReplaceTempView(name)
    schemas = {name: schema_of(session.table(name)) for name in TABLES}
    seen, wrong = Counter(), []
    for seed in range(CHAINS):
        variables = {"spark": session}
        chains = Chains(seed, lambda frame, variables=variables: variables[frame].columns or ["id"])
        lines = [chains.start()]
        exec(lines[0], variables)
        for _ in range(STEPS):
            step = chains.step()
            try:
                exec(step, variables)
            except AnalysisException:
                seen["caught"] += bool(traced([*lines, step], schemas)[1])
                continue
            lines.append(step)
            actual = schema_of(variables["df"])
            for known in (schemas, {"ferries": schemas["ferries"]}, {}):
                claimed, missing = traced(lines, known)
                if fault := disagreement(claimed, actual) or missing:
                    given = variables["df"].schema.simpleString()
                    wrong.append("\n".join([f"{fault}, knowing {list(known)}, in {given}", *lines]))
                    break
                seen["closed"] += claimed.closed and known is schemas
                seen["typed"] += sum(bool(column.type) for column in claimed.columns) * (known is schemas)
            seen["steps"] += 1
            if fault:
                break
    return wrong, seen


def test_every_inferred_column_and_type_agrees_with_spark(trial):
    wrong, seen = trial
    assert not wrong, "\n\n".join(wrong)
    # Claiming nothing would also never be wrong.
    assert seen["typed"] > seen["steps"], seen
    assert seen["caught"] > CHAINS / 10, seen


def test_most_schemas_are_closed(trial):
    _, seen = trial
    assert seen["closed"] > seen["steps"] * 0.7, seen
