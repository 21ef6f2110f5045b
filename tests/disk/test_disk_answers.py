"""Builds on disk against tables in memory, which other tests hold to independent solvers."""

import functools
import random
from collections import Counter
from concurrent.futures import Executor, Future
from fractions import Fraction

import numpy as np
import pytest
from board_class import Board, Four
from chance_games import PIGLET_START, Piglet, PlainPig, Scores, Web, endless_states, random_web, reachable
from disk_games import (
    TINY,
    Impartial,
    Maze,
    Node,
    Side,
    Surprise,
    TollMaze,
    assert_builds,
    many_scores,
    random_graph,
)
from internals import backward, columns, joins
from plain_connect_four import Connect4
from small_games import Graph, Take

from gamesolve import CompileError, LimitError, RulesError, Tablebase, expect, tabulate
from gamesolve.chance import Expectations
from gamesolve.games.ur import Ur

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.fixture
def folders(tmp_path):
    return (tmp_path / str(number) for number in range(1000))


@pytest.fixture
def seeds(request):
    return range(3 * request.config.getoption("programs"))


@pytest.mark.parametrize(
    "options",
    [
        {"back": 0, "stakes": 9},
        {"back": 0, "rewards": 1},
        {"back": 0, "rewards": 2**70},
        {"back": 0.03},
        {"back": 0.3, "stakes": 3},
        {"back": 0.05, "stakes": 2**80},
    ],
    ids=str,
)
def test_random_graphs(options, folders, seeds):
    for seed in seeds:
        game, memory = random_graph(seed, 130, **options), (TINY, 0.02, 99)[seed % 3]
        assert_builds(game, [129, 60, 128][: 1 + seed % 3], next(folders), engine="python", memory_mb=memory)


@pytest.mark.parametrize("back", [0, 0.01])
def test_grundy_values(back, folders, seeds):
    for seed in seeds:
        game = Impartial(random_graph(seed, 130, back=back).edges)
        assert_builds(game, [129], next(folders), engine="python", memory_mb=(TINY, 0.02, 99)[seed % 3])


def test_compiled_graphs_on_threads(folders, seeds):
    for seed in seeds:
        start = Node(99 - seed, 250, (0, 2, 200)[seed % 3], (20, 1)[seed % 2])
        starts = [start, start._replace(place=4), Node(99, 3, 999, 20)]
        table = assert_builds(Maze(), starts, next(folders), engine="compiled", threads=2, memory_mb=0.03)
        assert len(table) > 30
    assert_builds(TollMaze(), [Node(1, 300, 0, 2**40)], next(folders), engine="compiled", memory_mb=0.02)


def test_connect_four_has_the_published_count(folders):
    game = Connect4(4, 3)
    table = assert_builds(game, [game.start()], next(folders), engine="compiled", memory_mb=0.2, threads=2)
    assert len(table) == 12_031  # John Tromp's.


class Counting(Executor):
    count = 0

    def submit(self, function, task):
        self.count += 1
        (future := Future()).set_result(function(task))
        return future


def test_a_long_game_takes_many_plies_in_a_task(folders, monkeypatch):
    monkeypatch.setattr("internals.forward._MOST_LEVELS", 4)
    folder, tasks = next(folders), Counting()
    table = assert_builds(Take(), [5000], folder, engine="python", memory_mb=0.5, executor=tasks)
    assert (table.value(5000), table.distance(5000)) == (-1, 2858)
    assert 50 < tasks.count < 400


def test_many_final_scores(folders, seeds, monkeypatch):
    monkeypatch.setattr(backward, "_PATIENCE", 0)
    for seed in seeds:
        game = many_scores(seed, 100, (1, 2**40, 2**70)[seed % 3])
        assert_builds(game, range(100), next(folders), engine="python", memory_mb=0.01)


def test_many_final_scores_take_no_more_rounds_than_a_few(folders, monkeypatch):
    rounds, round_of = [], backward._round_of
    monkeypatch.setattr(backward, "_round_of", lambda *given: rounds.append(0) or round_of(*given))
    table = assert_builds(many_scores(0, 2000), range(2000), next(folders), engine="python", memory_mb=0.1)
    assert len(rounds) < 100 < len({abs(value) for value, distance in table.counts() if distance})


