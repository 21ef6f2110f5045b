"""The places where rules can be edited. Each remembers what it held, guards that, and says what changed."""

import enum
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import filterfalse
from typing import Any, NamedTuple

from gamesolve._core.guards import Guards
from gamesolve._identity.anatomy import ABSENT, is_bookkeeping, is_enums_own

WHOLE = "<whole>"
"""This key marks a change to the order of a container or to the bytes of an array."""
_FEW_ITEMS = 64


class Change(NamedTuple):
    """One value that has been replaced, added or removed. `ABSENT` stands for no value."""

    owner: Any
    key: Any
    old: Any
    new: Any


class Variable(NamedTuple):
    """A global, a slot, a closure's cell, a part of a function, or the bytes of an array."""

    owner: object
    name: str
    read: Callable[[], object]
    value: object

    def guard(self, guards: Guards) -> None:
        (guards.add_equal_read if type(self.value) is bytes else guards.add_read)(self.read, self.value)

    def changes(self) -> Iterator[Change]:
        try:
            now = self.read()
        except AttributeError:
            now = ABSENT
        if now is not self.value:
            yield Change(self.owner, self.name, self.value, now)


class Contents(NamedTuple):
    """A container, or the attributes of a class or an instance. `live` follows them, and `copy` does not."""

    owner: Any
    live: Any
    copy: Any
    is_flat: bool
    """Whether the container holds nothing but numbers, strings and tuples of them."""

    def guard(self, guards: Guards) -> None:
        owner, live, copy, is_flat = self
        if issubclass(type(owner), enum.Enum) and owner is not live:  # Most of its attributes are Python's.
            guards.add_read(live.__len__, len(copy))
            for name in filterfalse(is_enums_own, copy):
                guards.add_read(functools.partial(live.get, name), copy[name])
        elif issubclass(type(owner), type):
            guards.add_members(owner, lambda name, member: not is_bookkeeping(owner, name, member))
        elif is_flat and type(owner) in (list, set, dict) and len(live) > _FEW_ITEMS:
            guards.add_contents(live)
        else:
            guards.add_items(live)
            if isinstance(live, dict) and copy:
                guards.add_items(live.values())

    def changes(self) -> Iterator[Change]:
        owner, live, copy, _ = self
        if _holds_same_objects(copy, now := copy_of(live)):
            return
        before, after = _entries(live, copy), _entries(live, now)
        for key in before | after:
            old, new = before.get(key, ABSENT), after.get(key, ABSENT)
            if old is not new and (owner is live or not is_bookkeeping(owner, key, new)):
                yield Change(owner, key, old, new)
        if owner is live and before.keys() == after.keys() and not _holds_same_objects([*before], [*after]):
            yield Change(owner, WHOLE, tuple(before), tuple(after))


def copy_of(container: Any) -> Any:
    """A container's items in a plain dict or list."""
    if type(container) is dict:
        return container.copy()
    return dict(container.items()) if isinstance(container, Mapping) else list(container)


def _entries(live: object, copy: Any) -> dict[Any, Any]:
    """The copy of a container, by the keys that lead to its items."""
    if isinstance(copy, dict):
        return copy
    return dict.fromkeys(copy, True) if isinstance(live, set) else dict(enumerate(copy))


def _holds_same_objects(first: Any, second: Any) -> bool:
    same = len(first) == len(second) and all(map(operator.is_, first, second))
    return same and (not isinstance(first, dict) or all(map(operator.is_, first.values(), second.values())))
