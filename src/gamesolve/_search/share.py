"""How games share a user's cache."""

from typing import Any

from gamesolve._core.cache import Cache
from gamesolve._core.checks import contradiction
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds, is_bounds
from gamesolve._core.text import brief
from gamesolve._identity import rules_id
from gamesolve.errors import CacheError


class Share:
    """One game's share of a user's cache: its keys are `(rules_id, key)`."""

    def __init__(self, cache: Cache, rules_id: object) -> None:
        self._cache = cache
        self._rules_id = rules_id

    def get(self, key: Any, /) -> Bounds | None:
        hash(key)  # Not every cache would notice a key that cannot be hashed.
        entry: Any = self._cache.get((self._rules_id, key))
        if entry is None or is_bounds(entry):
            return entry and tuple(entry)
        raise CacheError(f"the cache gave {brief(entry)} for {brief(key)}; expected (lower, upper) or None")

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        self._cache[self._rules_id, key] = bounds


class Sharing:
    """Finds a game's share of a cache, if there is a cache."""

    def __init__(self, rules: Rules, cache: Cache | None) -> None:
        self._rules = rules
        self._cache = cache
        self._shares: dict[type, Share] = {}

    def share_for(self, state: Any) -> Share | None:
        """The rules include the methods of the state's class, so each class has its own share."""
        if self._cache is not None and type(state) not in self._shares:
            self._shares[type(state)] = Share(self._cache, rules_id(self._rules, type(state)))
        return self._shares.get(type(state))


def record(cache: Cache, key: Any, state: Any, lower: int | None, upper: int | None) -> None:
    """Add proven bounds to what the cache holds."""
    low, high = cache.get(key) or (None, None)
    lower = low if lower is None else lower if low is None else max(lower, low)
    upper = high if upper is None else upper if high is None else min(upper, high)
    if lower is not None and upper is not None and lower > upper:
        raise contradiction(state)
    if (lower, upper) != (low, high):
        cache[key] = lower, upper
