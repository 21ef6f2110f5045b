"""`parts` and `nim_value` in the compiled search, against nimbers by their definition."""

import functools
import itertools
import random
import time

import attrs
import pytest
from internals import SEARCH
from plain_cram import Cram, CramInParts

from gamesolve import CycleError, ImpartialGame, Solver, solve

pytestmark = pytest.mark.usefixtures("unoptimised")


@attrs.frozen
class Rows(ImpartialGame):
    """Take so many from one row, which may leave two. A state is its rows' lengths, in order."""

    takes: tuple
    known: tuple = ()
    """The nimbers of the shortest rows."""

    def moves(self, rows):
        return [
            (at, left, length - take - left)
            for at, length in enumerate(rows)
            for take in self.takes
            for left in range((length - take) // 2 + 1)
        ]

    def play(self, rows, move):
        at, left, right = move
        return tuple(sorted(length for length in (*rows[:at], left, right, *rows[at + 1 :]) if length))

    def parts(self, rows):
        return [(length,) for length in rows]

    def nim_value(self, rows):
        return self.known[rows[0]] if len(rows) == 1 and rows[0] < len(self.known) else None


class Unsorted(Rows):
    def play(self, rows, move):
        at, left, right = move
        return (*rows[:at], *(length for length in (right, left) if length), *rows[at + 1 :])

    parts = Rows.parts


@functools.cache
def nimber(takes, length):
    reached = {
        nimber(takes, left) ^ nimber(takes, length - take - left)
        for take in takes
        for left in range(length - take + 1)
    }
    return next(value for value in itertools.count() if value not in reached)


@pytest.mark.parametrize("options", [{}, {"threads": 2, "memory_mb": 0.01}, {"cache": {}}])
def test_random_sums(options):
    rng = random.Random(0)
    for takes, known in itertools.product([(1, 2), (2,), (1, 3), (2, 3)], (0, 5)):
        solver = Solver(
            Rows(takes, tuple(nimber(takes, n) for n in range(known))), engine="compiled", **options
        )
        for _ in range(25):
            rows = tuple(sorted(rng.randint(1, 30) for _ in range(rng.randint(1, 4))))
            total = functools.reduce(int.__xor__, (nimber(takes, length) for length in rows))
            assert solver.value(rows) == (1 if total else -1)


def test_parts_far_down_a_long_game(monkeypatch):
    """There the search makes a node's children a few at a time, and enters the node again for each heap."""
    monkeypatch.setattr("internals.choice._NODES_BEFORE_NIM_VALUES", 10**9)
    takes = 1, 2, 3
    for rows in (1, 63), (62, 67), (1, 69):
        expected = nimber(takes, rows[0]) != nimber(takes, rows[1])
        assert solve(Unsorted(takes), rows[::-1], engine="compiled").value == (1 if expected else -1)


def test_a_game_of_heaps_is_no_slower_than_in_python():
    solution = solve(Unsorted((1, 2, 3)), (150, 170, 190), engine="compiled")
    total = nimber((1, 2, 3), 150) ^ nimber((1, 2, 3), 170) ^ nimber((1, 2, 3), 190)
    assert solution.value == (1 if total else -1) and solution.stats.nodes < 21_000


def test_hints_about_a_state_alone_are_not_applied_beside_a_heap():
    class Hinted(Rows):
        def bounds(self, rows):
            """One row of Kayles is won, by splitting it in halves."""
            return (1, 1) if len(rows) == 1 else (-1, 1)

        def candidates(self, rows):
            return [(0, (rows[0] - 1) // 2, (rows[0] - 1) // 2)] if len(rows) == 1 else []

    solver = Solver(Hinted((1, 2)), engine="compiled")
    for rows in itertools.combinations(range(1, 14), 2):
        assert solver.value(rows) == (1 if nimber((1, 2), rows[0]) != nimber((1, 2), rows[1]) else -1)


@pytest.mark.parametrize("size", [(3, 4), (3, 5), (4, 4), (4, 5)])
def test_cram_keeps_its_value_and_move(size):
    game = CramInParts(*size)
    assert solve(game, game.start(), engine="compiled") == solve(Cram(*size), game.start(), engine="python")


def test_parts_are_used_below_the_root():
    whole, split = (solve(cls(5, 5), Cram(5, 5).start(), engine="compiled") for cls in (Cram, CramInParts))
    assert 2 * split.stats.nodes < whole.stats.nodes


def test_auto_compiles_it(monkeypatch):
    monkeypatch.setattr(SEARCH, "threshold", 0)
    game, deadline = type("New", (CramInParts,), {})(3, 4), time.monotonic() + 100
    while solve(game, game.start()).stats.engine == "python" and time.monotonic() < deadline:
        pass
    assert solve(game, game.start()).stats.engine == "compiled"


class Nim(ImpartialGame):
    def moves(self, heaps):
        return [(at, left) for at, heap in enumerate(heaps) for left in range(heap)]

    def play(self, heaps, move):
        return (*heaps[: move[0]], move[1], *heaps[move[0] + 1 :])

    def parts(self, heaps):
        return [(heap,) for heap in heaps]


@pytest.mark.parametrize("engine", ["compiled", "auto"])
def test_high_nimbers_are_left_to_python(engine):
    assert Solver(Nim(), engine="compiled").value((1, 2, 3)) == -1
    for heap, value in (100 ^ 77, -1), (40, 1):
        assert Solver(Nim(), engine=engine, node_limit=50_000).value((100, 77, heap)) == value


def test_parts_that_do_not_compile_cost_only_the_hint():
    class Odd(Nim):
        def parts(self, heaps):
            return [(int(heap**1.0),) for heap in heaps]

    assert solve(Odd(), (5, 6, 3), engine="compiled").value == -1


def test_a_cycle_is_found():
    class Loop(Nim):
        def moves(self, heaps):
            return [(at, heap % 3 + 1) for at, heap in enumerate(heaps)]

        def parts(self, heaps):
            return [(heap,) for heap in heaps]

    with pytest.raises(CycleError, match="after 3 plies"):
        solve(Loop(), (1, 2), engine="compiled")
