"""What every bundled game must pass."""

import pickle
import pkgutil
import shutil
from pathlib import Path

import pytest
from internals import Share, history_of, rules_id, rules_of

import gamesolve.games
from gamesolve import InputError, Solver
from gamesolve.caches import SqliteCache
from gamesolve.games.candy import Boxes, Candy
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.domineering import Domineering
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.heaps import Heaps, Nim, Octal
from gamesolve.games.hearts import Hearts, Variant, deal
from gamesolve.games.kalah import Kalah
from gamesolve.games.mnk import MNK
from gamesolve.games.mu_torere import MuTorere
from gamesolve.games.othello import Othello
from gamesolve.games.pig import Pig
from gamesolve.games.ur import Ur
from gamesolve.testing import check_game

SMALL_BOARDS = [
    ConnectFour(4, 2),
    MNK(),
    Kalah(3, 2, empty_capture=True),
    DotsAndBoxes(2, 2),
    Domineering(4, 4),
    MuTorere(),
]
LARGE_BOARDS = [ConnectFour(), MNK(4, 5, 4), Kalah(), DotsAndBoxes(2, 4), Domineering(7, 9), Othello()]
FULL_DEAL = deal("9D QS 8C QH 7S 6H AD 6C KC 7D 4D AH 2H", "8D KH TC JH 7C 5H TH 8S 3D 5D JD JC KD")
GAMES = [
    *((game, game.start()) for game in SMALL_BOARDS + LARGE_BOARDS),
    (Hearts(), deal("2H 9H KS 4S 3D", "5H QH 7S 8D 2C")),
    (Hearts(), FULL_DEAL),
    (Variant(points={"KS": 13, "8D": -10}, trumps="S"), deal("2H 9H KS 3D", "5H 7S 8D 2C")),
    (Candy(), Boxes(4, 7, 10)),
    (Nim(), Heaps(3, 4, 5)),
    (Octal("0.77"), Heaps(5, 7)),
]
CHANCE_GAMES = [(game, game.start()) for game in (Pig(5), Ur(1))]
ALL_GAMES = GAMES + CHANCE_GAMES


@pytest.mark.parametrize(("game", "state"), ALL_GAMES, ids=[repr(game) for game, _ in ALL_GAMES])
def test_it_conforms(game, state, unoptimised, monkeypatch):
    if game in LARGE_BOARDS or state is FULL_DEAL:  # Go straight to the ends of random games.
        monkeypatch.setattr("internals.survey._WHOLE_GAME_WORK", 1000)
    check_game(game, state)
    assert pickle.loads(pickle.dumps((game, state))) == (game, state)
    assert type(vars(type(game))["version"]) is int
    assert game.show(state) != repr(state)


@pytest.mark.parametrize("game", {type(game): game for game, _ in GAMES}.values(), ids=repr)
def test_a_state_too_long_to_print_is_still_bad_input(game):
    with pytest.raises(InputError, match="expected"):
        Solver(game).value(10**5000)


def test_no_game_is_left_out():
    modules = {
        module.name for module in pkgutil.iter_modules(gamesolve.games.__path__) if module.name[0] != "_"
    }
    assert {type(game).__module__.split(".")[2] for game, _ in ALL_GAMES} == modules


@pytest.mark.parametrize(
    ("game", "state", "in_python", "compiled"),
    [
        (Hearts(), FULL_DEAL, 15_309, 11_133),
        (ConnectFour(4, 5), ConnectFour(4, 5).start(), 3_870, 2_721),
        (Kalah(4, 3), Kalah(4, 3).start(), 10_597, 10_143),
        (DotsAndBoxes(2, 3), DotsAndBoxes(2, 3).start(), 15_167, 13_442),
        (Domineering(6, 6), Domineering(6, 6).start(), 9_258, 8_754),
    ],
    ids=["hearts", "connect four", "kalah", "dots and boxes", "domineering"],
)
def test_pinned_node_counts(game, state, in_python, compiled):
    """These are no results: they show that a refactoring changed nothing. Tuning updates them."""
    history_of.cache_clear()  # A program that an earlier test left may lay out its keys differently.
    counts = [Solver(game, engine=engine).solve(state).stats.nodes for engine in ("python", "compiled")]
    assert counts == [in_python, compiled]


STORED = [
    (Hearts(), deal("2H 9H KS 4S 3D", "5H QH 7S 8D 2C")),
    (ConnectFour(), ConnectFour().parse("121234345656212143436565")),
    *((game, game.start()) for game in (ConnectFour(4, 3), MNK(), Kalah(3, 2), DotsAndBoxes(1, 2))),
    (Domineering(4, 4), Domineering(4, 4).start()),
    (Candy(), Boxes(7, 8, 17)),
    (Nim(), Heaps(3, 4, 5)),
    (Octal("0.77"), Heaps(5, 7)),
]


@pytest.mark.parametrize(("game", "state"), STORED, ids=[repr(game) for game, _ in STORED])
def test_what_users_have_stored_is_still_found(game, state, tmp_path):
    """The file was written by `solve_many` in 0.1.0. Never write it again: that is the break it detects."""
    path = shutil.copy(Path(__file__).parent / "data" / "bundled-games.db", tmp_path)
    with SqliteCache(path) as cache:
        stored = Share(cache, rules_id(rules_of(game), type(state))).get(game.key(state))
    assert stored == (Solver(game).value(state),) * 2
