import copy
import pickle
import random
import threading

import attrs
import pytest
from small_games import Graph, Take, minimax, random_graph

from gamesolve import (
    CycleError,
    Game,
    InputError,
    LastMoveWins,
    Outcome,
    RulesError,
    Solution,
    Solver,
    SolverOptions,
    solve,
)
from gamesolve.caches import LRUCache, NoCache, SqliteCache
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.testing import reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

CACHES = {
    "own": lambda path: None,
    "dict": lambda path: {},
    "none": lambda path: NoCache(),
    "lru": lambda path: LRUCache(8),
    "sqlite": lambda path: SqliteCache(path / "cache.db"),
}


@pytest.fixture(params=CACHES)
def cache(request, tmp_path):
    made = CACHES[request.param](tmp_path)
    yield made
    if isinstance(made, SqliteCache):
        made.close()


def promised_move(game, state, analyse):
    """The first optimal candidate by priority, unless another wins at once or holds out longer."""

    def is_last(state, move):
        return not list(game.moves(game.play(state, move)))

    def gives_up(move):
        child = game.play(state, move)
        best, replies = analyse(child)
        is_answered = any(replies[reply] == best and is_last(child, reply) for reply in replies)
        return not replies or (is_answered and not game.plays_again(state, move))

    value, values = analyse(state)
    moves = sorted(list(game.candidates(state)) or game.moves(state), key=lambda m: -game.priority(state, m))
    optimal = [move for move in moves if values[move] == value]
    at_once = [move for move in optimal if value > 0 and is_last(state, move)]
    longer = [move for move in optimal if value < 0 and not gives_up(move)]
    return (at_once or longer or optimal or [None])[0]


@pytest.mark.parametrize(
    ("seed", "scale", "hinted"),
    [(0, 1, False), (1, 1, True), (2, 10**15, False), (3, 10**6, True), (4, 0, True)],
)
def test_random_graphs_agree_with_minimax(engine, cache, seed, scale, hinted):
    game = random_graph(seed, scale=scale, hinted=hinted)
    analyse, solver, rng = minimax(game), Solver(game, cache=cache, engine=engine), random.Random(seed)
    for state in rng.sample(range(len(game.edges)), 25):
        value, values = analyse(state)
        lead = rng.choice((0, 1, -value, 1 - value, -1 - value))
        checks = [
            (solver.value, value),
            (solver.solve, Solution(value, promised_move(game, state, analyse))),
            (lambda s: list(solver.move_values(s).items()), list(values.items())),
            (solver.best_moves, tuple(move for move in values if values[move] == value)),
            (lambda s, n=lead: solver.outcome(s, lead=n), Outcome((lead + value > 0) - (lead + value < 0))),
        ]
        for ask, expected in rng.sample(checks, len(checks)):
            assert ask(state) == expected
        assert solver.stats.engine == engine
        for move in solver.best_line(state):
            assert move == promised_move(game, state, analyse)
            state = game.play(state, move)
        assert not game.moves(state)


def test_ties_survive_pruning(engine, cache):
    solver = Solver(Take(), engine=engine, cache=cache)
    assert solver.best_moves(24) == (1, 3)
    assert solver.best_moves(24) == (1, 3)


def test_a_win_is_not_put_off(engine):
    assert solve(Take(), 3, engine=engine) == Solution(1, 3)


def test_extra_turns(engine):
    game = DotsAndBoxes(1, 3)
    assert solve(game, game.start(), engine=engine).value == -1


def test_a_finished_game_as_the_root(engine):
    solver = Solver(Take(), engine=engine)
    assert solver.solve(0) == Solution(-1, None)
    assert (solver.best_moves(0), solver.best_line(0), solver.move_values(0)) == ((), (), {})


def test_the_line_is_not_lost_to_eviction(engine):
    line = Solver(Take(), cache=LRUCache(8), engine=engine).best_line(12)
    assert Take().replay(12, line) == 0
    assert len(line) % 2 == 1


