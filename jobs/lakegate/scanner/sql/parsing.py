"""Parses one statement with sqlglot, and locates its names in the file."""

from functools import lru_cache

import sqlglot
from msgspec import Struct
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.types import spelled_type
from lakegate.scanner.located_text import LocatedText
from lakegate.scanner.model import DEFAULT_SCHEMA, SourceLine
from lakegate.scanner.sql.splitting import SqlDialect

_DIALECTS = {name: sqlglot.Dialect.get_or_raise(name) for name in ("spark", "tsql")}
_COMMON_TYPES = {
    **{name: name.lower() for name in ("BIGINT", "INT", "SMALLINT", "DATE", "BOOLEAN")},
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), "string"),
}
_PLAIN_TYPES = {
    "spark": _COMMON_TYPES | {"TINYINT": "tinyint", "DOUBLE": "double", "FLOAT": "float", "TIMESTAMPTZ": "timestamp"},
    "tsql": _COMMON_TYPES
    | {"BIT": "boolean", "DATETIME2": "timestamp", "DOUBLE": "double", "NVARCHAR": "string", "VARBINARY": "binary"},
}


class StatementPosition(Struct, frozen=True):
    """Where a statement stands in its script."""

    script: LocatedText
    dialect: SqlDialect
    lines_before: int = 0

    @property
    def start(self) -> SourceLine:
        return self.script.locate(self.lines_before)

    def locate(self, node: exp.Expr) -> SourceLine:
        """Returns the location of the first name in `node`."""
        first: object = node
        while isinstance(first, exp.Expr) and not isinstance(first, exp.Identifier):
            first = first.args.get("this")
        line = first.meta.get("line", 1) if isinstance(first, exp.Identifier) else 1
        return self.script.locate(self.lines_before + line - 1)


@lru_cache(maxsize=16)  # For loops. Keeping more trees costs more in garbage collection than it saves.
def parse_statement(sql: str, dialect: SqlDialect) -> exp.Expr | None:
    try:
        trees = _DIALECTS[dialect].parse(sql)
    # On odd input its builders of functions also fail with Python's own errors.
    except (SqlglotError, RecursionError, LookupError, AttributeError, TypeError, ValueError):
        return None
    return trees[0] if len(trees) == 1 and not isinstance(trees[0], exp.Command) else None


def table_parts(table: exp.Expr) -> list[str]:
    """T-SQL's temporary tables and table variables keep their mark."""
    this = table.args.get("this")
    if isinstance(this, exp.Parameter):
        return [f"@{this.name}"]
    if isinstance(this, exp.Identifier) and (this.args.get("temporary") or this.args.get("global_")):
        return [f"#{this.name}"]
    if table.args.get("catalog") and not table.args.get("db"):  # T-SQL's `harbour..trips`.
        return [table.text("catalog"), DEFAULT_SCHEMA, table.name]
    return [part.name for part in table.parts] if isinstance(table, exp.Table) else [table.name]


def data_type(node: exp.Expr | None, dialect: SqlDialect) -> DataType | None:
    """Returns the type that a column of this SQL type would have in a Delta table."""
    if not isinstance(node, exp.DataType):
        return None
    name = getattr(node.this, "name", "")
    if name == "DECIMAL" and (node.expressions or dialect == "spark"):
        sizes = ",".join(size.name for size in node.expressions)
        return spelled_type(f"decimal({sizes})" if sizes else "decimal")
    if name in ("ARRAY", "MAP", "STRUCT", "TIMESTAMPNTZ", "BINARY") and dialect == "spark":
        return spelled_type(node.sql("spark"))
    plain = _PLAIN_TYPES[dialect].get(name)
    return DataType(plain) if plain else None
