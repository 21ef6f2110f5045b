"""Functions that consume or make iterators.

A function that makes one calls `iter` at once and leaves the rest to a generator, as Python's do.
"""

from collections.abc import Iterator
from operator import index
from typing import Any

from gamesolve._compiler.interpreter.context import any_order
from gamesolve._compiler.operations.lists import frozen, in_unordered_loop, order_matters
from gamesolve._compiler.operations.sequences import in_order
from gamesolve._compiler.prelude.sorting import totally_ordered
from gamesolve._compiler.prelude.support import NOTHING, present


def sum_(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    for item in items:
        start = start + item
    return start


def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def any_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def better(largest: bool, best: Any, item: Any) -> Any:
    return item if (item > best if largest else item < best) else best


@any_order
def extreme(largest: bool, items: Any, /, key: Any = None, default: Any = NOTHING) -> Any:
    best = best_rank = NOTHING
    is_tied = False
    for item in items:
        rank = item if key is None else key(item)
        if in_unordered_loop() and not totally_ordered(rank):
            order_matters()
        if best is NOTHING or (rank > best_rank if largest else rank < best_rank):
            best, best_rank, is_tied = item, rank, False
        elif key is not None and in_unordered_loop() and rank == best_rank and item != best:
            is_tied = True
    if is_tied:
        order_matters()
    if best is not NOTHING:
        return present(best)
    if default is NOTHING:
        raise ValueError
    return default


def next_(items: Any, default: Any = NOTHING, /) -> Any:
    for item in items:
        return item
    if default is NOTHING:
        raise StopIteration
    return default


def reduce(function: Any, items: Any, result: Any = NOTHING, /) -> Any:
    for item in items:
        result = item if result is NOTHING else function(result, item)
    if result is NOTHING:
        raise TypeError
    return present(result)


@any_order
def reduce_commutative(function: Any, items: Any, result: Any = NOTHING, /) -> Any:
    for item in items:
        if in_unordered_loop() and (isinstance(result, float) or not isinstance(item, (int, set, frozenset))):
            order_matters()
        result = item if result is NOTHING else function(result, item)
    if result is NOTHING:
        raise TypeError
    return present(result)


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    return _numbered(iter(iterable), index(start))


def _numbered(items: Any, number: int) -> Iterator[Any]:
    for item in items:
        yield number, item
        number += 1


def map_(function: Any, items: Any, /) -> Iterator[Any]:
    return (function(item) for item in items)


def starmap(function: Any, rows: Any, /) -> Iterator[Any]:
    return (function(*row) for row in rows)


def filter_(function: Any, items: Any, /) -> Iterator[Any]:
    return (item for item in items if (item if function is None else function(item)))


def chain(first: Any, second: Any) -> Iterator[Any]:
    yield from first
    yield from second


def flatten(rows: Any, /) -> Iterator[Any]:
    return (item for row in rows for item in row)


def pairwise(items: Any, /) -> Iterator[Any]:
    return _pairs(iter(items))


def _pairs(items: Any) -> Iterator[Any]:
    previous = NOTHING
    for item in items:
        if previous is not NOTHING:
            yield present(previous), item
        previous = item


def count(start: int = 0, step: int = 1) -> Iterator[int]:
    if type(start) is not int or type(step) is not int:
        raise TypeError
    return _counting(start, step)


def _counting(number: int, step: int) -> Iterator[int]:
    while True:
        yield number
        number += step


def repeat(object: Any, times: Any = NOTHING) -> Iterator[Any]:
    if times is NOTHING:
        return (object for _ in _counting(0, 0))
    return (object for _ in range(times))


def islice(items: Any, first: int | None, stop: Any = NOTHING, step: int | None = None, /) -> Iterator[Any]:
    start, end = (None, first) if stop is NOTHING else (first, stop)
    skipped, stride = 0 if start is None else index(start), 1 if step is None else index(step)
    if skipped < 0 or stride < 1 or (end is not None and index(end) < 0):
        raise ValueError
    return _sliced(iter(items), skipped, -1 if end is None else max(index(end), skipped), stride)


def _sliced(items: Any, wanted: int, end: int, stride: int) -> Iterator[Any]:
    """Yield a slice of an iterator. Like Python's `islice`, it takes `end` items from it."""
    taken = 0
    if end:
        for item in items:
            if taken == wanted:
                yield item
                wanted += stride
            taken += 1
            if taken == end:
                return


def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    return _running(iter(iterable), func, NOTHING if initial is None else initial)


def _running(items: Any, function: Any, total: Any) -> Iterator[Any]:
    if total is not NOTHING:
        yield present(total)
    for item in items:
        if total is not NOTHING:
            item = present(total) + item if function is None else function(present(total), item)
        total = item
        yield item


def takewhile(predicate: Any, items: Any, /) -> Iterator[Any]:
    return _while(predicate, iter(items))


def _while(predicate: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not predicate(item):
            return
        yield item


def reversed_(items: Any, /) -> Iterator[Any]:
    items = in_order(items)
    return (items[place] for place in range(len(items) - 1, -1, -1))


def transpose(rows: Any) -> Iterator[Any]:
    """Give `zip(*rows)`, for any number of rows."""
    return _columns(in_order([in_order(row) for row in rows]))


def _columns(rows: list[Any]) -> Iterator[Any]:
    place = 0
    while rows and all(place < len(row) for row in rows):
        yield frozen([row[place] for row in rows])
        place += 1


def contains(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False
