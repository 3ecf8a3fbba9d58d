"""Fabric items as the files that git holds, from a few words each."""

import json
import uuid

CELL = "# CELL ********************"


def logical_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def platform(name, kind):
    described = {"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": logical_id(name)}}
    return {f"{name}.{kind}/.platform": json.dumps(described)}


def notebook(name, code, lakehouse=None):
    """`---` divides the cells. The first line of code is line 2, or line 4 with a lakehouse."""
    markers = {"---": CELL, "--- parameters": "# PARAMETERS CELL ********************"}
    lines = [markers.get(line, line) for line in code.split("\n")]
    header = {"dependencies": {"lakehouse": {"default_lakehouse_name": lakehouse}}}
    top = f"# METADATA ********************\n# META {json.dumps(header)}\n" if lakehouse else ""
    return platform(name, "Notebook") | {f"{name}.Notebook/notebook-content.py": top + "\n".join([CELL, *lines, ""])}


def pipeline(name, *activities, **properties):
    content = json.dumps({"properties": {"activities": activities, **properties}}, indent=2)
    return platform(name, "DataPipeline") | {f"{name}.DataPipeline/pipeline-content.json": content}


def eventstream(name, lakehouse, table, schema=""):
    into = {"itemId": logical_id(lakehouse), "schema": schema, "deltaTable": table}
    destinations = [
        {"type": "Eventhouse", "properties": {"tableName": "kql"}},
        {"type": "Lakehouse", "properties": into},
    ]
    content = json.dumps({"sources": [], "destinations": destinations}, indent=2)
    return platform(name, "Eventstream") | {f"{name}.Eventstream/eventstream.json": content}


def activity(kind, **settings):
    return {"name": "Step", "type": kind, "typeProperties": settings}


def run_notebook(name, **parameters):
    given = {key: {"value": value, "type": "string"} for key, value in parameters.items()}
    return activity("TridentNotebook", notebookId=logical_id(name), parameters=given)


def link(store, kind="Lakehouse"):
    return {"name": store, "properties": {"type": kind, "typeProperties": {"artifactId": logical_id(store)}}}


def dataset(store, table, schema=None, kind="Lakehouse", key="linkedService"):
    return {"datasetSettings": {key: link(store, kind), "typeProperties": {"schema": schema, "table": table}}}


def expression(text):
    return {"value": text, "type": "Expression"}
