"""Evaluates M as far as it is known before it runs: names and lists to their values, and tables to logical plans."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, ColumnRef, Computed, Subquery
from lakegate.scanner.columns.relations import BaseTable, Opaque, Project, Relation
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.model import ItemKind, Presence, Reference
from lakegate.scanner.items.power_query import library, operators, syntax
from lakegate.scanner.items.power_query.calls import Call
from lakegate.scanner.items.power_query.navigation import Navigator
from lakegate.scanner.items.power_query.parser import parse_section
from lakegate.scanner.items.power_query.plans import Plans
from lakegate.scanner.items.power_query.values import (
    UNREADABLE,
    Closure,
    Dataflow,
    Dynamic,
    Location,
    Row,
    Scope,
    Symbol,
    TypeValue,
    Value,
    text_of,
)
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.items.variable_libraries import variable_at
from lakegate.scanner.limits import MAX_EVALUATION_DEPTH, LimitReached, reason_for
from lakegate.scanner.model import SourceLine, TableRead, TableRef
from lakegate.scanner.names import HOLE, shown
from lakegate.scanner.python.interpreter import whole_file

Stored = Callable[[TrackedCatalog, str], Mapping[str, TableRef]]
"""Gives the table that holds each query of the dataflow at a path."""


class Evaluator:
    """Evaluates the queries of one dataflow or model, which refer to one another by name, once each."""

    def __init__(
        self, queries: Mapping[str, syntax.Node], tracked: TrackedCatalog, near: str, stored: Stored | None = None
    ) -> None:
        self.plans = Plans()
        self.navigator = Navigator(self.plans, tracked.store)
        self.variable = partial(variable_at, tracked, near=near, unresolved=self.plans.unresolved)
        self.row: Row | None = None
        """The row of the innermost step that is applying a function."""
        self._tracked, self._near, self._stored = tracked, near, stored
        self._queries = self._scope_of(queries)
        self._dataflows: dict[str, Scope | None] = {}
        self._running: set[syntax.Function] = set()
        self._depth = 0
        self._tolerates_errors = False

    def query(self, name: str) -> Value:
        return self._queries[name]() if name in self._queries else None

    def query_of(self, dataflow_id: str, name: str, at: SourceLine) -> Relation:
        """Another dataflow's query is the table that holds it. Without one, it is followed as if it stood here."""
        item = self._tracked.ask(ItemCatalog.item_with_id, dataflow_id, self._near)
        path = item.path if item and item.kind is ItemKind.DATAFLOW else None
        if path and path not in self._dataflows:
            self._dataflows[path] = self._queries_in(path)
        queries: Mapping[str, Callable[[], Value]] | None = self._dataflows[path] if path else {}
        if queries is None:
            return Opaque((), at)
        if path and self._stored and (table := self._tracked.derive(self._stored, path).get(name)):
            rows: Relation = BaseTable((), TableRead(table, at))
        else:
            rows = self.table(queries[name]() if name in queries else None, at)
        described = f"the query {shown(name)} of the dataflow {shown(dataflow_id)}"
        return self.plans.referring(rows, Reference(described, at, Presence.of(name in queries)), path)

    def run(self, node: syntax.Node, queries: Scope | None = None) -> Value:
        """Evaluates a whole query. Past a limit it is unresolved, and the other queries go on."""
        outer = self.row, self._tolerates_errors
        self.row, self._tolerates_errors = None, False
        if not self._depth:
            self.plans.budget.renew()
        try:
            return self._evaluate(node, queries or self._queries)
        except (LimitReached, RecursionError) as error:
            self.plans.report(node.at, reason_for(error))
            return UNREADABLE
        finally:
            self.row, self._tolerates_errors = outer

    def table(self, value: Value, at: SourceLine) -> Relation:
        """Returns the plan of a value that is used as a table."""
        if isinstance(value, Relation):
            return self.navigator.read(value)
        if isinstance(value, Location):
            return self.navigator.contents(value)
        return Opaque(value.tables if isinstance(value, Dynamic) else (), at)

    def apply(self, function: Value, arguments: Sequence[Value], at: SourceLine) -> Value:
        self.plans.budget.spend()
        if isinstance(function, Symbol):
            return self._paid_for(library.call_function(Call(function.name, arguments, at, self)))
        if not isinstance(function, Closure) or function.function in self._running:
            return self.computed("call", arguments, at, may_be_table=True)
        given = [*arguments, *[None] * len(function.function.parameters)]
        parameters = {name: _known(value) for name, value in zip(function.function.parameters, given, strict=False)}
        self._running.add(function.function)
        try:
            return self._evaluate(function.function.body, function.scope.new_child(parameters))
        finally:
            self._running.remove(function.function)

    def computed(
        self, operator: str, operands: Iterable[Value], at: SourceLine, text: str = HOLE, may_be_table: bool = False
    ) -> Dynamic:
        """Returns a value that is only known at run time, with the columns and tables that it is made from."""
        tables: dict[Relation, None] = {}
        expr = Computed(tuple(self.expression(each, at, tables) for each in operands), text=operator)
        return Dynamic(expr, tuple(tables), self.row, text, may_be_table)

    def expression(self, value: Value, at: SourceLine, tables: dict[Relation, None]) -> ColumnExpr:
        """Returns a value as an expression over the current row, and adds the tables that it uses to `tables`."""
        self.plans.budget.spend()
        match value:
            case Closure():
                unknown = [Dynamic()] * len(value.function.parameters)
                return self.expression(self.apply(value, unknown, at), at, tables)
            case Dynamic():
                self.plans.budget.spend(len(value.tables))
                tables |= dict.fromkeys(value.tables)
                return value.expr if value.row in (None, self.row) else UNKNOWN_EXPR
            case Relation() | Location():
                tables[self.table(value, at)] = None
            case tuple() | dict():
                items = value.items() if isinstance(value, dict) else value
                return Computed(tuple(self.expression(each, at, tables) for each in items), text="list")
            case Symbol() | TypeValue():
                return Computed(text=value.name)
            case str() | float() | bool() | None:
                return Computed(text=repr(self._paid_for(value)))
        return UNKNOWN_EXPR

    def _scope_of(self, queries: Mapping[str, syntax.Node]) -> Scope:
        scope: Scope = ChainMap()
        scope.update({name: _Lazy(partial(self.run, node, scope)) for name, node in queries.items()})
        return scope

    def _queries_in(self, path: str) -> Scope | None:
        """Gives None for a dataflow that cannot be read whole."""
        if (text := self._tracked.ask(ItemCatalog.text, path)) is None:
            return None
        section = self._tracked.parse(parse_mashup, path, text)
        return None if section.unreadable else self._scope_of({each.name: each.value for each in section.members})

    def _evaluate(self, node: syntax.Node, scope: Scope) -> Value:
        self.plans.budget.spend()
        if self._depth >= MAX_EVALUATION_DEPTH:
            raise LimitReached("this is nested too deeply to follow")
        self._depth += 1
        try:
            match node:
                case syntax.Literal():
                    return node.value
                case syntax.Name():
                    return scope[node.name]() if node.name in scope else self._symbol(node)
                case syntax.Let():
                    return self._evaluate(node.result, self._bind(node.steps, scope))
                case syntax.Record():
                    return {name: value() for name, value in self._bind(node.fields, scope).maps[0].items()}
                case syntax.Function():
                    return Closure(node, scope)
                case syntax.Type():
                    return TypeValue(
                        node.name, {name: self._evaluate(each, scope) for name, each in node.fields.items()}
                    )
                case syntax.Field():
                    return self._field(self._evaluate(node.target, scope), node)
                case syntax.Operation():
                    call = Call(node.operator, self._operands(node, scope), node.at, self)
                    return self._paid_for(operators.operate(call))
                case syntax.Unreadable():
                    self.plans.report(node.at, node.reason)
            return UNREADABLE
        finally:
            self._depth -= 1

    def _paid_for(self, value: Value) -> Value:
        """Spends the budget in proportion to a value's size, which bounds the memory that a query can take."""
        self.plans.budget.spend(len(value) // 10 if isinstance(value, tuple | dict) else len(text_of(value)) // 100)
        return value

    def _operands(self, node: syntax.Operation, scope: Scope) -> list[Value]:
        outer = self._tolerates_errors
        self._tolerates_errors |= node.operator == "try"
        try:
            return [self._evaluate(each, scope) for each in node.operands]
        finally:
            self._tolerates_errors = outer

    def _bind(self, steps: Mapping[str, syntax.Node], outer: Scope) -> Scope:
        """Steps may come in any order. Evaluating them as written keeps a long query from recursing."""
        scope = outer.new_child()
        for name, node in steps.items():
            # Inside its own definition, a step's name still means the outer one, as in `[year = year]`.
            scope[name] = _Lazy(partial(self._evaluate, node, scope), outer.get(name))
        for step in scope.maps[0].values():
            step()
        return scope

    def _symbol(self, node: syntax.Name) -> Value:
        if not any(mark in node.name for mark in ".#/"):
            self.plans.report(node.at, f"could not find a query or a step named {shown(node.name)}")
            return UNREADABLE
        return Symbol(node.name)

    def _field(self, target: Value, node: syntax.Field) -> Value:
        column = ColumnRef((node.name,), node.at)
        match target:
            case dict() if node.name in target:
                return target[node.name]
            case Row():
                if not (node.is_optional or self._tolerates_errors):
                    target.required.append(column)
                return Dynamic(column, row=target)
            case Location() | Relation() if node.name in ("Data", "Content"):
                if node.is_optional and isinstance(target, Relation):
                    self.plans.optional.add(target)
                return target
            case Dataflow() if node.name == "Data":
                return target
            case Relation():
                table = self.table(target, node.at)
                table = table if node.is_optional else self.plans.requiring(table, [column])
                return Dynamic(Subquery(Project((table,), (column,), node.at)), (table,))
        return self.computed(f"[{node.name}]", [target], node.at, may_be_table=node.name == "Data")


def parse_mashup(path: str, text: str) -> syntax.Section:
    return parse_section(whole_file(path, text))


class _Lazy:
    """A value that is computed once, when it is first asked for."""

    def __init__(self, compute: Callable[[], Value], meanwhile: Callable[[], Value] | None = None) -> None:
        self._get, self._meanwhile = compute, meanwhile or _known(UNREADABLE)
        self._has_started = False

    def __call__(self) -> Value:
        if not self._has_started:
            compute, self._get, self._has_started = self._get, self._meanwhile, True
            self._get = _known(compute())
        return self._get()


def _known(value: Value) -> Callable[[], Value]:
    return lambda: value
