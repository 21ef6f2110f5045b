"""A bot's proofs against `tabulate` and plain minimax, on random graphs, stopped at every node count."""

import functools
import itertools
import random

import attrs
import pytest
from hexapawn import Hexapawn
from internals import CompiledPlayer, whole_game
from small_games import HintedGraph, minimax, random_graph

from gamesolve import Bot, Game, Solver, tabulate

ISLAND = 14


@attrs.frozen
class Islands(Game):
    """Many small graphs with cycles in one game, which is compiled once. A move is (target, plays again)."""

    edges: tuple
    scores: tuple

    def moves(self, state):
        return self.edges[state]

    def play(self, state, move):
        return move[0]

    def plays_again(self, state, move):
        return move[1]

    def final_score(self, state):
        return self.scores[state]


@attrs.frozen
class HintedIslands(Islands):
    """Its candidates keep the value, and seldom the distance."""

    limits: tuple
    promising: tuple

    def bounds(self, state):
        return self.limits[state]

    def candidates(self, state):
        return self.promising[state]


@functools.cache
def islands(count=12, *, hinted=False):
    rng, edges = random.Random(count), []
    for island in range(count):
        backwards = (0, 0.1, 0.5)[island % 3]
        for place in range(ISLAND):
            choices = rng.choice((0, 1, 2, 2, 3, 4)) if place < ISLAND - 1 else 0
            targets = [
                rng.randrange(0 if rng.random() < backwards else place + 1, ISLAND) for _ in range(choices)
            ]
            edges.append(tuple(sorted({(island * ISLAND + to, rng.random() < 0.25) for to in targets})))
    game = Islands(tuple(edges), tuple(rng.randint(-3, 3) for _ in edges))
    table = tabulate(game, starts=range(len(edges)), engine="python")
    if not hinted:
        return game, table
    limits, promising = [], []
    for state, moves in enumerate(edges):
        value, best = table.value(state), table.best_moves(state)
        limits.append((rng.choice((None, value, value - 1)), rng.choice((None, value, value + 2))))
        keep = [move for move in moves if worth(table, move) == value][-1:]
        promising.append(
            tuple(move for move in moves if move in keep or (move not in best and rng.random() < 0.5))
        )
    return HintedIslands(game.edges, game.scores, tuple(limits), tuple(promising)), table


def worth(table, move):
    return table.value(move[0]) * (1 if move[1] else -1)


def liar(state):
    return (state * 7919 % 13 - 6) * 10 ** (state % 19)


def check(decision, game, table, state):
    value, (move, lower, upper, distance) = table.value(state), attrs.astuple(decision, recurse=False)[:4]
    assert move in game.moves(state) or (move is None and not game.moves(state))
    assert lower is None or lower <= (value if move is None else worth(table, move))
    assert upper is None or value <= upper
    if lower is not None and lower == upper:
        assert decision.estimate == value
    if distance is not None:
        assert (lower, upper, distance) == (value, value, table.distance(state))
        assert move is None or move in table.best_moves(state)


@pytest.fixture(params=["with tables", "searches alone"])
def may_tabulate(request, monkeypatch):
    if request.param == "searches alone":
        monkeypatch.setattr(whole_game, "FIRST_STATES", 0)


CONFIGURATIONS = [
    *[("python", evaluate, hinted) for evaluate in (None, liar) for hinted in (False, True)],
    ("compiled", None, True),
    ("compiled", liar, False),
]


@pytest.mark.parametrize(("engine", "evaluate", "hinted"), CONFIGURATIONS)
def test_bounds_and_distances_are_true_wherever_it_stops(engine, evaluate, hinted, may_tabulate):
    game, table = islands(hinted=hinted)
    proofs, veteran = 0, Bot(game, evaluate=evaluate, engine=engine, seed=0, memory_mb=0.01)
    for state in range(0, len(game.edges) - ISLAND, ISLAND):
        for nodes in range(30):
            fresh = Bot(game, evaluate=evaluate, engine=engine, seed=nodes, memory_mb=1)
            for bot, asked in (fresh, state), (veteran, state + nodes % 20):
                decision = bot.choose(asked, node_limit=nodes)
                check(decision, game, table, asked)
                assert decision.stats.nodes <= nodes
                proofs += bool(decision.distance)
    assert proofs > 30


@pytest.mark.parametrize(("engine", "evaluate", "hinted"), CONFIGURATIONS)
def test_it_is_exact_where_the_budget_covers_everything(engine, evaluate, hinted):
    game, table = islands(hinted=hinted)
    for state in range(0, len(game.edges), 3):
        decision = Bot(game, evaluate=evaluate, engine=engine, memory_mb=1).choose(state, node_limit=150)
        check(decision, game, table, state)
        assert (decision.lower, decision.upper) == (table.value(state),) * 2
        assert decision.distance == table.distance(state)


@pytest.mark.parametrize(("engine", "evaluate", "hinted"), CONFIGURATIONS)
def test_a_proved_win_is_finished_against_any_defence(engine, evaluate, hinted, may_tabulate):
    game, table = islands(hinted=hinted)
    wins, rng = 0, random.Random(1)
    for start in range(len(game.edges)):
        bot = Bot(game, evaluate=evaluate, engine=engine, seed=start, memory_mb=1)
        decision = bot.choose(start, node_limit=start % 30)
        if decision.move is None or (decision.lower or 0) <= 0:
            continue
        state, sign, move = start, 1, decision.move
        for _ in range(100):
            state, sign = move[0], sign if move[1] else -sign
            if not game.moves(state):
                break
            if sign > 0:
                move = bot.choose(state, node_limit=30 * hinted).move
            else:
                move = rng.choice(table.best_moves(state) + game.moves(state)[:1])
        assert not game.moves(state)
        assert sign * game.final_score(state) >= decision.lower
        wins += 1
    assert wins > 15


