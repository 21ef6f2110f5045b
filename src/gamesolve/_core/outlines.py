"""What `==` leaves out of a state, for those who must not take two states for one: proofs and pages."""

import enum
import functools
from collections import deque
from collections.abc import Callable, Hashable
from numbers import Number, Rational
from typing import Any

from gamesolve._core.contents import ContentsKey
from gamesolve._core.objects import (
    equality_owner,
    has_generated_equality,
    is_compared_by_identity,
    is_users_data,
    memo_names,
    per_class,
    slots_in,
    stored_attributes,
    uncompared_fields,
)
from gamesolve._core.records import field_objects

_PLAIN = frozenset((int, str, bytes, type(None)))
_contents = ContentsKey({})


def outline_of(value: Any, *, has_numbers: bool = True) -> Hashable:
    """A value that tells apart equal states which rules could tell apart. It is `None` for plain data.

    It has the classes of named tuples, and each attribute that `==` may leave out, by its contents. With
    `has_numbers`, it also tells `True` and 1.0 from 1, and -0.0 from 0.0. Fields that are declared not to
    count stay out.
    """
    try:
        return _outliner(type(value), has_numbers)(value)
    except RecursionError:  # It holds itself, and so counts by identity.
        return None


def _new_outliner(cls: Any, has_numbers: bool) -> Callable[[Any], Hashable]:
    """Make the function that outlines the values of one class."""
    if issubclass(cls, enum.Enum):
        return lambda _: cls if has_numbers else None

    def of_items(items: Any) -> Hashable:
        if _PLAIN.issuperset(map(type, items)):
            return None
        found = [None if type(item) in _PLAIN else _outliner(type(item), has_numbers)(item) for item in items]
        return tuple(found) if any(found) else None

    def of_members(members: Any) -> Hashable:
        return frozenset((item, found) for item in members if (found := of_items((item,)))) or None

    def of_pairs(mapping: Any) -> Hashable:
        return frozenset((pair[0], found) for pair in mapping.items() if (found := of_items(pair))) or None

    def of_number(number: Any) -> Hashable:
        return (cls, isinstance(number, Rational) or str(number)) if has_numbers and cls is not int else None

    kinds: Any = (tuple | list | deque, of_items), (set | frozenset, of_members), (dict, of_pairs)
    kinds += ((Number, of_number),)
    inner = next((function for kind, function in kinds if issubclass(cls, kind)), lambda _: None)
    if not is_users_data(cls) or is_compared_by_identity(cls):
        return inner
    left_out, is_by_hand = memo_names(cls) | uncompared_fields(cls), has_own_equality(cls)
    if not (is_by_hand or cls.__dictoffset__ or slots_in(cls)):
        return lambda value: (cls, inner(value))
    compared = {field.name for field in field_objects(equality_owner(cls)) or ()}

    def of_object(value: Any) -> Hashable:
        attributes = {name: item for name, item in stored_attributes(value).items() if name not in left_out}
        if is_by_hand:
            return cls, _contents([attributes, list(value) if isinstance(value, tuple | list) else None])
        others = [[name, attributes[name]] for name in sorted(attributes.keys() - compared)]
        found = of_items([attributes[name] for name in sorted(attributes)])
        return cls, inner(value), found, _contents(others) if others else None

    return of_object


_outliner: Callable[[Any, bool], Callable[[Any], Hashable]] = functools.lru_cache(1024)(_new_outliner)


@per_class
def has_own_equality(cls: Any) -> bool:
    """Whether the user has written how a class's instances are compared."""
    if has_generated_equality(cls):
        return any(getattr(field, "eq_key", None) for field in field_objects(cls) or ())
    return is_users_data(equality_owner(cls))
