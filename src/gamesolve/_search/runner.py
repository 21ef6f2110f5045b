"""Runs one game's queries under a solver's options, one at a time."""

import functools
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, TypeVar

import attrs

from gamesolve._core.limits import out_of_memory
from gamesolve._core.meter import Meter, running_meter
from gamesolve._core.options import SolverOptions
from gamesolve._core.rules import rules_of
from gamesolve._identity.keying import Keying
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.watch import watch_of
from gamesolve._results import Solution, Stats
from gamesolve._runtime.faults import MismatchError
from gamesolve._search.choice import RACE, SEARCH, EngineChoice
from gamesolve._search.engine import Engine
from gamesolve._search.queries import Queries
from gamesolve._search.share import Shares
from gamesolve._search.wins import Wins, race_of
from gamesolve.errors import InputError, LimitError, RulesError
from gamesolve.game import Game

_Answer = TypeVar("_Answer")
_Attempt = Callable[[EngineChoice, frozenset[Any]], _Answer]
"""Runs a query on an engine, given the classes of the values in its state."""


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
        plain = self._plain_rules = self._keying.rules
        self.rules = attrs.evolve(plain, check_time=self.meter.check_time)
        self._shares = None if self._cache is None else Shares(plain, self._cache)
        self.engine = EngineChoice(SEARCH, plain, self.meter, self.options)
        self._races: dict[bool, EngineChoice] = {}
        """The engines of `Wins`, by whether the states are mutable."""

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
        return self._run(False, state, functools.partial(self._about_values, query, state, around))

    def run_wins(
        self, query: Callable[[Wins[Any, Any], Any, int], _Answer], state: Any, within: int
    ) -> _Answer:
        """Ask one of the `Wins`. They prove no bound on a value, so they never see the user's cache."""

        def attempt(engine: EngineChoice, _: frozenset[Any]) -> _Answer:
            engine.begin((state, True), None, is_stored=False)
            return query(Wins(self.rules.guarded(state), engine, self.meter), state, within)

        return self._run(True, state, attempt)

    def _run(self, is_race: bool, state: Any, attempt: _Attempt[_Answer]) -> _Answer:
        with self._lock:
            if self._busy:
                raise InputError("this Solver is in the middle of a query; ask another Solver")
            pieces = pieces_in(state)
            try:
                self._watch.begin(self.meter, pieces, at_any_cost=self._cache is not None)
                self._follow_rules()
                run: Callable[..., _Answer] = copy_context().run
                return self._keying.run(
                    state, pieces, self._bind, run, self._ask, is_race, state, attempt, pieces
                )
            finally:
                self._watch.end(self.meter)

    def _engine_for(self, is_race: bool, state: Any) -> EngineChoice:
        """The two kinds of query take turns with the solver's memory."""
        if not is_race:
            for engine in self._races.values():
                engine.forget()
            return self.engine
        if (is_mutable := self.rules.is_mutable(state)) not in self._races:
            race = race_of(self._plain_rules, is_mutable)
            self._races[is_mutable] = EngineChoice(RACE, race, self.meter, {**self.options, "cache": None})
        self.engine.forget()
        return self._races[is_mutable]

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

    def _ask(self, is_race: bool, state: Any, attempt: _Attempt[_Answer], pieces: frozenset[Any]) -> _Answer:
        meter, engine = self.meter, self._engine_for(is_race, state)
        meter.start()
        running_meter.set(meter)
        try:
            self._busy = True
            while True:
                try:
                    return attempt(engine, pieces)
                except MismatchError as mismatch:
                    self._cache = self._shares = meter.lower = meter.upper = None
                    engine.forget()
                    engine.jit.recover(mismatch)
                except LimitError as error:
                    if why := engine.jit.why_not:
                        error.args = (f"{error}; the search ran in Python: {why}",)
                    raise
                except MemoryError:
                    break
            engine.forget()  # Only out here has the error let go of the search's frames.
            raise out_of_memory(meter.lower, meter.upper)
        finally:
            self._busy, meter.places, jit = False, tuple, engine.jit
            self.stats = Stats(meter.nodes, meter.cache_hits, meter.seconds, jit.engine, jit.note)

    def _about_values(
        self,
        query: Callable[[Queries[Any, Any], Any], _Answer],
        state: Any,
        around: Callable[[Engine], Engine] | None,
        engine: EngineChoice,
        pieces: frozenset[Any],
    ) -> _Answer:
        meter = self.meter
        queries: Queries[Any, Any] = Queries(
            self.rules.guarded(state), around(engine) if around else engine, meter
        )
        try:
            share = self._shares.find(type(state), pieces) if self._shares else None
            engine.begin(state, share, is_stored=around is not None)
            return query(queries, state)
        except RulesError:
            engine.jit.check(state)  # A contradiction may be no fault of the rules.
            raise
        except LimitError as error:
            error.lower, error.upper = meter.lower, meter.upper
            error.move = queries.proven_move(state)
            raise
