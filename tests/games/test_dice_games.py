"""Pig and the Royal Game of Ur. The chances were computed by separate programs in C."""

import random
from fractions import Fraction

import pytest

from gamesolve import InputError, expect
from gamesolve.games import pig, ur
from gamesolve.games.pig import Pig
from gamesolve.games.ur import Ur


@pytest.mark.parametrize(
    ("game", "chance"),
    [(Pig(10), 0.7094243226), (Pig(50), 0.5461508442), (Ur(1), 0.5300498395), (Ur(2), 0.5185729075)],
    ids=repr,
)
def test_the_first_players_chance(game, chance):
    table = expect(game, game.start(), engine="compiled" if game in (Pig(50), Ur(2)) else "python", threads=2)
    assert (1 + table.value(game.start())) / 2 == pytest.approx(chance, abs=table.error / 2 + 5e-11)
    if game == Ur(2):
        # The count is from jheled/royalur. It includes a side that is home, against each of 122 layouts.
        assert sum(bool(game.chances(state)) for state in table) == 13_112 - (2 * 122 - 1)


def test_pig_to_two():
    assert (1 + expect(Pig(2), Pig(2).start(), exact=True).value(Pig(2).start())) / 2 == Fraction(6, 7)


def test_a_game_of_pig():
    game = Pig(10)
    state = game.replay(game.start(), ["roll", 4, "hold", "roll", 6, "roll", 1, "roll", 3])
    assert (state, game.show(state)) == (pig.Position(4, 0, 3), "X 4, O 0\nX to move with 3 this turn")
    assert game.show(game.replay(state, ["roll", 3])).endswith("X wins with 6 this turn")
    for moves in ["hold"], [3], ["roll", 7], ["roll", "hold"]:
        with pytest.raises(InputError, match="not legal"):
            game.replay(game.start(), moves)


def test_a_game_of_ur():
    game = Ur(2)
    # X takes the middle rosette by two extra rolls and goes on to 10. O follows, and sends it back.
    state = game.replay(game.start(), [4, 0, 4, 4, 0, 4, 0])
    assert game.replay(state, [4]).turn == 0  # Neither onto a safe piece nor onto one's own.
    state = game.replay(state, [0, 2, 8, 4, 4, 2, 8, 3])
    assert game.show(state).splitlines() == [
        "* . . .     * .  X: 2 to enter, 0 off",
        ". . . * . O . .",
        "* . . .     * .  O: 1 to enter, 0 off",
        "X to move 3",
    ]
    state = game.replay(state, [0, 4, 10, 2])
    assert list(game.moves(state)) == [0]  # Leaving takes an exact roll.
    assert "O: 0 to enter, 1 off" in game.show(game.replay(state, [0, 0, 1, 14]))


@pytest.mark.parametrize("pieces", [1, 2, 7])
def test_finished_counts_the_moves_that_leave_the_board(pieces):
    game, rng = Ur(pieces), random.Random(pieces)
    state, off, roll = game.start(), [0, 0], None
    while moves := [each for each, _ in game.chances(state)] or list(game.moves(state)):
        move = rng.choice(moves)
        if game.chances(state):
            roll = move
        else:
            off[state.turn] += move + roll == 15
        state = game.play(state, move)
        game.validate(state)
        assert state.finished == (off[state.turn], off[1 - state.turn])
    assert state.finished[1] == pieces


@pytest.mark.parametrize(
    ("game", "state"),
    [
        *((Pig(10), pig.Position(*fields)) for fields in [(10, 0), (0, -1), (5, 0, 5, True), (1.0, 0)]),
        *((Ur(2), ur.Position(*fields)) for fields in [(32, 32, 1, 1, 0, 0), (0, 0, 2, 2, 5, 0)]),
        (Ur(2), Ur(3).start()),
        (Ur(2), Pig().start()),
        (Pig(), (0, 0, 0)),
    ],
)
def test_bad_states(game, state):
    with pytest.raises(InputError, match=r"(?i)position"):
        expect(game, state)


@pytest.mark.parametrize("cls", [Pig, Ur])
@pytest.mark.parametrize("size", [0, "7", 2.0, True])
def test_bad_sizes(cls, size):
    with pytest.raises(InputError, match="integer of 1 or more"):
        cls(size)
