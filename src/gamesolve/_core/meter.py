"""Counts a query's work, holds it to its limits and reports its progress."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from time import perf_counter
from typing import TypeVar

from gamesolve._core.text import brief
from gamesolve._results import Progress
from gamesolve.errors import LimitError

_Result = TypeVar("_Result")
_REPORT_SECONDS = 0.5
_FOR_EVER = 1e18  # Seconds. An integer limit may be too large for a float.


class Meter:
    """One solver's meter. `start` resets it for each query."""

    def __init__(
        self,
        time_limit: float | None = None,
        node_limit: int | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self._time_limit = time_limit
        self._node_limit = node_limit
        self._progress = progress
        self.start()

    def restart(self, time_limit: float | None, node_limit: int | None) -> None:
        """Reset the meter for a query with other limits."""
        self._time_limit, self._node_limit = time_limit, node_limit
        self.start()

    def start(self) -> None:
        self.nodes = self.cache_hits = 0
        self.revisits = 0
        """Searches of a position that had been searched before."""
        self.lower: int | None = None
        self.upper: int | None = None
        self.question: tuple[object, ...] = ("",)
        """What the query is asking now: a template for `str.format`, and its values."""
        self.places: Callable[[], Iterable[tuple[int, int]]] = tuple
        """Gives, for each ply of the path, the number of the move in hand and the number of moves."""
        self._is_searching = True
        self._last_node = math.inf if self._node_limit is None else self._node_limit
        self.set_node_alarm(math.inf, None)
        self._started = now = perf_counter()
        self._deadline = math.inf if self._time_limit is None else now + min(self._time_limit, _FOR_EVER)
        self._report_at = math.inf if self._progress is None else now + _REPORT_SECONDS
        self.set_alarm(math.inf, None)

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        return self._deadline - perf_counter()

    @property
    def limits_only_nodes(self) -> bool:
        return self._node_limit is not None and self._time_limit is None

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """Keep the block's time from counting against the time limit."""
        started = perf_counter()
        yield
        self._deadline += perf_counter() - started

    def keep_back(self, seconds: float) -> None:
        """Stop this much earlier, to leave time for what follows."""
        self._deadline -= seconds
        self._wake_at = min(self._deadline, self._report_at, self._alarm_at)

    def set_alarm(self, seconds: float, alarm: Callable[[], None] | None) -> None:
        """Have `alarm` called once, from inside the search, this long from now."""
        self._alarm = alarm
        self._alarm_at = perf_counter() + seconds
        self._wake_at = min(self._deadline, self._report_at, self._alarm_at)

    def set_node_alarm(self, nodes: float, alarm: Callable[[], None] | None) -> None:
        """Have `alarm` called inside the search, after this many more nodes. It raises or sets the next."""
        self._node_alarm = alarm
        self.max_nodes = min(self._last_node, self.nodes + nodes)

    def end_search(self) -> None:
        """For the rest of the query, only what is already proved can be looked up."""
        self._is_searching = False
        self.max_nodes = self._last_node = self.nodes
        self._deadline = self._report_at = math.inf
        self.set_alarm(math.inf, None)

    def count_node(self) -> None:
        if self.nodes >= self.max_nodes or perf_counter() >= self._wake_at:
            self.check()
        self.nodes += 1

    def check(self) -> None:
        """Raise `LimitError` unless there is room for another node."""
        if self.nodes >= self._last_node:
            raise LimitError(f"node_limit={self._node_limit} was reached")
        if self.nodes >= self.max_nodes and self._node_alarm is not None:
            self._node_alarm()
        self.check_time()

    def check_time(self) -> None:
        now = perf_counter()
        if now < self._wake_at:
            return
        self._check_deadline(now)
        self.report_if_due()
        if self._alarm is not None and now >= self._alarm_at:
            alarm = self._alarm
            self.set_alarm(math.inf, None)
            alarm()
        self._wake_at = min(self._deadline, self._report_at, self._alarm_at)

    def report_if_due(self) -> None:
        if self._progress is not None and (now := perf_counter()) >= self._report_at:
            self._report_at = now + _REPORT_SECONDS
            self._progress(Progress(self.nodes, self.seconds, self.lower, self.upper, self._note()))

    def is_limit(self, error: Exception) -> bool:
        """Whether the error may come from the query's own limits, and not from a fixed limit on the game."""
        is_spent = self.nodes >= self._last_node or perf_counter() >= self._deadline
        return isinstance(error, LimitError) and is_spent

    def _note(self) -> str:
        template, *values = self.question
        plies = [
            f"{name} {at} of {count}"
            for name, (at, count) in zip(("move", "reply"), self.places(), strict=False)
        ]
        return f"{str(template).format(*map(brief, values))} {', '.join(plies)}".strip()

    def check_wait(self) -> None:
        """Raise `LimitError` unless there is time to wait. Unlike `check_time`, it calls nothing back."""
        if not self._is_searching:
            raise LimitError("the search has ended")
        self._check_deadline(perf_counter())

    def _check_deadline(self, now: float) -> None:
        if now >= self._deadline:
            raise LimitError(f"time_limit={self._time_limit} was reached")


running_meter: ContextVar[Meter | None] = ContextVar("running_meter", default=None)
"""The meter of the query that this thread is running. The `Cache` protocol has no other way to pass it."""


def run_under(meter: Meter, action: Callable[[], _Result]) -> _Result:
    """Start the meter and run `action`, holding any wait for a lock to the meter's time limit."""
    meter.start()
    context = copy_context()  # Not even Ctrl-C can leave the meter set in a copy.
    context.run(running_meter.set, meter)
    return context.run(action)


def check_wait() -> None:
    """Call it while waiting for a lock, so that the time limit of the running query holds there too."""
    meter = running_meter.get()
    if meter is not None:
        meter.check_wait()
