"""Runs one game's queries under a solver's options, one at a time."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, TypeVar

import attrs

from gamesolve._core.limits import out_of_memory
from gamesolve._core.meter import Meter, running_meter
from gamesolve._core.options import SolverOptions, bytes_in
from gamesolve._core.rules import rules_of
from gamesolve._identity.keying import Keying
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.watch import watch_of
from gamesolve._results import Solution, Stats
from gamesolve._runtime.faults import MismatchError
from gamesolve._runtime.jit import Jit
from gamesolve._search.choice import SEARCH, EngineChoice
from gamesolve._search.engine import Engine
from gamesolve._search.nim_values import NimValues
from gamesolve._search.queries import Queries
from gamesolve._search.share import Shares
from gamesolve.errors import InputError, LimitError, RulesError
from gamesolve.game import Game

_Answer = TypeVar("_Answer")


class Runner:
    """The owner of a solver's rules, meter and engine. `options` has every key, and has been checked."""

    def __init__(self, game: Game[Any, Any], options: SolverOptions) -> None:
        self.game = game
        self.options = options
        self.stats = Stats(engine_note="nothing has been asked")
        self.meter = Meter(options["time_limit"], options["node_limit"], options["progress"])
        self._lock = threading.RLock()
        self._busy = False
        self._cache = options["cache"]
        self._bind()
        self._watch = watch_of(game)
        self._edits: tuple[int, int] | None = None
        """What the watch had counted at the last query."""

    def _bind(self, keying: Keying | None = None) -> None:
        """Take the game's rules as they are now, or as `keying` has them, with nothing proved."""
        self._keying = keying or Keying(rules_of(self.game))
        options, plain = self.options, self._keying.rules
        self.rules = attrs.evolve(plain, check_time=self.meter.check_time)
        memory_bytes = bytes_in(options["memory_mb"])
        if plain.has_sum_rule:
            memory_bytes /= 2
            self.rules = attrs.evolve(
                self.rules, bounds=NimValues(self.rules, self.meter, memory_bytes).bounds
            )
        self._plain_rules = plain
        self._shares = None if self._cache is None else Shares(plain, self._cache)
        jit = Jit(SEARCH, plain, self.meter, options["engine"], self._cache)
        self.engine = EngineChoice(jit, self.rules, self.meter, memory_bytes, options["threads"])

    def solve(self, state: Any, around: Callable[[Engine], Engine] | None = None) -> Solution[Any]:
        with self._lock:
            value, move = self.run(Queries.solve, state, around=around)
            return Solution(value, move, self.stats)

    def run(
        self,
        query: Callable[[Queries[Any, Any], Any], _Answer],
        state: Any,
        *,
        around: Callable[[Engine], Engine] | None = None,
    ) -> _Answer:
        """Ask one of the `Queries`. `around` may put an engine that stores results before the chosen one.

        If compiled code fails a spot check, `around` and the query are called again.
        """
        with self._lock:
            if self._busy:
                raise InputError("this Solver is in the middle of a query; ask another Solver")
            pieces = pieces_in(state)
            try:
                self._watch.begin(self.meter, pieces, at_any_cost=self._cache is not None)
                self._follow_rules()
                run: Callable[..., _Answer] = copy_context().run
                return self._keying.run(
                    state, pieces, self._bind, run, self._ask, query, state, pieces, around
                )
            finally:
                self._watch.end(self.meter)

    def _follow_rules(self) -> None:
        """Forget every proof if the rules have changed since the last query."""
        edits = self._watch.edits, self._watch.hidden_edits
        if edits == self._edits:
            return
        if self._edits is not None and edits[1] != self._edits[1]:
            self._cache = None  # The new rules may have the old ones' id.
        if self._edits is not None or rules_of(self.game) != self._plain_rules:
            self._bind()
        self._edits = edits

    def _ask(
        self,
        query: Callable[[Queries[Any, Any], Any], _Answer],
        state: Any,
        pieces: frozenset[Any],
        around: Callable[[Engine], Engine] | None,
    ) -> _Answer:
        meter, engine = self.meter, self.engine
        meter.start()
        running_meter.set(meter)
        try:
            self._busy = True
            while True:
                try:
                    return self._attempt(query, state, pieces, around)
                except MismatchError as mismatch:
                    self._cache = self._shares = meter.lower = meter.upper = None
                    engine.forget()
                    engine.jit.recover(mismatch)
                except MemoryError:
                    break
            engine.forget()  # Only out here has the error let go of the search's frames.
            raise out_of_memory(meter.lower, meter.upper)
        finally:
            self._busy = False
            self.stats = Stats(
                meter.nodes, meter.cache_hits, meter.seconds, engine.jit.engine, engine.jit.note
            )

    def _attempt(
        self,
        query: Callable[[Queries[Any, Any], Any], _Answer],
        state: Any,
        pieces: frozenset[Any],
        around: Callable[[Engine], Engine] | None,
    ) -> _Answer:
        meter, engine = self.meter, self.engine
        queries: Queries[Any, Any] = Queries(
            self.rules.guarded(state), around(engine) if around else engine, meter
        )
        try:
            share = self._shares.find(type(state), pieces) if self._shares else None
            engine.begin(state, share, is_stored=share is not None or around is not None)
            return query(queries, state)
        except RulesError:
            engine.jit.check(state)  # A contradiction may be no fault of the rules.
            raise
        except LimitError as error:
            error.lower, error.upper = meter.lower, meter.upper
            error.move = queries.proven_move(state)
            if why := engine.jit.why_not:
                error.args = (f"{error}; the search ran in Python: {why}",)
            raise
