import functools
import itertools
import multiprocessing
import operator
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from batch_games import Deadly, Dear, Faulty, Piles, TwoPartError, take_value
from clusters import dask_client
from small_games import Take

from gamesolve import InputError, LastMoveWins, LimitError, Solver
from gamesolve.caches import LRUCache, NoCache, SqliteCache
from gamesolve.games.hearts import Card, Hearts, deal
from gamesolve.testing import reference_value

SPAWN = multiprocessing.get_context("spawn")


class Inline(Executor):
    """Runs each call at once, and keeps its chunk."""

    def __init__(self):
        self.chunks, self.futures = [], []

    def submit(self, function, chunk):
        self.chunks.append(chunk.states)
        self.futures.append(Future())
        self.futures[-1].set_result(function(chunk))
        return self.futures[-1]


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, SPAWN) as pool:
        yield pool


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(params=[None, "threads", "processes"])
def executor(request):
    return request.param and request.getfixturevalue(request.param)


def python_solver(game, **options):
    return Solver(game, engine="python", **options)


def random_deals(count, size, seed=0):
    rng = random.Random(seed)
    hands = [rng.sample(list(Card), 2 * size) for _ in range(count)]
    return [deal(cards[:size], cards[size:]) for cards in hands]


def until_error(solutions, kind):
    values = []
    with pytest.raises(kind) as caught:
        for solution in solutions:
            values.append(solution.value)
    return values, caught.value


def test_solutions_come_in_order(executor):
    piles = random.Random(0).choices(range(200), k=3000)
    solver = python_solver(Take())
    solutions = list(solver.solve_many(iter(piles), executor=executor))
    assert [solution.value for solution in solutions] == list(map(take_value, piles))
    assert solver.stats == solutions[-1].stats
    assert solutions == list(map(python_solver(Take()).solve, piles))


def test_no_states(executor):
    assert list(python_solver(Take()).solve_many([], executor=executor)) == []


def test_endless_input_is_read_only_a_bounded_way_ahead(executor):
    numbers = itertools.count()
    solutions = python_solver(Take()).solve_many((n % 20 for n in numbers), executor=executor)
    assert next(numbers) == 0
    assert len(list(itertools.islice(solutions, 5000))) == 5000
    solutions.close()
    assert next(numbers) <= 5001 + (0 if executor is None else 2000 * max(3, os.cpu_count()))


def test_others_run_only_a_bounded_way_ahead_of_a_slow_position():
    class HoldsTheFirst(Inline):
        def submit(self, function, chunk):
            if self.chunks:
                return super().submit(function, chunk)
            self.chunks.append(chunk.states)
            future = Future()
            threading.Timer(0.5, future.set_result, [function(chunk)]).start()
            return future

    executor = HoldsTheFirst()
    assert next(python_solver(Take()).solve_many(itertools.repeat(2), executor=executor)).value == -1
    assert 1 < sum(map(len, executor.chunks)) <= 2000 * os.cpu_count()


def test_closing_cancels_pending_work():
    class FinishesOnlyTheFirst(Inline):
        def submit(self, function, chunk):
            self.chunks.append(chunk)
            self.futures.append(Future())
            if len(self.futures) == 3:
                self.futures[0].set_result(function(self.chunks[0]))
            return self.futures[-1]

    executor = FinishesOnlyTheFirst()
    solutions = python_solver(Take()).solve_many(range(1000), executor=executor)
    assert next(solutions).value == -1
    solutions.close()
    assert len(executor.futures) >= 3 and all(future.cancelled() for future in executor.futures[1:])


def test_chunks_grow_for_cheap_positions_and_split_for_dear_ones():
    executor, piles = Inline(), [5] * 600 + [1000, 1001, 1002]
    solutions = python_solver(Dear()).solve_many(piles, executor=executor)
    assert [solution.value for solution in solutions] == list(map(take_value, piles))
    assert max(map(len, executor.chunks)) > 20
    assert executor.chunks[-1] == [1002]


def test_a_worker_keeps_its_solver_but_never_for_other_rules():
    def solve_on(pool, game, pile):
        return next(python_solver(game).solve_many([pile], executor=pool))

    with ThreadPoolExecutor(1) as pool:
        assert solve_on(pool, Take(), 12).stats.nodes > 0
        again = solve_on(pool, Take(), 12)
        assert (again.value, again.stats.nodes) == (1, 0)
        assert solve_on(pool, Take((1, 2)), 12).value == -1


