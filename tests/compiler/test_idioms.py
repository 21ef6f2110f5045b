"""Library calls, constant collections and rarer forms that games use, each compared with Python."""

import dataclasses
import enum
import functools
import itertools
import math
import operator

import attrs
import pytest
from native_functions import assert_same_as_python, compile_function

from gamesolve import CompileError

pytestmark = pytest.mark.usefixtures("unoptimised")

RAGGED = ((), (1,), (2, 3, 5))
NEIGHBOURS = {2: [0, 1], 0: [2], -1: [], 5: [1, 2, 3]}
WORTH = {(0, 1): 7, (2, 2): -1, None: 3}
SHARED = [1, 2]
CASES = []


def compiles(function):
    CASES.append(function)
    return function


def digest(items):
    total = 1
    for item in items:
        total = (total * 31 + item + 7 * isinstance(item, bool)) % 1_000_003
    return total


class Direction(enum.IntEnum):
    UP = 1
    DOWN = -1
    NORTH = 1


@attrs.frozen
class Board:
    size: int

    @functools.cached_property
    def area(self):
        return self.size**2

    @property
    def cells(self):
        yield from range(self.size)


@attrs.frozen(order=True)
class Heaps:
    first: int
    second: int = attrs.field(factory=lambda: 2)

    def __getitem__(self, index):
        return (self.first, self.second)[index]


@dataclasses.dataclass(frozen=True, order=True)
class Row:
    cells: tuple
    turn: int = dataclasses.field(default_factory=int)


@attrs.frozen(order=True)
class ByMagnitude:
    size: int = attrs.field(order=abs)


BOARD = Board(3)


@functools.cache
def cached_rows(count):
    return [sorted({row, 2 * row}) for row in range(count)]


def fresh_squares(count):
    return sorted({n * n for n in range(count)})


def shared_list():
    return SHARED


def with_four_pauses(skipped, items):
    for item in items:
        if item == skipped:
            continue
        yield item
        if item > skipped:
            yield skipped
    yield from range(2)


@compiles
def a_variable_takes_the_old_value_of_another(x, y):
    """LLVM's early tail duplication gets this loop wrong."""
    a, b = x, 1
    for a in with_four_pauses(-1, (x, y)):
        a, b = b, a
    return 100 * a + b + x


@compiles
def double_negation(x, y):
    return digest([not not x, not not (x, y)[y:]])  # noqa: SIM208


@compiles
def a_row_of_a_table_or_a_constant(x, y):
    row = RAGGED[x] if y > 0 else None
    return digest(row or (4, 5))


@compiles
def equality_with_none(x, y):
    last = x if x > 0 else None
    return digest([last == y, (x, y) != last, (last, 1).count(y)])


@compiles
def loops_over_enums(x, y):
    return digest([step * x for step in Direction if step != y] + list(Direction))


@compiles
def constant_dicts(x, y):
    edges = [node * len(near) for node, near in NEIGHBOURS.items() if node > y]
    known = [x in NEIGHBOURS, y in WORTH.values(), WORTH.get((x, y), x), WORTH.get(y) is None]
    return digest([*edges, *known, *NEIGHBOURS, *WORTH.values(), *NEIGHBOURS[x]])


@compiles
def properties(x, y):
    return Board(x).area + digest(BOARD.cells) + digest(n * y for n in BOARD.cells) + sum(Board(y).cells)


@compiles
def ordered_records(x, y):
    least = min(Heaps(x), Heaps(y, x))
    return digest([least[y % 3], Heaps(x, y) >= Heaps(y), Row((x, 1)) < Row((y, 1), x), Row((x,)) > Row(())])


@compiles
def lists_from_constant_calls(x, y):
    squares, again = fresh_squares(4), fresh_squares(4)
    squares[y] = x
    return digest([*squares, *again, *cached_rows(5)[x], shared_list()[y % 2]])


@compiles
def numbers(x, y):
    roots = [math.isqrt(n) for n in (x, x + 60, 2**63 - 1 - x, (2**31 + y) ** 2, (2**31 + y) ** 2 - 1)]
    return digest([*(root % 1009 for root in roots), bin(y).count("1"), math.prod(range(1, x), start=y)])


@compiles
def chains_and_pairs(x, y):
    chained = itertools.chain(range(x), (y,), (n * n for n in range(y)))
    steps = [b - a for a, b in itertools.pairwise(chained)]
    flat = itertools.chain.from_iterable(range(n) for n in (x, y))
    return digest([*steps, *flat, *map(operator.mul, range(x), (y, 2, 3))])


@compiles
def products(x, y):
    squares = map(digest, itertools.product(range(x), repeat=2))
    sums = itertools.starmap(lambda a, b, c: a - b * c, itertools.product((x, 1), range(y), [2, y]))
    return digest([*squares, *sums])


@compiles
def combinations(x, y):
    return digest(map(digest, itertools.combinations(range(x), y)))


@compiles
def columns(x, y):
    rows = [[row * y + column for column in range(5 - row)] for row in range(x)]
    return digest(map(digest, zip(*rows)))  # noqa: B905


@compiles
def changes_to_lists(x, y):
    items, other = [1, 2, 3, 4], [x]
    items.insert(x, 9)
    items[x:y] = items
    items[y:] = (x, y)
    del items[:x]
    del items[y]
    other.clear()
    return digest(items + other)


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


class Relabelled(enum.IntEnum):
    def __new__(cls, number):
        member = int.__new__(cls, number)
        member._value_ = number + 10
        return member

    ONE = 1
    TWO = 2


def test_attrs_order_by_a_key():
    assert_same_as_python(lambda x, y: x * (ByMagnitude(x) < ByMagnitude(y)))


def test_an_enum_whose_values_are_not_its_numbers():
    native = compile_function(lambda x, y: (Relabelled.ONE if x else Relabelled.TWO).value)
    assert (native(1, 0), native(0, 0)) == (11, 12)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, y: shared_list().append(x) or 0, "did not make in this call"),
        (lambda x, y: sum(n for key in reversed(NEIGHBOURS) for n in key), "dict where a tuple"),
        (lambda x, y: x in Direction, "an enum class"),
    ],
)
def test_refusals(function, words):
    with pytest.raises(CompileError, match=rf"test_idioms\.py, line \d+: cannot compile .*{words}"):
        compile_function(function)
