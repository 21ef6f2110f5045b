"""Strings, sets, dicts, recursion and wide integers, each compared with Python."""

import collections
import copy
import dataclasses
import enum
import functools
import itertools
import math
import operator
from typing import NamedTuple, NewType

import pytest
from native_functions import assert_same_as_python, compile_function, digest

from gamesolve import CompileError

pytestmark = pytest.mark.usefixtures("unoptimised")

WORDS = ("", "a", "Ab", "abab", " x  y ", "a-b--c", "-12", "+7", "●○·", "XO.x")
STEPS = {"K": [(0, 1), (1, 0)], "R": [], "long": [(2, 2)]}
NEAR = {0: {1, 2}, 1: set(), 2: {0}}
LARGE = frozenset(range(-600, 9000, 3))
SQUARES = {n: n * n for n in range(-2, 5000)}
SWAP = str.maketrans("ab", "ba", "-")
Square = NewType("Square", int)
CASES = []


def compiles(function):
    CASES.append(function)
    return function


class Cell(NamedTuple):
    row: int
    column: int


@dataclasses.dataclass(frozen=True)
class Drop:
    piece: str
    to: int


@dataclasses.dataclass(frozen=True)
class Vector:
    x: int
    y: int

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __iter__(self):
        yield self.x
        yield self.y

    def __bool__(self):
        return self.x != 0


class Mark(enum.StrEnum):
    CROSS = "X"
    NOUGHT = "a"


@compiles
def string_operators(x, y):
    s, t = WORDS[x], WORDS[y]
    return digest([s + t, s * y, s[x:y], s[::-1], s[y::2], s < t, s >= t, s == t, t in s, len(s), s[y]])


@compiles
def string_searches(x, y):
    s, t = WORDS[x], WORDS[y][:2]
    found = [s.find(t), s.rfind(t, 1), s.find(t, y, x), s.count(t), s.count("a", x), s.count(t, y, -1)]
    return digest([found, s.startswith(t, y), s.endswith((t, "c")), s.endswith(t, 0, y), s.index(t[:1])])


@compiles
def string_building(x, y):
    s, t = WORDS[x], WORDS[y][:2]
    made = [t.join(s), "".join(reversed(s)), s.replace(t, "<>"), s.replace("a", "", y), s.translate(SWAP)]
    padded = [s.ljust(y), s.rjust(y, "."), s.zfill(y), s.removeprefix(t), s.removesuffix(t)]
    return digest([made, padded, s.strip(), s.lstrip(t), s.rstrip("abc"), sorted(s), min(s, t)])


@compiles
def splitting(x, y):
    s = WORDS[x]
    return digest([s.split(), s.split("-"), s.split(None, y), s.split("b", y), s.partition(WORDS[y])])


@compiles
def cases_and_classes(x, y):
    s = WORDS[x] + WORDS[y]
    tests = [s.isupper(), s.islower(), s.isalpha(), s.isdigit(), s.isalnum(), s.isspace()]
    return digest([s.upper(), s.lower(), s.swapcase(), s.title(), s.capitalize(), tests, s[0].swapcase()])


@compiles
def numbers_and_text(x, y):
    made = [str(x * 77), f"{x}:{y:03d}{x:>4b}|{WORDS[y]:.<4}", "%d,%3s%%" % (x, y), "{1}{0}".format(x, y > 0)]  # noqa: UP030, UP031, UP032
    return digest(
        [made, chr(99 + x), bin(x), hex(y * 9), str((x, "a", [y])), int(WORDS[x % 2 + 6]), int(f"1{y}", 7)]
    )


@compiles
def text_enums(x, y):
    return digest([WORDS[x] == Mark.NOUGHT, Mark.CROSS.value + WORDS[y], WORDS[y] in (Mark.NOUGHT, "Ab")])


@compiles
def set_algebra(x, y):
    s, t = {n % 5 for n in range(x, x + y)}, frozenset((x, y, 1))
    compared = [
        s == t,
        s <= t,
        s < t,
        s >= t,
        t > s,
        s.isdisjoint(t),
        s.issubset(range(4)),
        t.issuperset((1, y)),
    ]
    methods = [
        s.union((7,), t),
        s.intersection([1, 2, x]),
        t.difference(s, (1,)),
        s.symmetric_difference([y]),
    ]
    return digest([s | t, t & s, s - t, t ^ s, compared, methods, bool(s), isinstance(s | t, set)])


@compiles
def sets_from_generators(x, y):
    s = {*(n * n for n in range(x)), y}
    s.update((n for n in range(y)), iter((7, 8)))
    common, rest = s.intersection(iter((1, x)), iter((x, y))), s.difference(n + 1 for n in range(y))
    return digest([s.union(iter((x,))), common, rest])


