"""Finished positions in the user's cache.

A cache holds bounds and no moves. So a solution is stored as the position's value together with the
bounds on its children that decided the choice of move, and is read back by making that choice again.
"""

import contextlib
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

from gamesolve._core.cache import Cache, flush
from gamesolve._core.meter import Meter, run_under
from gamesolve._core.rules import rules_of
from gamesolve._core.scores import Bounds, settle
from gamesolve._identity.keying import Keying
from gamesolve._identity.pieces import pieces_in
from gamesolve._results import Solution, Stats
from gamesolve._search.engine import Engine
from gamesolve._search.queries import Queries
from gamesolve._search.runner import Runner
from gamesolve._search.share import JobShares, Share, record
from gamesolve.errors import LimitError
from gamesolve.game import Game

_Result = TypeVar("_Result")
_FREE_SAVING_SECONDS = 1.0
_SAVING_SHARE = 0.2

Proof = list[tuple[Any, int | None, int | None]]
"""Positions, each with a proven lower and upper bound."""


class ProofRecorder:
    """An engine that notes each bound that another one proves."""

    def __init__(self, engine: Engine, proof: Proof) -> None:
        self._engine = engine
        self._proof = proof
        proof.clear()  # A query starts again if compiled code fails a spot check.

    def test(self, state: Any, threshold: int) -> int:
        bound = self._engine.test(state, threshold)
        self._proof.append((state, bound, None) if bound >= threshold else (state, None, bound))
        return bound


def prove(runner: Runner, state: Any) -> tuple[Solution[Any], Proof]:
    """Solve a state, and give the bounds that its choice of move rests on as well."""
    proof: Proof = []
    return runner.solve(state, lambda engine: ProofRecorder(engine, proof)), proof


class _NotProvenError(Exception):
    pass


class SolutionCache:
    """Stores solutions in a user's cache and probes it for them, as an engine that never searches."""

    def __init__(self, game: Game[Any, Any], cache: Cache, time_limit: float | None) -> None:
        self._bind(Keying(rules_of(game)))
        self._shares = JobShares(self._rules, cache, time_limit)
        self._saving_meter = Meter(time_limit)
        self._cache = cache
        self._opened = perf_counter()
        self._saving_seconds = 0.0

    def _bind(self, keying: Keying) -> None:
        self._keying, self._rules = keying, keying.rules

    def _with_share(self, state: Any, action: Callable[[Share], _Result]) -> _Result:
        def run(share: Share) -> _Result:
            return self._keying.run(state, pieces_in(state), self._bind, action, share)

        return self._shares.with_share(state, run)

    def probe(self, state: Any) -> Solution[Any] | None:
        """A state's solution, if the cache proves both its value and its move."""
        return self._with_share(state, lambda share: self._probe(state, share))

    def _probe(self, state: Any, share: Share) -> Solution[Any] | None:
        self._share = share
        started = perf_counter()
        value, upper = self._entry(state)
        if value is None or value != upper:
            return None
        queries: Queries[Any, Any] = Queries(self._rules.guarded(state), self, Meter())
        try:
            move = queries.choose(state, value)
        except _NotProvenError:
            return None
        seconds = perf_counter() - started
        return Solution(value, move, Stats(0, 1, seconds, engine_note="the cache held the answer"))

    def store(self, state: Any, solution: Solution[Any], proof: Proof) -> None:
        def write(share: Share) -> None:
            # A worker's positions are copies, and no copy stands for an object that counts by identity.
            is_pinned = (key := self._rules.default_key) is not None and key.by_identity(state)
            for position, lower, upper in (
                *(() if is_pinned else proof),
                (state, solution.value, solution.value),
            ):
                record(share, self._rules.checked_key(position), position, lower, upper)

        self._with_share(state, write)

    def save(self) -> None:
        """Have a cache that batches its writes make them now, since the job may be killed at any time."""
        started = perf_counter()
        with contextlib.suppress(LimitError):  # The batch is kept.
            run_under(self._saving_meter, lambda: flush(self._cache))
        self._saving_seconds += perf_counter() - started

    def save_if_affordable(self) -> None:
        """Call `save` unless saving has taken too large a share of the job's time so far."""
        if self._saving_seconds < _FREE_SAVING_SECONDS + _SAVING_SHARE * (perf_counter() - self._opened):
            self.save()

    def test(self, state: Any, threshold: int) -> int:
        bound = settle(self._entry(state), threshold)
        if bound is None and not self._rules.has_sum_rule:  # An engine stores nothing that the hint settles.
            bound = settle(self._rules.bounds_of(state), threshold)
        if bound is None:
            raise _NotProvenError
        return bound

    def _entry(self, state: Any) -> Bounds:
        return self._share.get(self._rules.checked_key(state)) or (None, None)
