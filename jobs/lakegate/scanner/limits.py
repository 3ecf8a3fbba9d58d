"""Limits on how much code is analysed. Past a limit, the line is reported as unresolved and the scan goes on."""

MAX_FILE_LENGTH = 20_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_TEXT_LENGTH = 1_000_000
MAX_ITEMS = 10_000
"""The items in a list or dict, and so the iterations of a loop."""
MAX_RANGE = 1_000
"""A longer `range` is taken for a list of unknown numbers."""
MAX_WHILE_ITERATIONS = 100
MAX_IDLE_STEPS = 20_000
"""After this many steps without touching a table, one iteration with unknown values stands for the rest of a loop."""
MAX_ALTERNATIVES = 32
"""The values that one variable may have after branches."""
MAX_CALL_DEPTH = 32
MAX_RECURSION = 3
MAX_INCLUDE_DEPTH = 16
MAX_STEPS = 1_000_000
"""The budget of one item. A step is a statement, a call, an iteration, or a similar amount of copying or of SQL."""
MAX_STEPS_AT_ONCE = 250_000
"""The budget of one top-level statement, so that a runaway one leaves steps for the rest."""
MAX_COLUMNS = 5_000
MAX_FORMULA_LENGTH = 2_000_000
"""The characters of a dataflow, or of one M or DAX expression in a semantic model."""
MAX_NESTING = 64
"""The depth of brackets and expressions in M and DAX."""
MAX_EVALUATION_DEPTH = 150
"""The M expressions under evaluation at once, through calls and references to later queries."""
MAX_JSON_NESTING = 200
MAX_CONFIGURATION_BYTES = 1024 * 1024


class LimitReached(Exception):
    """The message is the reason to report."""


def reason_for(error: LimitReached | RecursionError) -> str:
    return str(error) if isinstance(error, LimitReached) else "this is nested too deeply to follow"


class Budget:
    def __init__(self) -> None:
        self._left = self._granted = 0
        self._reserve = MAX_STEPS

    @property
    def used(self) -> int:
        return MAX_STEPS - self._reserve + self._granted - self._left

    @property
    def is_spent(self) -> bool:
        return self.used >= MAX_STEPS

    def renew(self) -> None:
        self._reserve -= self._granted - self._left
        self._left = self._granted = min(MAX_STEPS_AT_ONCE, self._reserve)

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitReached("this takes too many steps to follow")
