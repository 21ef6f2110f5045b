"""What the objects inside a state hold, and which of them can change."""

import enum
import functools
import types
from collections.abc import Callable
from typing import Any, TypeVar

from gamesolve._core.bases import is_game_class
from gamesolve._core.naming import is_library_class
from gamesolve._core.records import (
    cached_getters,
    field_objects,
    is_from_attrs,
    is_from_dataclasses,
    is_frozen,
)

_Result = TypeVar("_Result")
_BOOKKEEPING = ("_attrs_cached_hash", "__orig_class__")


def per_class(function: Callable[[Any], _Result]) -> Callable[[Any], _Result]:
    """Remember what a function gives for each class."""
    return functools.lru_cache(maxsize=1024)(function)


def is_users_data(cls: type) -> bool:
    """Whether a class is the user's, and its instances are data: not games, classes or enum members."""
    return not (is_library_class(cls) or issubclass(cls, enum.Enum | type) or is_game_class(cls))


@per_class
def is_compared_by_identity(cls: Any) -> bool:
    """Whether it is an ordinary class of the user's, whose instances are equal only to themselves."""
    return isinstance(cls, type) and cls.__eq__ is object.__eq__ and is_users_data(cls)  # type: ignore[comparison-overlap]


@per_class
def is_assignable(cls: Any) -> bool:
    """Whether it is a class of the user's whose instances can be changed by assigning to their attributes."""
    if not isinstance(cls, type) or not is_users_data(cls) or issubclass(cls, tuple | frozenset | int | str):
        return False
    return cls.__setattr__ is object.__setattr__ or (field_objects(cls) is not None and not is_frozen(cls))


@per_class
def slots_in(cls: type) -> tuple[tuple[str, Any], ...]:
    """The name and the descriptor of each slot that `__slots__` gives a class's instances."""
    members = (pair for base in cls.__mro__ if "__slots__" in vars(base) for pair in vars(base).items())
    return tuple(pair for pair in members if type(pair[1]) is types.MemberDescriptorType)


def stored_attributes(instance: Any) -> dict[str, Any]:
    """All that an object holds in its `__dict__` and its slots. None of the user's code is run."""
    cls: Any = type(instance)
    found = dict(object.__getattribute__(instance, "__dict__")) if cls.__dictoffset__ else {}
    for name, slot in slots_in(cls):
        try:  # noqa: SIM105
            found[name] = slot.__get__(instance)
        except AttributeError:
            pass
    return found


def hides_data(base: type) -> bool:
    """Whether a class is written in C, and its instances hold more than their attributes."""
    return is_library_class(base) and "__new__" in vars(base) and base.__module__ != "typing"


@per_class
def cached_properties(cls: type) -> dict[str, Any]:
    """The function under each cached property of a class or its bases."""
    return dict(pair for base in cls.__mro__[-2::-1] for pair in cached_getters(base).items())


def memo_names(cls: type) -> frozenset[str]:
    """The attributes that Python fills in by itself, such as those of cached properties."""
    return frozenset(_BOOKKEEPING).union(cached_properties(cls))


def equality_owner(cls: type) -> type:
    """The class itself or the base that defines its `==`."""
    return next(base for base in cls.__mro__ if "__eq__" in vars(base))


def has_generated_equality(cls: type) -> bool:
    return is_from_attrs(cls.__eq__) or is_from_dataclasses(cls.__eq__)


def uncompared_fields(cls: type) -> frozenset[str]:
    """The fields of an attrs class or a dataclass that are declared to be no part of `==`."""
    fields = (field_objects(cls) or ()) if has_generated_equality(cls) else ()
    return frozenset(f.name for f in fields if not getattr(f, "compare", getattr(f, "eq", True)))
