"""Evaluates control flow: branches, loops, `try` and `with`."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial

from lakegate.scanner.branches import BREAKS, CONTINUES, NEXT, RAISES, RETURNS
from lakegate.scanner.limits import MAX_WHILE_ITERATIONS
from lakegate.scanner.python.column_lists import HasColumn, unconditional
from lakegate.scanner.python.definitions import BindingEvaluator
from lakegate.scanner.python.objects import Class, Instance, Scope
from lakegate.scanner.python.operators import compared, elements, may_guard, truth
from lakegate.scanner.values import UNKNOWN_VALUE, UnknownValue, Value, may_reflect_columns

GUARDED = 16
"""Marks a jump that may be taken because a column is missing, so that the code it skips counts as guarded."""
_JUMPS = CONTINUES | BREAKS | RETURNS
_LOGGING = re.compile(r"print|log(?:_|$)|debug|info|warn|error|exception|critical|append|exit")
Block = Sequence[ast.stmt]


class ControlFlowEvaluator(BindingEvaluator):
    def run_body(self, body: Block, scope: Scope) -> None:
        if self.branches.jump_target(partial(self._block, body, scope)) & NEXT:
            scope.returned.append(None)

    def _block(self, body: Block, scope: Scope) -> int:
        for index, statement in enumerate(body):
            self.branches.budget.spend()
            ending = self.evaluate(statement, scope)
            if isinstance(ending, int) and ending != NEXT:
                if index + 1 == len(body):
                    return ending
                rest = partial(self._block, body[index + 1 :], scope)
                if ending & NEXT:
                    return self._after_jump(ending, rest)
                # A check that always raises has met a placeholder, which someone is to fill in.
                if isinstance(statement, ast.If) and (ending == RAISES or self.flags.decide(statement.test, scope)):
                    self.branches.run_disabled(rest)
                return ending
        return NEXT

    def _after_jump(self, ending: int, rest: Callable[[], int]) -> int:
        with self.branches.guarded(bool(ending & GUARDED)):
            return self.branches.blocks([rest, lambda: ending & ~NEXT])

    def _arms(self, arms: Sequence[Callable[[], int]], is_guard: bool) -> int:
        with self.branches.guarded(is_guard):
            ending = self.branches.blocks(arms)
        return ending | GUARDED if is_guard and ending & _JUMPS else ending

    def _on_expr(self, node: ast.Expr, scope: Scope) -> None:
        self.evaluate(node.value, scope)

    def _on_return(self, node: ast.Return, scope: Scope) -> int:
        value = self.evaluate(node.value, scope) if node.value else None
        if not self.branches.is_disabled or scope.variables.created_at >= self.branches.disabled_at:
            scope.returned.append(value)
        return RETURNS

    def _on_raise(self, node: ast.Raise, scope: Scope) -> int:
        if node.exc:  # As in `raise SystemExit(main())`.
            self.evaluate(node.exc, scope)
        return RAISES

    def _on_continue(self, node: ast.Continue, scope: Scope) -> int:
        return CONTINUES

    def _on_break(self, node: ast.Break, scope: Scope) -> int:
        return BREAKS

    def _on_assert(self, node: ast.Assert, scope: Scope) -> None:
        self.evaluate(node.test, scope)

    def _on_if(self, node: ast.If, scope: Scope) -> int:
        condition = self.evaluate(node.test, scope)
        if (known := truth(condition)) is None:
            arms = [partial(self._block, arm, scope) for arm in (node.body, node.orelse)]
            ending = self._arms(arms, may_guard(condition))
            if isinstance(condition, HasColumn):
                for name, value in list(scope.variables.items()):
                    if frame := unconditional(condition, value):
                        self.bind(name, frame, scope)
            return ending
        taken, other = (node.body, node.orelse) if known else (node.orelse, node.body)
        if other and self.flags.decide(node.test, scope):
            self.branches.run_disabled(partial(self._block, other, scope))
        return self._block(taken, scope)

    def _on_match(self, node: ast.Match, scope: Scope) -> int:
        subject = self.evaluate(node.subject, scope)
        arms: list[Callable[[], int]] = []
        for case in node.cases:
            matches = self._matches(case.pattern, subject, scope)
            if matches is not False:
                arms.append(partial(self._block, case.body, scope))
            if matches and not case.guard:
                break
        else:
            arms.append(lambda: NEXT)
        return arms[0]() if len(arms) == 1 else self._arms(arms, may_guard(subject))

    def _matches(self, pattern: ast.pattern, subject: Value, scope: Scope) -> bool | None:
        if isinstance(pattern, ast.MatchValue):
            return truth(compared(ast.Eq, subject, self.evaluate(pattern.value, scope)))
        if isinstance(pattern, ast.MatchOr):
            answers = {self._matches(option, subject, scope) for option in pattern.patterns}
            return True if True in answers else None if None in answers else False
        takes_all = isinstance(pattern, ast.MatchAs) and not pattern.pattern
        for part in ast.walk(pattern):
            if name := getattr(part, "name", None):
                self.bind(name, subject if takes_all else UNKNOWN_VALUE, scope)
        return takes_all or None

    def _on_for(self, node: ast.For | ast.AsyncFor, scope: Scope) -> int:
        values, is_complete = elements(source := self.evaluate(node.iter, scope))
        if not is_complete:
            self._forget_counters(node, scope)

        def iteration(value: Value) -> int:
            self.assign(node.target, value, scope)
            return self.branches.jump_target(partial(self._block, node.body, scope))

        endings = 0
        for value, is_one in self.iterations(values):
            if is_complete and not is_one:
                is_complete = False
                self._forget_counters(node, scope)
            if is_complete and not endings & (BREAKS | RETURNS):
                ending = iteration(value)
                if not ending & (NEXT | CONTINUES):
                    return (
                        self._after_loop(endings | ending, (), scope) if ending & BREAKS else endings & RETURNS | ending
                    )
            else:
                # Known items that may not all be there were perhaps chosen by their presence as columns.
                is_chosen = not (is_complete or isinstance(value, UnknownValue)) and may_reflect_columns(source)
                with self.branches.guarded(bool(endings & GUARDED) or is_chosen):
                    ending = self.branches.maybe(partial(iteration, value))
            endings |= ending
        return self._after_loop(endings, node.orelse, scope)

    _on_asyncfor = _on_for

    def _on_while(self, node: ast.While, scope: Scope) -> int:
        body = partial(self._block, node.body, scope)
        for _ in range(MAX_WHILE_ITERATIONS):
            if not (known := truth(self.evaluate(node.test, scope))) or isinstance(node.test, ast.Constant):
                break
            if (ending := self.branches.jump_target(body)) & ~(NEXT | CONTINUES) or not ending:
                return self._after_loop(ending, (), scope) if ending & ~RETURNS else ending
        if known is False:
            return self._block(node.orelse, scope)
        self._forget_counters(node, scope)
        ending = self.branches.maybe(partial(self.branches.jump_target, body))
        return self._after_loop(ending, node.orelse, scope)

    def _after_loop(self, endings: int, orelse: Block, scope: Scope) -> int:
        rest = partial(self._block, orelse, scope)
        ending = self.branches.blocks([rest, lambda: NEXT]) if orelse and endings & BREAKS else rest()
        return ending | endings & (RETURNS | GUARDED) if endings & RETURNS else ending

    def _forget_counters(self, loop: ast.For | ast.AsyncFor | ast.While, scope: Scope) -> None:
        """Makes counters and flags unknown, since one iteration stands for all and cannot use their first values."""
        pending = list(loop.body)
        while pending:
            statement = pending.pop()
            self.branches.budget.spend()
            pending += [*getattr(statement, "body", ()), *getattr(statement, "orelse", ())]
            for target in getattr(statement, "targets", None) or [getattr(statement, "target", None)]:
                if isinstance(target, ast.Name) and isinstance(scope.variables.get(target.id, ""), int | float | None):
                    self.bind(target.id, UNKNOWN_VALUE, scope)

    def _on_try(self, node: ast.Try, scope: Scope) -> int:
        def attempt() -> int:
            ending = self._block(node.body, scope)
            return ending & ~NEXT | self._block(node.orelse, scope) if ending & NEXT else ending

        def handle(handler: ast.ExceptHandler) -> int:
            if handler.name:
                self.bind(handler.name, UNKNOWN_VALUE, scope)
            with self.branches.guarded():
                return self._block(handler.body, scope)

        # `try: name` / `except NameError:` gives a default to a parameter that was not passed.
        if all(_is_defined_name(statement, scope) for statement in node.body) and not node.finalbody:
            return self._block(node.orelse, scope)
        carries_on = not all(isinstance(handler.body[-1], ast.Raise) for handler in node.handlers)
        handlers = [partial(handle, handler) for handler in node.handlers]
        only_logs = carries_on and all(_logs(line) for handler in node.handlers for line in handler.body)
        with self.session.optional_unless_it_writes() if only_logs else self.branches.guarded(carries_on):
            ending = self.branches.attempt(attempt, handlers) if carries_on else attempt()
        if not carries_on:
            ending |= self.branches.blocks([*handlers, lambda: NEXT]) & ~NEXT
        last = self._block(node.finalbody, scope)
        if last != NEXT:
            return last & ~NEXT | (ending if last & NEXT else RAISES)
        return ending | GUARDED if carries_on and ending & _JUMPS and ending & NEXT else ending

    _on_trystar = _on_try

    def _on_with(self, node: ast.With | ast.AsyncWith, scope: Scope) -> int:
        suppresses, exits = False, []
        for item in node.items:
            value, site = self.evaluate(item.context_expr, scope), self.call_site(item.context_expr, scope)
            if isinstance(value, Instance) and isinstance(value.of, Class) and value.of.holder("__enter__"):
                exits.append(partial(site.apply, self.attribute(value, "__exit__", site), *[UNKNOWN_VALUE] * 3))
                value = site.apply(self.attribute(value, "__enter__", site))
            if item.optional_vars:
                self.assign(item.optional_vars, value, scope)
            manager = getattr(item.context_expr, "func", None)
            suppresses |= "suppress" in (getattr(manager, "id", ""), getattr(manager, "attr", ""))
        body = partial(self._block, node.body, scope)
        ending = self._arms([body, lambda: NEXT], is_guard=True) if suppresses else body()
        for leave in reversed(exits):
            leave()
        return ending

    _on_asyncwith = _on_with


def _logs(statement: ast.stmt) -> bool:
    """Whether a statement of a handler does no more than report the error."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        function = statement.value.func
        return bool(_LOGGING.match(getattr(function, "id", None) or getattr(function, "attr", "")))
    return isinstance(statement, ast.Pass | ast.Continue | ast.Raise)


def _is_defined_name(statement: ast.stmt, scope: Scope) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Name) and scope.holder(value.id) is not None