def test_a_table_reused_under_other_rules(engine, cache):
    assert solve(Take(), 12, cache=cache, engine=engine).value == 1
    assert solve(Take((1, 2)), 12, cache=cache, engine=engine).value == -1


@attrs.frozen
class Clashing:
    count: int

    def __hash__(self):
        return 0


class TakeClashing(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 3, 4) if n <= state.count]

    def play(self, state, move):
        return Clashing(state.count - move)


class Negative(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 3, 4) if n <= -state]

    def play(self, state, move):
        return state + move


def test_hash_collisions(engine, cache):
    clashing, negative = (Solver(game, cache=cache, engine=engine) for game in (TakeClashing(), Negative()))
    for count in range(16):
        expected = -1 if count % 7 in (0, 2) else 1
        assert clashing.value(Clashing(count)) == negative.value(-count) == expected


def test_a_solver_keeps_what_it_proved(engine):
    solver = Solver(Take(), engine=engine)
    cold = solver.solve(300).stats
    warm = solver.solve(300).stats
    assert cold.nodes > 100
    assert warm.nodes == 0 < warm.cache_hits


def test_a_cache_is_an_opening_book_for_either_engine(engine):
    game, book = random_graph(0), {}
    expected = Solver(game, cache=book, engine=engine).solve(119)
    for reader in ("python", "compiled"):
        again = solve(game, 119, cache=book, engine=reader)
        assert again == expected
        assert again.stats.nodes == 0


def test_outcome_proves_less_than_value(engine):
    game = DotsAndBoxes(2, 3)
    quick, full = Solver(game, engine=engine), Solver(game, engine=engine)
    assert quick.outcome(game.start(), lead=5) is Outcome.WIN
    assert full.value(game.start()) + 5 > 0
    assert quick.stats.nodes < full.stats.nodes


def test_scores_of_any_size():
    game = random_graph(5, scale=10**400)
    assert solve(game, 119).value == minimax(game)(119)[0] == reference_value(game, 119)


def test_a_solution_is_frozen_and_picklable():
    solution = solve(Take(), 31)
    assert pickle.loads(pickle.dumps(solution)) == solution == Solution(1, 1)
    with pytest.raises(AttributeError):
        solution.value = 0


