"""Othello against OpenSpiel's, and against rules that walk the board square by square."""

import functools
import itertools
import random

import pytest

from gamesolve import InputError, Solver, solve
from gamesolve.games.othello import Othello


def plain_moves(grid, mark):
    """Each square that `mark` can play, with the grid after it. A grid maps (row, column) to a mark."""
    found = {}
    for row, column in (cell for cell in grid if grid[cell] == "."):
        flips = []
        for down, across in itertools.product((-1, 0, 1), repeat=2):
            ray = [(row + down * distance, column + across * distance) for distance in range(1, 9)]
            run = list(itertools.takewhile(lambda cell: grid.get(cell, ".") not in (".", mark), ray))
            flips += run if grid.get(ray[len(run)]) == mark else []
        if flips:
            found[f"{'abcdefgh'[column]}{row + 1}"] = grid | dict.fromkeys([(row, column), *flips], mark)
    return found


def plain_options(grid, turn):
    return plain_moves(grid, "XO"[turn]) or ({"pass": grid} if plain_moves(grid, "OX"[turn]) else {})


def plain_value(grid, turn):
    options = plain_options(grid, turn)
    if options:
        return max(-plain_value(after, 1 - turn) for after in options.values())
    mine, theirs, empty = (list(grid.values()).count(mark) for mark in ("XO"[turn], "OX"[turn], "."))
    return mine - theirs + empty * ((mine > theirs) - (mine < theirs))


def position(game, grid, turn):
    rows = [[grid[row, column] for column in range(game.columns)] for row in range(game.rows)]
    return game.from_grid(rows, turn=turn)


@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (4, 8), (8, 4), (6, 6), (2, 8), (4, 2)])
def test_random_endings_against_the_plain_rules(rows, columns):
    rng, game = random.Random(0), Othello(rows, columns)
    solver = Solver(game, engine="python")
    for _ in range(40):
        cells, share = list(itertools.product(range(rows), range(columns))), rng.random()
        grid = {cell: "XO"[rng.random() < share] for cell in cells}
        grid |= dict.fromkeys(rng.sample(cells, rng.randint(0, 4)), ".")
        turn = rng.randint(0, 1)
        state, value = position(game, grid, turn), plain_value(grid, turn)
        assert {move: game.play(state, move) for move in game.moves(state)} == {
            move: position(game, after, 1 - turn) for move, after in plain_options(grid, turn).items()
        }
        lower, upper = game.bounds(state)
        assert lower <= value <= upper
        assert solver.value(state) == value


def test_random_games_against_open_spiel():
    theirs = pytest.importorskip("pyspiel").load_game("othello")
    rng, game, passes = random.Random(0), Othello(), 0
    for _ in range(40):
        state, other = game.start(), theirs.new_initial_state()
        while not other.is_terminal():
            actions = {other.action_to_string(action): action for action in other.legal_actions()}
            assert (list(game.moves(state)), state.turn) == (list(actions), other.current_player())
            move = rng.choice(list(actions))
            passes += move == "pass"
            state = game.play(state, move)
            other.apply_action(actions[move])
        rows = [line[1:-1].replace(" ", "") for line in str(other).splitlines() if line[:1].isdigit()]
        assert state == game.from_grid(rows, turn=state.turn)
        score = game.final_score(state)
        assert (list(game.moves(state)), (score > 0) - (score < 0)) == ([], other.returns()[state.turn])
    assert passes


def test_the_lines_of_the_opening():
    """OEIS A124004."""
    game = Othello()

    @functools.cache
    def lines(state, plies):
        return sum(lines(game.play(state, move), plies - 1) for move in game.moves(state)) if plies else 1

    assert [lines(game.start(), plies) for plies in range(1, 7)] == [4, 12, 56, 244, 1396, 8200]


def test_white_wins_four_by_four():
    """From a separate solver in C."""
    game = Othello(4, 4)
    assert solve(game, game.start(), engine="python").value == -10


def test_stable_discs_spread_from_a_corner():
    game = Othello(4, 4)
    assert game.bounds(game.from_grid(["XXX.", "XXO.", ".OX.", "...O"], turn=0)) == (2 * 5 - 16, 16 - 2 * 1)


def test_every_way_to_write_a_grid():
    game = Othello(4, 4)
    assert game.from_grid(iter(["....", "-ox-", [0, 1, 2, 0], "0000"]), turn=0) == game.start()
    white = game.from_grid(["....", ".OX.", ".XO.", "...."], turn=1)
    assert (white.turn, list(game.moves(white))) == (1, ["c1", "d2", "a3", "b4"])


@pytest.mark.parametrize(
    ("rows", "turn", "says"),
    [
        (["XO"], 0, "expected 2 rows"),
        ("XO", 0, "expected 2 rows"),
        (None, 0, "expected 2 rows"),
        (["XO", "X"], 0, "row 2 is 'X'; expected 2 cells"),
        (["XO", 7], 0, "row 2 is 7"),
        (["X?", "XO"], 0, r"row 1 holds '\?'"),
        (["XO", [1, [2]]], 0, r"row 2 holds \[2\]"),
        (["XO", [1, 3]], 0, "row 2 holds 3"),
        (["XO", "OX"], None, "turn is None"),
        ("XO\nOX\nO to move", 0, "turn is 0, but the grid says that O is to move"),
        ("  a b\n2 X O\n1 O X\nX to move", None, "row 1 is '2 X O'"),
        (["XO", "OX"], 2, "turn is 2"),
        (["XO", "OX"], "X", "turn is 'X'"),
    ],
)
def test_bad_grids(rows, turn, says):
    with pytest.raises(InputError, match=says):
        Othello(2, 2).from_grid(rows, turn=turn)


def test_bad_sizes_positions_and_moves():
    for size in (0, 3, 10, 4.0, True, "4"):
        with pytest.raises(InputError, match="2, 4, 6 or 8"):
            Othello(4, size)
    with pytest.raises(InputError, match="another size"):
        solve(Othello(4, 6), Othello(6, 4).start())
    with pytest.raises(InputError, match="move 1, 'pass', is not legal"):
        Othello().replay(Othello().start(), ["pass"])
