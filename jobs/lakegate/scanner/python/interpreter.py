"""Evaluates cells and modules in order, and follows `%run` and `import` into other files."""

import ast
import re
from collections.abc import Callable

from lakegate.contracts.names import MAX_NAME_LENGTH
from lakegate.scanner.limits import MAX_INCLUDE_DEPTH, MAX_ITEMS, LimitReached
from lakegate.scanner.located_text import LocatedText, located, typed_at
from lakegate.scanner.model import Arguments, DefaultLakehouse, Include, SourceLine
from lakegate.scanner.names import HOLE
from lakegate.scanner.notebooks import Cell, Notebook, default_lakehouse, json_object, plain_lines, within
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.control_flow import ControlFlowEvaluator
from lakegate.scanner.python.libraries import exported_by, library_path
from lakegate.scanner.python.libraries.configuration import referenced_variable
from lakegate.scanner.python.libraries.fabric import WarehouseConnection
from lakegate.scanner.python.libraries.plain_data import from_plain
from lakegate.scanner.python.objects import STAR_IMPORTS, Instance, Scope
from lakegate.scanner.python.parsing import RUN_MAGIC, SQL_MAGIC, ParsedCell, parse_python
from lakegate.scanner.session import ScanSession
from lakegate.scanner.sql.scripts import run_script
from lakegate.scanner.values import UNKNOWN_VALUE, DictValue, LibraryName, Value

FindNotebook = Callable[[str], Notebook | None]
FindModule = Callable[[str], tuple[str, str] | None]
_TSQL_OPTION = re.compile(r"""(?<!\S)-(artifact|type|bind|workspace)\s++("[^"]*+"|'[^']*+'|\S++)""")
_TSQL_OPTIONS = re.compile(rf"(?:\s*+(?:{_TSQL_OPTION.pattern}|-session))*")
_RUN_OPTIONS = re.compile(r"(?:--?[a-z]+\s+)*")


class _Magic(LibraryModel):
    def __init__(self, run: Callable[[Call], Value]) -> None:
        self._run = run

    def call(self, call: Call) -> Value:
        return self._run(call)


