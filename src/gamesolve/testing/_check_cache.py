"""Holds a cache to its contract: it may forget anything, but what it gives was stored under an equal key."""

import enum
import os
import random
from collections.abc import Callable
from typing import Any

import attrs

from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve.caches import Cache
from gamesolve.errors import CacheError, InputError, RulesError

_OPERATIONS = 2000


class _BrokenCacheError(RulesError, CacheError):
    """A cache broke its contract. It is a `RulesError` too, like the faults that `check_game` finds."""


class _Side(enum.Enum):
    LEFT = 1
    RIGHT = 2


@attrs.frozen
class _Colliding:
    number: int

    def __hash__(self) -> int:
        return 0


# Unequal keys that hash alike, print alike, or are alike in their low bits or once flattened.
_KEYS = (
    *range(-2, 30),
    *(2**32, 2**61 - 1, 2**63, 2**64, -(2**64), 10**40, 10**40 + 1),
    *(None, "None", "", "1", b"", b"1", "a", "A", "a ", "\N{BLACK HEART SUIT}", "a" * 300, "a" * 301),
    *((), (1,), (1, 2), (2, 1), (12,), (1, 23), (12, 3), ((1,), 2), (1, (2,)), (-1, 0), (-2, 0)),
    *(frozenset(), frozenset((1,)), frozenset((1, 2)), _Side.LEFT, _Side.RIGHT),
    *map(_Colliding, range(4)),
)


def check_cache(factory: Callable[[], Cache]) -> None:
    """Return quietly, or raise `RulesError` naming the method at fault and a key that shows it.

    `factory` is called once, with no arguments. Its cache is closed afterwards if it has a `close`.
    """
    if not callable(factory):
        raise InputError(f"factory is {brief(factory)}; expected a class or a function that makes a cache")
    cache = factory()
    try:
        for method in ("get", "__setitem__"):
            if not callable(getattr(cache, method, None)):
                raise _BrokenCacheError(f"{type(cache).__qualname__} has no {method} method")
        _exercise(cache)
    finally:
        if callable(close := getattr(cache, "close", None)):
            close()


def _exercise(cache: Cache) -> None:
    chance = random.Random(0)
    # New prefixes, since a cache that lasts may hold the entries of an earlier check.
    games = [os.urandom(16).hex() for _ in range(2)]
    keys = [(game, key) for key in _KEYS for game in games]
    stored: list[list[Bounds]] = [[] for _ in keys]
    for _ in range(_OPERATIONS):
        number = chance.randrange(len(keys))
        game, key = keys[number]  # The solver builds a new pair for each call.
        _check_entry((game, key), _call(cache, "get", (game, key)), stored[number])
        if chance.random() < 0.5:
            stored[number].append(_true_bounds(number, chance))
            _call(cache, "__setitem__", (game, key), stored[number][-1])
            _check_entry((game, key), _call(cache, "get", (game, key)), stored[number])


def _true_bounds(number: int, chance: random.Random) -> Bounds:
    """Bounds around a value that no other key has. Some are too large for a float or a machine word."""
    value = 10 * number * (-1) ** number * (2**70 if number % 5 == 4 else 1)
    lower, upper = value - chance.randrange(3), value + chance.randrange(3)
    return chance.choice(((lower, upper), (lower, None), (None, upper), (value, value)))


def _call(cache: Cache, method: str, *arguments: Any) -> Any:
    try:
        return getattr(cache, method)(*arguments)
    except Exception as error:
        raise _BrokenCacheError(f"{method} raised {error!r} for {brief(arguments[0])}") from error


def _check_entry(key: Any, entry: Any, stored: list[Bounds]) -> None:
    if entry is None:
        return
    gave = f"get gave {brief(entry)} for {brief(key)}"
    is_pair = isinstance(entry, tuple | list) and len(entry) == 2
    if not is_pair or not all(side is None or type(side) is int for side in entry):
        raise _BrokenCacheError(f"{gave}; expected None or (lower, upper), each an int or None")
    for side in (0, 1):
        if entry[side] is not None and all(entry[side] != bounds[side] for bounds in stored):
            history = f"the last entry stored was {brief(stored[-1])}" if stored else "nothing was stored"
            raise _BrokenCacheError(f"{gave}, but {history} under that key")
