"""Where pruning does not pay, each state's value is worked out once. Nothing else about a query changes."""

import deque_game
import pytest
import stones
from internals import portfolio, stack_bytes_of
from small_games import minimax, random_graph

from gamesolve import Game, LimitError, Solver, solve
from gamesolve.caches import LRUCache

pytestmark = pytest.mark.usefixtures("unoptimised")


def row_value(row):
    """The textbook table for taking numbers from either end."""
    values = [0] * (len(row) + 1)
    for size in range(1, len(row) + 1):
        values = [
            max(row[at] - values[at + 1], row[at + size - 1] - values[at]) for at in range(len(values) - 1)
        ]
    return values[0]


@pytest.mark.parametrize("top", [30, 10**9])
@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"cache": {}}], ids=str)
def test_each_state_is_searched_about_once(engine, top, options):
    row = deque_game.row(300, top)
    solution = solve(deque_game.Deque(row), (0, 300), engine=engine, **options)
    assert solution.value == row_value(row)
    assert solution.move == ("L" if row[0] - row_value(row[1:]) == solution.value else "R")
    # Tests alone take over 2.7 nodes a state. Threads may repeat one another's work.
    assert solution.stats.nodes < (4 if "threads" in options else 2.3) * 300 * 301 / 2


def test_a_small_game_with_many_moves_is_not_searched_over_and_over():
    class Jump(Game):
        def moves(self, place):
            return range(place + 1, 300)

        def play(self, place, move):
            return move

        def reward(self, place, move):
            return row[move] - row[place * move % 300]

        def final_score(self, place):
            return 0

    row = sorted(deque_game.row(300, 10**6))
    solution = solve(Jump(), 0, engine="python")
    assert solution.value == minimax(Jump())(0)[0]
    assert solution.stats.nodes < 4 * 300  # Tests alone take over 10 nodes a state.


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(portfolio, "_FIRST_NODES", 3)
    monkeypatch.setattr(portfolio.Portfolio, "_share_for_minimax", lambda self, state: 2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options", [{}, {"memory_mb": 0.001}, {"cache": LRUCache(20)}], ids=["plain", "tiny", "lru"]
)
def test_taking_turns_changes_no_answer(engine, seed, options, short_turns):
    game = random_graph(seed, hinted=seed > 0)
    for state in range(112, 120):
        solver = Solver(game, engine=engine, **options)
        assert (solver.value(state), solver.move_values(state)) == minimax(game)(state)


def test_limits_hold_in_either_turn(engine, short_turns):
    game = random_graph(0)
    value, expected = minimax(game)(119)[0], solve(game, 119, engine=engine)
    for limit in range(0, expected.stats.nodes, 3):
        solver = Solver(game, engine=engine, node_limit=limit)
        with pytest.raises(LimitError, match="node_limit") as caught:
            solver.solve(119)
        assert solver.stats.nodes == limit
        assert caught.value.lower is None or caught.value.lower <= value
        assert caught.value.upper is None or value <= caught.value.upper


def test_a_cycle_that_pruning_never_meets_does_no_harm(engine, short_turns):
    class Detour(Game):
        """The second player's extra move into a ring is never needed to refute anything."""

        def moves(self, state):
            return () if state == 0 else (1, -1) if state % 2 and state > 0 else (1,)

        def play(self, state, move):
            return state - 1 if state > 0 and move > 0 else -1 - (state == -1)

        def final_score(self, state):
            return -1

    assert Solver(Detour(), engine=engine).outcome(201).name == "WIN"


@pytest.mark.parametrize("threads", [1, 2])
def test_a_deep_wide_game_holds_few_children(threads):
    takes, wins = stones.TAKES[:40], []
    for pile in range(30_001):
        wins.append(any(take <= pile and not wins[pile - take] for take in takes))
    solver = Solver(stones.Stones(takes), engine="compiled", threads=threads)
    assert [solver.value(pile) > 0 for pile in range(30_000, 29_000, -1)] == wins[:29_000:-1]
    assert stack_bytes_of(solver) <= 2**22
