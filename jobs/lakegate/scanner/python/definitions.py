"""Evaluates the statements that bind names: assignments, functions and classes."""

import ast

from msgspec.structs import replace

from lakegate.scanner.python import libraries, operators
from lakegate.scanner.python.column_lists import AnyColumn
from lakegate.scanner.python.functions import CallEvaluator
from lakegate.scanner.python.objects import Class, Function, Instance, Partial, Scope
from lakegate.scanner.python.strings import text_of
from lakegate.scanner.values import (
    UNKNOWN_VALUE,
    DictValue,
    LibraryName,
    ListValue,
    OneOf,
    UnknownValue,
    Value,
    derived,
    either,
    options_of,
)

_KINDS = {name: name for name in ("staticmethod", "classmethod", "property", "contextmanager")} | {
    "cached_property": "property"
}


class BindingEvaluator(CallEvaluator):
    def bind(self, name: str, value: Value, scope: Scope) -> None:
        self.branches.store(scope.declared.get(name, scope.variables), name, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name():
                self.bind(target.id, value, scope)
            case ast.Tuple() | ast.List():
                for part, piece in zip(target.elts, self._unpacked(target.elts, value), strict=True):
                    self.assign(part.value if isinstance(part, ast.Starred) else part, piece, scope)
            case ast.Attribute():
                for owner in options_of(self.evaluate(target.value, scope)):
                    if isinstance(owner, Instance | Class):
                        self.branches.store(owner.attributes, target.attr, value)
                    elif isinstance(owner, libraries.LocalFrame) and target.attr == "columns":
                        owner.set_columns(value, self.call_site(target, scope))
            case ast.Subscript():
                container = self.evaluate(target.value, scope)
                # An unknown container may be a pandas frame, which keeps the lineage of what is assigned to it.
                if isinstance(container, UnknownValue) and isinstance(target.value, ast.Name):
                    self.bind(target.value.id, derived([container, value]), scope)
                key = self.evaluate(target.slice, scope)
                for option in options_of(container):
                    if isinstance(option, libraries.LibraryModel):
                        option.set_item(key, value, self.call_site(target, scope))
                    self.set_item(option, key, value)

    def _unpacked(self, targets: list[ast.expr], value: Value) -> list[Value]:
        if isinstance(value, OneOf):
            ways = [self._unpacked(targets, option) for option in value.options if option is not None]
            return [either(pieces) for pieces in zip(*ways, strict=True)]
        values, is_complete = operators.elements(value)
        star = next((index for index, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if is_complete and star is not None and len(values) >= len(targets) - 1:
            end = len(values) - (len(targets) - star - 1)
            values = [*values[:star], self.branches.items(values[star:end]), *values[end:]]
        if is_complete and len(values) == len(targets):
            return list(values)
        return [value if isinstance(value, AnyColumn) else derived([value])] * len(targets)

    def _on_assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.evaluate(node.value, scope)
        for target in node.targets:
            self.assign(target, value, scope)

    def _on_annassign(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value, scope), scope)

    def _on_augassign(self, node: ast.AugAssign, scope: Scope) -> None:
        old, change = self.evaluate(node.target, scope), self.evaluate(node.value, scope)
        if isinstance(old, ListValue) and isinstance(node.op, ast.Add):
            libraries.call_method(old, replace(self.call_site(node, scope), name="extend", args=[change]))
        else:
            self.assign(node.target, operators.combined(self.branches, type(node.op), old, change), scope)

    def _on_delete(self, node: ast.Delete, scope: Scope) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                container, key = self.evaluate(target.value, scope), self.evaluate(target.slice, scope)
                libraries.call_method(container, replace(self.call_site(node, scope), name="pop", args=[key]))

    def _on_global(self, node: ast.Global, scope: Scope) -> None:
        scope.declared.update(dict.fromkeys(node.names, scope.module))

    def _on_nonlocal(self, node: ast.Nonlocal, scope: Scope) -> None:
        for name in node.names:
            if (holder := scope.holder(name)) is not None:
                scope.declared[name] = holder

    def _on_functiondef(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> None:
        function: Value = self._on_lambda(node, scope)
        for decorator_node in reversed(node.decorator_list):
            if isinstance(decorator_node, ast.Attribute) and decorator_node.attr in ("setter", "deleter"):
                return
            function = self._decorated(function, self.evaluate(decorator_node, scope), decorator_node, scope)
        self.bind(node.name, function, scope)

    _on_asyncfunctiondef = _on_functiondef

    def _decorated(self, function: Value, decorator: Value, node: ast.expr, scope: Scope) -> Value:
        """A library's decorator is taken to leave the function as it is."""
        if isinstance(decorator, Function | Partial | libraries.LibraryModel):
            return self.call_site(node, scope).apply(decorator, function)
        kind = _KINDS.get(decorator.path.rpartition(".")[2]) if isinstance(decorator, LibraryName) else None
        if libraries.makes_udf(node):
            return libraries.Udf(function)
        return replace(function, kind=kind) if kind and isinstance(function, Function) else function

    def _on_classdef(self, node: ast.ClassDef, scope: Scope) -> None:
        bases = [self.evaluate(base, scope) for base in node.bases]
        own_bases = tuple(base for base in bases if isinstance(base, Class))
        body = Scope(self.branches.new(DictValue()), scope.source, scope)
        self.run_body(node.body, body)
        annotated = [line.target for line in node.body if isinstance(line, ast.AnnAssign)]
        fields = [name for base in own_bases for name in base.fields] + [getattr(t, "id", "") for t in annotated]
        made = Class(DictValue(body.variables, __name__=node.name), own_bases, tuple(dict.fromkeys(fields)))
        libraries_used = [base.path.rpartition(".")[2] for base in bases if isinstance(base, LibraryName)]
        if any(name.endswith("Enum") for name in libraries_used):
            made = _enumeration(made, is_text=bool({"str", "StrEnum"} & {*libraries_used}))
        # Its methods see the scope around the class, and not the class's own names.
        body.variables = self.branches.new(DictValue(__class__=made))
        self.bind(node.name, made, scope)


def _enumeration(plain: Class, is_text: bool) -> Class:
    members = ListValue()
    made = replace(plain, members=members)
    for name, value in list(made.attributes.items()):
        if not isinstance(value, Function) and not name.startswith("_"):
            shown = text_of(value if is_text else UNKNOWN_VALUE)
            made.attributes[name] = Instance(DictValue(name=name, value=value, _shown=shown), made)
            members.append(made.attributes[name])
    return made