def test_a_cycle_with_a_reward_is_named(folders):
    ring = [((n + 1, 0, False),) for n in range(10)] + [
        ((10 + (n + 1) % 50, n == 7, False),) for n in range(50)
    ]
    game = Graph(tuple(ring), (0,) * 60)
    for memory in TINY, 99:
        with pytest.raises(RulesError, match=r"nonzero reward and a cycle, through [1-5]\d,"):
            tabulate(game, 0, folder=next(folders), memory_mb=memory, engine="python")


@pytest.mark.parametrize("kind", ["wide", "text"])
def test_states_that_outgrow_their_packing(kind, folders, monkeypatch):
    monkeypatch.setattr("internals.recoding._FEW", 10)
    engine = "compiled" if kind == "wide" else "auto"
    monkeypatch.setattr("internals.disk_engines._TRIAL_MOVES", 0)
    assert_builds(Surprise(kind), [(900, 0, Side.LEFT)], next(folders), engine=engine, memory_mb=0.3)


def test_an_error_of_the_rules_comes_through(engine, folders):
    with pytest.raises(ZeroDivisionError):
        tabulate(Surprise("error"), (900, 0, Side.LEFT), folder=next(folders), engine=engine)


def test_states_that_are_objects(engine, folders):
    table = assert_builds(Four(), [Board(3, 3)], folder := next(folders), engine=engine, memory_mb=1)
    assert len(table) == len(list(Tablebase.load(folder, Four()))) == 869


def test_compiled_refuses_rules_that_do_not_compile(folders):
    with pytest.raises(CompileError):
        tabulate(Surprise("text"), (60, 0, Side.LEFT), folder=next(folders), engine="compiled")


def test_counts_of_any_table(engine, tmp_path):
    for game, start in (Maze(), Node(3, 200, 5, 2**40)), (TollMaze(), Node(1, 300, 0, 2**40)):
        table = tabulate(game, start, engine=engine)
        expected = Counter((value, table.distance(state)) for state, value in table.items())
        table.save(tmp_path / "table")
        assert table.counts() == Tablebase.load(tmp_path / "table", game).counts() == expected


def assert_close(table, expected, tolerance=1e-9):
    assert len(table) == len(expected)
    assert 0 < table.error <= tolerance
    assert all(abs(Fraction(table.value(state)) - value) <= table.error for state, value in expected.items())


