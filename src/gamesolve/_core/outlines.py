"""What `==` leaves out of a state, for those who must not take two states for one: proofs and pages."""

import enum
from collections import deque
from collections.abc import Hashable
from typing import Any

from gamesolve._core.contents import ContentsKey
from gamesolve._core.objects import (
    has_generated_equality,
    is_compared_by_identity,
    is_users_data,
    memo_names,
    per_class,
    stored_attributes,
    uncompared_fields,
)
from gamesolve._core.records import field_objects

_PLAIN = frozenset((int, str, bytes, type(None)))
_contents = ContentsKey({})


def outline_of(value: Any, *, has_numbers: bool = True) -> Hashable:
    """A value that tells apart equal states which rules could tell apart. It is `None` for plain data.

    It has the classes of named tuples, and all the attributes of an object whose `==` was written by hand.
    With `has_numbers`, it also tells `True` and 1.0 from 1. Fields that are declared not to count stay out.
    """

    def outline(value: Any) -> Hashable:
        cls: Any = type(value)
        if cls in _PLAIN:
            return None
        if cls in (bool, float) or isinstance(value, enum.Enum):
            return cls if has_numbers else None
        inner: Hashable = None
        if isinstance(value, tuple | list | deque) and not _PLAIN.issuperset(map(type, value)):
            inner = items if any(items := tuple(map(outline, value))) else None
        elif isinstance(value, set | frozenset):
            inner = frozenset((item, found) for item in value if (found := outline(item))) or None
        elif isinstance(value, dict):
            inner = frozenset((pair[0], found) for pair in value.items() if (found := outline(pair))) or None
        if not is_users_data(cls) or is_compared_by_identity(cls):
            return inner
        attributes = stored_attributes(value)
        for name in memo_names(cls) | uncompared_fields(cls):
            attributes.pop(name, None)
        if has_own_equality(cls):
            return cls, _contents([attributes, list(value) if isinstance(value, tuple | list) else None])
        return cls, inner, tuple(outline(attributes[name]) for name in sorted(attributes))

    try:
        return outline(value)
    except RecursionError:  # It holds itself, and so counts by identity.
        return None


@per_class
def has_own_equality(cls: Any) -> bool:
    """Whether the user has written how a class's instances are compared."""
    if has_generated_equality(cls):
        return any(getattr(field, "eq_key", None) for field in field_objects(cls) or ())
    return is_users_data(next(base for base in cls.__mro__ if "__eq__" in vars(base)))
