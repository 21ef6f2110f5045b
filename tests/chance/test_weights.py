"""Weights that are fractions or 0, against the same game with whole weights above 0."""

from fractions import Fraction

import attrs
import pytest
from chance_games import PIGLET_START, Piglet, fractions_of, reachable

from gamesolve import Bot, CompileError, InputError, RulesError, expect
from gamesolve.diagram import game_tree
from gamesolve.testing import Coverage, check_game

pytestmark = pytest.mark.usefixtures("unoptimised")


@attrs.frozen
class Weighted(Piglet):
    goal: int
    coin: tuple

    def chances(self, state):
        return self.coin if state[3] else ()

    def play(self, state, move):
        assert move != "edge"
        return Piglet.play(self, state, move)


WHOLE = Weighted(3, (("heads", 3), ("tails", 2)))
ZERO = Weighted(3, (("edge", 0), ("heads", 3), ("edge", 0), ("tails", 2), ("edge", 0)))
FRACTIONS = Weighted(3, (("heads", Fraction(1, 2)), ("edge", Fraction(0)), ("tails", Fraction(1, 3))))
MIXED = Weighted(3, (("heads", Fraction(3, 2)), ("tails", 1)))
TRUTH = fractions_of(WHOLE, reachable(WHOLE, PIGLET_START))


@pytest.mark.parametrize("game", [ZERO, FRACTIONS, MIXED])
def test_exact_values(game):
    assert dict(expect(game, PIGLET_START, exact=True, engine="python").items()) == TRUTH


def test_an_outcome_of_weight_0_is_never_played(engine):
    table = expect(ZERO, PIGLET_START, engine=engine)
    assert dict(table.items()) == pytest.approx(TRUTH, abs=1e-9)
    whole, zero = (
        Bot(game, seed=1, engine=engine).choose((0, 0, 1, False), node_limit=50) for game in (WHOLE, ZERO)
    )
    assert zero.move == whole.move


@pytest.mark.parametrize("game", [FRACTIONS, MIXED])
def test_fractions_stay_in_python(game):
    with pytest.raises(CompileError, match="Fraction"):
        expect(game, PIGLET_START, engine="compiled")
    with pytest.raises(CompileError, match="Fraction"):
        Bot(game, engine="compiled").choose((0, 0, 1, False), node_limit=50)
    assert dict(expect(game, PIGLET_START).items()) == pytest.approx(TRUTH, abs=1e-9)


@pytest.mark.parametrize("game", [ZERO, FRACTIONS])
def test_the_tools_leave_out_what_cannot_happen(game):
    assert check_game(game, PIGLET_START) == Coverage(len(reachable(WHOLE, PIGLET_START)), True)
    assert game_tree(game, PIGLET_START).source == game_tree(WHOLE, PIGLET_START).source
    with pytest.raises(InputError, match="'edge', is not legal; the legal moves are 'heads', 'tails':"):
        game.replay(PIGLET_START, ["flip", "edge"])


def test_weights_that_are_all_0(engine):
    game = Weighted(3, (("heads", 0), ("tails", 0)))
    for ask in (
        lambda: check_game(game, PIGLET_START),
        lambda: game.replay(PIGLET_START, ["flip", "heads"]),
        lambda: Bot(game, engine=engine).choose((0, 0, 1, False), node_limit=50),
    ):
        with pytest.raises(RulesError, match="expected a weight above 0"):
            ask()
