"""Changed constants never get old code, and large ones do not keep the caller from checking the time."""

import decimal
import sys

import pytest
from native_functions import compile_function, translated

from gamesolve import LastMoveWins, solve

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (1, True),
        (1, 1.0),
        (0.0, -0.0),
        ((1, (1,)), (1, (True,))),
        (decimal.Decimal(1), decimal.Decimal("1.0")),
    ],
    ids=repr,
)
@pytest.mark.parametrize("kind", [list, dict])
def test_an_equal_constant_does_not_get_old_code(kind, old, new, size):
    table = [old] * size if kind is list else dict.fromkeys(range(size), old)

    def function(x, y):
        return len(str(table[size - 1]))

    native = compile_function(function)
    assert native.binding.guards.hold()
    table[size - 1] = new
    assert not native.binding.guards.hold()
    assert native.translation.bind(None) is None
    assert compile_function(function)(0, 0) == len(str(new))


def test_a_long_list_may_move_but_not_change():
    table = list(range(1000))
    holds = compile_function(lambda x, y: table[x]).binding.guards.hold
    table += range(50_000)
    assert not holds()
    del table[1000:]
    assert holds()
    table.clear()
    assert not holds()


def test_a_solver_sees_true_take_the_place_of_one():
    table = [1] * 20_000

    class Digits(LastMoveWins):
        def moves(self, pile):
            return [1] * pile

        def play(self, pile, take):
            return pile - take

        def final_score(self, pile):
            return len(str(table[pile]))

    assert solve(Digits(), 1, engine="compiled").value == -1
    table[0] = True
    assert solve(Digits(), 1, engine="compiled").value == -4


SIZE = 12_000
WORDS = frozenset(f"w{number}" for number in range(SIZE))
PLACES = {(number, 0): number for number in range(SIZE)}
ROWS = [[number] for number in range(SIZE)]


class Calls:
    """Counts the calls of Python functions, as a measure of time that does not vary."""

    since_check = longest = 0

    def __call__(self, frame, event, argument):
        self.since_check += event == "call"
        self.longest = max(self.longest, self.since_check)

    def check_time(self):
        self.since_check = 0

    def during(self, work):
        sys.setprofile(self)
        try:
            return work()
        finally:
            sys.setprofile(None)


@pytest.mark.parametrize(
    "function", [lambda x, y: f"w{x}" in WORDS, lambda x, y: PLACES[x, y], lambda x, y: ROWS[x][y]]
)
def test_the_time_is_checked_within_a_large_constant(function):
    calls = Calls()
    calls.during(lambda: translated(function, check_time=calls.check_time))
    assert calls.longest < SIZE


def test_a_large_immutable_constant_is_not_examined_again():
    pairs, calls = frozenset(PLACES), Calls()
    translation = translated(lambda x, y: (x, y) in pairs)
    assert calls.during(lambda: translation.bind(None).guards.hold())
    assert calls.longest < SIZE / 10
