"""`Solver.review`, and the loser's choice of move."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from small_games import Graph, Scatter, Take, minimax, random_graph

from gamesolve import Game, InputError, LastMoveWins, LimitError, ReviewedMove, Solution, Solver, solve
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.heaps import Heaps, Nim
from gamesolve.games.othello import Othello

pytestmark = pytest.mark.usefixtures("unoptimised")

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class TicTacToe(Game):
    def moves(self, board):
        return [] if self.final_score(board) else [cell for cell in range(9) if board[cell] == "."]

    def play(self, board, cell):
        return board[:cell] + "OX"[board.count(".") % 2] + board[cell + 1 :]

    def final_score(self, board):
        return -1 if any(board[a] == board[b] == board[c] != "." for a, b, c in LINES) else 0


def positions_with_a_block():
    """The lost positions in which some moves let the opponent win at once, with the other moves."""
    game, analyse, boards, blocks = TicTacToe(), minimax(TicTacToe()), {"." * 9}, {}
    for _ in range(6):
        boards |= {game.play(board, cell) for board in boards for cell in game.moves(board)}
    for board in sorted(board for board in boards if analyse(board)[0] < 0):
        children = {cell: game.play(board, cell) for cell in game.moves(board)}
        safe = [
            cell
            for cell, child in children.items()
            if not any(game.final_score(game.play(child, reply)) for reply in game.moves(child))
        ]
        if 0 < len(safe) < len(children):
            blocks[board] = safe
    return blocks


BLOCKS = positions_with_a_block()


def test_the_loser_blocks(engine):
    solver = Solver(TicTacToe(), engine=engine)
    assert len(BLOCKS) > 100
    assert {board: solver.solve(board) for board in BLOCKS} == {b: Solution(-1, BLOCKS[b][0]) for b in BLOCKS}


def test_the_loser_blocks_on_workers_and_from_the_cache():
    expected, cache = [Solution(-1, safe[0]) for safe in BLOCKS.values()], {}
    with ThreadPoolExecutor(1) as executor:
        solver = Solver(TicTacToe(), cache=cache, engine="python")
        assert list(solver.solve_many(BLOCKS, executor=executor)) == expected
    recalled = list(Solver(TicTacToe(), cache=cache, engine="python").solve_many(BLOCKS))
    assert recalled == expected
    assert not any(solution.stats.nodes for solution in recalled)


@attrs.frozen
class Wide(LastMoveWins):
    most: int

    def moves(self, state):
        return range(1, min(state, self.most) + 1)

    def play(self, state, move):
        return state - move

    def bounds(self, state):
        return (1, 1) if state % (self.most + 1) else (-1, -1)


def test_billions_of_replies_are_not_made():
    assert solve(Wide(60_000), 60_001, engine="python", time_limit=60).value == -1
    assert solve(Nim(), Heaps(10**100, 10**100, 1, 1), time_limit=60).value == -1


def test_the_time_limit_holds_among_the_replies():
    with pytest.raises(LimitError) as caught:
        solve(Wide(100), 101, engine="python", time_limit=0)
    assert (caught.value.lower, caught.value.upper, caught.value.move) == (-1, -1, 1)


def test_a_cycle_behind_a_longer_defence_leaves_the_short_one():
    class Hinted(Graph):
        def bounds(self, state):
            return (-1, -1) if state == 0 else (None, None)

    edges = tuple(tuple((after, 0, False) for after in row) for row in ((1, 2), (), (3,), (2,)))
    assert solve(Hinted(edges, (0, 1, 0, 0)), 0, engine="python") == Solution(-1, 0)


@pytest.mark.parametrize("hinted", [False, True])
def test_reviews_of_random_play_agree_with_minimax(engine, hinted):
    game, rng = random_graph(int(hinted), hinted=hinted), random.Random(0)
    analyse, solver = minimax(game), Solver(game, engine=engine)
    for start in range(80, 120):
        state, player, gains, expected = start, 0, [0, 0], []
        while game.moves(state) and rng.random() < 0.9:
            (value, values), move = analyse(state), rng.choice(game.moves(state))
            best = tuple(each for each in values if values[each] == value)
            lead = gains[player] - gains[1 - player]
            expected.append(ReviewedMove(state, move, value - values[move], best, lead))
            gains[player] += game.reward(state, move)
            state, player = game.play(state, move), player if game.plays_again(state, move) else 1 - player
        assert solver.review(start, (each.move for each in expected)) == tuple(expected)


def test_a_reviewed_move_is_the_games_own_and_can_be_pickled():
    (reviewed,) = Solver(Take()).review(3, [True])
    assert type(reviewed.move) is int
    assert pickle.loads(pickle.dumps(reviewed)) == ReviewedMove(3, 1, 0, (1, 3), 0)


def test_a_record_may_be_one_text():
    game = Othello(4, 4)
    assert [each.move for each in Solver(game).review(game.start(), "b1, a1")] == ["b1", "a1"]


class Spelling(LastMoveWins):
    def moves(self, word):
        return ["a", "b", "ab"] if len(word) < 4 else []

    def play(self, word, letters):
        return word + letters


@pytest.mark.parametrize(
    ("game", "record", "moves"),
    [
        (ConnectFour(3, 3), "1123", [1, 1, 2, 3]),
        (ConnectFour(3, 3), "1, 1 2", [1, 1, 2]),
        (ConnectFour(3, 3), ["1", 2], [1, 2]),
        (DotsAndBoxes(1, 4), "10", [10]),
        (DotsAndBoxes(1, 4), "1 0 12", [1, 0, 12]),
        (Spelling(), "a ab b", ["a", "ab", "b"]),
        (Spelling(), "ba", ["b", "a"]),
    ],
)
def test_moves_may_be_written_as_they_print(game, record, moves):
    start = game.start() if hasattr(game, "start") else ""
    assert [each.move for each in Solver(game, engine="python").review(start, record)] == moves


def test_moves_to_one_state_are_told_apart():
    class Purse(Game):
        def moves(self, turns):
            return [1, 5] if turns else []

        def play(self, turns, coin):
            return turns - 1

        def reward(self, turns, coin):
            return coin

        def final_score(self, turns):
            return 0

        def replay(self, turns, coins):
            return super().replay(turns, map(int, coins))

    solver = Solver(Purse(), engine="python")
    assert [(each.move, each.loss) for each in solver.review(2, "5 1")] == [(5, 0), (1, 4)]
    with pytest.raises(InputError, match=r"move 1, '05', could be any of \[1, 5\]"):
        solver.review(2, ["05"])


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ("4 2", "move 2, '2', is not legal"),
        ("412", "move 3, '2', is not legal"),
        ([4, 2], "move 2, 2, is not legal"),
        ([4, 4, 1, 1], "move 4, 1, is not legal"),
        (4, "moves is 4"),
    ],
)
def test_a_bad_record_is_refused_before_any_search(moves, message):
    with pytest.raises(InputError, match=message):
        Solver(Take(), node_limit=0).review(9, moves)


def test_a_review_is_held_to_the_limits():
    with pytest.raises(LimitError, match="node_limit"):
        Solver(Scatter(), engine="python", node_limit=100).review((20, 1), [0, 1])
