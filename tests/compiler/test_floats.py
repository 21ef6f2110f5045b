"""Floats, and the library calls of evaluations and dice games, give Python's result or a fault."""

import bisect
import collections
import heapq
import itertools
import math
import random

import pytest
from native_functions import FAULT, assert_same_as_python, compile_function, digest, in_python

from gamesolve import Game, RulesError, solve

pytestmark = pytest.mark.usefixtures("unoptimised")

_rng = random.Random(0)
NUMBERS = (0, -0.0, 1, True, -3, 0.5, -2.5, 3.5, 0.1, 0.49999999999999994, 1e-320, 1e308, math.inf, -math.inf)
NUMBERS += tuple(_rng.uniform(-9, 9) for _ in range(6))
PAIRS = tuple(itertools.product(NUMBERS, repeat=2))
ROWS = tuple(
    tuple(_rng.choices((0.1, 0.7, -0.3, 1e16, -1e16, 1, 0), k=_rng.randrange(9))) for _ in range(400)
)


def operation(which, case):
    x, y = PAIRS[case]
    if which < 4:
        return x + y if which == 0 else x - y if which == 1 else x * y if which == 2 else x / y
    if which < 8:
        return -x if which == 4 else abs(x) if which == 5 else math.sqrt(x) if which == 6 else float(x)
    if which < 12:
        return (
            int(x)
            if which == 8
            else round(x)
            if which == 9
            else math.floor(x)
            if which == 10
            else math.ceil(x)
        )
    if which == 12:
        return digest([x < y, x <= y, x == y, x != y, x > y, x >= y, not x, math.isinf(x), (x, 1) < (y, 2)])
    return sum(ROWS[case]) if which == 13 else max(x, y)


def test_every_operation_gives_the_same_bits():
    cases = list(itertools.product(range(15), range(len(PAIRS))))
    results = [in_python(operation, *case) for case in cases]
    # A result that is not a number, or is too wide for a word, is a fault.
    results = [
        None if each == FAULT or each != each or (type(each) is int and abs(each) > 2**63) else each
        for each in results
    ]

    def agrees(which, case):
        result, expected = operation(which, case), results[which * len(PAIRS) + case]
        return result == expected and isinstance(result, float) == isinstance(expected, float)

    native = compile_function(agrees)
    assert [native(*case) for case in cases] == [FAULT if each is None else 1 for each in results]


def test_an_integer_that_a_float_would_round():
    native = compile_function(lambda x, y: x == 2.0**53 if y == 0 else x < math.inf if y == 1 else int(x / y))
    assert [native(2**53, 0), native(2**63 - 1, 1), native(2**53, 2)] == [1, 1, 2**52]
    assert native(2**53 + 1, 0) == native(2**53 + 1, 3) == FAULT


def distances(x, y):
    """Dijkstra's algorithm, as an evaluation of Hex would use it."""
    best, heap, least = dict.fromkeys(range(9), math.inf), [(0, x % 9), (2, y % 9), (1, 4)], float("inf")
    heapq.heapify(heap)
    while heap:
        cost, cell = heapq.heappop(heap)
        if cost < best[cell]:
            best[cell] = cost
            for step in (-3, 1, 3):
                if 0 <= cell + step < 9 and cell + step != y:
                    heapq.heappush(heap, (cost + cell * step % 4, cell + step))
    for cell in {x % 9, 0, 8}:
        least = min(least, best[cell] + 1)
    return digest([least, [-1 if each == math.inf else each for each in best.values()]])


def ordered_lists(x, y):
    row, heap = [5, x, -2, y, 3, x * y, 1], []
    for item in row:
        heapq.heappush(heap, item)
    places = bisect.bisect(row, x), bisect.bisect_left(row, y, 1, 6), bisect.bisect(range(9), x, key=abs)
    bisect.insort(row, y)
    bisect.insort_left(row, True)
    return digest(
        [places, row, heapq.heappop(heap), heap, heapq.nlargest(x, row, key=abs), heapq.nsmallest(y, row)]
    )


def dice(x, y):
    rolls = collections.Counter(tuple(sorted(roll)) for roll in itertools.product((1, 2, y), repeat=x % 4))
    uneven = list(itertools.product(*[range(sides) for sides in range(y, min(x, y + 3))]))
    return digest([rolls, uneven, list(itertools.combinations_with_replacement(range(y % 4), x))])


def counting(x, y):
    rounded = round(x * 25 + 100 * y, y - 2), round(x), math.trunc(y)
    return digest([math.lcm(x, y, 4), math.gcd(x, y, 6), rounded, math.perm(x + 2, y), math.factorial(x + 1)])


@pytest.mark.parametrize("function", [distances, ordered_lists, dice, counting])
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


class Weighted(Game):
    def moves(self, state):
        return [n for n in (1, 2) if n <= state[0]]

    def play(self, state, move):
        return state[0] - move, move - state[1]

    def final_score(self, state):
        return round(100 * state[1] / 7) if state[1] < 50 else state[1] / 1


def test_a_score_may_be_made_of_floats_but_is_never_one():
    assert (
        solve(Weighted(), (9, 3), engine="compiled").value == solve(Weighted(), (9, 3), engine="python").value
    )
    with pytest.raises(RulesError, match="expected an integer"):
        solve(Weighted(), (2, 60), engine="compiled")
