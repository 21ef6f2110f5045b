"""`Solver.solve_many`: a stream of positions, solved here or on an executor's workers."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

from gamesolve._batch.dispatch import Dispatcher
from gamesolve._batch.failures import blamed_on
from gamesolve._batch.ledger import Ledger, Prover
from gamesolve._results import Solution
from gamesolve._rules import brief, is_iterable
from gamesolve.errors import InputError
from gamesolve.solver import Solver

_Solutions = Generator[Solution[Any], None, None]


def solve_many(solver: Solver[Any, Any], states: Iterable[Any], executor: Executor | None) -> _Solutions:
    """Checks its arguments at once, and reads no state until the first solution is asked for."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor is {brief(executor)}; expected a concurrent.futures.Executor, "
            "such as a ProcessPoolExecutor or Dask's client.get_executor()"
        )
    if not is_iterable(states):
        raise InputError(f"states is {brief(states)}; expected an iterable of states")
    cache = solver._options["cache"]
    ledger = None if cache is None else Ledger(solver._rules.game, cache)
    if executor is None:
        return _solve_here(solver, iter(states), ledger)
    return _solve_on_workers(solver, Dispatcher(solver, iter(states), ledger, executor))


def _solve_here(solver: Solver[Any, Any], states: Iterator[Any], ledger: Ledger | None) -> _Solutions:
    # An engine writes its own proofs to the cache, but the sum rule answers without one.
    prover = Prover(solver._rules.game, **solver._options) if ledger and solver._rules.has_sum_rule else None
    for index, state in enumerate(states):
        with blamed_on(index, state):
            solution = ledger.recall(state) if ledger else None
            if solution is None:
                solution, proof = prover.prove(state) if prover else (solver.solve(state), [])
                if ledger:
                    ledger.enter(state, solution, proof)
                    ledger.save_if_affordable()
        solver._stats = solution.stats
        yield solution
    if ledger:
        ledger.save()


def _solve_on_workers(solver: Solver[Any, Any], dispatcher: Dispatcher) -> _Solutions:
    with closing(dispatcher):
        while (solution := dispatcher.next_solution()) is not None:
            solver._stats = solution.stats
            yield solution
