"""Finished positions in the user's cache.

A cache holds bounds and no moves. So a solution is stored as the position's value together with the
bounds on its children that decided the choice of move, and is read back by making that choice again.
"""

from time import perf_counter
from typing import Any

from gamesolve._results import Solution, Stats
from gamesolve._rules import Bounds
from gamesolve.caches import Cache, SqliteCache
from gamesolve.engines.book import record, settle
from gamesolve.game import Game
from gamesolve.solver import Solver

_FREE_SAVING_SECONDS = 1.0
_SAVING_SHARE = 0.2

Proof = list[tuple[Any, int | None, int | None]]
"""Children, each with a proven lower and upper bound."""


class Prover(Solver[Any, Any]):
    """A solver that can tell what its choice of move rests on."""

    _proof: Proof | None = None

    def prove(self, state: Any) -> tuple[Solution[Any], Proof]:
        proof: Proof = []
        self._proof = proof
        try:
            return self.solve(state), proof
        finally:
            self._proof = None

    def _test(self, state: Any, threshold: int) -> int:
        bound = super()._test(state, threshold)
        if self._proof is not None:
            self._proof.append((state, bound, None) if bound >= threshold else (state, None, bound))
        return bound


class _NotProvenError(Exception):
    pass


class Ledger(Solver[Any, Any]):
    """A solver that never searches: it enters solutions in a cache, and looks them up."""

    def __init__(self, game: Game[Any, Any], cache: Cache) -> None:
        super().__init__(game, cache=cache, engine="python")
        self._cache = cache
        self._opened = perf_counter()
        self._saving_seconds = 0.0

    def recall(self, state: Any) -> Solution[Any] | None:
        """The solution, if the cache proves both its value and its move."""
        started = perf_counter()
        self._rules.accept(state)
        self._engine.bind(type(state))
        value, upper = self._entry(state)
        if value is None or value != upper:
            return None
        try:
            move = self._choose(state, value)
        except _NotProvenError:
            return None
        seconds = perf_counter() - started
        return Solution(value, move, Stats(0, 1, seconds, engine_note="the cache held the answer"))

    def enter(self, state: Any, solution: Solution[Any], proof: Proof) -> None:
        self._engine.bind(type(state))
        for position, lower, upper in (*proof, (state, solution.value, solution.value)):
            record(self._share, self._rules.checked_key(position), position, lower, upper)

    def save(self) -> None:
        """Have a cache that batches its writes make them now, since the job may be killed at any time."""
        cache, started = self._cache, perf_counter()
        if isinstance(cache, SqliteCache):
            cache._flush()
        self._saving_seconds += perf_counter() - started

    def save_if_affordable(self) -> None:
        """A write waits for the disk, which can take far longer than solving a small position again."""
        if self._saving_seconds < _FREE_SAVING_SECONDS + _SAVING_SHARE * (perf_counter() - self._opened):
            self.save()

    def _test(self, state: Any, threshold: int) -> int:
        bound = settle(self._entry(state), threshold)
        if bound is None and not self._rules.has_sum_rule:  # An engine stores nothing that the hint settles.
            bound = settle(self._rules.bounds_of(state), threshold)
        if bound is None:
            raise _NotProvenError
        return bound

    @property
    def _share(self) -> Cache:
        assert self._engine.share is not None
        return self._engine.share

    def _entry(self, state: Any) -> Bounds:
        return self._share.get(self._rules.checked_key(state)) or (None, None)
