"""Tracks variables through branches whose condition is unknown.

Each arm runs in turn. Its assignments are recorded and undone, and afterwards each variable holds any of the values
that the arms gave it. Assignments before a `continue`, `break` or `return` are merged at the target of the jump. A
container that was created inside the arm needs none of this, as no other arm can see it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from operator import or_
from typing import Any, TypeVar

from lakegate.scanner.limits import Budget
from lakegate.scanner.values import DictValue, ListValue, Value, either

# The ways in which a statement may end, as bits. One that can only raise has none.
RAISES, NEXT, CONTINUES, BREAKS, RETURNS = 0, 1, 2, 4, 8

T = TypeVar("T")
Container = TypeVar("Container", ListValue, DictValue)
_ABSENT = object()
_Stores = dict[tuple[int, Any], tuple[DictValue, Value]]


class BranchState:
    def __init__(self) -> None:
        self.budget = Budget()
        self.is_guarded = False
        """Whether the current code may tolerate a missing column, as under a test of `df.columns` or in a `try`."""
        self.disabled_at = 0
        """The logical time at which it entered a branch that a flag disables, or 0 outside such a branch."""
        self._clock = 0
        self._arm = 0
        self._before: _Stores = {}
        self._jumped: list[_Stores] = []
        self._disabled_stores: _Stores = {}

    @property
    def is_disabled(self) -> bool:
        return self.disabled_at > 0

    @property
    def is_certain(self) -> bool:
        """Whether every run executes the current code."""
        return not self._arm

    def new(self, container: Container) -> Container:
        if self._arm:
            container.created_at = self._clock
        return container

    def items(self, values: Iterable[Value] = (), partial: int = False) -> ListValue:
        made = self.new(ListValue(values))
        if partial:
            made.partial = partial
        return made

    def store(self, entries: DictValue, key: Any, value: Value) -> None:
        if entries.created_at < self._arm and (id(entries), key) not in self._before:
            self._before[id(entries), key] = entries, entries.get(key, _ABSENT)
        entries[key] = value

    def may_change(self, container: ListValue | DictValue, is_known: bool = True) -> bool:
        """Call before a change that cannot be undone. Unless it is known and certain, the container becomes partial."""
        if container.created_at < self._arm or not is_known:
            container.partial = True
        return not container.partial

    def run_arms(self, arms: Sequence[Callable[[], T]]) -> list[T]:
        """Run every arm from the same state."""
        runs = [self._run(arm) for arm in arms]
        self._merge([stores for _, stores in runs])
        return [result for result, _ in runs]

    def maybe(self, arm: Callable[[], T]) -> T:
        result, stores = self._run(arm)
        self._merge([stores, {}])
        return result

    def blocks(self, arms: Sequence[Callable[[], int]]) -> int:
        """Does what `run_arms` does for arms that return how they end, and returns every way in which one may."""
        return self._merge_blocks([self._run(arm) for arm in arms])

    def attempt(self, body: Callable[[], int], handlers: Sequence[Callable[[], int]]) -> int:
        """Runs a `try`: like `blocks`, but a handler may start from any point of the body."""
        first = self._run(body)

        def handle(handler: Callable[[], int]) -> int:
            self._merge([first[1], {}])
            return handler()

        return self._merge_blocks([first, *(self._run(partial(handle, handler)) for handler in handlers)])

    def jump_target(self, body: Callable[[], T]) -> T:
        """Runs a loop iteration or a function body, and merges the state of its jumps at the end."""
        outer, self._jumped = self._jumped, []
        try:
            result = body()
            if self._jumped:
                self._merge([*self._jumped, {}])
            return result
        finally:
            self._jumped = outer

    def run_disabled(self, arm: Callable[[], object]) -> None:
        """Runs a disabled arm only to find its reads and writes. Only other disabled arms see what it defines."""

        def run() -> None:
            self.budget.spend(len(self._disabled_stores) // 16)
            for (_, key), (entries, value) in self._disabled_stores.items():
                if key not in entries:
                    self.store(entries, key, value)
            self.jump_target(arm)

        earlier, self.disabled_at = self.disabled_at, self._clock + 1
        try:
            self._disabled_stores.update(self._run(run)[1])
        finally:
            self.disabled_at = earlier

    @contextmanager
    def guarded(self, is_guarded: bool = True) -> Iterator[None]:
        was_guarded, self.is_guarded = self.is_guarded, self.is_guarded or is_guarded
        try:
            yield
        finally:
            self.is_guarded = was_guarded

    def _merge_blocks(self, runs: list[tuple[int, _Stores]]) -> int:
        going_on = [stores for ending, stores in runs if ending & NEXT]
        jumping = [stores for ending, stores in runs if ending and not ending & NEXT]
        if going_on and jumping:
            slots = {slot: entries for stores in going_on for slot, (entries, _) in stores.items()}
            before = {slot: (entries, entries.get(slot[1], _ABSENT)) for slot, entries in slots.items()}
            self._jumped += [before | stores for stores in jumping]
        self._merge(going_on or jumping)
        return reduce(or_, (ending for ending, _ in runs))

    def _merge(self, arms: list[_Stores]) -> None:
        slots = {slot: entries for stores in arms for slot, (entries, _) in stores.items()}
        self.budget.spend(len(slots) * len(arms) // 16)
        for slot, entries in slots.items():
            old = entries.get(slot[1], _ABSENT)
            values = [stores[slot][1] if slot in stores else old for stores in arms]
            present = [value for value in values if value is not _ABSENT]
            if len(present) < len(values):
                entries.partial = True
            if present:
                self.store(entries, slot[1], either(present))

    def _run(self, arm: Callable[[], T]) -> tuple[T, _Stores]:
        outer = self._arm, self._before
        self._arm = self._clock = self._clock + 1
        self._before = {}
        stores: _Stores = {}
        try:
            result = arm()
        finally:
            for slot, (entries, old) in self._before.items():
                if slot[1] in entries:
                    stores[slot] = entries, entries[slot[1]]
                if old is _ABSENT:
                    entries.pop(slot[1], None)
                else:
                    entries[slot[1]] = old
            self._arm, self._before = outer
        return result, stores
