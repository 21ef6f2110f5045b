"""Dicts, `defaultdict` and `Counter`: pairs in the order of insertion."""

import collections
from collections.abc import Iterator
from operator import index
from typing import Any, ClassVar

from gamesolve._compiler.interpreter.context import any_order
from gamesolve._compiler.operations.iteration import keys_of
from gamesolve._compiler.operations.lists import (
    in_any_unordered_loop,
    integers,
    is_local,
    order_matters,
    push,
    put,
    set_length,
    shuffled,
)
from gamesolve._compiler.operations.sequences import at, view
from gamesolve._compiler.prelude.arrays import take_out
from gamesolve._compiler.prelude.probing import find, index_for, index_last, reindex, remove_by_swap
from gamesolve._compiler.prelude.support import NOTHING, by_variant, fault, refuse
from gamesolve._compiler.types.shapes import StandIn
from gamesolve._identity.anatomy import VIEWS


def new_dict(pairs: Any = NOTHING, /) -> Any:
    made = Dict([], [], integers())
    if pairs is not NOTHING:
        made.update(pairs)
    return made


def new_defaultdict(factory: Any = None, pairs: Any = NOTHING, /) -> Any:
    if factory is None:
        refuse("a defaultdict with no factory")
    made = new_dict(pairs)
    return DefaultDict(made.ordered, made.held, made.slots, factory)


def new_counter(items: Any = None, /) -> Any:
    made = Counter([], [], integers())
    made.update(items)
    return made


def fromkeys(keys: Any, value: Any = None, /) -> Any:
    made = new_dict()
    for key in keys:
        made[key] = value
    return made


class Dict(StandIn):
    imitates: ClassVar[Any] = dict
    __match_args__: ClassVar[Any] = "ordered", "held", "slots"
    ordered: Any
    """This list holds the keys, and it alone tells whether their order is arbitrary."""
    held: Any
    slots: Any

    def __len__(self) -> int:
        return len(self.ordered)

    def __iter__(self) -> Any:
        return keys_of(self.ordered)

    def __contains__(self, key: Any) -> bool:
        return find(self.ordered, self.slots, key) >= 0  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        place = find(self.ordered, self.slots, key)
        return self.missing(key) if place < 0 else at(self.held, place)

    def missing(self, key: Any) -> Any:
        raise KeyError

    def __setitem__(self, key: Any, value: Any) -> None:
        place = find(self.ordered, self.slots, key)
        if place < 0:
            self.insert(key, value)
        else:
            put(self.held, place, value)

    def insert(self, key: Any, value: Any) -> Any:
        self.ordered.append(key)
        push(self.held, value)
        index_last(self.ordered, self.slots)
        return value

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __eq__(self, other: Any) -> bool:
        if len(self) != len(other):
            return False
        for place in range(len(self)):
            key = at(self.ordered, place)
            if key not in other or not other[key] == at(self.held, place):
                return False
        return True

    def get(self, key: Any, default: Any = None, /) -> Any:
        place = find(self.ordered, self.slots, key)
        return default if place < 0 else at(self.held, place)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        place = find(self.ordered, self.slots, key)
        if place < 0:
            return self.insert(key, default)
        held = at(self.held, place)
        if in_any_unordered_loop() and _is_another(default, held):
            order_matters()
        return held

    def pop(self, key: Any, default: Any = NOTHING, /) -> Any:
        place = find(self.ordered, self.slots, key)
        if place < 0:
            if default is NOTHING:
                raise KeyError
            return default
        if place == len(self) - 1:
            remove_by_swap(self.ordered, self.slots, place)
        else:
            take_out(self.ordered, place)
            reindex(self.ordered, self.slots)
        return take_out(self.held, place)

    def popitem(self) -> Any:
        key = self.ordered[-1]
        return key, self.pop(key)

    def clear(self) -> None:
        set_length(self.ordered, 0)
        set_length(self.held, 0)
        reindex(self.ordered, self.slots)

    def copy(self) -> Any:
        return Dict(list(self.ordered), list(self.held), index_for(self.ordered))

    def update(self, pairs: Any, /) -> None:
        if not isinstance(pairs, dict) and hasattr(type(pairs), "keys"):
            refuse("a dict that is filled from a mapping of another class")
        _store_all(self, pairs.items() if isinstance(pairs, dict) else pairs)

    def __or__(self, other: Any) -> Any:
        if not all_plain(self, other):
            refuse("| on a Counter or a defaultdict")
        made = self.copy()
        made.update(other)
        return made

    def __ior__(self, other: Any) -> Any:
        if isinstance(self, collections.Counter):
            refuse("|= on a Counter")
        self.update(other)
        return self

    def keys(self) -> Any:
        return Keys(self)

    def values(self) -> Any:
        return Values(self)

    def items(self) -> Any:
        return Items(self)


def _is_another(default: Any, held: Any) -> Any:
    """Whether it could matter that an earlier default was stored. A group starts empty, and grows."""
    return len(default) > 0 if isinstance(default, (list, set, dict)) else held != default