class Interpreter(ControlFlowEvaluator):
    def __init__(
        self, session: ScanSession, find_notebook: FindNotebook | None, find_module: FindModule | None
    ) -> None:
        super().__init__(session)
        magics = {RUN_MAGIC: _Magic(self._run_magic), SQL_MAGIC: _Magic(self._sql_magic)}
        self.variables = DictValue(magics, __name__="__main__")
        self.configured: DefaultLakehouse | None = None
        self._find_notebook = find_notebook
        self._find_module = find_module
        self._warehouse = WarehouseConnection(None, "")
        self._open: list[str] = []
        self._modules: dict[str, Instance | None] = {}

    def run_notebook(self, notebook: Notebook, arguments: Arguments, more_arguments: bool = False) -> None:
        if notebook.problem:
            self.session.unresolved(notebook.problem.at, notebook.problem.reason)
        given = {name: from_plain(value) for name, value in arguments.items()}
        self._set_parameters(given, are_defaults=False)
        self._open.append(notebook.file)
        if notebook.warehouse:
            self._warehouse = WarehouseConnection(notebook.warehouse, "")
        for cell in notebook.cells:
            self._run_cell(cell)
            if cell.is_parameters and cell.language == "python":
                self._override(cell.python, given, more_arguments)
        self._open.pop()

    def run_file(self, file: str, text: str, variables: DictValue) -> None:
        source = whole_file(file, text)
        self._open.append(file)
        self._run_python(parse_python(source), Scope(variables, source))
        self._open.pop()

    def _override(self, cell: ParsedCell, given: dict[str, Value], more_arguments: bool) -> None:
        targets = (t for line in cell.body for t in getattr(line, "targets", None) or [getattr(line, "target", None)])
        names = [target.id for target in targets if isinstance(target, ast.Name) and target.id in self.variables]
        # An empty default stands for a value that the caller must give.
        known = (name for name in names if not more_arguments and self.variables[name] not in ("", None))
        self._set_parameters(dict.fromkeys(names, UNKNOWN_VALUE) | {name: self.variables[name] for name in known}, True)
        self._set_parameters(given, are_defaults=False)

    def _set_parameters(self, values: dict[str, Value], are_defaults: bool) -> None:
        for name, value in values.items():
            self.flags.parameters[name] = are_defaults
            self.branches.store(self.variables, name, value)

    def _run_cell(self, cell: Cell) -> None:
        source = cell.source
        if cell.language == "python":
            self._run_python(cell.python, Scope(self.variables, source))
        elif cell.language == "spark":
            run_script(self.session, source, "spark", is_top=True)
        elif cell.language == "tsql":
            self._run_tsql(cell.options, source, is_top=True)
        elif cell.language == "configure":
            chosen = within(json_object(source), "defaultLakehouse")
            self.configured = default_lakehouse(*(self._setting(chosen.get(key)) for key in ("name", "id")))
        else:
            self.session.unresolved(source.locate(1), f"{cell.language} cells are not read")

    def _setting(self, value: object) -> object:
        """A value in `%%configure` may instead name a variable, or a parameter with its default."""
        if "variableName" in within(value):
            return referenced_variable(within(value)["variableName"], self.session)
        return within(value).get("defaultValue", value)

    def _run_python(self, parsed: ParsedCell, scope: Scope) -> None:
        if parsed.problem:
            self.session.unresolved(parsed.problem.at, parsed.problem.reason)
        for statement in parsed.body:
            self.branches.budget.renew()
            try:
                self.branches.budget.spend()
                self.evaluate(statement, scope)
                self.flags.note(statement, scope)
            except (LimitReached, RecursionError) as error:
                self.session.record_limit(scope.locate(statement.lineno), error)
                if self.branches.budget.is_spent:
                    return
                self._forget_stores(statement, scope)

    def _forget_stores(self, statement: ast.stmt, scope: Scope) -> None:
        """A statement that was cut short leaves its variables with values that a run would not."""
        for node in ast.walk(statement):
            is_stored = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            if isinstance(node, ast.Name) and (is_stored or isinstance(scope.variables.get(node.id), list | dict)):
                self.bind(node.id, UNKNOWN_VALUE, scope)

    def _sql_magic(self, call: Call) -> Value:
        line = call.text(1)
        if call.text(0) == "sql":
            return run_script(self.session, located(line, call.at), "spark")
        options = next(_TSQL_OPTIONS.finditer(line))[0]
        return self._run_tsql(options, located(line[len(options) :], call.at))

    def _run_tsql(self, options: str, script: LocatedText, is_top: bool = False) -> Value:
        named = {name: self._filled(value).strip("\"'") for name, value in _TSQL_OPTION.findall(options)}
        # A `-session` option makes its warehouse that of later cells.
        warehouse = (
            WarehouseConnection(named["artifact"], named.get("type", "")) if "artifact" in named else self._warehouse
        )
        self._warehouse = warehouse if "-session" in options else self._warehouse
        rows = warehouse.run(self.session, typed_at(self._filled(script), script.file, script.lines), is_top)
        if "bind" in named:
            self.branches.store(self.variables, named["bind"], rows)
        return rows

    def _filled(self, text: str) -> str:
        """Substitutes Python's variables for each `{name}`."""

        def value_of(match: re.Match[str]) -> str:
            value = self.variables.get(match[1])
            return value if isinstance(value, str) and len(value) <= MAX_NAME_LENGTH else HOLE

        return re.sub(r"\{(\w+)\}", value_of, text, count=MAX_ITEMS)

    def _run_magic(self, call: Call) -> None:
        line = call.text(0)
        target, brace, rest = line[next(_RUN_OPTIONS.finditer(line)).end() :].partition("{")
        name = target.partition(" #")[0].strip().strip("\"'")
        notebook = self._find_notebook(name) if self._find_notebook else None
        if notebook is None:
            self.session.unresolved(call.at, f"could not find the notebook that %run names: {name[:200]}")
        elif self._may_include(notebook.file, call.at):
            arguments = json_object(brace + rest)
            self.run_notebook(notebook, arguments, more_arguments=bool(brace and not arguments and rest.strip() != "}"))

    def _may_include(self, file: str, at: SourceLine) -> bool:
        if file in self._open:
            self.session.unresolved(at, f"%run goes in a circle, back to {file}")
        elif len(self._open) > MAX_INCLUDE_DEPTH:
            self.session.unresolved(at, f"files include each other more than {MAX_INCLUDE_DEPTH} deep")
        else:
            self.branches.budget.spend(100)
            self.session.includes.append(Include(file, at))
            return True
        return False

    def _on_import(self, node: ast.Import, scope: Scope) -> None:
        for alias in node.names:
            module = self._module(alias.name, node, scope)
            top = alias.name.partition(".")[0]
            self.bind(alias.asname or top, module if alias.asname else self._module(top, node, scope), scope)

    def _on_importfrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        package = str(scope.module.get("__package__", "")).split(".")
        above = package[: len(package) - node.level + 1] if node.level else []
        path = ".".join(filter(None, [*above, node.module]))
        module = self._module(path, node, scope)
        for alias in node.names:
            if isinstance(module, Instance) and alias.name in (*module.attributes, "*"):
                names = [name for name in module.attributes if name[0] != "_"] if alias.name == "*" else [alias.name]
                for name in names:
                    self.bind(alias.asname or name, module.attributes[name], scope)
            elif alias.name == "*":
                earlier = scope.module.get(STAR_IMPORTS)
                scope.module[STAR_IMPORTS] = (*(earlier if isinstance(earlier, tuple) else ()), path)
                for name in list(scope.module):
                    if exported := exported_by(path, name):
                        self.bind(name, exported, scope)
            else:
                self.bind(
                    alias.asname or alias.name, self._module(f"{path}.{alias.name}".lstrip("."), node, scope), scope
                )

    def _module(self, path: str, node: ast.stmt, scope: Scope) -> Value:
        if self._find_module and path and path not in self._modules:
            self._modules[path] = None
            found = self._find_module(path)
            if found and self._may_include(found[0], scope.locate(node.lineno)):
                package = path if found[0].endswith("__init__.py") else path.rpartition(".")[0]
                variables = DictValue({"__name__": path, "__package__": package})
                self._register(path, Instance(variables), node, scope)
                self.run_file(*found, variables)
        return self._modules.get(path) or LibraryName(library_path(path))

    def _register(self, path: str, module: Instance, node: ast.stmt, scope: Scope) -> None:
        self._modules[path] = module
        package, _, name = path.rpartition(".")
        if package:
            if not isinstance(owner := self._module(package, node, scope), Instance):
                self._register(package, owner := Instance(DictValue()), node, scope)
            owner.attributes[name] = module


def whole_file(file: str, text: str, line: int = 1) -> LocatedText:
    text = plain_lines(text)
    return typed_at(text, file, range(line, line + text.count("\n") + 1))
