from collections import Counter

import pytest

from gamesolve import CycleError, InputError, solve, tabulate
from gamesolve.games.mu_torere import MuTorere, Position

GAME = MuTorere()


def test_only_a_piece_beside_an_enemy_enters_the_centre():
    assert list(GAME.moves(GAME.start())) == [0, 3]
    with pytest.raises(InputError, match="not legal"):
        GAME.replay(GAME.start(), [1])


def test_moves_along_the_ring_and_out_of_the_centre():
    state = GAME.replay(GAME.start(), [0])
    assert (state.turn, list(GAME.moves(state))) == (1, [7])
    state = GAME.play(state, 7)
    assert (state.turn, list(GAME.moves(state))) == (0, [8])


def test_the_whole_game():
    """Wikipedia gives the start as a draw. The counts are from a separate retrograde solver."""
    table = tabulate(GAME, GAME.start())
    assert table.value(GAME.start()) == 0
    assert Counter(map(table.value, table)) == {1: 208, -1: 128, 0: 844}
    for state in table:
        if table.value(state):
            line = table.best_line(state)
            end = GAME.replay(state, line)
            assert len(line) == table.distance(state)
            assert not list(GAME.moves(end))
            assert (end.turn != state.turn) == (table.value(state) > 0)


def test_the_search_points_to_tabulate():
    with pytest.raises(CycleError, match="tabulate"):
        solve(GAME, GAME.start(), engine="python")


def test_show():
    lines = ["O-.-X", r"|\|/|", "O-X-X", r"|/|\|", "O-O-X", "O to move"]
    assert GAME.show(GAME.replay(GAME.start(), [0])).splitlines() == lines


@pytest.mark.parametrize(
    "state", [0, Position(15, 15, 0), Position(7, 240, 0), Position(15, 240, 2), Position(527, 240, 0)]
)
def test_foreign_states_are_refused(state):
    with pytest.raises(InputError, match="Mu Torere"):
        tabulate(GAME, state)
