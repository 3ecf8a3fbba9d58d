"""Static analysis of Fabric items: the tables and columns that they read and write, found without running them.

There are two passes. The first (`read_notebook`, `read_python`, `read_sql`) interprets an item's code without knowing
any table's columns, and gives a `CodeSummary`. The second (`ColumnTracer`) is cheap, and infers schemas once the caller
can supply those of the tables read. So an item is parsed once, however often its upstream tables change.
"""

from lakegate.scanner.code_reader import read_notebook, read_python, read_sql
from lakegate.scanner.columns.tracer import ColumnTracer
from lakegate.scanner.model import UNKNOWN, SourceLine, TableRef, TableWrite, Unresolved, WriteKind
from lakegate.scanner.names import HOLE
from lakegate.scanner.notebooks import Notebook, parse_notebook
from lakegate.scanner.schemas import ColumnRemoval, KnownColumn, KnownSchema

__all__ = [
    "HOLE",
    "UNKNOWN",
    "ColumnRemoval",
    "ColumnTracer",
    "KnownColumn",
    "KnownSchema",
    "Notebook",
    "SourceLine",
    "TableRef",
    "TableWrite",
    "Unresolved",
    "WriteKind",
    "parse_notebook",
    "read_notebook",
    "read_python",
    "read_sql",
]
