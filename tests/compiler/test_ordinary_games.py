"""Games as users write them compile as they stand, and the rest say why not."""

import copy
import logging
import random
import re

import berzerk
import dobutsu
import flip_game
import morris
import pytest
import rook_ending
from cases import CASES
from internals import SEARCH
from small_games import minimax

from gamesolve import CompileError, CycleError, Game, LastMoveWins, LimitError, Solver, solve, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.domineering import Domineering


@pytest.mark.parametrize("name", CASES)
def test_the_cases(name):
    game, state, value = CASES[name]
    assert Solver(game, engine="compiled").value(state) == value


@pytest.mark.parametrize(
    ("game", "state"),
    [
        (flip_game.Flip(), "+" * 13),
        (berzerk.Berzerk(5, ((3, 2), (1, 2, 3))), (1, 0)),
        (morris.SixMensMorris(), morris.Position(frozenset((0, 1, 3)), frozenset((8, 10, 13)), 0, 0)),
        (dobutsu.Dobutsu(), dobutsu.Position("l......L....", "G", "")),
        (rook_ending.KRK(4), rook_ending.Position((0, 2), (3, 3), (0, 0), True)),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.usefixtures("unoptimised")
def test_the_others_agree_with_python_or_meet_a_true_cycle(game, state):
    try:
        value = Solver(game, engine="compiled").value(state)
    except CycleError as error:
        for before, after in zip(error.cycle, error.cycle[1:] + error.cycle[:1], strict=True):
            assert after in [game.play(before, move) for move in game.moves(before)]
    else:
        assert value == tabulate(game, state, max_states=500_000).value(state)


@pytest.mark.parametrize(("game", "plies"), [(ConnectFour(8, 8), 44), (Domineering(8, 8), 14)], ids=repr)
@pytest.mark.usefixtures("unoptimised")
def test_a_bitboard_of_more_than_63_bits(game, plies):
    rng, solver, nodes = random.Random(0), Solver(game, engine="compiled"), 0
    for _ in range(12):
        state = game.start()
        for _ in range(plies):
            children = [game.play(state, move) for move in game.candidates(state)]
            state = rng.choice([child for child in children if game.moves(child)] or [state])
        assert solver.solve(state) == solve(game, state, engine="python")
        nodes += solver.stats.nodes
    assert nodes > 100


class Growing(Game):
    """Random play from a small state shows little of what a large one holds."""

    def moves(self, state):
        return (1, 2) if state[0] > 0 else ()

    def play(self, state, move):
        left, trail, marks = state
        if left % 200 > 190:
            return left - move, (trail + "ab●"[left % 3])[-left // 50 :], marks | {left // 100}
        return left - move, trail, marks if left != 205 else frozenset({-1, None})

    def final_score(self, state):
        return len(state[1]) - len(state[2])


@pytest.mark.usefixtures("unoptimised")
def test_layouts_grow_in_mid_search():
    solver, analyse = Solver(Growing(), engine="compiled"), minimax(Growing())
    for left in 3, 230, 400:
        state = left, "", frozenset()
        for lower in range(0, left, 50):  # So that the plain solver's recursion stays shallow.
            analyse((lower, "", frozenset()))
        assert solver.value(state) == analyse(state)[0]


class Obstructed(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 2) if n <= state and re.match("[0-9]", str(n))]

    def play(self, state, move):
        return int(state - move**1.0)

    def key(self, state):
        return copy.deepcopy(self) and state


def test_each_rule_s_obstacle_is_named_in_the_user_s_terms():
    with pytest.raises(CompileError) as caught:
        solve(Obstructed(), 9, engine="compiled")
    lines = str(caught.value).splitlines()
    assert all(re.search(r"test_ordinary_games\.py, line \d+: ", line) for line in lines)
    assert f"re.{re.match.__name__}; regular expressions" in lines[0] and "(in moves)" in lines[0]
    assert "deepcopy" in lines[1] and "(in key)" in lines[1]
    assert "use x * x" in lines[2] and "(in play)" in lines[2]


def test_auto_says_once_why_it_stays_in_python(monkeypatch, caplog):
    monkeypatch.setattr(SEARCH, "threshold", 0)
    game = type("Slow", (Obstructed,), {})()
    with caplog.at_level(logging.WARNING, "gamesolve"):
        assert [solve(game, pile).value for pile in (30, 31)] == [-1, 1]
        with pytest.raises(LimitError, match=r"node_limit.*line \d+: cannot compile a call to re\.\w*match"):
            solve(game, 1000, node_limit=100)
    (record,) = caplog.records
    assert record.name == "gamesolve"
    assert re.search(r"Slow .*line \d+: .*use a string's own methods", record.getMessage())
