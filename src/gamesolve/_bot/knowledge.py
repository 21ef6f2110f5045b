"""What is known of a state with no search: from the user's table and cache, and from the sum rule."""

import contextlib
from fractions import Fraction
from typing import Any

from gamesolve._bot.python_scale import PythonScale
from gamesolve._bot.rules import PlayRules
from gamesolve._bot.searches.scale import FAR, PARTS, ending
from gamesolve._core.cache import Cache
from gamesolve._core.checks import narrowed
from gamesolve._core.meter import Meter
from gamesolve._core.scores import Bounds
from gamesolve._search.nim_values import NimValues
from gamesolve._search.share import record
from gamesolve.errors import CycleError, LimitError


class Knowledge:
    def __init__(self, rules: PlayRules, table: Any, meter: Meter, memory_bytes: float) -> None:
        self._rules, self._table, self._meter, self._scale = rules, table, meter, PythonScale(rules)
        self._sums = NimValues(rules, meter, memory_bytes) if rules.has_sum_rule else None
        self.book: Cache | None = None
        """The game's share of the user's cache."""

    @property
    def is_empty(self) -> bool:
        return self._table is None and self._sums is None and self.book is None

    def bounds(self, state: Any) -> tuple[int, int]:
        """Bounds on the state's value, on the scale of `searches/scale.py`."""
        table, space = self._table, self._scale.space
        if table is not None and state in table:
            if space.has_chance:
                value = round(Fraction(table.value(state)) * PARTS)
            else:
                distance = table.distance(state)
                value = ending(space, table.value(state), FAR if distance is None else distance)
            return value, value
        bounds: Bounds = None, None
        if self._sums is not None:
            with contextlib.suppress(CycleError):  # The sum rule does not hold there.
                bounds = self._sums.bounds(state)
        if self.book is not None and (entry := self.book.get(self._rules.checked_key(state))):
            self._meter.cache_hits += 1
            bounds = narrowed(state, bounds, entry)
        return self._scale.scaled(bounds)

    def tabled_moves(self, state: Any) -> dict[Any, Any] | None:
        """What each move is worth by the user's `Expectations`, which are finer than the scale."""
        is_there = self._scale.has_chance and self._table is not None and state in self._table
        return self._table.move_values(state) if is_there else None

    def write(self, state: Any, lower: int, upper: int) -> None:
        """Put proven bounds in the book, if they say more than the game's own."""
        bounds, hinted = self._scale.unscaled(lower, upper), self._rules.bounds_of(state)
        if self.book is not None and narrowed(state, hinted, bounds) != hinted:
            # Another process may have the file, and there is no time to wait.
            with contextlib.suppress(LimitError):
                record(self.book, self._rules.checked_key(state), state, *bounds)
