"""Shares the time limit of `check_game` among its checks, so that a slow one leaves time for the rest."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import TypeVar

from gamesolve._core.meter import Meter

_Item = TypeVar("_Item")
_SECONDS_TO_COMPILE = 6.0


class Clock:
    def __init__(self, time_limit: float | None) -> None:
        self._meter = Meter(time_limit)
        self.has_run_out = False
        """Whether a check was cut short."""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._meter.seconds_left)

    @property
    def has_time_to_compile(self) -> bool:
        """Compiling cannot be cut short, so it begins only with time to spare."""
        return self.seconds_left >= _SECONDS_TO_COMPILE

    def within(self, share: float, items: Iterable[_Item]) -> Iterator[_Item]:
        """The items, until they have taken this share of the time that was left at the first."""
        stop = perf_counter() + share * self.seconds_left
        for item in items:
            if perf_counter() >= stop:
                self.has_run_out = True
                return
            yield item
