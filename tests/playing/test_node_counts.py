"""The bot's node counts are pinned, so that a refactoring shows that it changed nothing."""

import pytest
from hexapawn import Hexapawn

from gamesolve import Bot
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.kalah import Kalah
from gamesolve.games.pig import Pig

pytestmark = pytest.mark.usefixtures("unoptimised")


def advance(state):
    """How far the mover's pawns have come, less the other's. Few positions tie, so windows matter."""
    board, turn = state
    lead = sum(at + 1 if mark == "B" else at - len(board) for at, mark in enumerate(board) if mark in "WB")
    return lead if turn == "B" else -lead


PAWNS, KALAH, FOUR, PIG = Hexapawn(6, 6), Kalah(4, 2), ConnectFour(4, 4), Pig(30)
# The game, its start, evaluate and the limit; then the move, nodes and cache hits in Python and compiled.
CASES = {
    "deepening": (PAWNS, PAWNS.start(), advance, {"depth": 7}, ((2, 8), 1481, 0), ((2, 8), 1481, 0)),
    "proof with rewards": (KALAH, KALAH.start(), None, {"node_limit": 10**6}, (4, 1167, 31), (4, 1156, 64)),
    "proof with hints": (FOUR, FOUR.start(), None, {"node_limit": 10**6}, (3, 2938, 448), (3, 2554, 872)),
    "playouts": (PAWNS, PAWNS.start(), None, {"node_limit": 8000}, ((4, 10), 8000, 45), ((2, 8), 8000, 163)),
    "chance": (
        PIG,
        PIG.play(PIG.play(PIG.start(), "roll"), 5),
        lambda s: s.mine - s.theirs,
        {"depth": 6},
        ("roll", 642, 0),
        ("roll", 642, 0),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_work_for_a_move(name, engine):
    game, start, evaluate, limit, *pins = CASES[name]
    decision = Bot(game, evaluate=evaluate, seed=1, engine=engine).choose(start, **limit)
    assert (decision.move, decision.stats.nodes, decision.stats.cache_hits) == pins[engine == "compiled"]
