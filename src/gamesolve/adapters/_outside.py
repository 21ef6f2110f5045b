"""Refuses a game that keeps part of its position outside the object that is copied for each move.

A board in a class attribute, a global, a closure or a shared object would be one board for all positions.
"""

import contextlib
import copy
import functools
import threading
import types
from collections.abc import Callable
from typing import Any, TypeVar

from gamesolve import RulesError
from gamesolve._core.text import brief
from gamesolve._identity.anatomy import ABSENT, is_special, members_of
from gamesolve._identity.mentions import DYNAMIC_LOOKUPS, REFLECTION, names_read
from gamesolve._identity.places import WHOLE, Change, Contents, Variable
from gamesolve._identity.snapshot import Budget, Snapshot

_Result = TypeVar("_Result")
_lock = threading.RLock()  # One thread must not take another's move for its own.


class Outside:
    """Watches what the methods that make a move can reach. A position shares it with those that follow."""

    def __init__(self) -> None:
        self._reach: _Reach | None = None
        self._names_read: set[str] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Outside, ()

    def guard(self, move: Callable[[], _Result], methods: tuple[str, ...], *roots: object) -> _Result:
        """Run `move`, which calls `methods` on a copy of the first root. Undo and refuse other changes."""
        with _lock:
            if self._reach is None or not self._reach.guards.hold():
                self._reach = _Reach(roots, methods)
            reach = self._reach
            try:
                result = move()
            finally:
                is_counter = functools.partial(self._is_counter, roots)
                changes = [] if reach.guards.hold() else reach.undo(is_counter)
        if changes:
            raise RulesError(
                f"{type(roots[0]).__name__}.{methods[0]} changed {_place_of(changes[0])}, which copies of "
                "the position share; keep all that a move changes in attributes that __init__ makes, and "
                "a memo in a functools.cache"
            )
        return result

    def _is_counter(self, roots: tuple[object, ...], change: Change) -> bool:
        """Whether a change is to a variable or an attribute that the game only ever adds to."""
        owner, key, old, _ = change
        is_entry = isinstance(owner, dict) and not _is_globals(owner)
        if type(old) is not int or type(key) is not str or is_entry:
            return False
        if self._names_read is None:
            self._names_read = _Reads(roots).names
        return self._names_read.isdisjoint((key, "vars", "__dict__", *DYNAMIC_LOOKUPS))


class _Reach(Snapshot):
    """A snapshot that takes in only those members of classes that some methods might use."""

    def __init__(self, roots: tuple[object, ...], methods: tuple[str, ...]) -> None:
        self._methods = methods
        self._unnamed: list[tuple[str, Any]] = []
        super().__init__(roots, (), Budget())
        arrays = (place.owner for (_, name), place in self._places.items() if name is WHOLE)
        self._arrays = {id(array): copy.copy(array) for array in arrays}

    def _add_class(self, cls: type) -> None:
        if not cls.__module__.startswith(("pyspiel", "pybind11")):  # Those are many, and written in C++.
            super()._add_class(cls)

    def _add_members(self, cls: type) -> None:
        self._unnamed += members_of(cls)

    def _add_mentioned(self) -> None:
        super()._add_mentioned()
        names, reflects = self._names.union(self._methods), not REFLECTION.isdisjoint(self._names)
        members, self._unnamed = self._unnamed, []
        for name, member in members:
            if reflects or name in names or is_special(name):
                self.add(member)
            else:
                self._unnamed.append((name, member))

    def undo(self, is_counter: Callable[[Change], bool]) -> list[Change]:
        """Put back what has changed, except for counters, and give those changes."""
        undone = []
        for place in self._places.values():
            changes = [change for change in place.changes() if not (_is_same(change) or is_counter(change))]
            if changes:
                with contextlib.suppress(AttributeError, TypeError, ValueError):  # Not everything can be set.
                    self._restore(place, changes)
            undone += changes
        return undone

    def _restore(self, place: Variable | Contents, changes: list[Change]) -> None:
        owner: Any = place.owner
        if id(owner) in self._arrays:
            owner[:] = self._arrays[id(owner)]
        elif isinstance(place, Contents) and not isinstance(owner, type):
            place.live.clear()
            (getattr(place.live, "extend", None) or place.live.update)(place.copy)
        else:
            for _, key, old, _ in changes:
                if isinstance(owner, dict):
                    owner.pop(key) if old is ABSENT else owner.update({key: old})
                else:
                    name = "cell_contents" if isinstance(owner, types.CellType) else key
                    delattr(owner, name) if old is ABSENT else setattr(owner, name, old)


class _Reads(Snapshot):
    """A snapshot that notes the names that any method reads."""

    def __init__(self, roots: tuple[object, ...]) -> None:
        self.names: set[str] = set()
        super().__init__(roots, (), Budget())

    def _add_code(self, function: Any) -> None:
        self.names |= names_read(function.__code__)
        super()._add_code(function)


def _is_same(change: Change) -> bool:
    return type(change.old) is type(change.new) is bytes and change.old == change.new


def _is_globals(owner: object) -> bool:
    return isinstance(owner, dict) and "__builtins__" in owner


def _place_of(change: Change) -> str:
    owner, key, _, _ = change
    if isinstance(owner, type):
        return f"the class attribute {owner.__name__}.{key}"
    if isinstance(owner, types.CellType) or _is_globals(owner):
        return f"the variable {key}"
    return f"the {type(owner).__name__} {brief(owner)}"
