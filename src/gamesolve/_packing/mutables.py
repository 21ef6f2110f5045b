"""The parts of a state that can change: collections, and instances of ordinary classes."""

import abc
import collections
import enum
import typing
from collections.abc import Iterator
from typing import Any

from gamesolve._core.bases import is_game_class
from gamesolve._core.naming import is_library_class
from gamesolve._core.objects import memo_names, stored_attributes
from gamesolve._core.records import is_frozen
from gamesolve._packing.records import field_names, member_of, take_apart

DICTS = dict, collections.Counter
COLLECTIONS = frozenset((list, set, bytearray, collections.deque, *DICTS))
MOST_ATTRIBUTES = 63
HASHED = "{...}"
"""The step of a path that leads to a member of a set or a key of a dict."""

_HOOKS = "__new__", "__getattribute__", "__getattr__", "__setattr__", "__delattr__", "__del__", "__ne__"
_SCALARS = frozenset((int, bool, str, bytes, type(None)))


class Absent(enum.Enum):
    """The value that is stored for an attribute which an instance does not have."""

    ABSENT = 0


def instance_objection(cls: Any) -> str | None:
    """Why the class's instances are not simply attributes that may be assigned, if they are not."""
    bases = [base for base in cls.__mro__ if base not in (object, abc.ABC, typing.Generic)]
    if is_game_class(cls):
        return "is a game; keep its settings in the game, and read them there"
    if not bases or is_library_class(cls) or issubclass(cls, enum.Enum):
        return "is not an int, a string, a tuple, a list, a set, a dict, or an object of a class of your own"
    if foreign := next(filter(is_library_class, bases), None):
        return f"derives from {foreign.__name__}; hold one in an attribute instead"
    if member_of(type(cls), "__call__") is not vars(type)["__call__"]:
        return "has a metaclass that builds its instances"
    for name in _HOOKS:
        method = member_of(cls, name)
        is_generated = name == "__ne__" and getattr(method, "__module__", None) == "attr._make"
        if method is not vars(object).get(name) and not is_generated:
            return f"has its own {name}"
    return None


def is_instance_class(cls: Any) -> bool:
    """Whether the class's instances have an identity, and attributes that may be assigned.

    A record that is hashed by its fields is a value instead, even if it is not frozen.
    """
    if not isinstance(cls, type) or (field_names(cls) is not None and cls.__hash__ is not None):
        return False
    return not is_frozen(cls) and instance_objection(cls) is None


def is_mutable_part(value: Any) -> bool:
    return type(value) in COLLECTIONS or is_instance_class(type(value))


def attributes_of(instance: Any) -> dict[str, Any]:
    """The attributes that an instance holds, sorted by name. Compiled code never reads a cached property."""
    found = stored_attributes(instance)
    return {name: found[name] for name in sorted(found.keys() - memo_names(type(instance)))}


def parts_of(value: Any) -> Iterator[tuple[str, Any]]:
    """What a value holds, other than numbers and strings, each with the text that selects it."""
    cls: Any = type(value)
    pairs: Any = ()
    if cls in DICTS:
        yield from ((HASHED, key) for key in value if type(key) not in _SCALARS)
        pairs = value.items()
    elif cls in (list, tuple, collections.deque):
        pairs = enumerate(value)
    elif cls in (set, frozenset):
        yield from ((HASHED, member) for member in value if type(member) not in _SCALARS)
    elif is_instance_class(cls):
        yield from ((f".{name}", part) for name, part in attributes_of(value).items())
    elif (fields := take_apart(value)) is not None:
        yield from ((f".{name}", part) for name, part in zip(field_names(cls) or (), fields, strict=True))
    yield from ((f"[{key!r}]", part) for key, part in pairs if type(part) not in _SCALARS)


def walk(value: Any, name: str) -> Iterator[tuple[str, Any, str | None]]:
    """Each part of a value with its path, and for a mutable part that is met again, its first path."""
    paths: dict[int, str] = {}
    waiting = [(name, value)]
    while waiting:
        path, part = waiting.pop()
        if type(part) in _SCALARS:
            continue
        first = paths.get(id(part))
        yield path, part, first
        if first is None:
            if is_mutable_part(part):
                paths[id(part)] = path
            waiting += reversed([(path[:200] + step, inner) for step, inner in parts_of(part)])