@compiles
def changes_to_sets(x, y):
    s = {x, 1, 2, 3}
    alias, before = s, frozenset(s)
    s |= {y}
    s -= {2}
    s.discard(x + 1)
    s.update(range(x), (9,))
    s ^= {0, 9}
    s &= set(range(-2, 6))
    s.remove(y)
    return digest([alias, before, s.copy(), len(s)])


@compiles
def large_sets_and_dicts(x, y):
    s = {n * x for n in range(200)}
    places = {(n, WORDS[n % 3]): n for n in range(90)}
    for n in range(0, 300, y):
        s.discard(n)
        s.add(-n)
        places.pop((n, "a"), None)
    del places[87, ""]
    return digest(
        [s, places, [n in s for n in range(-40, 40)], x * 999 in LARGE, SQUARES[x * y], places.get((y, "a"))]
    )


@compiles
def nested_sets(x, y):
    groups = {frozenset((x, 1)), frozenset((1, y)), frozenset()}
    cells = {Cell(x, y), (y, x), None, "a", WORDS[x]}
    return digest([groups, frozenset((1, 2)) in groups, len(cells), (x, y) in cells, NEAR[x % 4] & {y, 1}])


@compiles
def local_dicts(x, y):
    d = {x: "a", y: "b", 3: WORDS[x]}
    d.setdefault(4, "c")
    d[y + 1] = d.pop(3)
    d.update({x: "d"})
    merged = {**d, 0: "e"} | dict(zip(range(y), WORDS, strict=False))
    views = [list(d.items()), list(d.values()), 4 in d.keys(), (x, "d") in d.items()]  # noqa: SIM118
    return digest(
        [d, merged, views, d == merged, dict.fromkeys((x, y, x)), d.popitem(), max(d, key=d.get), d[1]]
    )


@compiles
def constant_dicts_of_strings(x, y):
    return digest([STEPS.get("KRx"[x], ()), STEPS["long" if y else "K"][0], WORDS[y] in STEPS])


@compiles
def counters(x, y):
    counts, groups = collections.Counter(WORDS[x] + WORDS[y]), collections.defaultdict(list)
    counts["z"] += y
    counts.subtract("a")
    for place, char in enumerate(WORDS[x]):
        groups[char].append(place)
    other = collections.Counter(WORDS[y])
    totals = [counts.total(), counts["q"], counts + other, counts - other, counts == other]
    return digest([counts, counts.most_common(y), list(counts.elements()), totals, groups["a"], groups])


@compiles
def deques(x, y):
    queue, order = collections.deque([x]), []
    while queue:
        order.append(queue.popleft())
        queue.extend(range(order[-1]))
    ring = collections.deque(range(y))
    ring.appendleft(x)
    ring.rotate(x)
    ring.extendleft((7, 8))
    return digest([order, ring.pop(), ring[1], list(ring), x in ring])


@compiles
def a_dict_that_changes_under_its_loop(x, y):
    d = {1: 1, 2: 2}
    for key in d:
        d[key if x < 4 else x] = y
    return digest(d)


def ackermann(m, n):
    return n + 1 if m <= 0 else ackermann(m - 1, 1 if n <= 0 else ackermann(m, n - 1))


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def paths(n, path):
    if n <= 0:
        yield path
    for step in range(1, min(n, 2) + 1):
        yield from paths(n - step, [*path, step])


def subsets(items):
    if not items:
        return [()]
    rest = subsets(items[1:])
    return rest + [(items[0], *each) for each in rest]


@compiles
def recursion(x, y):
    return digest([ackermann(x % 3, y), list(paths(y, [])), subsets(tuple(range(y))), is_even(x)])