@pytest.mark.parametrize("evaluate", [None, liar])
def test_only_proofs_enter_the_cache(evaluate, may_tabulate):
    (game, table), cache = islands(), {}
    for state in range(len(game.edges)):
        decision = Bot(game, evaluate=evaluate, cache=cache, engine="python").choose(
            state, node_limit=state % 9
        )
        check(decision, game, table, state)
    assert len(cache) > 60
    for (_, state), (lower, upper) in cache.items():
        assert (lower is None or lower <= table.value(state)) and (
            upper is None or table.value(state) <= upper
        )


def shifty(state):
    return state * 7919 % 41 - 20


@pytest.mark.parametrize(
    ("engine", "evaluate", "hinted", "scale"),
    [
        ("python", None, False, 10**30),
        ("python", shifty, True, 1),
        ("compiled", None, True, 1000),
        ("compiled", shifty, False, 1),
    ],
)
def test_games_with_rewards(engine, evaluate, hinted, scale, may_tabulate):
    game = random_graph(3, hinted=hinted, scale=scale)
    assert isinstance(game, HintedGraph) == hinted
    analyse = minimax(game)
    for state in range(9, 120, 11):
        value, moves = analyse(state)
        for nodes in 0, 3, 10, 30, 100, 20_000:
            decision = Bot(game, evaluate=evaluate, engine=engine, seed=1).choose(state, node_limit=nodes)
            assert decision.lower is None or decision.lower <= moves.get(decision.move, value)
            assert decision.upper is None or value <= decision.upper
            assert decision.distance is None
        assert (decision.lower, decision.upper) == (value, value)


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_depth_gives_plain_negamax(engine, depth):
    game = random_graph(3)

    def negamax(state, left):
        if not game.moves(state):
            return game.final_score(state)
        return max(after(state, move, left) for move in game.moves(state)) if left else shifty(state)

    def after(state, move, left):
        child, reward, again = game.edges[state][move]
        return reward + negamax(child, left - 1) * (1 if again else -1)

    compared = 0
    for state in range(60, 120):
        decision = Bot(game, evaluate=shifty, engine=engine, seed=state).choose(state, depth=depth)
        if decision.lower is None and decision.upper is None:  # A proof may see further.
            assert decision.estimate == negamax(state, depth) == after(state, decision.move, depth)
            compared += 1
    assert compared > 5


def test_nothing_is_proved_through_a_cycle_in_a_game_with_rewards():
    @attrs.frozen
    class Tolls(Islands):
        toll: int

        def reward(self, state, move):
            return self.toll

    for toll in 0, 1:
        decision = Bot(Tolls((((1, False),), ((0, False),)), (0, 0), toll)).choose(0, node_limit=500)
        assert attrs.astuple(decision)[:4] == ((1, False), None, None, None)


def test_a_solver_takes_the_bots_proofs_and_the_bot_the_solvers():
    game, cache = random_graph(5), {}
    state = max(state for state in range(120) if len(game.moves(state)) > 2)
    value = minimax(game)(state)[0]
    Bot(game, cache=cache, engine="python").choose(state, node_limit=10_000)
    solver = Solver(game, cache=cache, engine="python")
    assert (solver.value(state), solver.stats.nodes) == (value, 0)
    cache.clear()
    solver.solve(state)
    decision = Bot(game, cache=cache, engine="python").choose(state, node_limit=0)
    assert (decision.lower, decision.upper) == (value, value)


@pytest.mark.parametrize("evaluate", [None, lambda state: state[0].index(".")])
def test_bounds_are_true_at_whichever_look_at_the_clock_the_time_is_up(engine, evaluate, monkeypatch):
    game, ticks = Hexapawn(4, 4), itertools.count()
    state = game.replay(game.start(), [(0, 4), (14, 10)])
    table = tabulate(game, state, engine="python")
    monkeypatch.setattr(whole_game, "FIRST_STATES", 0)
    for module in "_core.meter", "_bot.thinking":
        monkeypatch.setattr(f"gamesolve.{module}.perf_counter", lambda: next(ticks) / 1000)
    for looks in range(20, 400, 3 if engine == "compiled" else 15):
        decision = Bot(game, evaluate=evaluate, engine=engine, seed=looks).choose(
            state, time_limit=looks / 1000
        )
        assert decision.lower <= -table.value(game.play(state, decision.move))
        assert decision.upper >= table.value(state)
        assert 0 not in (decision.lower, decision.upper)


def test_a_restart_that_the_time_limit_cuts_short_proves_nothing(monkeypatch, unoptimised):
    def search(self, slot, *arguments):
        if slot in slots:
            self._meter.keep_back(10**6)
        slots.append(slot)
        return real(self, slot, *arguments)

    slots, real, game = [], CompiledPlayer.search, Hexapawn(6, 6)
    monkeypatch.setattr(CompiledPlayer, "search", search)
    monkeypatch.setattr(whole_game, "FIRST_STATES", 0)
    bot = Bot(game, engine="compiled", seed=1, cache=(proofs := {}))
    decision = bot.choose(game.start(), time_limit=10**5, node_limit=10**5)
    assert len(set(slots)) < len(slots)
    assert (decision.lower, decision.upper, proofs) == (-1, 1, {})
