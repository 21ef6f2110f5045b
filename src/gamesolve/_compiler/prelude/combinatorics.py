"""Products, combinations and permutations, as `itertools` gives them."""

from collections.abc import Iterator
from operator import index
from typing import Any

from gamesolve._compiler.operations.lists import frozen
from gamesolve._compiler.operations.sequences import at, in_order


def lengthen(rows: Any, items: Any) -> Iterator[Any]:
    """Extend each tuple of a product by one more factor."""
    return ((*row, item) for row in rows for item in items)


def product(factors: Any, repeat: int = 1) -> Iterator[Any]:
    """Give `itertools.product` for a number of factors that is not known at compile time."""
    if index(repeat) < 0:
        raise ValueError
    return _product([tuple(factor) for factor in in_order(factors) if repeat] * repeat)


def _product(pools: list[Any]) -> Iterator[Any]:
    places = [0] * len(pools)
    while all(pools):
        yield frozen([pools[column][places[column]] for column in range(len(pools))])
        moved = len(pools) - 1
        while moved >= 0 and places[moved] == len(pools[moved]) - 1:
            places[moved] = 0
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1


def combinations(iterable: Any, r: int) -> Iterator[Any]:
    if r < 0:
        raise ValueError
    return _combinations(tuple(iterable), r, 1)


def combinations_with_replacement(iterable: Any, r: int) -> Iterator[Any]:
    if r < 0:
        raise ValueError
    return _combinations(tuple(iterable), r, 0)


def _combinations(items: Any, size: int, gap: int) -> Iterator[Any]:
    """Yield the combinations in which each index is at least `gap` after the one before."""
    places = [gap * place for place in range(size)]
    while not size or gap * (size - 1) < len(items):
        yield frozen([items[place] for place in places])
        moved = size - 1
        while moved >= 0 and places[moved] == len(items) - 1 - gap * (size - 1 - moved):
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1
        for later in range(moved + 1, size):
            places[later] = places[later - 1] + gap


def permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    items = in_order(tuple(iterable))
    size = len(items) if r is None else index(r)
    if size < 0:
        raise ValueError
    return _permutations(items, size)


def _permutations(items: Any, size: int) -> Iterator[Any]:
    places = list(range(len(items)))
    while size <= len(items):
        yield frozen([at(items, place) for place in places[:size]])
        # With the unused places falling, the next permutation of them all differs in the first `size`.
        places[size:] = places[size:][::-1]
        pivot, larger = len(places) - 2, len(places) - 1
        while pivot >= 0 and places[pivot] > places[pivot + 1]:
            pivot -= 1
        if pivot < 0:
            return
        while places[larger] < places[pivot]:
            larger -= 1
        places[pivot], places[larger] = places[larger], places[pivot]
        places[pivot + 1 :] = places[pivot + 1 :][::-1]
