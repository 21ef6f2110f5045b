"""`Solver.solve_many`: a stream of positions, solved here or on an executor's workers."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

from gamesolve._batch.dispatch import Dispatcher
from gamesolve._batch.failures import blamed_on
from gamesolve._batch.ledger import Ledger, prove
from gamesolve._core.checks import is_iterable
from gamesolve._core.text import brief
from gamesolve._results import Solution
from gamesolve._search.runner import Runner
from gamesolve.errors import InputError

_Solutions = Generator[Solution[Any], None, None]


def solve_many(runner: Runner, states: Iterable[Any], executor: Executor | None) -> _Solutions:
    """Checks its arguments at once, and reads no state until the first solution is asked for."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor is {brief(executor)}; expected a concurrent.futures.Executor, "
            "such as a ProcessPoolExecutor or Dask's client.get_executor()"
        )
    if not is_iterable(states):
        raise InputError(f"states is {brief(states)}; expected an iterable of states")
    cache = runner.options["cache"]
    ledger = None if cache is None else Ledger(runner.game, cache, runner.options["time_limit"])
    if executor is None:
        return _solve_here(runner, iter(states), ledger)
    return _solve_on_workers(runner, Dispatcher(runner, iter(states), ledger, executor))


def _solve_here(runner: Runner, states: Iterator[Any], ledger: Ledger | None) -> _Solutions:
    # An engine writes its own proofs to the cache, but the sum rule answers without one.
    needs_proofs = ledger is not None and runner.rules.has_sum_rule
    for index, state in enumerate(states):
        with blamed_on(index, state):
            solution = ledger.recall(state) if ledger else None
            if solution is None:
                solution, proof = prove(runner, state) if needs_proofs else (runner.solve(state), [])
                if ledger:
                    ledger.enter(state, solution, proof)
                    ledger.save_if_affordable()
        runner.stats = solution.stats
        yield solution
    if ledger:
        ledger.save()


def _solve_on_workers(runner: Runner, dispatcher: Dispatcher) -> _Solutions:
    with closing(dispatcher):
        while (solution := dispatcher.next_solution()) is not None:
            runner.stats = solution.stats
            yield solution
