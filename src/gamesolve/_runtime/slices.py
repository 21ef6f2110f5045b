"""Runs compiled code in slices of a few milliseconds, between which Python looks at limits and Ctrl-C.

Compiled code cannot read the clock. It counts down its `effort` instead, the nodes and moves that it may
still take, and pauses when that is spent. Timing each slice tells how much effort the next one may have.
"""

import functools
import threading
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._runtime.program import Executable


class Lane:
    """One thread's work: the address that the kernel is called with, and a view that has its `effort`."""

    def __init__(self, address: int, view: Any, seconds: float) -> None:
        self.address, self._view, self._seconds = address, view, seconds
        self.effort = int(25_000 * seconds)
        """The effort that fills a slice. At first nothing is known of the rules, so they count as slow."""

    def run(self, executable: Executable, share: float) -> int:
        given = self._view.effort = int(self.effort * share)
        started = perf_counter()
        status = executable.call(self.address)
        seconds, spent = perf_counter() - started, given - self._view.effort
        if given and spent and (4 * spent > given or seconds > self._seconds):  # A short slice says little.
            self.effort = 1 + int(min(4 * given, spent * self._seconds / max(seconds, 1e-6)))
        return status


def run_slice(
    executable: Executable,
    lanes: Sequence[Lane],
    meter: Meter,
    reached: Callable[[], Any],
    share: float = 1.0,
) -> list[int]:
    """Run each lane for this share of a slice, side by side, and give their statuses.

    `reached` gives a state that the work has just come to, in case a spot check is due.
    """
    started = perf_counter()
    if len(lanes) == 1:
        statuses = [lanes[0].run(executable, share)]
    else:
        statuses = call_together([functools.partial(lane.run, executable, share) for lane in lanes])
    if executable.program.checks.is_due_after(perf_counter() - started) and min(statuses) >= 0:
        executable.check(reached(), meter.seconds_left)
    return statuses


def call_together(calls: Sequence[Callable[[], int]]) -> list[int]:
    """Make each call on a thread. None outlives this call, even after Ctrl-C, so memory may then move."""
    statuses: list[int | None] = [None] * len(calls)
    locks, is_over = [threading.Lock() for _ in calls], False

    def work(index: int) -> None:
        with locks[index]:
            if not is_over:
                statuses[index] = calls[index]()

    threads = [threading.Thread(target=work, args=(index,)) for index in range(1, len(calls))]
    try:
        for thread in threads:
            try:
                thread.start()
            except RuntimeError as error:
                raise MemoryError("the system has no room for another thread") from error
        work(0)
        for thread in threads:
            thread.join()
    finally:
        is_over = True  # A thread that Ctrl-C caught while it was starting cannot be joined.
        for lock in locks[1:]:
            with lock:
                pass
    if None in statuses:
        raise MemoryError("a thread could not run")
    return statuses  # type: ignore[return-value]