def test_a_worker_notices_edited_code_under_the_same_version():
    class Edited(Take):
        version = 1

    with ThreadPoolExecutor(1) as pool:
        assert next(python_solver(Edited()).solve_many([12], executor=pool)).value == 1
        Edited.moves = lambda self, state: [n for n in (1, 2) if n <= state]
        assert next(python_solver(Edited()).solve_many([12], executor=pool)).value == -1


def test_limits_hold_for_each_position(executor):
    solver = python_solver(Take((1,)), node_limit=30, memory_mb=0.0001)
    values, error = until_error(solver.solve_many([9] * 40 + [5000, 1], executor=executor), LimitError)
    assert values == [1] * 40
    assert "node_limit=30" in str(error) and "states[40], which is 5000" in str(error)
    assert (error.lower, error.upper) == (-1, 1)


@pytest.mark.parametrize(("pile", "kind"), [(-1, ZeroDivisionError), (-2, TwoPartError)])
@pytest.mark.parametrize("cache", [None, NoCache()])
def test_a_users_exception_keeps_its_type_and_gains_a_note(executor, pile, kind, cache):
    piles = [n % 10 for n in range(300)]
    solutions = python_solver(Faulty(), cache=cache).solve_many([*piles, pile, 3, -1], executor=executor)
    values, error = until_error(solutions, kind)
    assert values == list(map(take_value, piles))
    assert str(error) in ("the user's own", "pile: negative")
    assert error.__notes__ == [f"solve_many was at states[300], which is {pile}"]


def test_an_error_of_the_input_comes_after_the_solutions_before_it(executor):
    solutions = python_solver(Take()).solve_many(map(int, ["1", "2", "three"]), executor=executor)
    assert until_error(solutions, ValueError)[0] == [1, -1]


def test_a_game_that_cannot_be_pickled(processes, threads):
    class Local(Take):
        pass

    with pytest.raises(InputError, match=r"the game .* cannot be pickled"):
        list(python_solver(Local()).solve_many(range(50), executor=processes))
    assert next(python_solver(Local()).solve_many([2], executor=threads)).value == -1


def test_a_state_that_cannot_be_pickled(processes):
    class Pile(int):
        pass

    solutions = python_solver(Take()).solve_many([1] * 100 + [Pile(2), 1], executor=processes)
    values, error = until_error(solutions, InputError)
    assert values == [1] * 100
    assert "cannot be pickled" in str(error) and "states[100]" in str(error)


@pytest.mark.parametrize(("states", "executor"), [(5, None), ([5], 2), ([5], ThreadPoolExecutor)])
def test_bad_arguments_are_refused_at_once(states, executor):
    with pytest.raises(InputError, match="expected"):
        python_solver(Take()).solve_many(states, executor=executor)


def test_a_dead_process_pool_is_an_error_and_not_a_gap(tmp_path):
    game = Deadly(fatal=30, marker=str(tmp_path / "died"))
    with ProcessPoolExecutor(1, SPAWN) as pool:
        values, error = until_error(python_solver(game).solve_many(range(60), executor=pool), BrokenExecutor)
    assert values == list(map(take_value, range(len(values))))
    assert error.__notes__[-1].startswith(f"solve_many was at states[{len(values)}]")


@pytest.mark.parametrize(
    ("game", "states", "exact"),
    [
        (Take(), range(40), take_value),
        (Hearts(), random_deals(30, 4), functools.partial(reference_value, Hearts())),
        (
            Piles(),
            list(itertools.product(range(4), repeat=3)),
            lambda heaps: 1 if functools.reduce(operator.xor, heaps) else -1,
        ),
    ],
    ids=["take", "hearts", "sums"],
)
def test_finished_positions_are_not_searched_or_sent_again(executor, game, states, exact):
    cache, idle = {}, Inline()
    first = list(python_solver(game, cache=cache).solve_many(states, executor=executor))
    assert [solution.value for solution in first] == list(map(exact, states))
    assert first == [python_solver(game).solve(state) for state in states]
    for again in (idle, None):
        assert list(Solver(game, cache=cache, node_limit=0).solve_many(states, executor=again)) == first
    assert idle.chunks == []


def test_the_compiled_engine_in_threads_and_with_a_cache(threads):
    piles, idle = range(0, 600, 5), Inline()
    expected = list(map(python_solver(Take()).solve, piles))
    for executor in (threads, None):
        solver = Solver(Take(), cache={}, engine="compiled")
        solutions = list(solver.solve_many(piles, executor=executor))
        assert solutions == expected and solutions[1].stats.engine == "compiled"
        assert list(solver.solve_many(piles, executor=idle)) == expected
    assert idle.chunks == []


