"""Wins within a number of plies."""

import copy
import random

import attrs
import pytest
from gobblers import Gobblers, Size
from morris import ThreeMensMorris
from small_games import Take

from gamesolve import CycleError, Game, InputError, LastMoveWins, LimitError, Solver, tabulate
from gamesolve.games.kalah import Kalah

pytestmark = pytest.mark.usefixtures("unoptimised")


@attrs.frozen
class Graph(Game):
    """A move is an index into the state's edges, each a target and whether the mover plays again."""

    edges: tuple
    scores: tuple

    def moves(self, state):
        return range(len(self.edges[state]))

    def play(self, state, move):
        return self.edges[state][move][0]

    def plays_again(self, state, move):
        return self.edges[state][move][1]

    def final_score(self, state):
        return self.scores[state]

    def candidates(self, state):
        """False, so that following it would show."""
        return self.moves(state)[:1]


def random_graph(seed):
    rng, size = random.Random(seed), 24
    edges = tuple(
        tuple((rng.randrange(size), rng.random() < 0.2) for _ in range(rng.choice((0, 1, 2, 2, 2, 3, 3))))
        for _ in range(size)
    )
    return Graph(edges, tuple(rng.randint(-3, 2) for _ in range(size)))


def test_random_graphs_with_cycles_agree_with_tables_of_signs(engine):
    longest = 0
    for seed in range(40):
        game = random_graph(seed)
        signs = Graph(game.edges, tuple((score > 0) - (score < 0) for score in game.scores))
        table, solver = tabulate(signs, starts=range(24), engine="python"), Solver(game, engine=engine)
        for state, within in zip(
            range(24), random.Random(seed).choices((0, 1, 2, 3, 5, 9, 10**9), k=24), strict=True
        ):
            plies = table.distance(state) if table.value(state) > 0 else None
            assert solver.win_in(state, within) == (plies if plies is not None and plies <= within else None)
            winning = [
                (move, table.distance(child) + 1)
                for move, (child, again) in enumerate(game.edges[state])
                if table.value(child) == (1 if again else -1) and table.distance(child) < within
            ]
            assert list(solver.winning_moves(state, within).items()) == winning
            longest = max(longest, plies or 0)
    assert longest > 6


def test_any_win_counts(engine):
    """A win by 1 at once, and a win by 2 later."""
    game = Graph((((1, False), (2, True)), (), ((3, False),), ()), (0, -1, 0, -2))
    assert (tabulate(game, 0).distance(0), Solver(game, engine=engine).winning_moves(0, 5)) == (
        2,
        {0: 1, 1: 2},
    )


def test_a_long_win(engine):
    table = tabulate(Take(), 300, engine="python")
    assert Solver(Take(), engine=engine).win_in(300, 10**6) == table.distance(300) > 64


def test_games_as_people_write_them(engine):
    for game in ThreeMensMorris(), Gobblers(sizes=(Size.S, Size.M), each=2):
        start = game.replay(game.start(), [list(game.moves(game.start()))[1]])
        state = game.play(start, list(game.moves(start))[-1])
        state = game.play(state, next(iter(game.moves(state))))
        assert Solver(game, engine=engine).win_in(state, 4) == slow_win_in(game, state, 4)


def slow_win_in(game, state, within):
    def wins(state, plies, is_mine):
        moves = list(game.moves(state))
        if not moves:
            return game.final_score(state) * (1 if is_mine else -1) > 0
        return plies > 0 and (any if is_mine else all)(
            wins(game.play(state, m), plies - 1, not is_mine) for m in moves
        )

    return next((plies for plies in range(within + 1) if wins(state, plies, True)), None)


def test_nothing_is_stored_or_taken_for_a_bound(engine):
    cache = {}
    solver = Solver(Take(), engine=engine, cache=cache)
    assert (solver.win_in(50, 3), cache) == (None, {})
    assert solver.value(50) == 1
    with pytest.raises(LimitError, match="node_limit") as caught:
        Solver(Take(), engine=engine, node_limit=20).win_in(50, 40)
    assert (caught.value.lower, caught.value.upper) == (None, None)


def test_a_state_may_be_a_list():
    class Listed(Take):
        def moves(self, state):
            return super().moves(state[0])

        def play(self, state, move):
            return [state[0] - move]

        def key(self, state):
            return state[0]

    assert Solver(Listed()).win_in([12], 9) == Solver(Take()).win_in(12, 9) == 7


@pytest.mark.parametrize("within", [-1, 2.0, None, True])
def test_bad_limits(within):
    for query in Solver(Take()).win_in, Solver(Take()).winning_moves:
        with pytest.raises(InputError, match="within is"):
            query(5, within)


def test_rewards_are_refused():
    with pytest.raises(InputError, match="Kalah overrides reward"):
        Solver(Kalah(3, 2)).win_in(Kalah(3, 2).start(), 0)


@pytest.mark.parametrize(
    ("text", "shown"), [("pile {}", r"position pile \d repeats"), ("[{}]\n---", r"\n\[\d\]\n---$")]
)
def test_a_cycle_is_shown_and_points_to_them(engine, text, shown):
    class Ring(Game):
        def moves(self, state):
            return [1]

        def play(self, state, move):
            return (state + 1) % 3

        def final_score(self, state):
            return 0

        def show(self, state):
            return text.format(state)

    with pytest.raises(CycleError, match=shown) as caught:
        Solver(Ring(), engine=engine).value(0)
    assert "win_in and winning_moves" in str(caught.value)


class Heaps:
    def __init__(self, sizes):
        self.sizes = sizes


class Trying(LastMoveWins):
    """Take one or two from a heap. `moves` yields while its trial move is still on the board."""

    def sizes_of(self, state):
        return state

    def moves(self, state):
        sizes = self.sizes_of(state)
        for at in range(len(sizes)):
            for take in 1, 2:
                sizes[at] -= take
                if sizes[at] >= 0:
                    yield at, take
                sizes[at] += take

    def play(self, state, move):
        state = copy.deepcopy(state)
        self.sizes_of(state)[move[0]] -= move[1]
        return state


class TryingInObject(Trying):
    def sizes_of(self, state):
        return state.sizes


@pytest.mark.parametrize(("game", "state"), [(Trying(), [4, 2]), (TryingInObject(), Heaps([4, 2]))])
def test_states_may_be_objects(game, state, engine):
    # The winning moves leave heaps that are equal modulo 3: 2 and 2, which last four more plies, or 4 and 1.
    solver = Solver(game, engine=engine)
    assert solver.winning_moves(state, 9) == {(0, 2): 5, (1, 1): 5}
    assert (solver.win_in(state, 4), solver.value(state), solver.stats.engine) == (None, 1, engine)
    assert game.sizes_of(state) == [4, 2]
