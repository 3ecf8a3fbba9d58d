"""Runs the T-SQL of docs/evidence.md with deltalake."""

import re
from pathlib import Path

import sqlglot
from deltalake import DeltaTable, QueryBuilder

from lakegate.evidence.tables import DispositionRow, PublicationRow

DOCS = Path(__file__).parents[2] / "docs"


def manual_queries():
    return re.findall(r"```sql\n(.*?)```", (DOCS / "evidence.md").read_text("utf-8"), re.DOTALL)


def query_result(recorder, query):
    """Where a table does not exist yet, it uses the line that the manual gives for that."""
    engine, page = QueryBuilder(), (DOCS / "evidence.md").read_text("utf-8")
    for table in recorder.root.glob("Tables/lakegate_*"):
        engine.register(table.name, DeltaTable(table))
    for name, table in (("ledger", PublicationRow), ("dispositions", DispositionRow)):
        if not recorder.path(table.TABLE).exists():
            usual, otherwise = re.findall(rf"^{name} AS .*", page, re.MULTILINE)
            query = query.replace(usual, otherwise)
    [translated] = sqlglot.transpile(query, read="tsql", write="postgres")
    return [tuple(row.values()) for row in engine.execute(translated).read_all().to_struct_array().to_pylist()]