def all_plain(first: Any, second: Any) -> bool:
    return type(first) is dict and type(second) is dict


def merge(target: Any, other: Any) -> None:
    """Add the pairs of `**other` to the dict that a display builds."""
    if not isinstance(other, dict):
        refuse("** before anything but a dict")
    _store_all(target, other.items())


def _store_all(target: Any, pairs: Any) -> None:
    for key, value in pairs:
        store(target, key, value)


def store(target: Any, key: Any, value: Any) -> None:
    """Store one pair of a comprehension or an update.

    If the pairs come from a set, which is last must not matter.
    """
    place = find(target.ordered, target.slots, key)
    if place < 0:
        target.insert(key, value)
    else:
        if in_any_unordered_loop() and not at(target.held, place) == value:  # noqa: SIM201
            order_matters()
        put(target.held, place, value)


def log_use(log: Any, iteration: int, place: Any, use: Any) -> None:
    """Log what an iteration of a loop over a set does at a place. Other iterations must do just the same."""
    at_place = find(log.ordered, log.slots, place)
    if at_place < 0:
        log.insert(place, (iteration, False, use))
        return
    user, is_mixed, earlier = at(log.held, at_place)
    is_mixed = is_mixed or not earlier == use  # noqa: SIM201
    if is_mixed and user != iteration:
        order_matters()
    put(log.held, at_place, (user if user == iteration else 0, is_mixed, use))


@any_order
def _pairs(keys: Any, held: Any) -> Iterator[Any]:
    place = 0
    for key in keys:
        yield key, at(held, place)
        place += 1  # noqa: SIM113


class Keys(StandIn):
    imitates = VIEWS[0]
    __match_args__ = ("source",)
    source: Any

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Any:
        return iter(self.source)

    def __contains__(self, key: Any) -> bool:
        return key in self.source


class Items(Keys):
    imitates = VIEWS[2]

    def __iter__(self) -> Any:
        return _pairs(iter(self.source), self.source.held)

    def __contains__(self, pair: Any) -> bool:
        if type(pair) is not tuple:
            refuse("a search among a dict's items for anything but a tuple")
        key, value = pair
        return key in self.source and self.source[key] == value


class Values(Keys):
    imitates = VIEWS[1]

    def __iter__(self) -> Any:
        return (value for _, value in self.source.items())

    def __contains__(self, value: Any) -> bool:
        return value in view(self.source.held)


class DefaultDict(Dict):
    imitates = collections.defaultdict
    __match_args__ = "ordered", "held", "slots", "factory"
    factory: Any

    def missing(self, key: Any) -> Any:
        if not is_local(self.ordered):
            fault("a defaultdict that the rules did not make in this call would get a new key")
        value = self.factory()
        self[key] = value
        return value

    def copy(self) -> Any:
        made = Dict.copy(self)
        return DefaultDict(made.ordered, made.held, made.slots, self.factory)


def _tally(target: Any, items: Any, sign: int) -> None:
    if isinstance(items, dict):
        for key, number in items.items():
            target[key] += sign * by_variant(_count, number)
    elif items is not None:
        if hasattr(type(items), "keys"):
            refuse("a Counter that is filled from a mapping of another class")
        for key in items:
            target[key] += sign


def _count(number: Any) -> Any:
    if type(number) is not int:
        refuse("a Counter of anything but plain ints")
    return number


def _positive(counts: Any) -> Any:
    made = new_counter()
    for key, number in counts.items():
        if number > 0:
            made[key] = number
    return made


class Counter(Dict):
    imitates = collections.Counter

    def missing(self, key: Any) -> Any:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, collections.Counter):
            return Dict.__eq__(self, other)
        return all(other[key] == number for key, number in self.items()) and all(
            self[key] == number for key, number in other.items()
        )

    def copy(self) -> Any:
        made = Dict.copy(self)
        return Counter(made.ordered, made.held, made.slots)

    def update(self, items: Any = None, /) -> None:
        _tally(self, items, 1)

    def subtract(self, items: Any = None, /) -> None:
        _tally(self, items, -1)

    def total(self) -> Any:
        return sum(self.values())

    def elements(self) -> Any:
        return (key for key, number in self.items() for _ in range(number))

    def most_common(self, n: int | None = None) -> Any:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        if n is None:
            return ranked
        if index(n) == 1 and shuffled(ranked):  # Only a tie for the first place would matter.
            return [max(ranked, key=lambda pair: pair[1])]
        return ranked[: max(n, 0)]

    def combined(self, other: Any, sign: int) -> Any:
        if not isinstance(other, collections.Counter):
            raise TypeError
        made = self.copy()
        _tally(made, other, sign)
        return _positive(made)

    def __add__(self, other: Any) -> Any:
        return self.combined(other, 1)

    def __sub__(self, other: Any) -> Any:
        return self.combined(other, -1)
