"""A user's cache as an opening book in front of an engine that keeps a table of its own."""

from typing import Any

from gamesolve._core.cache import Cache
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import question, settle, worth
from gamesolve._search.engine import Engine
from gamesolve._search.share import record


class Book:
    """Reads and writes the cache for the state asked about and for its children."""

    def __init__(self, rules: Rules, cache: Cache, meter: Meter, engine: Engine) -> None:
        self._rules = rules
        self._cache = cache
        self._meter = meter
        self._engine = engine

    def test(self, state: Any, threshold: int) -> int:
        return self._test(state, threshold, expand=True)

    def _test(self, state: Any, threshold: int, *, expand: bool) -> int:
        bound = settle(self._rules.bounds_of(state), threshold)
        if bound is not None:
            return bound
        key = self._rules.checked_key(state)
        bound = settle(self._cache.get(key) or (None, None), threshold)
        if bound is not None:
            self._meter.cache_hits += 1
            return bound
        bound = self._expand(state, threshold) if expand else self._engine.test(state, threshold)
        record(self._cache, key, state, *((bound, None) if bound >= threshold else (None, bound)))
        return bound

    def _expand(self, state: Any, threshold: int) -> int:
        self._meter.count_node()
        bounds = []
        for move in self._rules.ordered_moves(state):
            child, reward, again = self._rules.step(state, move)
            bounds.append(
                worth(reward, again, self._test(child, question(reward, again, threshold), expand=False))
            )
            if bounds[-1] >= threshold:
                break
        return max(bounds) if bounds else self._rules.score_of(state)
