"""All that a mutable object holds, as a key."""

import enum
import types
from collections.abc import Hashable
from typing import Any

from gamesolve._core.freezing import pickled_parts
from gamesolve._core.naming import full_name, is_findable

_Seen = dict[int, tuple[int, object]]
"""The mutable objects met so far, each with its number, by `id`."""

_OWN_WORDS = frozenset((int, type(None), bytes))
_PRINTED = frozenset((bool, float, complex))


def describe(value: Any) -> tuple[Hashable, ...]:
    """A flat tuple that `SqliteCache` can store. Objects with equal ones behave alike, even when changed.

    So, unlike equality, it tells `True` from 1, keeps the order of a dict, and notes where two attributes
    are one list. Every string in it is a label, or follows the label "str".
    """
    return _words(value, {})


def _words(value: Any, seen: _Seen) -> tuple[Hashable, ...]:
    words: list[Hashable] = []
    _add(value, words, seen)
    return tuple(words)


def _add(value: Any, words: list[Hashable], seen: _Seen) -> None:
    kind = type(value)
    if kind in _OWN_WORDS:
        words.append(value)
    elif kind is str:
        words += "str", value
    elif kind in _PRINTED:
        words += kind.__name__, repr(value)
    elif kind is tuple:
        words += "tuple", len(value)
        for item in value:
            _add(item, words, seen)
    elif isinstance(value, type | types.FunctionType):
        words.append(_name(value))
    elif isinstance(value, enum.Enum):
        words += _name(kind), value.value if isinstance(value, enum.Flag) else value.name
    elif id(value) in seen:
        words += "same", seen[id(value)][0]
    else:
        # An immutable value may be shared or not, at no cost to the rules. Holding one keeps its id unique.
        if not _is_immutable(value):
            seen[id(value)] = len(seen), value
        words.append(_name(kind))
        _add(_parts(value, seen), words, seen)


def _is_immutable(value: Any) -> bool:
    is_scalar = getattr(value, "shape", None) == () and type(value).__hash__ is not None  # As NumPy's are.
    return is_scalar or isinstance(value, tuple | frozenset | range)


def _parts(value: Any, seen: _Seen) -> tuple[Any, ...]:
    kind = type(value)
    if kind is list:
        return tuple(value)
    if kind is dict:
        return tuple(part for pair in value.items() for part in pair)
    if kind in (set, frozenset):
        return tuple(sorted(value, key=lambda item: repr(_words(item, dict(seen)))))
    arguments, *rest = pickled_parts(value)
    if rest and type(rest[0]) is dict:  # Attributes are the same in whatever order they were first set.
        rest[0] = tuple(part for name in sorted(rest[0], key=repr) for part in (name, rest[0][name]))
    return arguments, *rest


def _name(named: Any) -> Hashable:
    """The full name of a class or function, or the object itself if no name leads back to it."""
    return full_name(named) if is_findable(named) else named
