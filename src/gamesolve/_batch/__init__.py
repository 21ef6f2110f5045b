"""`Solver.solve_many`: a stream of positions, solved here or on an executor's workers."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

from gamesolve._batch.dispatch import Dispatcher
from gamesolve._batch.failures import blamed_on
from gamesolve._batch.solution_cache import SolutionCache, prove
from gamesolve._core.checks import is_iterable
from gamesolve._core.text import brief
from gamesolve._results import Solution
from gamesolve._search.runner import Runner
from gamesolve.errors import InputError

_Solutions = Generator[Solution[Any], None, None]


def solve_many(runner: Runner, states: Iterable[Any], executor: Executor | None) -> _Solutions:
    """Solve states in order. The arguments are checked at once, and the states are read on demand."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor is {brief(executor)}; expected a concurrent.futures.Executor, "
            "such as a ProcessPoolExecutor or Dask's client.get_executor()"
        )
    if not is_iterable(states):
        raise InputError(f"states is {brief(states)}; expected an iterable of states")
    cache = runner.options["cache"]
    stored = None if cache is None else SolutionCache(runner.game, cache, runner.options["time_limit"])
    if executor is None:
        return _solve_here(runner, iter(states), stored)
    return _solve_on_workers(runner, Dispatcher(runner, iter(states), stored, executor))


def _solve_here(runner: Runner, states: Iterator[Any], stored: SolutionCache | None) -> _Solutions:
    # An engine writes its own proofs to the cache, but the sum rule answers without one.
    needs_proofs = stored is not None and runner.rules.has_sum_rule
    for index, state in enumerate(states):
        with blamed_on(index, state):
            solution = stored.probe(state) if stored else None
            if solution is None:
                solution, proof = prove(runner, state) if needs_proofs else (runner.solve(state), [])
                if stored:
                    stored.store(state, solution, proof)
                    stored.save_if_affordable()
        runner.stats = solution.stats
        yield solution
    if stored:
        stored.save()


def _solve_on_workers(runner: Runner, dispatcher: Dispatcher) -> _Solutions:
    with closing(dispatcher):
        while (solution := dispatcher.next_solution()) is not None:
            runner.stats = solution.stats
            yield solution
