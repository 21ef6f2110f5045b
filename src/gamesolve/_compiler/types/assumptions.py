"""Optimistic assumptions about shapes and facts.

Each starts narrow, and code that relied on one that widens is translated again, until a fixed point is
reached.
"""

import sys
from collections.abc import Hashable
from typing import Any

from gamesolve._compiler.types.shapes import Shape, join

_FRESH = sys.maxsize


class Assumptions:
    def __init__(self) -> None:
        self._shapes: dict[Hashable, Shape] = {}
        self._sets: dict[Hashable, dict[Any, None]] = {}
        self._relied_on: dict[Hashable, int] = {}
        """Each key that the code so far relies on, numbered in order."""
        self._first_stale = _FRESH

    def shape_at(self, key: Hashable) -> Shape | None:
        self._relied_on.setdefault(key, len(self._relied_on))
        return self._shapes.get(key)

    def widen(self, key: Hashable, shape: Shape) -> Shape:
        before = self._shapes.get(key)
        after = self._shapes[key] = join(before, shape)
        self._rely_on(key, has_changed=after is not before and after != before)
        return after

    def _rely_on(self, key: Hashable, *, has_changed: bool = False) -> None:
        if key not in self._relied_on:
            self._relied_on[key] = len(self._relied_on)
        elif has_changed:
            self._first_stale = min(self._first_stale, self._relied_on[key])

    def members(self, key: Hashable) -> list[Any]:
        """What `add` has put in the set of this key, which is taken to be empty until then."""
        self._rely_on(key)
        return list(self._sets.get(key, ()))

    def add(self, key: Hashable, member: Hashable) -> None:
        members = self._sets.setdefault(key, {})
        self._rely_on(key, has_changed=member not in members)
        members[member] = None

    def holds(self, fact: Hashable) -> bool:
        """Whether `note` has been told of the fact, which is taken to be false until then."""
        self._rely_on(fact)
        return fact in self._sets

    def note(self, fact: Hashable) -> None:
        self.add(fact, True)

    @property
    def is_stale(self) -> bool:
        return self._first_stale != _FRESH

    def checkpoint(self) -> int:
        return len(self._relied_on)

    def roll_back(self, checkpoint: int) -> bool:
        """Whether just the code since the checkpoint is stale. If so, forget what that code relied on."""
        if not checkpoint <= self._first_stale < _FRESH:
            return False
        while len(self._relied_on) > checkpoint:
            self._relied_on.popitem()
        self._first_stale = _FRESH
        return True
