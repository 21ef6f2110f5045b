"""Built-in functions and methods, written in the Python that compiles. They are translated, never run."""

from collections.abc import Iterator
from typing import Any

NOTHING = object()


def freeze(items: list[Any]) -> tuple[Any, ...]:
    """A list that nothing else refers to, as a tuple. The translator makes no copy."""
    return tuple(items)


def drop_last(items: list[Any]) -> None:
    del items[-1]


def present(value: Any) -> Any:
    """A value that is not `NOTHING`. The translator then knows so too."""
    return value


def indexable(items: Any) -> Any:
    """A tuple, a list or a range. The translator refuses a dict, whose indexes are not places."""
    return items


# Numbers


def abs_(x: int, /) -> int:
    return -x if x < 0 else +x


def divmod_(x: int, y: int, /) -> tuple[int, int]:
    return x // y, x % y


def pow_(base: int, exp: int) -> int:
    if exp < 0:
        raise ValueError("a negative power is a float")
    result = 1
    while exp:
        if exp & 1:
            result *= base
        exp >>= 1
        if exp:
            base *= base
    return result


def gcd(x: int, y: int, /) -> int:
    while y:
        x, y = y, x % y
    return abs(x)


def isqrt(n: int, /) -> int:
    if n < 0:
        raise ValueError
    root = 1 << (n.bit_length() + 1) // 2  # From above, Newton's method falls to the answer and stops.
    while root and n // root < root:
        root = (root + n // root) // 2
    return root


def range_length(numbers: range) -> int:
    toward = 1 if numbers.step > 0 else -1
    return max(0, (numbers.stop - numbers.start - toward) // numbers.step + 1)


def range_item(numbers: range, index: int) -> int:
    size = len(numbers)
    if not -size <= index < size:
        raise IndexError
    return numbers.start + index % size * numbers.step


def range_contains(numbers: range, x: int) -> bool:
    return (x - numbers.start) % numbers.step == 0 and 0 <= (x - numbers.start) // numbers.step < len(numbers)


# Iterables


def sum_(items: Any, /, start: Any = 0) -> Any:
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


def extreme(largest: bool, items: Any, /, key: Any = None, default: Any = NOTHING) -> Any:
    best = best_rank = NOTHING
    for item in items:
        rank = item if key is None else key(item)
        if best is NOTHING or (rank > best_rank if largest else rank < best_rank):
            best, best_rank = item, rank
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


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    start = int(start)
    for item in iterable:
        yield start, item
        start += 1


def map_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


def starmap(function: Any, rows: Any, /) -> Iterator[Any]:
    for row in rows:
        yield function(*row)


def filter_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


def chain(first: Any, second: Any) -> Iterator[Any]:
    yield from first
    yield from second


def flatten(rows: Any, /) -> Iterator[Any]:
    return (item for row in rows for item in row)


def pairwise(items: Any, /) -> Iterator[Any]:
    previous = NOTHING
    for item in items:
        if previous is not NOTHING:
            yield present(previous), item
        previous = item


def lengthen(rows: Any, items: Any) -> Iterator[Any]:
    """One more factor of a product."""
    return ((*row, item) for row in rows for item in items)


def combinations(iterable: Any, r: int) -> Iterator[Any]:
    if r < 0:
        raise ValueError
    return _combinations(tuple(iterable), r)


def _combinations(items: Any, size: int) -> Iterator[Any]:
    places = list(range(size))
    while size <= len(items):
        yield freeze([items[place] for place in places])
        moved = size - 1
        while moved >= 0 and places[moved] == len(items) - size + moved:
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1
        for later in range(moved + 1, size):
            places[later] = places[later - 1] + 1


def reversed_(items: Any, /) -> Iterator[Any]:
    items = indexable(items)
    return (items[index] for index in range(len(items) - 1, -1, -1))


def transpose(rows: Any) -> Iterator[Any]:
    """`zip(*rows)`, for any number of rows."""
    return _columns([indexable(row) for row in rows])


def _columns(rows: list[Any]) -> Iterator[Any]:
    place = 0
    while rows and all(place < len(row) for row in rows):
        yield freeze([row[place] for row in rows])
        place += 1


def contains(items: Any, wanted: Any) -> bool:
    return any(item == wanted for item in items)


def get(table: Any, key: Any, default: Any = None, /) -> Any:
    return table[key] if key in table else default  # noqa: SIM401


# Lists and tuples


def list_(items: Any = (), /) -> list[Any]:
    return [item for item in items]  # noqa: C416


def tuple_(items: Any = (), /) -> tuple[Any, ...]:
    return freeze(list(items))


def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    result = list(items)
    sort(result, key=key, reverse=reverse)
    return result


def sort(items: list[Any], /, *, key: Any = None, reverse: bool = False) -> None:
    """An insertion sort, which is stable as Python's is."""
    ranks = [item if key is None else key(item) for item in items]
    for end in range(1, len(items)):
        item, rank = items[end], ranks[end]
        while end and (ranks[end - 1] < rank if reverse else rank < ranks[end - 1]):
            items[end], ranks[end] = items[end - 1], ranks[end - 1]
            end -= 1
        items[end], ranks[end] = item, rank


def extend(items: list[Any], more: Any, /) -> None:
    for item in more:
        items.append(item)


def extend_by_list(items: list[Any], more: list[Any], /) -> None:
    """The two may be one list."""
    for index in range(len(more)):
        items.append(more[index])


def pop(items: list[Any], index: int = -1, /) -> Any:
    item = items[index]
    for place in range(index % len(items), len(items) - 1):
        items[place] = items[place + 1]
    drop_last(items)
    return item


def clear(items: list[Any], /) -> None:
    del items[:]


def insert(items: list[Any], index: int, item: Any, /) -> None:
    place = +index
    items[place:place] = (item,)


def set_slice(items: list[Any], start: int | None, stop: int | None, more: Any) -> None:
    size = len(items)
    first = 0 if start is None else _clip(start, size, 0, size)
    end = size if stop is None else _clip(stop, size, first, size)
    rest = [*more, *items[end:]]
    while len(items) > first:
        drop_last(items)
    extend(items, rest)


def remove(items: list[Any], wanted: Any, /) -> None:
    pop(items, index(items, wanted))


def reverse(items: list[Any], /) -> None:
    for place in range(len(items) // 2):
        items[place], items[~place] = items[~place], items[place]


def index(items: Any, wanted: Any, /) -> int:
    for place in range(len(items)):
        if items[place] == wanted:
            return place
    raise ValueError


def count(items: Any, wanted: Any, /) -> int:
    return sum(item == wanted for item in items)


def concatenate(first: Any, second: Any) -> list[Any]:
    return [*first, *second]


def repeat(items: Any, times: int) -> list[Any]:
    return [item for _ in range(times) for item in items]


def slice_(items: Any, start: int | None, stop: int | None, step: int | None) -> list[Any]:
    size = len(items)
    stride = 1 if step is None else step
    low, high = (0, size) if stride > 0 else (-1, size - 1)
    first = (low if stride > 0 else high) if start is None else _clip(start, size, low, high)
    end = (high if stride > 0 else low) if stop is None else _clip(stop, size, low, high)
    return [items[place] for place in range(first, end, stride)]


def _clip(place: int, size: int, low: int, high: int) -> int:
    return max(low, min(high, place + size if place < 0 else +place))


def equal(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(first[place] == second[place] for place in range(len(first)))


def precedes(first: Any, second: Any, or_equal: bool) -> Any:
    for place in range(min(len(first), len(second))):
        if first[place] != second[place]:
            return first[place] < second[place]
    return len(first) < len(second) + or_equal
