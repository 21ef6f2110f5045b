import itertools
import math
import pickle
import random

import attrs
import pytest

from gamesolve import Game, ImpartialGame, InputError, LastMoveWins, LimitError, RulesError, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.testing import reference_value


@attrs.frozen
class Graph(Game):
    """`arrows[state]` lists (target, plays again, reward). A move is an index into it."""

    arrows: dict
    scores: dict = attrs.Factory(dict)

    def moves(self, state):
        return range(len(self.arrows.get(state, ())))

    def play(self, state, move):
        return self.arrows[state][move][0]

    def plays_again(self, state, move):
        return self.arrows[state][move][1]

    def reward(self, state, move):
        return self.arrows[state][move][2]

    def final_score(self, state):
        return self.scores.get(state, -1)


@attrs.frozen
class Twins(Game):
    """Each state of a graph twice, the second copy with its moves in reverse order."""

    graph: Graph

    def moves(self, state):
        return self.graph.moves(state[0])[:: -1 if state[1] else 1]

    def play(self, state, move):
        return self.graph.play(state[0], move), (state[1] + move) % 2

    def plays_again(self, state, move):
        return self.graph.plays_again(state[0], move)

    def final_score(self, state):
        return self.graph.final_score(state[0])

    def key(self, state):
        return state[0]


class Take(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 3, 4) if n <= state]

    def play(self, state, move):
        return state - move


def plain(targets, scores=None):
    return Graph({state: [(t, False, 0) for t in row] for state, row in targets.items()}, scores or {})


def random_graph(seed, *, rewards=None):
    """State 0 leads to every other. A graph with rewards has no cycle."""
    rng = random.Random(seed)
    size = rng.randint(2, 14)
    arrows = {}
    for state in range(size):
        others = range(state + 1 if rewards else 1, size)
        degree = rng.choice((0, 1, 2, 2, 3)) if others else 0
        targets = rng.choices(others, k=degree) if state else others
        arrows[state] = [(t, rng.random() < 0.3, rng.choice(rewards or [0])) for t in targets]
    return Graph(arrows, {state: rng.randint(-3, 3) for state in arrows})


def slow_table(game):
    """Values and distances by iterating their definitions until nothing changes."""

    def fixed_point(table, update):
        while (following := {state: update(table, state) for state in table}) != table:
            table = following
        return table

    def worths(values, state):
        return [values[target] * (1 if again else -1) for target, again, _ in game.arrows[state]]

    def value(values, state):
        return max(worths(values, state), default=game.final_score(state))

    def distance(distances, state):
        pairs = zip(game.arrows[state], worths(values, state), strict=True)
        options = [distances[arrow[0]] + 1 for arrow, worth in pairs if worth == values[state]]
        return (min if values[state] > 0 else max)(options, default=0)

    # After n rounds these are the values of the game that is cut off as a draw after n plies.
    values = fixed_point(dict.fromkeys(game.arrows, 0), value)
    distances = fixed_point({state: math.inf for state in values if values[state]}, distance)
    best = {
        state: tuple(
            move
            for move, worth in enumerate(worths(values, state))
            if worth == values[state]
            and (not worth or distances[game.play(state, move)] == distances[state] - 1)
        )
        for state in values
    }
    return values, distances, best


def visit(game, state, line):
    return list(itertools.accumulate(line, game.play, initial=state))


def score_of_line(game, state, line):
    total, sign = 0, 1
    for move in line:
        total += sign * game.reward(state, move)
        sign *= 1 if game.plays_again(state, move) else -1
        state = game.play(state, move)
    assert not game.moves(state)
    return total + sign * game.final_score(state)


def test_graphs_with_cycles_match_a_fixed_point_solver():
    endless = 0
    for seed in range(600):
        game = random_graph(seed)
        table = tabulate(game, 0)
        values, distances, best = slow_table(game)
        assert sorted(table) == list(values)
        for state, value in values.items():
            assert table.value(state) == value, seed
            assert table.distance(state) == distances.get(state), seed
            assert table.best_moves(state) == best[state], seed
            line = table.best_line(state)
            *before, last = visit(game, state, line)
            assert len(set(before)) == len(before)
            if last in before:
                endless += 1
                assert value == 0
            else:
                assert score_of_line(game, state, line) == value
                assert value == 0 or len(line) == distances[state]
    assert endless > 100


