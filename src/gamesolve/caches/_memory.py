"""Caches that live in memory."""

from collections import OrderedDict
from typing import Any

from gamesolve._core.cache import holds_only_others
from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve.errors import InputError


class NoCache:
    """A cache that remembers nothing."""

    def get(self, key: Any, /) -> Bounds | None:
        return None

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        pass


class LRUCache:
    """A cache that keeps the `max_entries` entries that were used last."""

    def __init__(self, max_entries: int) -> None:
        if type(max_entries) is not int or max_entries < 1:
            raise InputError(f"max_entries is {brief(max_entries)}; expected an integer of 1 or more")
        self._max_entries = max_entries
        self._entries: OrderedDict[Any, Bounds] = OrderedDict()

    def get(self, key: Any, /) -> Bounds | None:
        bounds = self._entries.get(key)
        if bounds is not None:
            self._entries.move_to_end(key)
        return bounds

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        self._entries[key] = bounds
        self._entries.move_to_end(key)
        while len(self._entries) > self._max_entries:
            self._entries.popitem(last=False)

    def __len__(self) -> int:
        return len(self._entries)


@holds_only_others.register
def _holds_only_others(cache: LRUCache, rules_id: object) -> bool | None:
    return holds_only_others(cache._entries, rules_id)
