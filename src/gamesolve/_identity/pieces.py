"""Pieces are the user's classes and functions inside a state. Rules can use them without naming them."""

import dataclasses
import enum
import functools
import gc
import inspect
import types
from collections.abc import Collection
from typing import Any, NamedTuple

import attrs

from gamesolve._core.bases import is_game_class
from gamesolve._core.naming import is_findable, is_library_class, is_library_module
from gamesolve._core.records import declared_fields, field_objects, is_from_attrs, is_from_dataclasses
from gamesolve._identity.anatomy import (
    ATOMS,
    PLAIN_DATA,
    attributes_of,
    borrowed_operators,
    is_enums_own,
    is_special,
    members_of,
)
from gamesolve._identity.mentions import REFLECTION

_NOTHING: frozenset[Any] = frozenset()
_MANY = 10_000
_WRAPPERS = (Collection, functools.partial, types.MethodType, types.SimpleNamespace)

_ENUM_CONSTRUCTORS = ("__new__", "__new_member__", "__init__")  # What they make is in the members' data.

# With one of these, code can make another value of a class that it does not name.
_CONSTRUCTION = frozenset(("type", "__class__", "evolve", "replace", "__replace__"))


class _Layer(NamedTuple):
    """Of the classes at one depth of a state: which are pieces, are code, and are to be looked into."""

    pieces: frozenset[type]
    code: frozenset[type]
    opened: frozenset[type]
    may_loop: bool


def pieces_in(state: object) -> frozenset[Any]:
    """The user's classes that a state has values of, and the user's classes and functions that it holds."""
    if type(state) in ATOMS:
        return _NOTHING
    found = _NOTHING
    seen: set[int] = set()
    values = [state]
    # This runs before every query, so it goes a layer at a time and leaves most loops to built-ins.
    while not (kinds := frozenset(map(type, values))) <= ATOMS:
        pieces, code, opened, may_loop = _layer_of(kinds)
        if pieces:
            found |= pieces
        if code:
            named = {value for value in values if type(value) in code}
            found = found.union(filter(_is_users_code, named - found))
        if not opened:
            break
        if may_loop or len(values) > _MANY:  # Shared tuples could double with each layer.
            fresh = {id(value): value for value in values if type(value) in opened and id(value) not in seen}
            seen.update(fresh)
            values = [*fresh.values()]
        elif not kinds <= PLAIN_DATA:
            values = [value for value in values if type(value) in opened]
        values = gc.get_referents(*values)
    return found


@functools.lru_cache(maxsize=1024)
def _layer_of(kinds: frozenset[type]) -> _Layer:
    code = frozenset(kind for kind in kinds if issubclass(kind, type | types.FunctionType))
    pieces = frozenset(kind for kind in kinds - code if not is_library_class(kind))
    opened = frozenset(
        kind
        for kind in kinds - code - ATOMS
        if (kind in pieces or issubclass(kind, _WRAPPERS))
        and not (issubclass(kind, enum.Enum) or is_game_class(kind))
    )
    may_loop = any(not issubclass(kind, tuple | frozenset) or kind.__dictoffset__ for kind in opened)
    return _Layer(pieces, code, opened, may_loop)


@functools.lru_cache(maxsize=1024)
def _is_users_code(named: Any) -> bool:
    if isinstance(named, type):
        return not is_library_class(named)
    return is_findable(named) and not is_library_module(named.__module__)


def bears_on_rules(piece: Any, names: Collection[str]) -> bool:
    """Whether code that mentions these names can learn more from a piece than the key of its state tells."""
    if not isinstance(piece, type):
        return True
    reflects = not REFLECTION.isdisjoint(names)
    constructs = not _CONSTRUCTION.isdisjoint(names)
    bases = [base for base in piece.__mro__ if not is_library_class(base)]
    if any(_has_special_method(base) for base in bases):
        return True
    if issubclass(piece, enum.Enum):
        if constructs:
            return True
        data = {"name", "_name_", "value", "_value_"}
        if not issubclass(piece, int | str | bytes | tuple | enum.Flag):  # Its key holds its name.
            data -= {"name", "_name_"}
        data.update(name for member in piece for name, _ in attributes_of(member) if not is_enums_own(name))
    else:
        fields = field_objects(piece) or ()
        if any(_has_own_order(field) or (constructs and _is_computed(field)) for field in fields):
            return True
        data = set()
    # The key of a record holds the names of its fields, unless it is a tuple.
    keyed = () if issubclass(piece, tuple) else declared_fields(piece) or ()
    data.update(
        name for base in bases for name, _ in members_of(base) if not is_special(name) and name not in keyed
    )
    data.update(("__name__", "__qualname__") if constructs and issubclass(piece, tuple | int | str) else ())
    return bool(data) if reflects else not data.isdisjoint(names)


def _has_special_method(cls: type) -> bool:
    """Whether the user gave a class a special method, which operators call without naming it."""
    for name, member in members_of(cls):
        if is_special(name) and not (name in _ENUM_CONSTRUCTORS and issubclass(cls, enum.Enum)):
            function = inspect.unwrap(member)
            if type(function) is not types.FunctionType or not _is_generated(function):
                return True
    return bool(borrowed_operators(cls, members_of(cls)))


def _is_generated(function: Any) -> bool:
    module = function.__globals__.get("__name__", "")
    return (
        is_from_attrs(function)
        or is_from_dataclasses(function)
        or is_library_module(module)
        or module.startswith("namedtuple_")
    )


def _has_own_order(field: Any) -> bool:
    """Whether a field of an attrs class is compared by a function, or counts for `==` and not for `<`."""
    is_attrs = isinstance(field, attrs.Attribute)
    return is_attrs and bool(field.eq_key or field.order_key or field.eq != field.order)


def _is_computed(field: Any) -> bool:
    """Whether a constructor does more with a field than store what it is given."""
    if isinstance(field, attrs.Attribute):
        return bool(field.converter or field.validator) or field.default is not attrs.NOTHING
    return field.default is not dataclasses.MISSING or field.default_factory is not dataclasses.MISSING
