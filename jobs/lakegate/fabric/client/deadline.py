"""Time limits, and pauses that keep to them."""

import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.elapsed)

    @property
    def passed(self) -> bool:
        return not self.left

    def pause(self, seconds: float) -> None:
        time.sleep(min(seconds, self.left))


def duration(seconds: float) -> str:
    """`45s`, `2m` or `2m 05s`."""
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest}s"
    return f"{minutes}m {rest:02}s" if rest else f"{minutes}m"
