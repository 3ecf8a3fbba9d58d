"""The first pass, which finds what an item's code reads and writes. Bad input is reported as unresolved, not raised."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.scanner.limits import MAX_FILE_LENGTH
from lakegate.scanner.model import Arguments, CodeSummary, SourceLine
from lakegate.scanner.notebooks import Notebook
from lakegate.scanner.python.interpreter import FindModule, FindNotebook, Interpreter, whole_file
from lakegate.scanner.python.libraries.standard import ARGV
from lakegate.scanner.session import FindFile, FindVariables, ScanSession
from lakegate.scanner.sql.scripts import run_script
from lakegate.scanner.sql.splitting import SqlDialect
from lakegate.scanner.values import ListValue


def read_notebook(
    notebook: Notebook,
    arguments: Arguments | None = None,
    *,
    find_notebook: FindNotebook | None = None,
    find_module: FindModule | None = None,
    find_file: FindFile | None = None,
    find_variables: FindVariables | None = None,
    more_arguments: bool = False,
) -> CodeSummary:
    """`arguments` override the parameter cell, as a pipeline's do. With `more_arguments`, the others are unknown.

    `find_notebook(name)` gives the notebook that `%run name` means. For `find_module`, see `read_python`.
    """
    interpreter = Interpreter(ScanSession(find_file, find_variables), find_notebook, find_module)
    interpreter.run_notebook(notebook, arguments or {}, more_arguments)
    interpreter.variables.clear()  # Its functions refer back to it, and would keep their syntax trees alive.
    return replace(interpreter.session.code(), lakehouse=interpreter.configured or notebook.lakehouse)


def read_python(
    file: str,
    text: str,
    *,
    argv: Sequence[str] | None = None,
    find_module: FindModule | None = None,
    find_file: FindFile | None = None,
) -> CodeSummary:
    """Reads a program such as a Spark job's main file. `argv` is its command line, without the program.

    `find_module("a.b")` gives the file and text of the module that `import a.b` means, if it is in the repository.
    """
    interpreter = Interpreter(session := ScanSession(find_file), None, find_module)
    if argv is not None:
        session.settings[ARGV] = ListValue([file, *argv])
    interpreter.run_file(file, text, interpreter.variables)
    return session.code()


def read_sql(file: str, text: str, dialect: SqlDialect, *, line: int = 1) -> CodeSummary:
    """Reads a script that begins at `line` of `file`, with the bodies of its procedures. `HOLE` marks unknown text."""
    session = ScanSession()
    if len(text) > MAX_FILE_LENGTH:
        session.unresolved(SourceLine(file, line), f"the file is longer than {MAX_FILE_LENGTH:,} characters")
    else:
        run_script(session, whole_file(file, text, line), dialect, is_top=True)
    return session.code()
