"""Evaluates calls, and the attributes of classes that the code defines."""

import ast
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from itertools import product
from math import prod

from msgspec.structs import replace

from lakegate.scanner.limits import MAX_ALTERNATIVES, MAX_CALL_DEPTH, MAX_RECURSION
from lakegate.scanner.python import libraries
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.expressions import ExpressionEvaluator
from lakegate.scanner.python.flags import Flags
from lakegate.scanner.python.objects import Class, Function, Instance, Method, Partial, Scope, Super, special_attribute
from lakegate.scanner.session import ScanSession
from lakegate.scanner.values import (
    UNKNOWN_VALUE,
    DictValue,
    LibraryName,
    OneOf,
    Value,
    derived,
    either,
    is_partial,
    options_of,
)

_OWN = (Instance, Class, Super)


class CallEvaluator(ExpressionEvaluator):
    def __init__(self, session: ScanSession) -> None:
        super().__init__(session)
        self.flags = Flags()
        self._running: list[ast.AST] = []

    @abstractmethod
    def run_body(self, body: Sequence[ast.stmt], scope: Scope) -> None: ...

    def _on_call(self, node: ast.Call, scope: Scope) -> Value:
        # A chain of methods is unrolled, since it can be longer than the stack is deep.
        chain: list[tuple[ast.Call, ast.Attribute]] = []
        start: ast.expr = node
        while isinstance(start, ast.Call) and isinstance(start.func, ast.Attribute):
            chain.append((start, start.func))
            start = start.func.value
        if not chain:
            return self.invoke(self.evaluate(node.func, scope), self._call("", node, scope))
        value = self.evaluate(start, scope)
        for link, method in reversed(chain):
            value = self._method(value, self._call(method.attr, link, scope))
        return value

    def _call(self, name: str, node: ast.Call, scope: Scope) -> Call:
        self.branches.budget.spend()
        args, is_complete = self.spread(node.args, scope) if node.args else ([], True)
        kwargs = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            if keyword.arg:
                kwargs[keyword.arg] = value
            elif isinstance(value, dict):
                kwargs.update({key: item for key, item in value.items() if isinstance(key, str)})
            is_complete &= bool(keyword.arg) or (isinstance(value, dict) and not is_partial(value))
        return Call(name, args, kwargs, scope.locate(node.func.end_lineno), self, scope, node, not is_complete)

    def _method(self, receiver: Value, call: Call) -> Value:
        if type(receiver) is OneOf:
            options = [option for option in receiver.options if option is not None]
            return self.either_of(receiver, [partial(self._method, option, call) for option in options])
        if type(receiver) is Instance and call.name in ("asDict", "_asdict") and receiver.of and receiver.of.fields:
            return self.branches.new(DictValue(receiver.attributes))
        if type(receiver) in _OWN:
            return self.invoke(self.attribute(receiver, call.name, call), call)
        for value in call.values if call.kwargs else call.args:
            if type(value) is OneOf and libraries.wants_one_value(receiver, call):
                return self._for_each_choice(receiver, call)
        return libraries.call_method(receiver, call)

    def _for_each_choice(self, receiver: Value, call: Call) -> Value:
        """Calls a library model once for each combination of values that the arguments may have."""
        choices = [options_of(value) for value in call.values]
        if prod(map(len, choices)) > MAX_ALTERNATIVES:
            choices = [options if len(options) == 1 else (derived(options),) for options in choices]
        count = len(call.args)
        calls = (
            replace(call, args=list(chosen[:count]), kwargs=dict(zip(call.kwargs, chosen[count:], strict=True)))
            for chosen in product(*choices)
        )
        self.branches.budget.spend(prod(map(len, choices)))
        with self.branches.guarded():
            return either(self.branches.run_arms([partial(libraries.call_method, receiver, each) for each in calls]))

    def invoke(self, callee: Value, call: Call) -> Value:
        match callee:
            case LibraryName():
                module, _, name = callee.path.rpartition(".")
                call.name = name
                return self._method(LibraryName(module), call)
            case Function():
                return self._run_function(callee, call)
            case Partial():
                given = replace(call, args=[*callee.args, *call.args], kwargs=callee.kwargs | call.kwargs)
                return self.invoke(callee.function, given)
            case Method():
                return self._method(callee.receiver, replace(call, name=callee.name))
            case Class():
                return self._instantiate(callee, call)
            case Instance(of=Class() as of) if of.holder("__call__"):
                return self.invoke(self.attribute(callee, "__call__", call), call)
            case OneOf():
                options = [option for option in callee.options if option is not None]
                return self.either_of(callee, [partial(self.invoke, option, call) for option in options])
        return libraries.call_method(callee, replace(call, name=call.name or "__call__"))

    def _on_lambda(self, node: ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> Function:
        signature = node.args
        positional = signature.posonlyargs + signature.args
        pairs = [
            *zip(positional[len(positional) - len(signature.defaults) :], signature.defaults, strict=True),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        return Function(node, scope, {name.arg: self.evaluate(default, scope) for name, default in pairs if default})

    def _run_function(self, function: Function, call: Call) -> Value:
        node = function.node
        self.branches.budget.spend()
        if len(self._running) >= MAX_CALL_DEPTH or self._running.count(node) >= MAX_RECURSION:
            self.session.unresolved(call.at, "calls are nested or recurse too deeply to follow")
            return derived(call.values)
        scope = Scope(self._bound(function, call), function.scope.source, function.scope, yielded=self.branches.items())
        scope.flags = self._flags_passed(function, call)
        self._running.append(node)
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body, scope)
            self.run_body(node.body, scope)
        finally:
            self._running.pop()
        if scope.yielded:
            return either(scope.yielded) if function.kind == "contextmanager" else scope.yielded
        return either(scope.returned) if scope.returned else UNKNOWN_VALUE

    def _flags_passed(self, function: Function, call: Call) -> list[str]:
        if not call.node:
            return []
        signature = function.node.args
        names = [name.arg for name in signature.posonlyargs + signature.args]
        given = [
            *zip(names[len(call.args) - len(call.node.args) :], call.node.args, strict=False),
            *((keyword.arg or "", keyword.value) for keyword in call.node.keywords),
        ]
        return [name for name, node in given if self.flags.is_named(node, call.scope)]

    def _bound(self, function: Function, call: Call) -> DictValue:
        signature = function.node.args
        positional = [name.arg for name in signature.posonlyargs + signature.args]
        names = positional + [name.arg for name in signature.kwonlyargs]
        variables = self.branches.new(DictValue(zip(positional, call.args, strict=False)))
        for name in names[len(variables) :]:
            default = UNKNOWN_VALUE if call.spread else function.defaults.get(name, UNKNOWN_VALUE)
            variables[name] = call.kwargs.get(name, default)
        if signature.vararg:
            variables[signature.vararg.arg] = self.branches.items(call.args[len(positional) :], call.spread)
        if signature.kwarg:
            others = self.branches.new(
                DictValue({key: value for key, value in call.kwargs.items() if key not in names})
            )
            others.partial = call.spread
            variables[signature.kwarg.arg] = others
        if "__class__" in function.scope.variables and call.args:
            variables["__self__"] = call.args[0]
        return variables

    def _instantiate(self, of: Class, call: Call) -> Value:
        if of.members is not None:
            wanted = call.arg(0)
            return either([member for member in of.members if member.attributes["value"] == wanted] or of.members)
        instance = Instance(self.branches.new(DictValue()), of)
        if of.holder("__init__"):
            self.invoke(self.attribute(instance, "__init__", call), call)
            return instance
        instance.attributes.update(dict.fromkeys(of.fields if call.spread else (), UNKNOWN_VALUE))
        instance.attributes.update(zip(of.fields, call.args, strict=False), **call.kwargs)
        if of.holder("__post_init__"):
            call.apply(self.attribute(instance, "__post_init__", call))
        return instance

    def attribute(self, value: Value, name: str, call: Call) -> Value:
        if isinstance(value, OneOf):
            return either([self.attribute(option, name, call) for option in value.options if option is not None])
        if name.startswith("__") and (special := special_attribute(value, name)) is not None:
            return special
        if not isinstance(value, _OWN):
            return libraries.attribute(value, name, call)
        if isinstance(value, Instance) and name in value.attributes:
            found = value.attributes[name]
            return libraries.as_session(name, found)
        of = value if isinstance(value, Class) else value.of
        if not of or (holder := of.holder(name)) is None:
            return libraries.as_session(name, UNKNOWN_VALUE)
        found, owner = holder[name], value.instance if isinstance(value, Super) else value
        if not isinstance(found, Function) or found.kind == "staticmethod":
            return found
        if found.kind == "classmethod":
            return Partial(found, (owner.of if isinstance(owner, Instance) else owner,))
        if isinstance(owner, Class):
            return found
        return call.apply(found, owner) if found.kind == "property" else Partial(found, (owner,))
