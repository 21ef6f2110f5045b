import functools
import itertools
import random
import tracemalloc

import pytest

from gamesolve import (
    CycleError,
    ImpartialGame,
    InputError,
    LastMoveWins,
    LimitError,
    RulesError,
    Solver,
    grundy,
    solve,
)
from gamesolve.games.heaps import Heaps, Octal

pytestmark = pytest.mark.usefixtures("unoptimised")

KAYLES = Octal("0.77")


class Tokens(ImpartialGame):
    """Tokens on a graph. A move replaces one by any number of others; place 0 has no moves."""

    def __init__(self, options):
        self.options = options

    def moves(self, state):
        return [(index, new) for index, token in enumerate(state) for new in self.options[token]]

    def play(self, state, move):
        index, new = move
        return state[:index] + new + state[index + 1 :]


class Singly(Tokens):
    def parts(self, state):
        return ((token,) for token in state)


class WithoutDead(Tokens):
    def parts(self, state):
        return [(token,) for token in state if token]


class HeadAndRest(Tokens):
    def parts(self, state):
        return state[:1], state[1:]


class Flipping(Tokens):
    """Splitting a lone token never settles: (t,) gives (t, 0), which gives (t,)."""

    def parts(self, state):
        return [(*state, 0), ()] if len(state) == 1 else [(token,) for token in state]


class Sorted(Singly):
    def key(self, state):
        return tuple(sorted(state))


class PartlyClosed(Singly):
    def nim_value(self, state):
        return 0 if len(state) == 2 and state[0] == state[1] else None


class Chain(ImpartialGame):
    def moves(self, state):
        return [1] if state else []

    def play(self, state, move):
        return state - move


def random_options(rng):
    def option(token):
        return tuple(rng.choices(range(token), k=rng.choice((0, 1, 1, 2))))

    return [[], *([option(token) for _ in range(rng.randint(1, 3))] for token in range(1, 5))]


def slow_grundy(game):
    @functools.cache
    def value(state):
        reached = {value(tuple(sorted(game.play(state, move)))) for move in game.moves(state)}
        return next(n for n in itertools.count() if n not in reached)

    return value


@pytest.mark.parametrize("cls", [Tokens, Singly, WithoutDead, HeadAndRest, Flipping, Sorted, PartlyClosed])
def test_any_way_of_splitting_gives_the_values_of_the_whole_game(cls):
    for seed in range(40):
        rng = random.Random(seed)
        game = cls(random_options(rng))
        value, solver = slow_grundy(game), Solver(game, engine="python")
        for size in range(4):
            state = tuple(rng.choices(range(5), k=size))
            assert grundy(game, state) == value(state)
            assert solver.value(state) == (1 if value(state) else -1)
            winning = [move for move in game.moves(state) if not value(game.play(state, move))]
            assert list(solver.best_moves(state)) == (winning or game.moves(state))


def test_parts_that_split_again_are_never_searched_together():
    game = HeadAndRest([[(smaller,) for smaller in range(token)] for token in range(20)])
    state = tuple(range(1, 20))
    assert solve(game, state, node_limit=500).value == -1  # The exclusive or of 1 to 19 is 0.


def test_a_sum_of_long_rows():
    state = Heaps(300, 400, 500)
    solution = solve(KAYLES, state)
    values = KAYLES.values(501)
    assert solution.value == 1
    assert functools.reduce(int.__xor__, (values[n] for n in KAYLES.replay(state, [solution.move]))) == 0
    assert solution.stats.nodes <= 501


def test_a_deep_chain_needs_no_recursion():
    assert grundy(Chain(), 50_001) == 1


def test_an_endless_chain(monkeypatch):
    monkeypatch.setattr("internals.nim_values.MAX_DEPTH", 1000)
    with pytest.raises(LimitError, match="does the game always end"):
        grundy(Chain(), -1)


def test_a_part_with_too_many_moves(monkeypatch):
    monkeypatch.setattr("internals.rules.MAX_MOVES", 1000)
    with pytest.raises(LimitError, match="too many to list"):
        solve(KAYLES, Heaps(10**100, 3))


