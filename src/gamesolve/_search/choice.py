"""Gives each test to the engine that the JIT has ready, and changes engine in mid-search when it says so."""

import math
from time import perf_counter
from typing import TYPE_CHECKING, Any

from gamesolve._core.cache import Cache
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._runtime.faults import FaultError
from gamesolve._runtime.jit import Jit, Target
from gamesolve._search.book import Book
from gamesolve._search.engine import Engine, Searcher
from gamesolve._search.memo import Memo
from gamesolve._search.minimax import is_won_or_lost
from gamesolve._search.portfolio import Portfolio
from gamesolve._search.python import PythonEngine

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Registry

_PYTHON_NODE_BYTES, _COMPILED_NODE_BYTES = 100, 16  # Less than an entry takes.
_SECONDS_ON_GENERAL = 3.0  # After this long on a program that serves many settings, a search gets its own.


def _new_registry() -> "Registry":
    from gamesolve._runtime.registry import Registry
    from gamesolve._search.compiled import KERNEL

    return Registry(KERNEL)


SEARCH = Target(_new_registry, threshold=0.6)


class _SwitchError(Exception):
    """Unwinds the search, since another engine is ready."""


class EngineChoice:
    """An `Engine` that stands for whichever real one suits the query."""

    def __init__(self, jit: Jit, rules: Rules, meter: Meter, memory_bytes: float, threads: int) -> None:
        self.jit = jit
        self._rules, self._meter, self._memory_bytes, self._threads = rules, meter, memory_bytes, threads
        self._share: Cache | None = None
        self._is_stored = self._has_alarm = False
        self.forget()

    def forget(self) -> None:
        """Let go of the engine, with its memory and all that it has proved."""
        self._current: tuple[object, Engine] | None = None
        """What the engine was made for, which is its executable or else the user's cache, and the engine."""
        self._seconds_on_general = 0.0

    def begin(self, state: Any, share: Cache | None, *, is_stored: bool) -> None:
        """Get ready for a query. `share` is the game's part of the user's cache."""
        self._share, self._is_stored = share, is_stored
        self.jit.begin([state])

    def test(self, state: Any, threshold: int) -> int:
        while True:
            executable = self.jit.executable
            try:
                return (self._test_compiled if executable else self._test_in_python)(state, threshold)
            except _SwitchError:
                continue
            except (FaultError, MemoryError) as error:
                if executable is None:
                    raise
                failure = error
            finally:
                if self._has_alarm:
                    self._meter.set_alarm(math.inf, None)
                    self._has_alarm = False
                    self.jit.charge()
            self.forget()
            self.jit.recover(failure)

    def _engine(self) -> Engine:
        executable, share = self.jit.executable, self._share
        if self._current is None or self._current[0] is not (executable or share):
            self.forget()  # One engine at a time has the solver's memory.
            rules, meter, memory_bytes = self._rules, self._meter, self._memory_bytes
            searcher: Searcher
            if executable is None:
                searcher = PythonEngine(rules, Memo(memory_bytes) if share is None else share, meter)
            else:
                from gamesolve._search.compiled import CompiledEngine

                searcher = CompiledEngine(executable, meter, memory_bytes, self._threads)
            most_nodes = memory_bytes / (_COMPILED_NODE_BYTES if executable else _PYTHON_NODE_BYTES)
            engine = searcher if is_won_or_lost(rules) else Portfolio(searcher, rules, meter, most_nodes)
            self._current = executable or share, engine
        return self._current[1]

    def _test_in_python(self, state: Any, threshold: int) -> int:
        if (seconds := self.jit.seconds_until_due) < math.inf:
            self._has_alarm = True
            self._meter.set_alarm(seconds, self._advance_compiling)
        return self._engine().test(state, threshold)

    def _advance_compiling(self) -> None:
        """Give the compiler a turn from inside the search, which loses nothing unless the code is ready."""
        if self.jit.advance():
            raise _SwitchError
        self._meter.set_alarm(self.jit.seconds_until_due, self._advance_compiling)

    def _test_compiled(self, state: Any, threshold: int) -> int:
        if self._rules.has_sum_rule:  # The compiled engine would not apply it.
            lower, upper = self._rules.bounds_of(state)
            if lower is not None and lower == upper:
                return lower
        executable: Any = self.jit.executable
        engine, started = self._engine(), perf_counter()
        if self._is_stored:
            engine = _Checked(engine, self.jit)
        if self._share is not None:
            engine = Book(self._rules, self._share, self._meter, engine)
        if executable.is_general:
            self._has_alarm = True
            self._meter.set_alarm(_SECONDS_ON_GENERAL - self._seconds_on_general, self._specialise)
        try:
            return engine.test(state, threshold)
        finally:
            self._seconds_on_general += perf_counter() - started

    def _specialise(self) -> None:
        self._seconds_on_general = -math.inf
        if self.jit.specialise():
            raise _SwitchError


class _Checked:
    """An engine whose results go into a user's cache, so that each comes with a spot check."""

    def __init__(self, engine: Engine, jit: Jit) -> None:
        self._engine, self._jit = engine, jit

    def test(self, state: Any, threshold: int) -> int:
        bound = self._engine.test(state, threshold)
        self._jit.check(state)
        return bound
