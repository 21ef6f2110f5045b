"""Hashable stand-ins for states that are not hashable, so that they can be told apart without `key`."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from gamesolve._core.text import brief
from gamesolve.errors import RulesError


def is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def freeze(state: Any) -> Hashable:
    """The state itself if it is hashable. Otherwise a value that is equal where the contents are."""
    try:
        return _frozen(state)
    except (TypeError, RecursionError) as error:
        raise RulesError(
            f"the state {brief(state)} is not hashable, and cannot be compared by its contents ({error})"
        ) from None


def _frozen(value: Any) -> Hashable:
    if is_hashable(value):
        return value  # type: ignore[no-any-return]
    kind: Any = type(value)
    if kind is list or isinstance(value, tuple):
        return kind, tuple(map(_frozen, value))
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, Mapping):
        return kind, frozenset((key, _frozen(item)) for key, item in value.items())
    return kind, _frozen(pickled_parts(value))


def pickled_parts(value: Any) -> tuple[Any, ...]:
    """What pickle would rebuild an object from: all that it holds, be it a deque, an array or a record."""
    recipe = value.__reduce_ex__(4)
    if isinstance(recipe, str):  # The name of a global.
        return (recipe,)
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in recipe[1:])