@compiles
def shared_variables(x, y):
    count, seen = 0, set()

    def fill(n):
        nonlocal count
        if n in seen or not -2 <= n <= limit:
            return False
        seen.add(n)
        count += 1
        return n == y or any(fill(n + step) for step in (2, -3))

    limit = 5
    found = fill(x)
    evens = [last := n for n in range(y) if (half := n // 2) * 2 == n]
    return digest([found, count, seen, evens, last, half])


@compiles
def more_itertools(x, y):
    tools = [
        list(itertools.permutations(range(x % 5), y)),
        list(itertools.permutations(WORDS[x][:3])),
        list(itertools.islice(itertools.count(x, 2), 1, y, 2)),
        list(itertools.accumulate(range(x), operator.sub, initial=y)),
        list(itertools.accumulate(WORDS[x])),
        list(itertools.takewhile(lambda n: n < y, itertools.count(x))),
        list(itertools.repeat(x, y)),
    ]
    return digest([tools, math.comb(9, y), pow(x, y, 7), Square(x)])


@compiles
def copies(x, y):
    grid = [[x, y], [1, 2]]
    shallow, deep = copy.copy(grid), copy.deepcopy((grid, Cell(x, y), {x: [y]}))
    grid[0][0] = 9
    return digest([shallow, deep, copy.deepcopy(STEPS["K"]), copy.copy(Cell(y, x))])


@compiles
def class_patterns(x, y):
    match Cell(x, y) if x > 1 else Drop("K", y) if x > -1 else WORDS[y] if x == -1 else y:
        case Cell(row, 0):
            return row
        case Cell(column=column) | Drop(_, to=column) if column > 2:
            return 10 * column
        case Drop("K"):
            return 7
        case str(text):
            return digest(text)
        case int():
            return -1
    return 99


@compiles
def operators_of_a_record(x, y):
    moved = Vector(x, y) + Vector(1, -1)
    pairs = sorted([(y, x), (x, 0)], key=operator.itemgetter(1))
    return digest(
        [
            list(moved),
            bool(moved),
            pairs,
            functools.partial(max, x)(y),
            getattr(moved, "x"),  # noqa: B009
            getattr(Cell, "z", y),
        ]
    )


@compiles
def long_sorts(x, y):
    items = [(n * x % 17, n * y % 5) for n in range(70)]
    return digest([sorted(items), sorted(items, key=lambda item: item[1], reverse=y > 2)])


@compiles
def a_sort_key_sees_an_empty_list(x, y):
    hand = [x, 9, y, x]
    hand.sort(key=lambda card: (hand.count(card), card))
    return digest(hand)


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


def wide_numbers(x, y):
    big, board = 3 ** (30 * abs(x) + 1) * (-1) ** y % 2**400 - 2**x % 7 * 2**70, 0xFF00FF00FF00FF00 >> abs(y)
    parts = [
        big // (y or 1),
        big % (board + 1),
        big // -(2**70 + x),
        big >> 90,
        ~board & board << 9,
        big | board,
    ]
    return digest(
        [parts, big < board, board.bit_count(), big.bit_length(), str(board), board // 3, -board ^ big]
    )


def test_wide_numbers():
    assert_same_as_python(lambda x, y: wide_numbers(abs(x), abs(y) + 0) + wide_signs(x, y), widening=True)


def wide_signs(x, y):
    return digest([divmod(x << 100, y * 7 + 1), divmod(x << 100 | 5, y << 40 | 1), divmod(x, y << 80 | 1)])


def test_a_numpy_table():
    numpy = pytest.importorskip("numpy")
    grid, small = numpy.arange(12).reshape(3, 4), numpy.array([100, 20, -7], dtype=numpy.int8)

    def read(x, y):
        row = grid[x]
        return int(grid[x, y] * 2 + sum(row[1:]) + len(row) + (row[y] > 4) + grid.shape[1] + small[x])

    assert_same_as_python(read)
    wraps = compile_function(lambda x, y: int(small[x] + small[y]))
    assert (wraps(0, 1), wraps(0, 0)) == (120, "fault")


SCRATCH = [0]


def reset():
    SCRATCH[0] = 0


def bump():
    SCRATCH[0] += 1


def counts_in_a_global(x, y):
    reset()
    for _ in range(x):
        bump()
    return SCRATCH[0]


@dataclasses.dataclass
class Tally:
    count: int = 0

    def bump(self):
        self.count += 1


SHARED_TALLY = Tally()


def counts_in_an_object(x, y):
    for _ in range(x):
        SHARED_TALLY.count += y
    return SHARED_TALLY.count


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def backtracking(board, n):
    yield len(board)
    if n > 0:
        board.append(n)
        yield from backtracking(board, n - 1)
        board.pop()


def trials(board):
    for place in range(len(board)):
        try:
            yield place
        finally:
            board[place] = 0


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (counts_in_a_global, "rules that change what"),
        (counts_in_an_object, "an assignment to an attribute"),
        (lambda x, y: fibonacci(x), "relies on its cache"),
        (lambda x, y: sum(backtracking([], x)), "recursive generator"),
        (lambda x, y: any(trials([x, y])), "a yield inside a try"),
        (lambda x, y: len(sorted([{x}, {y}, {1}])), "a sort of sets"),
        (lambda x, y: len({[x]}), "a hashable value"),
        (lambda x, y: len(f"{x:^5}"), "the format"),
    ],
)
def test_refusals(function, words):
    with pytest.raises(CompileError, match=rf"test_collections\.py, line \d+: cannot compile .*{words}"):
        compile_function(function)


def test_what_compiled_code_cannot_match_is_a_fault():
    row = [1]
    assert compile_function(lambda x, y: len(copy.deepcopy([row] * y)))(1, 2) == "fault"
    assert compile_function(lambda x, y: "éß"[x].upper() == "SS")(1, 0) == "fault"