def test_a_key_changes_no_answer():
    for seed in range(200):
        game = Twins(random_graph(seed))
        table = tabulate(game, (0, 0))
        values, distances, best = slow_table(game.graph)
        assert sorted(map(game.key, table)) == list(values)
        assert len(table) == len(values)
        for state in itertools.product(values, (0, 1)):
            assert table.value(state) == values[state[0]]
            assert table.distance(state) == distances.get(state[0])
            assert sorted(table.best_moves(state)) == list(best[state[0]])
            *before, last = visit(game, state, table.best_line(state))
            assert last in before or not game.moves(last)


@pytest.mark.parametrize("rewards", [range(-3, 4), (0, 0, 0, 1, 1000), (0, 5, -(2**40), 2**63, -(10**30))])
def test_rewards_match_minimax(rewards):
    for seed in range(150):
        game = random_graph(seed, rewards=rewards)
        table = tabulate(game, 0)
        paid = any(arrow[2] for row in game.arrows.values() for arrow in row)
        for state in table:
            assert table.value(state) == reference_value(game, state)
            assert score_of_line(game, state, table.best_line(state)) == table.value(state)
            assert (table.distance(state) is None) == (paid or table.value(state) == 0)


def test_a_win_among_cycles():
    table = tabulate(plain({1: [6, 2], 2: [1, 6, 5], 3: [6, 1, 5], 4: [5], 5: [6], 6: [0, 3]}), 2)
    assert (table.value(2), table.distance(2)) == (1, 3)


def test_a_cycle_that_the_loser_can_keep_to_is_a_draw():
    table = tabulate(plain({1: [0], 2: [1, 3], 3: [2]}), 2)
    assert [(table.value(state), table.distance(state)) for state in (2, 3)] == [(0, None), (0, None)]
    assert table.best_line(2) == (1, 0)


def test_value_comes_before_distance():
    chain = {n: [n + 1] for n in range(1, 9)}
    winner = tabulate(plain({0: ["at once", 1], **chain}, {"at once": -1, 9: -2}), 0)
    assert (winner.value(0), winner.distance(0), winner.best_moves(0)) == (2, 9, (1,))
    loser = tabulate(plain({0: ["at once", 1], **chain}, {"at once": 1, 9: 2}), 0)
    assert (loser.value(0), loser.distance(0), loser.best_moves(0)) == (-1, 1, (0,))


def test_take_away_distances():
    table = tabulate(Take(), 5000)
    results = [(table.value(pile), table.distance(pile)) for pile in (0, 12, 30, 5000)]
    assert results == [(-1, 0), (1, 7), (-1, 18), (-1, 2858)]
    assert len(table.best_line(5000)) == 2858


def test_connect_four_has_tromps_count():
    class Unmerged(ConnectFour):
        def key(self, state):
            return state

    game, merged = Unmerged(4, 3), ConnectFour(4, 3)
    table, small = tabulate(game, game.start()), tabulate(merged, game.start())
    assert len(table) == 12_031
    assert table.value(game.start()) == reference_value(game, game.start())
    assert all((table.value(s), table.distance(s)) == (small.value(s), small.distance(s)) for s in table)


def test_only_the_key_hint_is_used():
    class Misled(Take):
        def candidates(self, state):
            return [1]

        def bounds(self, state):
            return 0, 0

    assert tabulate(Misled(), 3).best_moves(3) == (3,)


def test_a_dropped_key_is_not_used():
    class Keyed(Take):
        def key(self, state):
            return state % 7

    class Changed(Keyed):
        def final_score(self, state):
            return 1

    assert len(tabulate(Changed(), 20)) == 21


def test_a_line_ends_when_only_keys_repeat():
    class Counting(LastMoveWins):
        def moves(self, state):
            return ["on"]

        def play(self, state, move):
            return state + 1

        def key(self, state):
            return state % 3

    assert tabulate(Counting(), 0).best_line(0) == ("on", "on", "on")


def test_a_key_that_merges_different_games_is_reported():
    class Merged(Graph):
        def key(self, state):
            return min(state, 2)

    table = tabulate(Merged(plain({0: [2, 3], 3: [-1]}).arrows), 0)
    with pytest.raises(RulesError, match="not those tabulated for its key"):
        table.best_moves(3)


