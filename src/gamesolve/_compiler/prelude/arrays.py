"""The methods and operators of lists and tuples."""

from operator import index as as_index
from typing import Any

from gamesolve._compiler.operations.exceptions import throw
from gamesolve._compiler.operations.lists import drop_first, put, set_length
from gamesolve._compiler.operations.sequences import at, in_order


def extend(items: list[Any], more: Any, /) -> None:
    for item in more:
        items.append(item)


def pop(items: list[Any], index: int = -1, /) -> Any:
    return take_out(in_order(items), index)


def take_out(items: list[Any], index: int = -1, /) -> Any:
    """Pop an item from a list, even if the list is unordered."""
    size, place = len(items), as_index(index)
    if not -size <= place < size:
        raise IndexError
    if place < 0:
        place += size
    item = at(items, place)
    if place:
        for later in range(place + 1, size):
            put(items, later - 1, at(items, later))
        set_length(items, size - 1)
    else:
        drop_first(items)
    return item


def clear(items: list[Any], /) -> None:
    set_length(items, 0)


def insert(items: list[Any], index: int, item: Any, /) -> None:
    size = len(in_order(items))
    place = _clip(index, size, 0, size)
    items.append(item)
    for later in range(size, place, -1):
        put(items, later, at(items, later - 1))
    put(items, place, item)


def set_slice(items: list[Any], start: int | None, stop: int | None, more: Any) -> None:
    size = len(in_order(items))
    first = 0 if start is None else _clip(start, size, 0, size)
    end = size if stop is None else _clip(stop, size, first, size)
    rest = list(more)
    if len(items) != size:  # Pythons differ in what they do then.
        raise ValueError
    rest += items[end:]
    set_length(items, first)
    items += rest


def remove(items: list[Any], wanted: Any, /) -> None:
    take_out(items, _place_of(items, wanted, 0, len(items)))


def reverse(items: list[Any], /) -> None:
    last = len(items) - 1
    for place in range(len(items) // 2):
        item = at(items, place)
        put(items, place, at(items, last - place))
        put(items, last - place, item)


def index(items: Any, wanted: Any, start: int = 0, stop: int = 2**62, /) -> int:
    size = len(in_order(items))
    return _place_of(items, wanted, _clip(start, size, 0, size), _clip(stop, size, 0, size))


def _place_of(items: Any, wanted: Any, first: int, end: int) -> int:
    for place in range(first, end):
        if at(items, place) == wanted:
            return place
    return throw(ValueError)  # type: ignore[no-any-return]


def count(items: Any, wanted: Any, /) -> int:
    total = 0
    for place in range(len(items)):
        if at(items, place) == wanted:
            total += 1
    return total


def repeat(items: Any, times: int) -> list[Any]:
    made: list[Any] = []
    for _ in range(times if items else 0):
        made += items
    return made


def slice_(items: Any, start: int | None, stop: int | None, step: int | None) -> list[Any]:
    size = len(in_order(items))
    stride = 1 if step is None else step
    low, high = (0, size) if stride > 0 else (-1, size - 1)
    first = (low if stride > 0 else high) if start is None else _clip(start, size, low, high)
    end = (high if stride > 0 else low) if stop is None else _clip(stop, size, low, high)
    return [at(items, place) for place in range(first, end, stride)]


def _clip(place: int, size: int, low: int, high: int) -> int:
    place = as_index(place)
    return max(low, min(high, place + size if place < 0 else place))


def equal(first: Any, second: Any) -> bool:
    if len(first) != len(second):
        return False
    first, second = in_order(first), in_order(second)
    for place in range(len(first)):  # noqa: SIM110
        if not at(first, place) == at(second, place):  # noqa: SIM201
            return False
    return True


def precedes(first: Any, second: Any, or_equal: bool) -> Any:
    first, second = in_order(first), in_order(second)
    for place in range(min(len(first), len(second))):
        if not at(first, place) == at(second, place):  # noqa: SIM201
            return at(first, place) < at(second, place)
    return len(first) < len(second) + or_equal
