"""Spark must agree with what is claimed of a generated chain: columns, types, missing columns, and lineage."""

import json
import os
import re
from collections import Counter

import pytest
from pyspark.errors import AnalysisException

from lakegate.contracts.datatypes import type_from_spark
from lakegate.graphs import reachable
from lakegate.scanner import ColumnTracer, KnownColumn, KnownSchema, read_python
from lakegate.scanner.columns.lineage import ReadColumn, Untraced, parts_of
from tests.scanner.chains import TABLES, Chains

pytestmark = pytest.mark.slow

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


def lineage_in_spark(frame):
    """The names of the table columns behind each column, from the analysed plan. None if an alias does not tell all."""
    text = frame._jdf.queryExecution().analyzed().toJSON()
    if re.search(r'logical\.(Union|Intersect|Except|Generate|Expand|WithCTE)"|Pivot', text):
        return None
    plan, inputs, names = json.loads(text), {}, {}
    for tree in (each for node in plan for value in node.values() if isinstance(value, list) for each in value):
        for index, node in enumerate(tree if isinstance(tree, list) else ()):
            if node.get("class", "").endswith((".Alias", ".AttributeReference")):
                names[node["exprId"]["id"]] = node["name"].lower()
            if node.get("class", "").endswith(".Alias"):
                end = index + 1
                while sum(each["num-children"] for each in tree[index:end]) >= end - index:
                    end += 1
                below = {each["exprId"]["id"] for each in tree[index + 1 : end] if "exprId" in each}
                inputs.setdefault(node["exprId"]["id"], set()).update(below)
    output = frame._jdf.queryExecution().analyzed().output()
    ids = (output.apply(index).exprId().id() for index in range(output.size()))
    return [{names[n] for n in reachable([each], lambda n: inputs.get(n, ())) if n not in inputs} for each in ids]


def lineage_faults(lines, frame, schemas, seen):
    code = read_python("chain.py", "\n".join([*lines, "df.write.saveAsTable('result')"]))
    tracer = ColumnTracer(lambda read: schemas[read.name.table])
    keys = [name.lower() for name in frame.columns]
    for key, actual in zip(keys, lineage_in_spark(frame) or (), strict=False):
        parts = parts_of(tracer.lineage.of_column(code.writes[0].relation, key))
        is_known = keys.count(key) == 1 and tracer.written(code.writes[0]).column(key)
        if is_known and not any(isinstance(each, Untraced) for each in parts):
            seen["traced"] += 1
            if (claimed := {each.column.lower() for each in parts if isinstance(each, ReadColumn)}) != actual:
                yield "\n".join([f"{key} comes from {actual}, not {claimed}", *lines])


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
        for number in range(STEPS):
            if number == 2:  # Longer chains often have a union or a generator, whose lineage is not compared.
                wrong += lineage_faults(lines, variables["df"], schemas, seen)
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
        wrong += lineage_faults(lines, variables["df"], schemas, seen)
    return wrong, seen


def test_every_inferred_column_and_type_agrees_with_spark(trial):
    wrong, seen = trial
    assert not wrong, "\n\n".join(wrong)
    # Claiming nothing would also never be wrong.
    assert seen["typed"] > seen["steps"], seen
    assert seen["caught"] > CHAINS / 10, seen
    assert seen["traced"] > CHAINS / 2, seen


def test_most_schemas_are_closed(trial):
    _, seen = trial
    assert seen["closed"] > seen["steps"] * 0.7, seen