def test_rewards_with_a_cycle_are_refused():
    game = Graph({0: [(1, False, 2), (5, False, 0)], 1: [(7, False, 0)], 7: [(7, True, 0), (5, False, 0)]})
    with pytest.raises(RulesError, match="nonzero reward and a cycle, through 7,"):
        tabulate(game, 0)


def test_max_states(engine):
    assert len(tabulate(Take(), 9, max_states=10, engine=engine)) == 10
    for starts in [9], [9, *range(8)], itertools.count():
        with pytest.raises(LimitError, match="max_states=9 "):
            tabulate(Take(), starts=starts, max_states=9, engine=engine)


def test_iteration_gives_the_starts_and_then_goes_breadth_first(engine):
    table = tabulate(Take(), starts=iter([2, 9, 2, 0]), engine=engine)
    assert list(table) == [2, 9, 0, 1, 8, 6, 5, 7, 4, 3]
    assert list(table.items()) == [(pile, -1 if pile % 7 in (0, 2) else 1) for pile in table]


def test_exactly_one_of_state_and_starts():
    assert list(tabulate(plain({None: [1]}), None)) == [None, 1]
    for arguments in {}, {"state": None, "starts": [1]}:
        with pytest.raises(InputError, match="exactly one of state and starts"):
            tabulate(Take(), **arguments)
    for starts in 5, []:
        with pytest.raises(InputError, match=r"^starts is"):
            tabulate(Take(), starts=starts)


def test_grundy_values(engine):
    class Piles(ImpartialGame):
        def moves(self, piles):
            return [(place, take) for place in range(3) for take in range(1, piles[place] + 1)]

        def play(self, piles, move):
            return tuple(pile - move[1] * (place == move[0]) for place, pile in enumerate(piles))

    table = tabulate(Piles(), (70, 3, 9), engine=engine)
    assert all(table.grundy((a, b, c)) == a ^ b ^ c for a, b, c in table)
    with pytest.raises(InputError, match="is not in the table"):
        table.grundy((71, 0, 0))


def test_grundy_needs_an_impartial_game_without_cycles(engine):
    class Ring(ImpartialGame):
        def moves(self, place):
            return [1] if place else []

        def play(self, place, move):
            return place % 5 + move

    with pytest.raises(InputError, match="without cycles"):
        tabulate(Ring(), starts=[0, 1], engine=engine).grundy(0)
    with pytest.raises(InputError, match="Take is not one"):
        tabulate(Take(), 3, engine=engine).grundy(3)


def test_progress(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr("internals.meter.perf_counter", lambda: next(ticks) / 100)
    monkeypatch.setattr("internals.retrograde._PYTHON_EFFORT", 1)
    reports = []
    tabulate(Take(), 301, progress=reports.append, engine="python")
    counts = [report.nodes for report in reports]
    assert counts == sorted(counts)
    assert 0 < counts[0] < counts[-2] == counts[-1] == 302
    assert [(report.lower, report.upper) for report in reports[-2:]] == [(None, None), (-1, -1)]


@pytest.mark.parametrize("method", ["value", "distance", "best_moves", "best_line"])
@pytest.mark.parametrize("state", [6, "five", [5]])
def test_a_state_outside_the_table(method, state):
    table = tabulate(Take(), 5)
    assert 5 in table
    assert state not in table
    with pytest.raises(InputError, match="is not in the table"):
        getattr(table, method)(state)


@pytest.mark.parametrize(
    "option",
    [
        {"max_states": 0},
        {"max_states": 1e6},
        {"progress": True},
        {"engine": "c"},
        {"threads": 0},
        {"time_limit": -1},
    ],
)
def test_bad_options(option):
    with pytest.raises(InputError, match=f"^{next(iter(option))} is"):
        tabulate(Take(), 5, **option)


def test_broken_rules():
    with pytest.raises(RulesError, match="not hashable"):
        tabulate(plain({0: [[1]]}), 0)
    with pytest.raises(RulesError, match=r"final_score gave 0\.5"):
        tabulate(plain({0: [1]}, {1: 0.5}), 0)


def test_a_table_can_be_pickled(engine):
    game = ConnectFour(2, 2)
    table = pickle.loads(pickle.dumps(tabulate(game, game.start(), engine=engine)))
    assert table.best_moves(game.start()) == (1, 2)
