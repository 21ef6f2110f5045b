"""A full garbage collection can take longer than a whole move, so none may start close to a time limit."""

import gc
import math

from gamesolve._core.meter import Meter

_LAST_SECONDS = 0.5
_NEVER = 2**31 - 1


class Collections:
    """Young objects are collected as ever. What is put off happens after the move."""

    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = math.inf if time_limit is None else time_limit
        self._thresholds: tuple[int, int, int] | None = None

    def __enter__(self) -> "Collections":
        if self._time_limit <= _LAST_SECONDS:
            self._put_off()
        return self

    def put_off_in_time(self, meter: Meter) -> None:
        meter.set_alarm(meter.seconds_left - _LAST_SECONDS, self._put_off)

    def _put_off(self) -> None:
        young, middle, old = gc.get_threshold()
        if old != _NEVER:  # Otherwise it has been done, perhaps by another bot, which will undo it.
            self._thresholds = young, middle, old
            gc.set_threshold(young, middle, _NEVER)

    def __exit__(self, *error: object) -> None:
        if self._thresholds is not None:
            gc.set_threshold(*self._thresholds)
