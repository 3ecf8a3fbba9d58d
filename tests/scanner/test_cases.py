"""Runs tests/cases/notebooks/, where each case is named code and what reading it must give.

The code is `python` (cells divided by `---`), `sql`, `tsql`, or a whole `file` with its `path`. It may have
`arguments`, `argv`, the `notebooks` and `modules` that it includes, its `configuration` files by name, the
`variables` of each library, and the closed schemas of the `tables` it reads.
`reads`, `writes` and `unresolved` must be complete, and default to none, except in a case about columns. A name may
end in `@line`. A schema is written `a int, b`, with `...` last if it is open.
"""

import re
from pathlib import Path

import pytest
import yaml

from lakegate.contracts.datatypes import parse_type
from lakegate.scanner import (
    UNKNOWN,
    ColumnTracer,
    KnownColumn,
    KnownSchema,
    parse_notebook,
    read_notebook,
    read_python,
    read_sql,
)

FILES = sorted((Path(__file__).parents[1] / "cases/notebooks").glob("*.yml"))
CASES = {f"{path.stem}: {name}": case for path in FILES for name, case in yaml.safe_load(path.read_bytes()).items()}
GIVEN = {"python", "sql", "tsql", "job", "file", "path", "arguments", "argv", "notebooks", "modules", "tables"}
GIVEN |= {"configuration", "variables"}
MARKERS = {"---": "# CELL ********************", "--- parameters": "# PARAMETERS CELL ********************"}


def notebook_of(name, cells):
    return parse_notebook(name, "\n".join(MARKERS.get(line, line) for line in cells.split("\n")))


def read(case):
    if dialect := next((key for key in ("sql", "tsql") if key in case), None):
        return read_sql("main", case[dialect], "spark" if dialect == "sql" else dialect)
    if "job" in case:
        modules = {name: (f"{name}.py", text) for name, text in case.get("modules", {}).items()}
        return read_python("main", case["job"], argv=case.get("argv"), find_module=modules.get)
    main = parse_notebook(case["path"], case["file"]) if "file" in case else notebook_of("main", case["python"])
    others = {name: notebook_of(name, cells) for name, cells in case.get("notebooks", {}).items()} | {"main": main}
    arguments = {name: UNKNOWN if value == "?" else value for name, value in case.get("arguments", {}).items()}
    files, libraries = case.get("configuration", {}), case.get("variables", {})
    return read_notebook(
        main,
        arguments,
        find_notebook=others.get,
        find_file=lambda path: files.get(path.rpartition("/")[2]),
        find_variables=libraries.get,
    )


def schema_from(text):
    columns = (item.strip().partition(" ") for item in re.split(r",(?![^(]*\))", text))
    return KnownSchema(
        tuple(KnownColumn(name, parse_type(kind) if kind else None) for name, _, kind in columns), closed=True
    )


def spelled(schema):
    columns = [f"{column.name} {column.type or ''}".strip() for column in schema.columns]
    return ", ".join(columns + ["..."] * (not schema.closed))


def placed(pairs, expected):
    """With lines if the case gives them, and the file too where it is not the item's own."""
    has_lines = any("@" in name for name in expected)
    where = lambda at: f"@{at.line}" if at.file.startswith(("main", "notebook-")) else f"@{at}"  # noqa: E731
    return sorted({f"{name}{where(at) if has_lines else ''}" for name, at in pairs})


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    code = read(case)
    tables = {name: schema_from(text) for name, text in case.get("tables", {}).items()}
    tracer = ColumnTracer(lambda read: tables.get(str(read.name), KnownSchema()))
    needs = tracer.needs(code)
    by_table = {str(write.name): write for write in code.writes}
    found = {
        "reads": placed(((read.name, read.at) for read in code.reads), case.get("reads", ())),
        "writes": placed(((write.name, write.at) for write in code.writes), case.get("writes", ())),
        "optional": sorted({str(read.name) for read in code.optional_reads}),
        "foreign": [call.reason.split()[0] for call in code.foreign_calls],
        "turned off": sorted({str(write.name) for write in code.writes if not write.certain}),
        "kinds": [write.kind.value for write in code.writes],
        "arguments given": [dict(write.arguments) for write in code.writes],
        "control columns": [sorted(write.control_columns) for write in code.writes],
        "sources": {name: sorted({str(read.name) for read in write.sources}) for name, write in by_table.items()},
        "columns": {name: spelled(tracer.written(write)) for name, write in by_table.items()},
        "removed": [f"{gone.name}@{gone.at.line}" for write in code.writes for gone in tracer.written(write).removed],
        "needs": sorted(
            {
                f"{required.reads[0].name}.{required.column}"
                for required in needs
                if required.certain and not required.reads[1:]
            }
        ),
        "missing": placed(
            ((required.column, required.at) for required in needs if required.missing and required.certain),
            case.get("missing", ()),
        ),
        "starts": [
            {start.notebook: {k: "?" if v is UNKNOWN else v for k, v in start.arguments.items()}}
            for start in code.starts
        ],
        "executions": [str(execution.procedure) for execution in code.executions],
        "includes": [include.file for include in code.includes],
        "lakehouse": code.lakehouse and code.lakehouse.name,
    }
    assert case.keys() <= found.keys() | GIVEN | {"unresolved"}
    is_about_columns = bool({"columns", "needs", "missing"} & case.keys())
    expected = ({"missing": []} if is_about_columns else {"reads": [], "writes": []}) | case
    for key in found.keys() & expected.keys():
        is_unordered = key in ("reads", "writes", "needs", "missing")
        assert found[key] == (sorted(expected[key]) if is_unordered else expected[key]), key
    reasons = [f"{item.at.line}: {item.reason}" for item in code.unresolved]
    assert len(reasons) == len(case.get("unresolved", ())), reasons
    for reason, wanted in zip(reasons, case.get("unresolved", ()), strict=True):
        assert wanted in reason


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/scan.md").read_text(encoding="utf-8")
    code = read({"python": re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0]})
    tracer = ColumnTracer(lambda _: KnownSchema())
    assert [str(read.name) for read in code.reads] == ["silver.tides", "silver.buoys"]
    written = {str(write.name): spelled(tracer.written(write)) for write in code.writes}
    assert written == {"gold.tides": "port, due", "gold.buoys": "port, due"}