def test_a_cycle_is_reported():
    with pytest.raises(CycleError) as caught:
        grundy(Singly([[], [(2,)], [(1, 0)], [(1,)]]), (3, 0))
    assert caught.value.cycle == ((1,), (2,))


def test_candidates_are_not_followed():
    class Narrow(Tokens):
        def candidates(self, state):
            return self.moves(state)[:1]

    assert grundy(Narrow([[], [(0,)], [(0,), (1,)]]), (2,)) == 2


def test_closed_forms_need_no_search():
    class Parity(Chain):
        def nim_value(self, state):
            return state % 2

    assert grundy(Parity(), 10**100 + 1) == 1
    assert solve(Parity(), 10**100, node_limit=0).value == -1


def test_equal_bounds_come_before_the_sum_rule():
    class Mirrored(Octal):
        def bounds(self, state):
            return (-1, -1) if tuple(state) == (10**9, 10**9) else (-1, 1)

    assert Solver(Mirrored("0.77"), node_limit=0).value(Heaps(10**9, 10**9)) == -1


@pytest.mark.parametrize(("rule", "result"), [("final_score", 1), ("reward", 1), ("plays_again", True)])
def test_other_ways_of_scoring_get_no_sum_rule(rule, result):
    options = [[], [(0,)], [(0,), (1,)]]
    changed = {rule: lambda *_: result}
    game, unhinted = (type("Changed", (cls,), changed)(options) for cls in (Singly, Tokens))
    for state in itertools.product(range(3), repeat=2):
        assert solve(game, state, engine="python") == solve(unhinted, state, engine="python")
    with pytest.raises(InputError, match="normal play"):
        grundy(game, (1, 1))


def test_compiled_code_applies_a_closed_form_below_the_root():
    class Leap(ImpartialGame):
        """A chain whose last move leads to a Nim heap too large to search."""

        def moves(self, state):
            if state < 0:
                yield state + 1 if state < -1 else 10**9
            else:
                yield from range(state)

        def play(self, state, move):
            return move

        def nim_value(self, state):
            return None if state < 0 else state

    solve(Leap(), 0, engine="compiled")
    solution = solve(Leap(), -4)
    assert (solution.value, solution.stats.engine) == (1, "compiled")


def test_a_partisan_game_is_refused():
    partisan = type("Partisan", (LastMoveWins,), {"moves": Chain.moves, "play": Chain.play})
    with pytest.raises(InputError, match="Partisan is not one"):
        grundy(partisan(), 3)


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("nim_value", -1, "nim_value gave -1"),
        ("nim_value", 0.5, "nim_value gave 0.5"),
        ("parts", None, "parts gave None"),
        ("parts", [[1], [2]], "not hashable"),
        ("moves", None, "moves gave None"),
    ],
)
def test_broken_rules(method, result, message):
    with pytest.raises(RulesError, match=message):
        grundy(type("Broken", (Chain,), {method: lambda *_: result})(), 3)


def test_limits_hold_and_asking_again_goes_on():
    state = Heaps(30, 40)
    with pytest.raises(LimitError, match="time_limit"):
        solve(KAYLES, state, time_limit=0)
    solver = Solver(KAYLES, node_limit=10)
    with pytest.raises(LimitError, match="node_limit"):
        solver.solve(state)
    assert solver.stats.nodes == 10
    for size in range(0, 41, 5):
        solver.value(Heaps(size, 1))
    assert solver.solve(state) == solve(KAYLES, state)


def test_memory_mb_holds_and_the_answer_stays_exact():
    class Wide(ImpartialGame):
        """A token on 0 may go to any of many dead places, and a token on -1 to 0."""

        def moves(self, state):
            for index, token in enumerate(state):
                if token <= 0:
                    yield from ((index, place) for place in (range(1, 20_000) if token == 0 else [0]))

        def play(self, state, move):
            return (*state[: move[0]], move[1], *state[move[0] + 1 :])

        def parts(self, state):
            return [(token,) for token in state]

    solver = Solver(Wide(), engine="python", memory_mb=0.2)
    tracemalloc.start()
    try:
        value = solver.value((-1, 5))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert value == -1
    assert peak < 0.3 * 2**20