def staged_web(seed):
    """Islands, each a stage, whose endings lead on to later ones."""
    chance, web = random.Random(seed), random_web(seed, 6, 9)
    onward = [
        ((chance.randrange(9 * (n // 9 + 1), 54), 1, n % 2 == 0, 0),) if n < 45 else () for n in range(54)
    ]
    return Web(tuple(row or more for row, more in zip(web.edges, onward, strict=True)), web.scores)


def test_random_games_with_chance(folders, seeds):
    outcomes = set()
    for seed in range(2 * len(seeds)):
        game = staged_web(seed)
        build = functools.partial(expect, game, 0, stage=lambda n: n // 9, memory_mb=0.001, engine="python")
        outcomes.add(is_endless := bool(endless_states(reachable(game, 0))))
        if is_endless:
            with pytest.raises(RulesError, match="for ever"):
                build(folder=next(folders))
        else:
            expected = expect(game, 0, exact=True, engine="python")
            assert_close(build(folder=next(folders)), expected)
            assert dict(build(folder=next(folders), exact=True).items()) == dict(expected.items())
    assert outcomes == {True, False}


@pytest.mark.parametrize("tolerance", [0.01, 1e-15])
def test_the_error_is_proven_across_stages(tolerance, folders):
    game, stage = Piglet(5), lambda state: state[0] + state[1]
    table = expect(
        game, PIGLET_START, folder=next(folders), stage=stage, memory_mb=0.002, tolerance=tolerance
    )
    assert_close(table, expect(game, PIGLET_START, exact=True), tolerance)


def test_ur_by_stages(folders):
    game, folder = Ur(1), next(folders)
    options = {"stage": lambda state: (sum(state.finished), max(state.finished)), "engine": "compiled"}
    table = expect(game, game.start(), folder=folder, memory_mb=0.05, threads=2, **options)
    assert table.value(game.start()) == pytest.approx(2 * 0.5300498395 - 1, abs=2e-9)
    assert dict(Expectations.load(folder, game).items()) == dict(table.items())


def test_a_stage_is_checked(engine, folders):
    class Parity(Take):
        def key(self, pile):
            return min(pile, 50 + pile % 2) if pile < 60 else pile

    for memory in TINY, 99:
        with pytest.raises(
            RulesError, match=r"stage falls from -\d+ to -999 in a move from the key \d+ to 7;"
        ):
            options = {"folder": next(folders), "memory_mb": memory, "engine": engine}
            tabulate(Take(), 99, stage=lambda pile: -999 if pile == 7 else -pile, **options)
        with pytest.raises(RulesError, match=r"stage gives both .* the key 5[01];"):
            tabulate(Parity(), 99, stage=lambda pile: -pile, **options | {"folder": next(folders)})


@pytest.mark.parametrize(
    "stage", [lambda pile: 0.5, lambda pile: 2**64, lambda pile: (0,) * (1 + pile % 2), str]
)
def test_a_stage_must_be_integers(stage, folders):
    with pytest.raises(RulesError, match=r"stage gave .* expected an integer"):
        tabulate(Take(), 9, folder=next(folders), stage=stage)


def test_a_stage_that_is_too_large_is_refused_early(folders, monkeypatch):
    monkeypatch.setattr("internals.stages._LEAST_BYTES", 0)
    game, folder = PlainPig(6), next(folders)
    with pytest.raises(LimitError, match=r"the game has at least \d\d\d positions.*raise memory_mb to go on"):
        expect(game, Scores(), folder=folder, memory_mb=0.02)
    assert len(expect(game, Scores(), folder=folder)) == len(expect(game, Scores()))


def test_orders_and_joins_are_the_obvious_ones():
    chance = np.random.default_rng(0)
    wild = chance.integers(0, 2**64, 6000, np.uint64)
    near = wild >> 58 << 58 | wild & 255
    for keys in (
        wild,
        near,
        near.view("S16"),
        (wild >> 51).view(np.int64),
        (wild >> 30).view(np.int64) - 2**33,
    ):
        assert columns.order_of(keys).tolist() == sorted(range(len(keys)), key=keys.tolist().__getitem__)
        every = np.unique(keys)
        for step, size in (2, 40), (2, 2000), (50, 2000):
            run = every[::step]
            wanted = np.sort(chance.choice(every[every <= run[-1]], size))
            for asked, screen in (wanted, None), (np.unique(wanted), joins.Screen(wanted)):
                ours, theirs = joins.matches(asked, run, screen)
                places = {key: place for place, key in enumerate(run.tolist())}
                expected = [(n, places[key]) for n, key in enumerate(asked.tolist()) if key in places]
                assert list(zip(ours.tolist(), theirs.tolist(), strict=True)) == expected


def test_columns_come_back_as_they_were():
    chance = np.random.default_rng(0)
    wild = chance.integers(-(2**63), 2**63, 999)
    samples = [wild >> shift for shift in (0, 1, 20, 56, 63)]
    samples += [np.sort(wild.view(np.uint64)), np.cumsum(chance.geometric(0.7, 999) ** 9), wild > 0, wild[:0]]
    samples += [
        wild.reshape(-1, 3),
        wild.view("S24"),
        wild.view("S2"),
        wild.astype(np.uint32),
        np.full(999, 7),
    ]
    samples += [np.array([2**99, -1, "text"], object)]
    for column in samples:
        for is_quick in True, False:
            again = columns.decode(columns.encode(column, is_quick=is_quick))
            assert (again.dtype, again.tolist()) == (column.dtype, column.tolist())
