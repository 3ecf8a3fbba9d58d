"""Work that repeats in the background. Each task has its own thread, so one that hangs blocks no other."""

import time
from collections.abc import Callable
from threading import Event, Thread

from lakegate.errors import LakegateError

PAUSE_SECONDS = 1.0


class BackgroundTask:
    def __init__(self, name: str, step: Callable[[], object], max_seconds: float) -> None:
        """`step` returns something true if it may have more to do at once."""
        self.name = name
        self._step = step
        self._max_seconds = max_seconds
        self._began: float | None = None

    @property
    def is_stuck(self) -> bool:
        return self._began is not None and time.monotonic() - self._began > self._max_seconds

    def start(self, stopping: Event, log: Callable[[str], None]) -> None:
        """The thread may die with the process at any point. The store then shows what is left to do."""
        Thread(target=self._repeat, args=(stopping, log), name=f"lakegate: {self.name}", daemon=True).start()

    def _repeat(self, stopping: Event, log: Callable[[str], None]) -> None:
        last_problem = None
        while not stopping.is_set():
            self._began, has_more, problem = time.monotonic(), None, None
            try:
                has_more = self._step()
            except Exception as error:
                problem = str(error) if isinstance(error, LakegateError) else f"It failed with {type(error).__name__}."
            if problem and problem != last_problem:
                log(f"{self.name} is stalled. {problem}")
            last_problem = problem
            stopping.wait(0 if has_more else PAUSE_SECONDS)
