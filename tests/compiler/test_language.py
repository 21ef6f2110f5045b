"""Each piece of Python on the allow-list behaves as it does in Python, exceptions included."""

import dataclasses
import enum
import functools
import itertools
import math
import operator
from typing import NamedTuple

import attrs
import pytest
from native_functions import FAULT, assert_same_as_python, compile_function

from gamesolve import CompileError

pytestmark = pytest.mark.usefixtures("unoptimised")

RAGGED = ((), (1,), (2, 3, 5), (7, 11), tuple(range(20)))
GRID = tuple((row, column) for row in range(4) for column in range(3))
LIST = [4, 8, [15, 16][1], 23]
MAYBE = (None, 3, (1, 2), None)
COMPILES, REFUSED = [], []


def compiles(function):
    COMPILES.append(function)
    return function


def refused(words):
    return lambda function: REFUSED.append(pytest.param(function, words, id=function.__name__))


def digest(items):
    total = 1
    for item in items:
        total = (total * 31 + item) % 1_000_003
    return total


class Colour(enum.IntEnum):
    RED = 0
    BLUE = 1
    GREEN = 4

    @property
    def other(self):
        return Colour.BLUE if self is Colour.RED else Colour.RED

    def twice(self):
        return 2 * self.value


class Side(enum.Enum):
    LEFT = "l"
    RIGHT = "r"


class Point(NamedTuple):
    x: int
    y: int = 7

    def norm(self):
        return abs(self.x) + abs(self.y)


@attrs.frozen
class Clamped:
    low: int = attrs.field(converter=lambda value: max(0, value))
    _high: int = attrs.field(default=3, validator=[attrs.validators.instance_of(int), attrs.validators.lt(5)])
    SCALE = 10

    def __attrs_post_init__(self):
        if self.low == 4:
            raise ValueError(f"{self.low!r} is unlucky")

    @property
    def span(self):
        return self.SCALE * self._high - self.low

    @classmethod
    def unit(cls, low):
        return cls(low, high=1)

    @staticmethod
    def double(value):
        return 2 * value


@dataclasses.dataclass(frozen=True)
class Pair:
    first: int
    second: bool = False


class Base:
    def bonus(self, x):
        return x + 1


class Derived(Base):
    factor = 3

    def bonus(self, x):
        return super().bonus(x) * self.factor

    @property
    def fresh(self):
        return [self.factor]

    @functools.cached_property
    def table(self):
        return tuple({n: n * n for n in range(5)}.values())


DERIVED = Derived()


@functools.cache
def cached(x, *, by=2):
    return x * by


def count_up(start):
    while True:
        yield start
        start += 1


def several(x, y):
    if x > 0:
        yield x
    yield from range(y)
    for row in RAGGED[:4]:
        for item in row:
            if item == x:
                return
            yield item


def any_iterable(x, y):
    if x < 0:
        return []
    if x == 0:
        return ()
    if x == 1:
        return range(y, -2, -1)
    if x == 2:
        return (y, x)
    return several(x, y) if x == 3 else [n for n in RAGGED[2] if n > y]


def maybe(x):
    return None if x < 0 else (x, x + 1)


def spread(first, *rest, last=1):
    return first + 2 * sum(rest) + last


@compiles
def loops(x, y):
    total = 0
    for i in range(x, 6):
        if i == y:
            continue
        j = 0
        while j < i:
            j += 2
            if j == y:
                break
        else:
            total += 100
        total += j
    return total


@compiles
def ranges(x, y):
    numbers = range(x, 9 - 3 * x, y)
    return digest([*numbers, len(numbers), 3 in numbers, bool(numbers), *reversed(numbers), numbers[x]])


@compiles
def conditions(x, y):
    return digest(
        [x and y, x or y, not x, 0 < x <= y, (x > 1) is True, x if y else -x, x in (1, 2), y not in {0, 3}]
    )


@compiles
def ragged_tables(x, y):
    return digest(RAGGED[x]) + len(RAGGED[y]) + RAGGED[x][y]


