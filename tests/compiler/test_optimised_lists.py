"""Lists that are not copied, and loops that are unrolled, give Python's results with LLVM's optimiser on."""

import pytest
from native_functions import assert_same_as_python, digest, translated

CASES = []


def compiles(function):
    CASES.append(function)
    return function


def board(x):
    return [x * cell for cell in range(30 + x)]


def frozen(cells):
    return tuple(cells)


@compiles
def a_list_that_changes_after_it_was_made_a_tuple(x, y):
    direct, aliased, nested, given, method = board(x), board(x), board(x), board(x), board(x)
    alias, outer, append, pop = aliased, [nested], method.append, method.pop
    before = tuple(direct), tuple(aliased), tuple(nested), frozen(given), tuple(method)
    direct[y] = alias[y] = outer[0][y] = given[y] = 99
    append(pop() + y)
    return digest(before)


@compiles
def a_list_that_escapes_before_it_is_made_a_tuple(x, y):
    def make():
        nonlocal shared
        cells, others = board(x), board(y)
        shared = cells
        kept.append(others)
        return tuple(cells), tuple(others)

    def clear():
        captured[y] = 99

    shared, kept, captured = [0], [], board(x)
    before = make(), tuple(captured)
    shared[y] = kept[0][x] = 99
    clear()
    return digest(before)


@compiles
def tuples_of_one_list_in_a_loop_and_from_a_generator(x, y):
    def steps():
        cells = board(y)
        for place in range(3):
            cells[place] = x + 1
            yield cells

    cells, seen = board(x), []
    for place in range(3):
        cells[place + y] = 99
        seen.append(tuple(cells))
    return digest([seen, [tuple(each) for each in steps()], tuple(cells[:y] + cells)])


@compiles
def lists_of_one_site_that_may_be_one_list(x, y):
    rows = [board(n) for n in range(3)]
    first, second = rows[x % 3], rows[y % 3]
    for n in range(40):
        first.append(len(second) + n)
        second[-1] += second.pop(0) if n % 3 == 0 else 1
    return digest(rows)


@compiles
def short_loops_over_directions(x, y):
    out, grown = [], ()
    for step in (-1, 0, 2):
        if step == x:
            continue
        if step > y:
            break
        out.append(12 // (step + y))
        grown += (step,)
    else:
        out.append(99)
    for near in ((x + 1, y), (x, True), None):
        if near is not None and near[0] > 0:
            out.append(near)
    return digest([out, grown, step])


@compiles
def a_loop_over_sequences_of_two_kinds_before_a_break(x, y):
    total = 0
    for steps in ((1, 2), range(y)):
        if x > total:
            for step in steps:
                total += step
            break
        total -= 1
    return total


@compiles
def a_loop_over_a_set_before_a_return(x, y):
    cells, skipped = [0] * 12, 0
    for step in (1, 2, 3):
        if step > x:
            for cell in {x + 3, y + 3}:
                cells[cell] = step - cells[cell]
            return digest(cells) + skipped
        skipped += step
    return skipped


@pytest.mark.parametrize("function", CASES)
def test_it_gives_what_python_gives(function):
    assert_same_as_python(function)


STEPS = (1, 2, 3, 4, 5, 6, 7, 8)


def innermost(x, y):
    for step in STEPS:
        x += y >> step
    return x


def inner(x, y):
    for step in STEPS:
        x ^= innermost(step, y)
    return x


def middle(x, y):
    for step in STEPS:
        if x % 9 == step:
            return inner(y + step, x)
        x += 2
    return 0


def outermost(x, y):
    for step in STEPS:
        if x % 9 == step:
            return middle(y + step, x)
        x += 2
    return 0


@pytest.mark.parametrize("widths", [{}, {"<<": 128}])
def test_the_loops_of_nested_helpers_do_not_multiply_the_code(widths):
    three, four = (len(translated(function, widths=widths).text) for function in (middle, outermost))
    assert four < 4 * three
    assert_same_as_python(outermost, widths=widths)
