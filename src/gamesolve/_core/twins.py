"""Builds a state anew with the same default key, and with all that the key leaves out made different."""

import collections
from typing import Any

from gamesolve._core.backup import put_attributes
from gamesolve._core.contents import ContentsKey
from gamesolve._core.objects import hides_data, is_users_data, stored_attributes


def twin_of(state: Any, key: ContentsKey) -> Any:
    """A copy in which each tuple and frozen record is a new object, and sets and attributes are filled in
    reverse. It is the state itself if there is no such copy with the same key. No constructor is run.
    """
    parts = set(map(id, key.parts(state)))
    built = {id(value): value for value in key.by_identity(state)}

    def build(value: Any) -> Any:
        if id(value) in built:
            return built[id(value)]
        cls: Any = type(value)
        twin: Any
        if cls in (list, tuple):
            twin = cls(map(build, value))
        elif cls in (set, frozenset):
            twin = cls(map(build, reversed([*value])))
        elif cls is collections.deque:
            twin = cls(map(build, value), value.maxlen)
        elif cls in (dict, collections.OrderedDict, collections.Counter, collections.defaultdict):
            twin = value.copy()
            twin.clear()
            for name, item in value.items():
                twin[build(name)] = build(item)
        elif is_users_data(cls) and (hidden := [*filter(hides_data, cls.__mro__[:-1])]) in ([], [tuple]):
            twin = tuple.__new__(cls, map(build, tuple.__iter__(value))) if hidden else object.__new__(cls)
            held = reversed(stored_attributes(value).items())
            put_attributes(twin, {name: build(item) for name, item in held})
        else:
            return value
        if id(value) in parts:
            built[id(value)] = twin
        return twin

    try:
        twin = build(state)
        return twin if key(twin) == key(state) else state
    except Exception:  # Not everything can be built from its parts.
        return state
