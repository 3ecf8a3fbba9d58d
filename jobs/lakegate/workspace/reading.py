"""The first pass: from an item's code to what it reads and writes. Bad input never raises; it ends as unresolved."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.workspace.limits import MAX_FILE_LENGTH
from lakegate.workspace.model import Arguments, Code, Place
from lakegate.workspace.notebooks import Notebook
from lakegate.workspace.python.interpreter import FindModule, FindNotebook, Interpreter, whole_file
from lakegate.workspace.python.libraries.standard import ARGV
from lakegate.workspace.session import Session
from lakegate.workspace.sql.scripts import run_script
from lakegate.workspace.sql.splitting import Dialect
from lakegate.workspace.values import Items


def read_notebook(
    notebook: Notebook,
    arguments: Arguments | None = None,
    *,
    find_notebook: FindNotebook | None = None,
    find_module: FindModule | None = None,
    more_arguments: bool = False,
) -> Code:
    """`arguments` override the parameter cell, as a pipeline's do. With `more_arguments`, the others are unknown.

    `find_notebook(name)` gives the notebook that `%run name` means. For `find_module`, see `read_python`.
    """
    interpreter = Interpreter(Session(), find_notebook, find_module)
    interpreter.run_notebook(notebook, arguments or {}, more_arguments)
    interpreter.variables.clear()  # Its functions refer back to it, and would keep their syntax trees alive.
    return replace(interpreter.session.code(), lakehouse=interpreter.configured or notebook.lakehouse)


def read_python(
    file: str, text: str, *, argv: Sequence[str] | None = None, find_module: FindModule | None = None
) -> Code:
    """A program such as a Spark job's main file. `argv` is its command line, without the program.

    `find_module("a.b")` gives the file and text of the module that `import a.b` means, if it is in the repository.
    """
    interpreter = Interpreter(session := Session(), None, find_module)
    if argv is not None:
        session.settings[ARGV] = Items([file, *argv])
    interpreter.run_file(file, text, interpreter.variables)
    return session.code()


def read_sql(file: str, text: str, dialect: Dialect, *, line: int = 1) -> Code:
    """A script that begins at `line` of `file`. A procedure's body counts as its own. `HOLE` marks unknown text."""
    session = Session()
    if len(text) > MAX_FILE_LENGTH:
        session.unresolved(Place(file, line), f"the file is longer than {MAX_FILE_LENGTH:,} characters")
    else:
        run_script(session, whole_file(file, text, line), dialect, is_top=True)
    return session.code()
