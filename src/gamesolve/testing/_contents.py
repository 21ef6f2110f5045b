"""Looks inside a state for what `==` hides: the classes of its values, and objects without equality."""

import enum
import types
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from gamesolve._core.records import field_objects
from gamesolve._core.rules import Rules
from gamesolve._identity.anatomy import attributes_of
from gamesolve.testing._set_order import plain_class

_ATOMS = frozenset((int, bool, float, str, bytes, type(None)))
_SINGLETONS = (enum.Enum, type, types.FunctionType, types.NoneType)
_MAX_DEPTH = 8  # A state may be a long chain, such as a linked list of the moves so far.


def identify(rules: Rules, state: Any) -> Hashable:
    """Equal for two states only if they are equal and the rules cannot tell them apart by what `==` hides.

    `Red(1) == Blue(1)` for two NamedTuples, and `True == 1`, yet the rules may treat them differently.
    They may also read a field that is not compared.
    """
    return rules.frozen(state), _classes(state, _MAX_DEPTH)


def _classes(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind in _ATOMS or not depth:
        return kind
    if isinstance(value, set | frozenset):
        return plain_class(kind), frozenset((item, _classes(item, depth - 1)) for item in value)
    if isinstance(value, Mapping):
        return kind, frozenset((pair[0], _classes(pair, depth - 1)) for pair in value.items())
    return kind, *[_classes(member, depth - 1) for member in _members(value)], *_uncompared(value, depth)


def _uncompared(value: Any, depth: int) -> Iterator[Any]:
    """The fields that equality leaves out, less links to other states and what may be a memo."""
    for field in field_objects(type(value)) or ():
        if not _is_compared(field):
            member = getattr(value, field.name, None)
            if type(member) is not type(value) and (has_equality(member) or isinstance(member, _SINGLETONS)):
                try:
                    hash(member)
                except TypeError:
                    continue
                yield field.name, member, _classes(member, depth - 1)


def _is_compared(field: Any) -> bool:
    return bool(getattr(field, "compare", getattr(field, "eq", True)))


def values_in(value: Any, depth: int = _MAX_DEPTH) -> Iterator[Any]:
    """The value and all that it is compared by, less numbers and text. The innermost come first."""
    if type(value) not in _ATOMS:
        for member in _members(value) if depth else ():
            yield from values_in(member, depth - 1)
        yield value


def objects_without_equality(state: Any) -> list[Any]:
    """The objects in a state, itself included, that are equal only to themselves."""
    return [
        value for value in values_in(state) if not has_equality(value) and not isinstance(value, _SINGLETONS)
    ]


def has_equality(value: object) -> bool:
    return type(value).__eq__ is not object.__eq__


def _members(value: Any) -> Any:
    """What a value's equality rests on."""
    if isinstance(value, tuple | list | set | frozenset):
        return value
    if isinstance(value, Mapping):
        return [member for pair in value.items() for member in pair]
    if isinstance(value, _SINGLETONS) or not has_equality(value):
        return ()
    fields = field_objects(type(value))
    if fields is not None:
        return [getattr(value, field.name, None) for field in fields if _is_compared(field)]
    # An `__eq__` written by hand may read any attribute, but hardly a link to another state.
    return [member for _, member in attributes_of(value) if type(member) is not type(value)]