def test_threads_may_share_a_solver(engine):
    solver, answers = Solver(Take(), engine=engine), {}
    threads = [
        threading.Thread(target=lambda n=n: answers.update({n: solver.value(n)}))
        for n in range(20_000, 20_007)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == {n: -1 if n % 7 in (0, 2) else 1 for n in range(20_000, 20_007)}


def test_replay_names_the_first_illegal_move():
    assert Take().replay(9, [4, 1]) == 4
    with pytest.raises(InputError, match="move 2, 2, is not legal; the legal moves are 1, 3, 4:\n5"):
        Take().replay(9, [4, 2, 7])
    with pytest.raises(InputError, match="move 2, 1, is not legal; the game is over"):
        Take().replay(1, [1, 1])
    with pytest.raises(InputError, match=r"the legal moves are 1, 2, .*, 12, 13, \.\.\.:"):
        Take(tuple(range(1, 500))).replay(900, [0])


@pytest.mark.parametrize(
    "option",
    [
        {"engine": "fast"},
        {"memory_mb": 0},
        {"memory_mb": "1"},
        {"threads": 0},
        {"threads": True},
        {"time_limit": -1},
        {"time_limit": float("nan")},
        {"node_limit": 1.5},
        {"progress": 3},
        {"cache": []},
        {"cache": NoCache},
    ],
    ids=str,
)
def test_bad_options(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} is .*; expected"):
        Solver(Take(), **option)


def test_a_game_class_in_place_of_a_game():
    with pytest.raises(InputError, match="instance of a Game"):
        solve(Take, 3)


class Countdown(Game):
    def moves(self, state):
        return [1] if state else []

    def play(self, state, move):
        return state - 1

    def final_score(self, state):
        return 0


@pytest.mark.parametrize(
    ("method", "rule", "words"),
    [
        ("final_score", lambda self, state: 0.5, "final_score gave 0.5"),
        ("final_score", lambda self, state: None, "final_score gave None"),
        ("reward", lambda self, state, move: 1.0, "reward gave 1.0"),
        ("bounds", lambda self, state: (1, -1), "the lower is above the upper"),
        ("bounds", lambda self, state: 3, "expected .lower, upper."),
        ("bounds", lambda self, state: (None, None) if state else (2, 9), "contradicts"),
        ("key", lambda self, state: [state], "key .3. is not hashable"),
        ("play", lambda self, state, move: [state], "the state, a list, is too large"),
        ("moves", lambda self, state: None, "expected an iterable"),
        ("moves", lambda self, state: [None] if state else [], "never None"),
    ],
)
def test_broken_rules_are_named(method, rule, words):
    with pytest.raises(RulesError, match=words):
        solve(type("Broken", (Countdown,), {method: rule})(), 3, engine="python")


def test_bounds_that_cross_in_mid_search(engine):
    class Crossed(Countdown):
        def bounds(self, state):
            return (1, -1) if state == 2 else (-5, 5)

    with pytest.raises(RulesError, match="the lower is above the upper"):
        solve(Crossed(), 9, engine=engine)


def test_the_rules_own_exception_passes_through(engine):
    class Touchy(Countdown):
        def play(self, state, move):
            if state == 2:
                raise KeyError(f"not {state}")
            return state - 1

    with pytest.raises(KeyError, match="not 2"):
        solve(Touchy(), 9, engine=engine)


def test_a_line_that_repeats_is_refused():
    class Shuffle(LastMoveWins):
        def moves(self, state):
            return [1]

        def play(self, state, move):
            return 1 - state

        def bounds(self, state):
            return (1, 1) if state else (-1, -1)

    with pytest.raises(CycleError) as caught:
        Solver(Shuffle()).best_line(0)
    assert caught.value.cycle == (0, 1)


def test_a_cycle_is_reported_with_its_states(engine, cache):
    ring = Graph(tuple(((after, 0, False),) for after in (1, 2, 3, 4, 2)), (0,) * 5)
    with pytest.raises(CycleError, match=r"tabulate.*Bot") as caught:
        solve(ring, 0, engine=engine, cache=cache)
    assert caught.value.cycle == (2, 3, 4)
    assert pickle.loads(pickle.dumps(caught.value)).cycle == (2, 3, 4)


@pytest.mark.parametrize("name", SolverOptions.__annotations__)
def test_assigning_an_option_is_an_error(name):
    with pytest.raises(AttributeError, match=f"{name} cannot be changed; pass it to a new Solver"):
        setattr(Solver[int, int](Take()), name, 1)


def test_a_solver_takes_other_attributes_but_not_another_game():
    solver = Solver(Take())
    solver.label, solver.game = "mine", Take()
    assert (solver.label, solver.game) == ("mine", Take())
    with pytest.raises(AttributeError, match="game cannot be changed"):
        solver.game = Take((1, 2))


class Budgeted(Solver):
    def __init__(self, game, time_limit):
        self.game = game
        super().__init__(game, time_limit=time_limit)
        self.time_limit = time_limit

    def __reduce__(self):
        return Budgeted, (self.game, self.time_limit)


def test_a_subclass_may_have_its_own_attributes_and_pickling():
    for solver in copy.copy(Budgeted(Take(), 60)), copy.deepcopy(Budgeted(Take(), 60)):
        assert (type(solver), solver.time_limit, solver.value(7)) == (Budgeted, 60, -1)


def test_a_copy_shares_the_proofs_and_has_its_own_stats(engine):
    solver = Solver(Take(), engine=engine)
    assert solver.value(30) == -1
    twin = copy.copy(solver)
    assert twin.value(30) == -1
    assert twin.stats.nodes == 0 < solver.stats.nodes


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickle.dumps])
def test_a_solver_cannot_be_pickled(engine, duplicate):
    solver = Solver(Take(), engine=engine)
    assert solver.value(30) == -1
    with pytest.raises(TypeError, match="a Solver cannot be pickled or deep-copied"):
        duplicate(solver)
    assert solver.value(31) == 1
