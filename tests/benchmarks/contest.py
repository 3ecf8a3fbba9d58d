"""Runs contenders in turn, and prints their medians and how they stand against targets."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from tests.support.usage import usage_of


class Contender(NamedTuple):
    run: Callable[[], list[int] | None]
    """Gives each rule's bad rows, if it makes checks."""
    prepare: Callable[[], object] = lambda: None


class Contest:
    def __init__(self, spark, title, contenders, rounds, before_each_round=lambda: None):
        """There is one more round, to warm up."""
        print(f"\n{title}", flush=True)
        times, usage = {name: [] for name in contenders}, {}
        for _ in range(rounds + 1):
            before_each_round()
            counts = {}
            for name, contender in contenders.items():
                contender.prepare()
                (seconds, counts[name]), usage[name] = usage_of(spark, lambda run=contender.run: _timed(run))
                times[name].append(seconds)
            assert len({tuple(each) for each in counts.values() if each is not None}) <= 1, counts
        self.seconds = {name: median(each[1:]) for name, each in times.items()}
        self.usage = usage
        for name, used in usage.items():
            spread = f"({min(times[name][1:]):.2f} to {max(times[name][1:]):.2f})"
            print(
                f"  {name:<34}{self.seconds[name]:7.2f} s {spread:<17}{used.jobs:5} jobs{used.rows_read:14,} rows read"
                f"{used.bytes_shuffled / 1e6:8.1f} MB shuffled"
            )

    def faster(self, ours, theirs, target):
        if theirs in self.seconds:
            ratio = self.seconds[theirs] / self.seconds[ours]
            report(ratio >= target, f"{ours}: {ratio:.2f} times as fast as {theirs}; the target is {target}")

    def at_most(self, ours, theirs, target):
        ratio = self.seconds[ours] / self.seconds[theirs]
        report(ratio <= target, f"{ours}: {ratio:.2f} times the time of {theirs}; the target is {target}")

    def reads_at_most(self, ours, target, rows, parent_rows):
        share = (self.usage[ours].rows_read - parent_rows) / rows
        report(
            share <= target, f"{ours}: reads {share:.1%} of the rows beside the parent's; the target is {target:.0%}"
        )


def _timed(run):
    started = time.perf_counter()
    result = run()
    return time.perf_counter() - started, result


def report(is_met, text):
    print(f"  {'met   ' if is_met else 'MISSED'} {text}", flush=True)