@compiles
def tables_of_pairs_and_lists(x, y):
    row, column = GRID[3 * x + y]
    return digest([row, column, LIST[y], (x, y) in GRID, GRID.index((row, column)), *LIST[x:]])


@compiles
def tables_with_none(x, y):
    entry = MAYBE[x]
    return -1 if entry is None else entry[y] if isinstance(entry, tuple) else entry


@compiles
def generators(x, y):
    return digest(several(x, y)) + sum(a * b for a in several(y, x) for b in range(a) if b != x)


@compiles
def generators_are_lazy(x, y):
    first = next(n for n in count_up(x) if n % 5 == y % 5)
    return first + any(10 // n > 2 for n in (1, x)) + next((n for n in range(x) if n > y), -9)


@compiles
def iterables_of_many_kinds(x, y):
    return digest(any_iterable(x, y)) + len(list(any_iterable(y, x)))


@compiles
def optional_results(x, y):
    pair = maybe(x)
    if pair is not None and y:
        return pair[1]
    low, high = maybe(y)
    return low * high


@compiles
def lists(x, y):
    items = [x, y]
    alias = items
    alias.append(5)
    items += [n * y for n in range(40 * x)]
    items.extend(items)
    items[y] -= 3
    last = items.pop() + items.pop(x)
    items.reverse()
    return digest([*alias, last, items.count(5), items == alias, [x] == [y], [x] == (x,)])


@compiles
def lists_made_in_a_loop(x, y):
    frontier, earlier = [x], []
    for _ in range(y):
        earlier, frontier = frontier, [n + step for n in frontier for step in (1, 2)]
    rows = [[0] * 3 for _ in range(2)]
    rows[0][x % 3] = 1
    return digest(frontier + earlier + rows[0] + rows[1])


@compiles
def a_list_that_grows_while_it_is_read(x, y):
    queue = [x]
    for n in queue:
        if n > 0:
            queue.append(n - 2)
    queue.remove(y)
    return digest(queue)


@compiles
def slices(x, y):
    row = (x, 1, y, 3, 4)
    return digest(row[:x] + (9,) + row[x + 1 :] + row[::-1] + row[x:y] + row[y::x] + tuple([*row][1:-1]))  # noqa: RUF005


@compiles
def a_tuple_that_grows(x, y):
    row = ()
    for n in range(x):
        row += (n * y,)
    return digest(row * 2)


@compiles
def unpacking(x, y):
    a, (b, c) = x, divmod(x, y)
    first, *middle, last = range(x)
    a, b = b, a
    return digest(
        [
            a,
            b,
            c,
            first,
            last,
            *middle,
            spread(*(x, y, 3)),
            spread(y, *divmod(x, 2), 1),
            *(x, *range(y)),
            spread(x, last=y),
        ]
    )


@compiles
def ordering(x, y):
    low, high = min((x, y), (y, x)), max([(y, 1), (x, 2), (x,)])
    return digest([*low, *high, (x, y) <= (y, x), (x,) < (x, y), [x, 1] > [y], (x, (y, 1)) >= (x, (2, 1))])


@compiles
def sorting_and_extremes(x, y):
    items = [3, x, -y, 1, -1]
    best = max(items, key=lambda n: n * n), min(range(x), default=y), max(x, y, 2), min(x > 0, y)
    return digest([*sorted(items), *sorted(items, key=abs, reverse=True), *best, max(range(y + 2))])


@compiles
def iterator_tools(x, y):
    pairs = [i * a - b for i, (a, b) in enumerate(zip(range(x), several(x, y), strict=False), 1)]
    grid = [r * 10 + c for r, c in itertools.product(range(x), range(y))]
    odd = functools.reduce(operator.xor, map(abs, filter(None, range(-x, y))), 0)
    return digest([*pairs, *grid, odd, all(pairs), math.gcd(x, y)])


@compiles
def strict_zip(x, y):
    return sum(a * b for a, b in zip(range(x), range(y), strict=True))


@compiles
def closures(x, y):
    def scaled(n: int, by=y) -> int:
        return n * by + x

    total = 0
    for i in range(3):
        total += sum(scaled(i + j) for j in range(i))
    return total + cached(x) + cached(x, by=y)


@compiles
def enums(x, y):
    colour = Colour(x)
    side = Side.LEFT if y else Side.RIGHT
    return digest([colour.other, colour.twice(), colour == y, colour is Colour.GREEN, side == Side.LEFT])


@compiles
def named_tuples(x, y):
    point = Point(x)._replace(y=y) if x else Point(y=x, x=y)
    return digest([*point, point.norm(), point[x], point == (y, 0), Point(*[x, y]).y])


@compiles
def attrs_classes(x, y):
    made = attrs.evolve(Clamped(x), high=y)
    return digest([made.low, made.span, made == Clamped.unit(y), made.double(x), made != (x, y), bool(made)])


@compiles
def data_classes(x, y):
    pair = dataclasses.replace(Pair(x), second=y > 0)
    return pair.first + 10 * pair.second + 100 * (pair == Pair(y, True))


@compiles
def methods_of_constants(x, y):
    return DERIVED.bonus(x) + DERIVED.table[y]


def push_one(items):
    items.append(1)


@compiles
def a_fresh_list_from_a_property(x, y):
    items = DERIVED.fresh
    if x > 0:
        push_one(items)
    return digest([y, *items, *DERIVED.fresh])


@compiles
def match_statements(x, y):
    match maybe(x):
        case None:
            return -1
        case (0 | 1, b):
            return b
        case (a, _) if a > y:
            return 50
    return 60


@compiles
def assertions(x, y):
    assert x != y, f"{x} and {y}"
    if (gap := x - y) > 3:
        raise NotImplementedError(str(gap))
    return gap


@pytest.mark.parametrize("function", COMPILES, ids=lambda function: function.__name__)
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


def test_a_caught_exception_is_a_fault():
    def careful(x, y):
        try:
            return x // y
        except ZeroDivisionError:
            return 0

    native = compile_function(careful)
    assert (native(7, 2), native(7, 0)) == (3, FAULT)


@attrs.frozen
class Loose:
    value: int

    def __eq__(self, other):
        return True


@attrs.frozen
class Tagged:
    value: int
    tag: int = attrs.field(eq=False)


@attrs.frozen
class Rewritten:
    value: int

    def __attrs_post_init__(self):
        object.__setattr__(self, "value", abs(self.value))


class Sorted(Point):
    def __new__(cls, x, y):
        return super().__new__(cls, min(x, y), max(x, y))


class Odd(enum.IntEnum):
    ONE = 1

    def __add__(self, other):
        return 0


TABLE = dict.fromkeys(range(300), 2)


refused("use x * x or math.sqrt")(lambda x, y: int(x**0.5))
refused("math.log; build a table")(lambda x, y: int(math.log(x)))
refused("int < float")(lambda x, y: x < math.nan)
refused("hash")(lambda x, y: hash(x))
refused("use ==")(lambda x, y: x is y)
refused("own equality")(lambda x, y: Loose(x) == Loose(y))
refused("left out")(lambda x, y: Tagged(1, x) == Tagged(1, y))
refused("__setattr__")(lambda x, y: Rewritten(x).value)
refused("own __new__")(lambda x, y: Sorted(x, y).x)
refused("Odd")(lambda x, y: x + Odd.ONE)
refused("did not make in this call")(lambda x, y: LIST.append(x) or 0)


@refused("second use of the iterator")
def an_iterator_read_twice(x, y):
    numbers = (n for n in range(x))
    return sum(numbers) + sum(numbers)


@compiles
def a_captured_variable_that_changes(x, y):
    best = 0
    for n in (n for n in (x, y, 1) if n > best):
        best = n
    return best


@compiles
def a_nonlocal_assignment(x, y):
    def bump():
        nonlocal x
        x += 1

    bump()
    return x


@refused("global")
def a_global_assignment(x, y):
    global TABLE
    TABLE = x
    return x


@pytest.mark.parametrize(("function", "words"), REFUSED)
def test_it_refuses_the_rest_and_names_the_line(function, words):
    with pytest.raises(CompileError, match=r"test_language\.py, line \d+: cannot compile") as caught:
        compile_function(function)
    assert words in str(caught.value)
