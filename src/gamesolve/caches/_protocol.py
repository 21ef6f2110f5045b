"""What the solver needs of a cache, and how games share one."""

from typing import Any, Protocol, runtime_checkable

from gamesolve._rules import Bounds, brief
from gamesolve.errors import CacheError


@runtime_checkable
class Cache(Protocol):
    """A store of proven `(lower, upper)` bounds, each an integer or `None`. It may forget anything."""

    def get(self, key: Any, /) -> Bounds | None:
        """The bounds last stored under an equal key, or `None`."""

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        """Store bounds, in place of any that the key had."""


class Share:
    """One game's share of a user's cache: its keys are `(rules_id, key)`."""

    def __init__(self, cache: Cache, rules_id: object) -> None:
        self._cache = cache
        self._rules_id = rules_id

    def get(self, key: Any, /) -> Bounds | None:
        hash(key)  # Not every cache would notice a key that cannot be hashed.
        entry: Any = self._cache.get((self._rules_id, key))
        if entry is None:
            return None
        try:
            lower, upper = entry
            if (type(lower) is int or lower is None) and (type(upper) is int or upper is None):
                return lower, upper
        except (TypeError, ValueError):
            pass
        raise CacheError(f"the cache gave {brief(entry)} for {brief(key)}; expected (lower, upper) or None")

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        self._cache[self._rules_id, key] = bounds