def test_every_entry_from_a_worker_is_true(processes):
    cache = {}
    list(python_solver(Take(), cache=cache).solve_many(range(0, 200, 9), executor=processes))
    assert len(cache) > 23
    for (_, pile), (lower, upper) in cache.items():
        assert (lower is None or lower <= take_value(pile)) and (upper is None or take_value(pile) <= upper)


def test_a_cache_may_forget(executor):
    piles = random.Random(1).choices(range(16), k=200)
    solutions = python_solver(Take(), cache=LRUCache(8)).solve_many(piles, executor=executor)
    assert list(solutions) == list(map(python_solver(Take()).solve, piles))


KILLED_JOB = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from small_games import Take
from gamesolve import Solver
from gamesolve.caches import SqliteCache

solver = Solver(Take(), engine="python", cache=SqliteCache(sys.argv[1]))
executor = ThreadPoolExecutor(2) if sys.argv[2] == "threads" else None
for count, _ in enumerate(solver.solve_many(range(0, 9000, 10), executor=executor), 1):
    if count == 8:
        os._exit(9)
"""


@pytest.mark.parametrize("mode", ["alone", "threads"])
def test_a_killed_job_keeps_what_it_had_given_out(tmp_path, mode):
    path, idle, piles = tmp_path / "job.db", Inline(), range(0, 80, 10)
    job = subprocess.run([sys.executable, "-c", KILLED_JOB, path, mode], cwd=Path(__file__).parent)
    assert job.returncode == 9
    with SqliteCache(path) as cache:
        solutions = list(Solver(Take(), cache=cache).solve_many(piles, executor=idle))
    assert solutions == list(map(python_solver(Take()).solve, piles))
    assert idle.chunks == []


@pytest.fixture(scope="module")
def dask():
    with dask_client(n_workers=2, processes=True) as client:
        yield client.get_executor()


def test_dask_runs_a_game_that_only_cloudpickle_can_send(dask):
    class Halve(LastMoveWins):
        def moves(self, state):
            return [state // 2] if state > 1 else []

        def play(self, state, move):
            return move

    solutions = python_solver(Halve()).solve_many(range(1, 100), executor=dask)
    assert [solution.value for solution in solutions] == [(-1) ** n.bit_length() for n in range(1, 100)]


def test_dask_keeps_equal_jobs_apart(dask):
    one, other = (python_solver(Take()).solve_many([7] * 300, executor=dask) for _ in range(2))
    assert next(one) == next(other)
    one.close()
    assert [solution.value for solution in other] == [-1] * 299


def test_errors_through_dask(dask):
    values, error = until_error(python_solver(Faulty()).solve_many([1, -1], executor=dask), ZeroDivisionError)
    assert values == [1] and "states[1]" in error.__notes__[0]
    with pytest.raises(InputError, match=r"the game .* cannot be pickled"):
        list(python_solver(Take((threading.Lock(),))).solve_many([1], executor=dask))


def test_dask_loses_no_answer_with_a_worker(dask, tmp_path):
    game = Deadly(fatal=200, marker=str(tmp_path / "died"))
    solutions = list(python_solver(game).solve_many(range(400), executor=dask))
    assert (tmp_path / "died").exists()
    assert [solution.value for solution in solutions] == list(map(take_value, range(400)))
    assert solutions == list(map(python_solver(Take()).solve, range(400)))


@pytest.mark.parametrize("ending", ["client", "cluster"])
def test_a_dask_client_that_ends_in_mid_job_is_an_error(ending):
    with dask_client(n_workers=1, processes=False, protocol="tcp") as client:
        piles = (n % 7 for n in itertools.count())
        solutions = python_solver(Take()).solve_many(piles, executor=client.get_executor())
        values = [solution.value for solution in itertools.islice(solutions, 50)]
        closing = threading.Timer(0.05, (client if ending == "client" else client.cluster).close)
        closing.start()
        more, error = until_error(solutions, BrokenExecutor if ending == "client" else Exception)
        closing.join()
    assert values + more == [take_value(n % 7) for n in range(50 + len(more))]
    assert error.__notes__[-1].startswith(f"solve_many was at states[{50 + len(more)}]")


def test_futures_that_a_closed_dask_client_leaves_pending_are_not_waited_for(monkeypatch):
    with dask_client(n_workers=0, processes=False, protocol="tcp") as client:
        executor = client.get_executor()
        monkeypatch.setattr(executor, "submit", lambda *_: Future())
        closing = threading.Timer(0.2, client.close)
        closing.start()
        values, error = until_error(python_solver(Take()).solve_many([1], executor=executor), BrokenExecutor)
        closing.join()
    assert values == [] and "the Dask client has closed" in str(error)
