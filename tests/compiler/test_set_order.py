"""Compiled code goes through a set in an order of its own, which must never change a result."""

import collections
import functools
import itertools
import operator
import textwrap
from pathlib import Path

import pytest
from native_functions import FAULT, assert_same_as_python, compile_function, digest

pytestmark = pytest.mark.usefixtures("unoptimised")

FREE, BOUND = [], []


def members(x, y):
    """Python goes through these in another order than they were added in."""
    return {7, x, 2 * y, 3, -x}


@FREE.append
def consumers(x, y):
    s = members(x, y)
    folded = functools.reduce(operator.xor, (n * 3 for n in s), 0)
    extremes = [min(s), max(n * y for n in s), max(s, key=lambda n: (n % 3, n))]
    return digest([any(n > 6 for n in s), all(s), sum(s), sorted(s), {n % 3 for n in s}, extremes, folded])


@FREE.append
def totals(x, y):
    total, mask, best, least, found, union = 0, 0, -9, 9, False, set()
    for n in members(x, y):
        total += n if n > y else 1
        total = total - 2 + x
        mask |= 1 << n % 8
        best = max(best, n * y)
        if n < least:
            least = n
        if n == 4:
            found = True
        union |= {n // 2}
    return digest([total, mask, best, least, found, union])


@FREE.append
def one_way_out(x, y):
    for n in members(x, y):
        if n == 5:
            return y
        line = [n, 1]
        if line[0] == 4:
            return y
    return 100 + x


@FREE.append
def lists_that_are_sorted_or_only_gone_through(x, y):
    cells = [n + 1 for n in members(x, y)]
    row, grid = tuple(cells), [0] * 8
    counts = collections.Counter(n % 2 for n in cells)
    for n in row:
        grid[n % 8] += 1
    cells.remove(8)
    cells.sort()
    return digest([cells, len(row), 4 in row, row.count(y), grid, sorted(counts.items()), next(iter({x}))])


@FREE.append
def a_work_list(x, y):
    todo = list(members(x, y))
    seen, size = set(todo), 0
    while todo:
        n = todo.pop()
        size += 1
        if n == 2 * x + 30:
            return -1
        if n + 3 < 20 and n + 3 not in seen:
            seen.add(n + 3)
            todo.append(n + 3)
    return digest([seen, size])


@BOUND.append
def leaves_with_its_item(x, y):
    for n in members(x, y):
        if n > 2:
            return n
    return 0


@BOUND.append
def two_ways_out(x, y):
    for n in members(x, y):
        if n == 7:
            return 1
        if n == 3:
            return 2
    return 0


@BOUND.append
def keeps_the_last(x, y):
    for n in members(x, y):
        last = n
    return last


@BOUND.append
def mixes_operators(x, y):
    total = 0
    for n in members(x, y):
        total = 2 * total + n
    return total


@BOUND.append
def reads_its_total(x, y):
    total = 0
    for n in members(x, y):
        if total < 5:
            total += n
    return total


@BOUND.append
def keeps_the_best_item(x, y):
    best, chosen = -1, 0
    for n in members(x, y):
        rank = n % 2
        if rank > best:
            best = rank
            chosen = n
    return chosen


@BOUND.append
def builds_text(x, y):
    text = ""
    for n in members(x, y):
        text += str(n)
    return digest(text)


@BOUND.append
def stops_collecting(x, y):
    some = []
    for n in members(x, y):
        some.append(n)
        if n == 3:
            break
    return sum(some)


@BOUND.append
def groups_by_appending(x, y):
    groups = collections.defaultdict(list)
    for n in members(x, y):
        groups[n % 2].append(n)
    return groups[1][0]


@FREE.append
def collections_that_no_two_rounds_disagree_about(x, y):
    grid, counts, seen, found = [0] * 40, {}, set(), 0

    def note(n):
        nonlocal found
        found += n

    for n in members(x, y):
        grid[n - 20] = n * y
        counts[n % 2] = counts.get(n % 2, 0) + 1
        note(n)
        if n // 2 not in seen:
            seen.add(n // 2)
    return digest([grid, sorted(counts.items()), seen, found])


def in_a_loop(statement, result):
    source = f"""
def changes_a_collection(x, y):
    table, row, some, last, text = {{}}, [0, 0], set(), 0, ""
    def keep(n):
        nonlocal last
        last = n
    def add(n):
        nonlocal text
        text += str(n)
    for n in members(x, y):
        {statement}
    return {result}
"""
    exec(source, globals(), namespace := {})
    return namespace["changes_a_collection"]


BOUND += [
    in_a_loop("table[n % 2] = n", "table[1]"),
    in_a_loop("row[n % 2] = n", "row[1]"),
    in_a_loop("row[0] = 2 * row[0] + n", "row[0]"),
    in_a_loop("table[n] = len(table)", "table[3]"),
    in_a_loop("table.setdefault(n % 2, n)", "table[1]"),
    in_a_loop("if len(row) < 4: row.append(n)", "sum(row)"),
    in_a_loop("if n - 1 not in some: some.add(n)", "len(some)"),
    in_a_loop("some.add(n); some.discard(n + 1)", "len(some)"),
    in_a_loop("keep(n)", "last"),
    in_a_loop("add(n)", "ord(text[0])"),
    in_a_loop("table[0] = table.get(0, '') + str(n)", "ord(table[0][0])"),
    in_a_loop("row[0] += n; row[0] *= 2", "row[0]"),
    in_a_loop("row[n % 2] += sum(row) + n", "row[0]"),
    in_a_loop("row[0] += n / 10", "row[0] == 1.4"),
]


NEAR = {n: {m for m in (n - 1, n + 1, n + 3, n - 3) if -9 <= m <= 14 and m % 5 != 4} for n in range(-9, 15)}


def program(body):
    """A function whose `s` is a set, and which gives a digest of what `body` leaves in `result`."""
    start = "s, seen, row, table, total = members(x, y), set(), [0] * 30, {}, 0"
    lines = [start, *textwrap.dedent(body).strip().splitlines(), "return digest(result)"]
    exec("def loop(x, y):\n" + textwrap.indent("\n".join(lines), "    "), globals(), namespace := {})
    namespace["loop"].__doc__ = body
    return namespace["loop"]


def programs(name):
    return map(program, (Path(__file__).parent / "data" / name).read_text().split("\n\n"))


FREE += programs("any_order.txt")
BOUND += programs("order_matters.txt")


def first_few(s):
    for n in s:
        yield n
        if n == 3:
            return


BOUND += [
    lambda x, y: next(iter(members(x, y))),
    lambda x, y: members(x, y).pop(),
    lambda x, y: sum(place * n for place, n in enumerate(members(x, y))),
    lambda x, y: sum(a * b for a, b in zip(members(x, y), range(9), strict=False)),
    lambda x, y: max(members(x, y), key=lambda n: n % 2),
    lambda x, y: sorted(members(x, y), key=lambda n: n % 2)[-1],
    lambda x, y: [n * 2 for n in members(x, y)][0],  # noqa: RUF015
    lambda x, y: (*members(x, y), 1)[1],
    lambda x, y: list(members(x, y)).pop(),
    lambda x, y: list(members(x, y)) == [7, x, 2 * y, 3, -x],
    lambda x, y: ord("".join(str(n) for n in members(x, y))[0]),
    lambda x, y: len({tuple(members(x, y)), (7, x, 2 * y, 3, -x)}),
    lambda x, y: sum(itertools.islice(members(x, y), 2)),
    lambda x, y: sum(a for a, _ in itertools.combinations(members(x, y), 2)),
    lambda x, y: functools.reduce(operator.sub, members(x, y)),
    lambda x, y: next(iter(dict.fromkeys(members(x, y)))),
    lambda x, y: {n % 2: n for n in members(x, y)}[1],
    lambda x, y: sum(n / 10 for n in members(x, y)) == 1.4,
    lambda x, y: functools.reduce(operator.add, members(x, y), 0.1) == 14.1,
    lambda x, y: sum(first_few(members(x, y))),
]


def name_of(function):
    return function.__doc__.partition("\n")[0].strip("# ") if function.__doc__ else function.__name__


@pytest.mark.parametrize("function", FREE, ids=name_of)
def test_what_no_order_can_affect_compiles(function):
    assert_same_as_python(function)


@pytest.mark.parametrize("function", BOUND, ids=name_of)
def test_what_the_order_affects_is_a_fault(function):
    native = compile_function(function)
    assert native(1, 2) == FAULT
    assert "the order of a set" in native.message
