import random

import pytest

from gamesolve import InputError, Solver, solve
from gamesolve.games.connect_four import ConnectFour
from gamesolve.testing import count_states


class Plain(ConnectFour):
    """Replacing a rule drops every hint."""

    def reward(self, state, move):
        return 0


@pytest.mark.parametrize(
    ("width", "height", "value"),
    [
        (4, 4, 0),
        (5, 4, 0),
        (6, 4, -1),
        (7, 4, 0),
        (4, 5, 0),
        (5, 5, 0),
        (6, 5, 0),
        (4, 6, 0),
        (5, 6, 0),
        (6, 6, -1),
    ],
)
def test_outcomes_by_john_tromp(width, height, value):
    game = ConnectFour(width, height)
    engine = "compiled" if width * height > 20 else "python"  # Whichever is quicker, with the compiling.
    assert Solver(game, engine=engine).outcome(game.start()).value == value


@pytest.mark.parametrize(("width", "height", "count"), [(3, 3, 869), (4, 3, 12_031), (4, 4, 161_029)])
def test_numbers_of_positions_by_john_tromp(width, height, count):
    game = ConnectFour(width, height)
    assert count_states(game, game.start()) == count


def test_scores_follow_pascal_pons(engine, unoptimised):
    game = ConnectFour()
    solver = Solver(game, engine=engine)
    assert solver.value(game.parse("4455")) == 18
    assert solver.best_moves(game.parse("4455")) == (3, 6)
    assert solver.solve(game.parse("4455667")).value == -18


def late_positions(game, rng, empty_cells):
    """Random play that takes no win and allows none, so that the rest of the game is a contest."""
    while True:
        state = game.start()
        for _ in range(game.width * game.height - empty_cells):
            children = [game.play(state, move) for move in game.moves(state)]
            quiet = [
                c
                for c in children
                if game.moves(c) and all(game.moves(game.play(c, m)) for m in game.moves(c))
            ]
            if not quiet:
                break
            state = rng.choice(quiet)
        else:
            yield state


@pytest.mark.parametrize(("width", "height"), [(7, 6), (6, 5), (5, 7), (9, 4), (7, 8)])
def test_the_hints_change_no_value(width, height, unoptimised):
    game, rng = ConnectFour(width, height), random.Random(width)
    hinted, plain = Solver(game, engine="compiled"), Solver(Plain(width, height), engine="compiled")
    for empty_cells in (14, 15, 16, 17):
        for _, state in zip(range(25), late_positions(game, rng, empty_cells), strict=False):
            assert hinted.move_values(state) == plain.move_values(state), game.show(state)


def test_mirror_images_share_a_key():
    game = ConnectFour()
    assert game.key(game.parse("1123")) == game.key(game.parse("7765")) != game.key(game.parse("7766"))


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_board_too_big_for_a_word(engine, unoptimised):
    game = ConnectFour(9, 7)
    assert solve(game, game.parse("7788"), engine=engine).value == (63 + 1 - 6) // 2


def test_the_picture():
    game = ConnectFour(4, 2)
    assert (game.show(game.parse("224")), game.parse("224").turn) == (". O . .\n. X . X\n1 2 3 4", 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("48", "move 2 .* not a column"),
        ("40", "not a column"),
        ("4x", "not a column"),
        ("1111111", "move 7 .* full column"),
        ("12121212", "move 8 .* after the game is won"),
        (44, "as text"),
    ],
)
def test_bad_moves(text, words):
    with pytest.raises(InputError, match=words):
        ConnectFour().parse(text)
