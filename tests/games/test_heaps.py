import functools
import itertools
import pickle
import random

import pytest

from gamesolve import InputError, LimitError, Solver, grundy, solve
from gamesolve.games.heaps import Heaps, Move, Nim, Octal
from gamesolve.testing import reference_value

# Kayles and Dawson's chess are OEIS A002186 and A002187.
PUBLISHED_VALUES = {
    "0.77": "0 1 2 3 1 4 3 2 1 4 2 6 4 1 2 7 1 4 3 2",
    "0.137": "0 1 1 2 0 3 1 1 0 3 3 2 2 4 0 5 2 2 3 3",
    "0.07": "0 0 1 1 2 0 3 1 1 0 3 3 2 2 4 0 5 2 2 3",
}
# The last two are from tczajka/octal-games.
PUBLISHED_PERIODS = {
    "0.77": (71, 12),
    "0.137": (52, 34),
    "0.07": (53, 34),
    "0.45": (498, 20),
    "0.356": (7315, 142),
}


def slow_values(game, count):
    """From `moves` alone."""
    values = []
    for size in range(count):
        reached = {
            (values[left] if left else 0) ^ (values[right] if right else 0)
            for _, left, right in game.moves(Heaps(size))
        }
        values.append(next(n for n in itertools.count() if n not in reached))
    return values


def test_moves_and_play():
    assert list(Nim().moves(Heaps(2, 0, 1))) == [(0, 0, 0), (0, 1, 0), (2, 0, 0)]
    assert list(Octal("0.77").moves(Heaps(4))) == [(0, 3, 0), (0, 2, 1), (0, 2, 0), (0, 1, 1)]
    assert list(Octal("4.1").moves(Heaps(1, 4))) == [(0, 0, 0), (1, 3, 1), (1, 2, 2)]
    assert Octal("0.77").play(Heaps(3, 4, 5), Move(1, 2, 1)) == Heaps(3, 2, 1, 5)
    assert Nim().play(Heaps(3, 4, 5), Move(1, 0, 0)) == Heaps(3, 5)


def test_nim_matches_minimax():
    game, solver = Nim(), Solver(Nim())
    value = functools.cache(lambda state: reference_value(game, state))
    for sizes in [(), *itertools.product(range(5), repeat=3)]:
        state = Heaps(*sizes)
        solution = solver.solve(state)
        assert solution.value == value(state)
        if any(sizes):
            assert value(game.replay(state, [solution.move])) == -solution.value
        else:
            assert solution.move is None


def test_nim_on_huge_heaps():
    game, huge = Nim(), 10**5000
    for state, value in (Heaps(huge, 3, 7**90), 1), (Heaps(huge, huge + 1, 1), -1):
        solution = solve(game, state, node_limit=0)
        assert solution.value == value
        assert (grundy(game, game.replay(state, [solution.move])) == 0) == (value == 1)
        assert game.replay(state, Solver(game).best_line(state)) == Heaps()
    digits = "1" + "0" * 5000
    assert (game.show(Heaps(huge, 2)), repr(Heaps(huge, 2))) == (f"{digits} 2", f"Heaps({digits}, 2)")
    assert repr(Move(0, huge, 0)) == f"Move(heap=0, left={digits}, right=0)"


def test_nim_replay_accepts_exactly_the_legal_moves():
    game, state = Nim(), Heaps(2, 0, 3)
    for move in [*itertools.product(range(-1, 4), repeat=3), None, (0, 1)]:
        if move in game.moves(state):
            assert game.replay(state, [move]) == game.play(state, move)
        else:
            with pytest.raises(InputError, match=r"move 1, .* is not legal"):
                game.replay(state, [move])


def test_misere_nim():
    class Misere(Nim):
        def final_score(self, state):
            return 1

    assert solve(Nim(), Heaps(1, 1)).value == -1
    assert solve(Misere(), Heaps(1, 1), engine="python").value == 1


def test_a_rule_across_heaps_gets_no_sum_rule():
    class FirstHeapOnly(Octal):
        def moves(self, state):
            return (move for move in super().moves(state) if move.heap == 0)

    game = FirstHeapOnly("0.77")
    for sizes in itertools.product(range(1, 5), repeat=2):
        assert solve(game, Heaps(*sizes), engine="python").value == reference_value(game, Heaps(*sizes))


@pytest.mark.parametrize("code", ["0.77", "0.137", "0.6", "4.07"])
def test_octal_sums_match_minimax(code):
    game = Octal(code)
    for sizes in itertools.combinations(range(7), 2):
        assert solve(game, Heaps(*sizes)).value == reference_value(game, Heaps(*sizes))


@pytest.mark.parametrize(("code", "text"), PUBLISHED_VALUES.items())
def test_published_values(code, text):
    game, values = Octal(code), [int(word) for word in text.split()]
    assert game.values(20) == values
    assert [grundy(game, Heaps(size)) for size in range(20)] == values


@pytest.mark.parametrize(("code", "period"), PUBLISHED_PERIODS.items())
def test_published_periods(code, period):
    assert Octal(code).period() == period


def test_values_and_periods_match_the_moves():
    rng = random.Random(1)
    codes = [f"{whole}.{n:02o}" for whole in (0, 4) for n in range(64)]
    codes += [f"0.{rng.randrange(8**5):05o}" for _ in range(20)] + ["0." + "0" * 40 + "1"]
    proofs = 0
    for code in codes:
        game = Octal(code)
        values = slow_values(game, 130)
        assert game.values(130) == values, code
        try:
            start, period = game.period(limit=50)
        except LimitError:
            continue
        proofs += 1
        assert values[start:-period] == values[start + period :], code
        assert start == 0 or values[start - 1] != values[start - 1 + period], code
        assert all(values[start:-p] != values[start + p :] for p in range(1, period)), code
    assert proofs > 50


def test_values_beyond_a_byte():
    game = Octal("0.7" + "3" * 300)
    values = game.values(420)
    assert max(values) > 255
    assert values == slow_values(game, 420)


def test_a_period_is_not_claimed_before_it_is_proved():
    assert Octal("0.77").period(limit=168) == (71, 12)
    with pytest.raises(LimitError, match=r"first 167 values of 0\.77 prove no period"):
        Octal("0.77").period(limit=167)


def test_far_values_come_from_the_period():
    kayles = Octal("0.77")
    assert kayles.values(120_012)[-12:] == slow_values(kayles, 84)[-12:]
    assert kayles.values(0) == []


@pytest.mark.parametrize("code", [".77", "0.7700"])
def test_other_spellings_of_a_code(code):
    assert Octal(code).period() == (71, 12)


@pytest.mark.parametrize("code", [0.77, "", ".", "77", "0.78", "1.7", "0.7\n", "kayles"])
def test_bad_codes(code):
    with pytest.raises(InputError, match="expected a string such as"):
        Octal(code)


@pytest.mark.parametrize("number", [-1, 2.0, True, "3", [3, 4]])
def test_bad_numbers(number):
    for call in Heaps, Octal("0.77").values, lambda limit: Octal("0.77").period(limit=limit):
        with pytest.raises(InputError, match="expected an integer of 0 or more"):
            call(number)


def test_a_tuple_is_not_heaps():
    with pytest.raises(InputError, match=r"not \(1, 2\)"):
        solve(Nim(), (1, 2))


def test_games_and_states_can_be_pickled():
    game, state = pickle.loads(pickle.dumps((Octal("0.77"), Heaps(3, 4))))
    assert solve(game, state) == solve(Octal("0.77"), Heaps(3, 4))
