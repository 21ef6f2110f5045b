"""`bisect` and `heapq`. They compare the same items as Python's, and so agree even on an unsorted list."""

from operator import index
from typing import Any

from gamesolve._compiler.operations.lists import put
from gamesolve._compiler.operations.sequences import at, in_order
from gamesolve._compiler.prelude.support import refuse


def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return _bisect(a, lo, hi, lambda item: not (item if key is None else key(item)) < x)


def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return _bisect(a, lo, hi, lambda item: x < (item if key is None else key(item)))


def _bisect(items: Any, low: int, hi: int | None, is_past: Any) -> int:
    low, high = index(low), len(in_order(items)) if hi is None or hi == -1 else index(hi)
    if low < 0:
        raise ValueError
    while low < high:
        middle = (low + high) // 2
        if is_past(items[middle]):
            high = middle
        else:
            low = middle + 1
    return low


def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    _own(a).insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    _own(a).insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


def _own(items: Any) -> Any:
    if type(items) is not list:
        refuse("heapq or insort on anything but a list")
    return in_order(items)


def heappush(heap: Any, item: Any, /) -> None:
    _own(heap).append(item)
    _rise(heap, 0, len(heap) - 1, item)


def heappop(heap: Any, /) -> Any:
    least, last = _own(heap)[0], heap.pop()
    if heap:
        _sink(heap, 0, last)
    return least


def heapify(heap: Any, /) -> None:
    for place in range(len(_own(heap)) // 2 - 1, -1, -1):
        _sink(heap, place, heap[place])


def _rise(heap: Any, top: int, hole: int, item: Any) -> None:
    while hole > top and item < at(heap, (hole - 1) // 2):
        put(heap, hole, at(heap, (hole - 1) // 2))
        hole = (hole - 1) // 2
    put(heap, hole, item)


def _sink(heap: Any, top: int, item: Any) -> None:
    """Sift an item down a heap.

    The hole goes all the way down by the lesser children, and the item then rises from there.
    """
    hole = top
    while (child := 2 * hole + 1) < len(heap):
        child += child + 1 < len(heap) and not at(heap, child) < at(heap, child + 1)
        put(heap, hole, at(heap, child))
        hole = child
    _rise(heap, top, hole, item)


def nsmallest(n: int, iterable: Any, key: Any = None) -> Any:
    return _first_of_sorted(index(n), iterable, key, False)


def nlargest(n: int, iterable: Any, key: Any = None) -> Any:
    return _first_of_sorted(index(n), iterable, key, True)


def _first_of_sorted(count: int, items: Any, key: Any, reverse: bool) -> Any:
    """Give the first items in sorted order.

    Like Python, it ranks each item before it takes the next, and takes none if none is wanted.
    """
    wanted = iter(items)
    if count <= 0:
        return []
    if key is None:
        return sorted(wanted, reverse=reverse)[:count]
    ranked = sorted([(key(item), item) for item in wanted], key=lambda pair: pair[0], reverse=reverse)
    return [ranked[place][1] for place in range(min(count, len(ranked)))]
