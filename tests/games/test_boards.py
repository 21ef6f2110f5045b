"""Published results for the board games."""

import random

import pytest

from gamesolve import InputError, Solver, solve, tabulate
from gamesolve.games.domineering import Domineering
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.kalah import Kalah
from gamesolve.games.mnk import MNK
from gamesolve.testing import count_states

# From condeDeveloper/kalah, by pits and then by seeds from 1.
KALAH = {1: (0, -2, 6, -2, 2, 0), 2: (2, -2, -2, -10, 6, 8), 3: (0, 4, 2, 2, 6, -8), 4: (2, 6, 6)}

SMALL = [
    *((Kalah(pits, seeds), value) for pits, row in KALAH.items() for seeds, value in enumerate(row, 1)),
    (Kalah(4, 3, empty_capture=True), 8),  # Irving, Donkers and Uiterwijk.
    (Kalah(6, 1, empty_capture=True), 2),
    (MNK(), 0),
    (MNK(3, 4, 3), 1),  # Uiterwijk.
    (MNK(4, 4, 4), 0),
    (MNK(4, 5, 4), 0),
    *((DotsAndBoxes(*size), value) for size, value in {(1, 1): -1, (1, 2): 0, (1, 3): -1, (2, 2): 2}.items()),
    # Nathan Bullock's chart.
    *((Domineering(*size), 1) for size in ((2, 2), (3, 3), (4, 4), (6, 6), (2, 5), (4, 5), (4, 6), (6, 5))),
    *((Domineering(*size), -1) for size in ((5, 5), (2, 4), (3, 4), (3, 5), (5, 4), (5, 6))),
]
LARGER = [
    (Kalah(3, 6), -8),
    (Kalah(4, 4), 2),
    (Kalah(5, 3, empty_capture=True), 8),
    (Kalah(5, 4, empty_capture=True), 12),
    (MNK(5, 5, 4), 0),
    (DotsAndBoxes(3, 3), -3),  # David Wilson.
    (Domineering(7, 7), 1),
]


@pytest.mark.parametrize(("game", "value"), SMALL, ids=repr)
def test_small_boards_in_python(game, value):
    assert solve(game, game.start(), engine="python").value == value


@pytest.mark.parametrize(("game", "value"), LARGER, ids=repr)
def test_larger_boards_compiled(game, value):
    assert solve(game, game.start(), engine="compiled").value == value


def test_the_positions_of_tic_tac_toe():
    """OEIS A008907."""
    game = MNK()
    assert (count_states(game, game.start()), len(tabulate(game, game.start()))) == (5478, 765)


def test_only_the_outer_lines_open_two_by_two_dots_and_boxes():
    game = DotsAndBoxes(2, 2)
    assert Solver(game).best_moves(game.start()) == (0, 1, 2, 4, 7, 9, 10, 11)


@pytest.mark.parametrize("game", [Kalah(), Kalah(3, 9), Kalah(2, 20, True), Kalah(12, 5, True)], ids=repr)
def test_kalah_sows_as_a_hand_does(game):
    rng, pits = random.Random(0), game.pits
    for _ in range(40):
        state, ring = game.start(), [game.seeds] * pits + [0] + [game.seeds] * pits
        while any(ring[:pits]) and any(ring[pits + 1 :]):
            assert list(game.moves(state)) == [pit + 1 for pit in range(pits) if ring[pit]]
            move = rng.choice(list(game.moves(state)))
            place, seeds, ring[move - 1] = move - 1, ring[move - 1], 0
            for _ in range(seeds):
                place = (place + 1) % len(ring)
                ring[place] += 1
            if place < pits and ring[place] == 1 and (ring[~place] or game.empty_capture):
                ring[pits], ring[place], ring[~place] = ring[pits] + 1 + ring[~place], 0, 0
            assert (game.reward(state, move), game.plays_again(state, move)) == (ring[pits], place == pits)
            mine, theirs = ring[:pits], ring[pits + 1 :]
            state, ring = (
                game.play(state, move),
                [*mine, 0, *theirs] if place == pits else [*theirs, 0, *mine],
            )
        assert not list(game.moves(state))
        assert game.final_score(state) == sum(ring[:pits]) - sum(ring[pits + 1 :])


@pytest.mark.parametrize(
    ("game", "moves", "turn", "picture"),
    [
        (MNK(2, 3, 3), [(0, 2), (1, 0)], 0, ". . X\nO . ."),
        (Kalah(3, 2), [2, 3], 1, " 2  3  3  to move\n 2  0  0"),
        (DotsAndBoxes(1, 1), [0, 1, 3], 1, "+ - +\n|   2\n+ - +"),
        (Domineering(2, 3), [(0, 2)], 1, ". . #\n. . #\nHorizontal to move"),
    ],
)
def test_pictures(game, moves, turn, picture):
    state = game.replay(game.start(), moves)
    assert (state.turn, game.show(state)) == (turn, picture)


@pytest.mark.parametrize("cls", [MNK, Kalah, DotsAndBoxes, Domineering])
def test_bad_sizes_and_foreign_positions(cls):
    for size in (0, -1, 2.0, True, "3"):
        with pytest.raises(InputError, match="expected an integer"):
            cls(size, 3)
    with pytest.raises(InputError, match="another size"):
        solve(cls(2, 3), cls(3, 2).start())
    with pytest.raises(InputError, match="expected a Position"):
        solve(cls(2, 3), 0)
