"""Builds a table on the engine that suits it.

`auto` explores in Python until the game has cost enough. It then translates the rules, and explores on while
another process generates their code. After any failure of the compiler, Python goes on where it was.
"""

import contextlib
import importlib
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules
from gamesolve._core.sampling import sample_states
from gamesolve._core.slowness import note_of, warn_once
from gamesolve._core.table_limits import out_of_memory
from gamesolve._tables.entries import Entries
from gamesolve._tables.files.stamp import stamp_of
from gamesolve._tables.graph import explore
from gamesolve._tables.settler import Compiling, Settler
from gamesolve._tables.solved import SolvedStates, distinct_starts
from gamesolve.errors import CompileError

_PATIENCE_SECONDS = 0.5
_POLL_SECONDS = 0.02
_SECONDS_TO_TRANSLATE = 1.0  # The least room that a time limit must leave for it, or for changing engines.
_SECONDS_TO_COMPILE = 6.0  # The same for waiting on the compiler, on a slow machine too.
_PLIES_OF_BLAME = 1000
_COMPILED = "gamesolve._tables.compiled"


def build(
    rules: Rules,
    states: Iterable[Any],
    max_states: int,
    meter: Meter,
    engine: EngineName,
    threads: int,
    settler: Settler,
) -> SolvedStates:
    with contextlib.suppress(MemoryError):
        starts = distinct_starts(rules, states, max_states, meter)
        stamp = stamp_of(rules, starts)
        entries = _Builder(rules, starts, max_states, meter, threads, settler).entries(engine)
        return SolvedStates(rules, entries, starts, [stamp, stamp_of(rules, starts)])
    raise out_of_memory()  # Only out here has the error let go of all that was built.


class _BuiltError(Exception):
    """Unwinds the Python engine, since the compiled one has overtaken it."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries


@attrs.define
class _Builder:
    _rules: Rules
    _starts: Sequence[Any]
    _max_states: int
    _meter: Meter
    _threads: int
    _settler: Settler
    _draft: Any = None

    def entries(self, engine: EngineName) -> Entries:
        meter = self._meter
        if engine == "compiled":
            with meter.off_the_clock():
                importlib.import_module(_COMPILED)
            try:
                return self._compiled(self._off_the_clock)
            except CompileError:
                self._blame_weights()
                raise
        if engine == "auto":
            patience = _PATIENCE_SECONDS
            if _COMPILED in sys.modules and sys.modules[_COMPILED].is_compiled(self._rules, self._starts):
                with contextlib.suppress(sys.modules[_COMPILED].OutgrownError):
                    if (entries := self._try_compiled(is_trial=True)) is not None:
                        return entries
                    patience = math.inf
            meter.set_alarm(patience, self._advance_compiling)
        try:
            rules = attrs.evolve(self._rules, check_time=meter.check_time)
            graph = explore(rules, self._starts, self._max_states, meter)
        except _BuiltError as built:
            return built.entries
        finally:
            meter.set_alarm(math.inf, None)
            self._draft = None
        return self._settler.of_graph(graph, self._if_room if engine == "auto" else None)

    def _blame_weights(self) -> None:
        """A weight such as 1/6 does not compile, but the fault is the rules'."""
        if self._rules.chances is not None:
            for state in sample_states(self._rules, self._starts, _PLIES_OF_BLAME):
                self._rules.outcomes(state)

    def _advance_compiling(self) -> None:
        """It is called from inside the Python engine, which loses nothing unless the other one succeeds."""
        meter = self._meter
        if meter.seconds_left < _SECONDS_TO_TRANSLATE:
            return
        from gamesolve._tables.compiled import draft_for

        try:
            self._draft = self._draft or draft_for(self._rules, self._starts, meter.check_time)
            if not self._draft.is_finished():
                meter.set_alarm(_POLL_SECONDS, self._advance_compiling)
                return
        except InterruptedError:
            return
        except (CompileError, MemoryError, OSError) as error:
            warn_once(type(self._rules.game), note_of(error))
            return
        if (entries := self._try_compiled()) is not None:
            raise _BuiltError(entries)

    def _try_compiled(self, *, is_trial: bool = False) -> Entries | None:
        try:
            return self._compiled(self._if_room, is_trial=is_trial)
        except CompileError as error:
            warn_once(type(self._rules.game), str(error))
            return None

    def _compiled(self, compiling: Compiling, *, is_trial: bool = False) -> Entries:
        from gamesolve._tables.compiled import tabulate_compiled

        job = self._rules, self._starts, self._max_states, self._meter, self._threads
        return tabulate_compiled(*job, compiling, self._settler, is_trial=is_trial)

    @contextlib.contextmanager
    def _off_the_clock(self) -> Iterator[Callable[[], None]]:
        with self._meter.off_the_clock():
            yield lambda: None

    @contextlib.contextmanager
    def _if_room(self) -> Iterator[Callable[[], None]]:
        if self._meter.seconds_left < _SECONDS_TO_COMPILE:
            raise CompileError("time_limit leaves no room to compile")
        yield self._meter.check_time
