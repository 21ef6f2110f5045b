"""`check_game`, `count_states` and `game_tree` on games with chance."""

import random

import pytest
from chance_games import PIGLET_START, Piglet, reachable

from gamesolve import LastMoveWins, RulesError
from gamesolve.diagram import game_tree
from gamesolve.testing import Coverage, check_game, count_states

pytestmark = pytest.mark.usefixtures("unoptimised")


def test_a_small_game_is_checked_whole():
    count = len(reachable(Piglet(3), PIGLET_START))
    assert check_game(Piglet(3), PIGLET_START) == Coverage(count, True)
    assert count_states(Piglet(3), PIGLET_START) == count


def test_a_game_too_large_is_checked_near_its_ends(monkeypatch):
    class Forgetful(Piglet):
        def key(self, state):
            return state[0], state[2], state[3]

    for name in "_WHOLE_GAME_WORK", "_ENDINGS_WORK", "_PLAYOUT_WORK":
        monkeypatch.setattr(f"internals.survey.{name}", 3000)
    with pytest.raises(RulesError, match=r"key gave .* different games"):
        check_game(Forgetful(8), PIGLET_START)


_draw = random.Random(0).randint
FAULTS = {
    "chances gave .* asked again": {"chances": lambda _, s: [("heads", _draw(1, 2)), ("tails", 1)] * s[3]},
    "chances gave .* or a Fraction": {"chances": lambda _, s: [("heads", 0.5), ("tails", 0.5)] * s[3]},
    "chances gave .* not hashable": {"chances": lambda _, s: [(["heads"], 1)] * s[3]},
    "reward gave 0.5": {"reward": lambda *_: 0.5},
    "key gave .* different games": {"key": lambda _, s: s[1:]},
    r"for ever.*'hold' in \(\d, \d, 0, False\)": {"moves": lambda _, s: ["flip", "hold"] * (s[0] + s[2] < 3)},
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults(message):
    with pytest.raises(RulesError, match=message):
        check_game(type("Faulty", (Piglet,), FAULTS[message])(3), PIGLET_START)


def test_a_key_that_makes_a_cycle_of_equal_values_is_blamed():
    class Hasty(Piglet):
        def key(self, state):
            return state[:3]

    with pytest.raises(RulesError, match=r"^key merges different games.*without it play ends.*'flip'"):
        check_game(Hasty(1), PIGLET_START)


def test_a_die_rolled_inside_play_is_sent_to_chance_game():
    class Race(LastMoveWins):
        def moves(self, left):
            return ["roll"] * (left > 0)

        def play(self, left, move):
            return left - _draw(1, 2)

    for _ in range(20):
        with pytest.raises(RulesError, match=r"play gave .*ChanceGame"):
            check_game(Race(), 1)


def test_a_picture_has_probabilities_and_expected_values():
    lines = game_tree(Piglet(2), PIGLET_START, depth=2).source.splitlines()

    def line_of(start):
        return next(line for line in lines if line.strip().startswith(start))

    assert "value +0.1429" in line_of("p0 [")  # 2 * 4/7 - 1
    assert "style=bold" in line_of("p0 -> p1")
    assert all(part in line_of("p1 -> p2") for part in ("heads (1/2, again)", "style=dashed"))
    assert "tails (1/2)" in line_of("p1 -> p0")
