"""Flags: parameters and constants that people toggle. A branch that a flag disables still belongs to the item."""

import ast

from lakegate.scanner.python.objects import Scope


class Flags:
    def __init__(self) -> None:
        self.parameters: dict[str, bool] = {}
        """Maps each parameter to whether its value is only a default."""
        self._settings: dict[str, object] = {}

    def note(self, statement: ast.stmt, scope: Scope) -> None:
        """Call after a top-level statement, which may be a setting such as `MODE = "full"`."""
        if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
            value = scope.variables.get(target.id)
            is_typed_in = isinstance(statement.value, ast.Constant)
            if isinstance(value, str) and (is_typed_in or any(map(_is_lookup, ast.walk(statement.value)))):
                self._settings[target.id] = value

    def decide(self, test: ast.expr, scope: Scope) -> bool:
        """Whether this test depends on a flag."""
        return any(
            self.is_named(node, scope) or self._compares_setting(node, scope) or _is_lookup(node)
            for node in ast.walk(test)
        )

    def is_named(self, node: ast.AST, scope: Scope) -> bool:
        """Whether it is the name of a parameter with its default, or of a top-level `True` or `False`."""
        if not isinstance(node, ast.Name):
            return False
        name, module = node.id, scope.module
        if scope.holder(name) is module:
            return self.parameters.get(name, isinstance(module[name], bool))
        return name in scope.flags

    def _compares_setting(self, node: ast.AST, scope: Scope) -> bool:
        if not (isinstance(node, ast.Compare) and isinstance(node.left, ast.Name)):
            return False
        name, module = node.left.id, scope.module
        is_setting = name in self._settings and name not in self.parameters
        return is_setting and scope.holder(name) is module and module[name] is self._settings[name]


def _is_lookup(node: ast.AST) -> bool:
    """Whether it is the environment or Spark's settings, of which only a default is known."""
    return (getattr(node, "attr", None) or getattr(node, "id", None)) in ("getenv", "environ", "conf")
