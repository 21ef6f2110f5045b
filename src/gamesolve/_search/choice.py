"""Gives each test to the engine that the JIT has ready, and changes engine in mid-search when it says so."""

import functools
import math
from time import perf_counter
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._core.cache import Cache
from gamesolve._core.meter import Meter
from gamesolve._core.options import SolverOptions, bytes_in
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._runtime.jit import Jit, Target
from gamesolve._search.engine import Engine
from gamesolve._search.memo import Memo
from gamesolve._search.minimax import is_won_or_lost
from gamesolve._search.nim_values import NimValues
from gamesolve._search.portfolio import Portfolio
from gamesolve._search.python import PythonEngine
from gamesolve.errors import CompileError, CycleError, LimitError

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Registry

_PYTHON_NODE_BYTES, _COMPILED_NODE_BYTES = 100, 16  # Less than an entry takes.
_SECONDS_ON_GENERAL = 3.0  # After this long on a program that serves many settings, a search gets its own.


def _new_registry() -> "Registry":
    from gamesolve._runtime.registry import Registry
    from gamesolve._search.compiled import KERNEL

    return Registry(KERNEL)


SEARCH = Target(_new_registry, threshold=0.6)
RACE = Target(_new_registry, threshold=0.6)
"""The same search, for the rules of `wins.py`."""
_WITHOUT_SUMS = Target(_new_registry, threshold=0.6)
_NODES_BEFORE_NIM_VALUES = 20_000


def _is_curable(failure: Exception) -> bool:
    """Whether another compilation may get past it."""
    return isinstance(failure, FaultError) and failure.cause is not None


class _SwitchError(Exception):
    """Unwinds the search, since another engine is ready."""


class EngineChoice:
    """An `Engine` that stands for whichever real one suits the query."""

    def __init__(self, target: Target, rules: Rules, meter: Meter, options: SolverOptions) -> None:
        self._new_jit = functools.partial(Jit, meter=meter, wanted=options["engine"], cache=options["cache"])
        self.jit = self._new_jit(target, rules)
        self._rules, self._meter, self._threads = rules, meter, options["threads"]
        self._may_repeat = target is RACE
        self._memory_bytes = bytes_in(options["memory_mb"])
        self._python_rules = paced = attrs.evolve(rules, check_time=meter.check_time)
        if rules.has_sum_rule:
            self._memory_bytes /= 2
            self._nim_values = NimValues(paced, meter, self._memory_bytes)
            self._python_rules = attrs.evolve(paced, bounds=self._nim_values.bounds)
        self._has_few_parts: bool | None = None
        """Whether to work out the values of parts in Python, in place of the compiled search, once known."""
        self._is_listed = False
        self._share: Cache | None = None
        self._is_stored = self._has_alarm = False
        self.forget()

    def forget(self) -> None:
        """Let go of the engine, with its memory and all that it has proved."""
        self._current: tuple[object, Engine, Any] | None = None
        """The executable or user's cache that the engine was made for, the engine and its searcher."""
        self._seconds_on_general = 0.0

    def begin(self, state: Any, share: Cache | None, *, is_stored: bool) -> None:
        """Get ready for a query. `share` is the game's part of the user's cache."""
        self._share, self._is_stored, self._root = share, is_stored, state
        if self._current is not None and self._current[0] is self.jit.executable is not None:
            self._current[2].begin(share)
        try:
            self.jit.begin([state])
        except CompileError as error:
            self._do_without_sums(error)

    def _do_without_sums(self, error: CompileError) -> None:
        """With `engine="compiled"`, a sum rule that does not compile is applied in Python, at the root."""
        if isinstance(error, MismatchError) or not self.jit.rules.has_sum_rule:
            raise error
        self.jit = self._new_jit(_WITHOUT_SUMS, attrs.evolve(self._rules, parts=None, nim_value=None))
        self.jit.begin([self._root])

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
            if self._has_few_parts is None and executable.rules.has_sum_rule and not _is_curable(failure):
                self._has_few_parts = True  # It is likely that the nimbers are too high.
                continue
            self.forget()
            try:
                self.jit.recover(failure)
            except CompileError as error:
                if self._is_listed or self.jit.rules.has_sum_rule or isinstance(error, MismatchError):
                    self._is_listed = False
                    self._do_without_sums(error)
                else:  # The search's own order of moves may have led where the listed one does not go.
                    self._is_listed, self.jit.executable = True, executable

    def _engine(self) -> Engine:
        executable, share = self.jit.executable, self._share
        if self._current is None or self._current[0] is not (executable or share):
            self.forget()  # One engine at a time has the solver's memory.
            meter, memory_bytes, may_repeat = self._meter, self._memory_bytes, self._may_repeat
            rules = self._rules if executable else self._python_rules
            searcher: Any
            if executable is None:
                cache = Memo[Bounds](memory_bytes) if share is None else share
                searcher = PythonEngine(rules, cache, meter, may_repeat=may_repeat)
            else:
                from gamesolve._search.compiled import CompiledEngine

                searcher = CompiledEngine(
                    executable, meter, memory_bytes, self._threads, may_repeat=may_repeat
                )
                searcher.begin(share)
                searcher.is_listed = self._is_listed
            most_nodes = memory_bytes / (_COMPILED_NODE_BYTES if executable else _PYTHON_NODE_BYTES)
            is_alone = may_repeat or is_won_or_lost(rules) or (executable and executable.rules.has_sum_rule)
            engine = searcher if is_alone else Portfolio(searcher, rules, meter, most_nodes)
            self._current = executable or share, engine, searcher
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
        executable: Any = self.jit.executable
        if self._rules.has_sum_rule and not executable.rules.has_sum_rule:
            lower, upper = self._python_rules.bounds_of(state)
            if lower is not None and lower == upper:
                return lower
        elif self._has_few_parts and (value := self._by_nim_values(state)) is not None:
            return value
        elif self._has_few_parts is None and self._rules.has_sum_rule:
            self._meter.set_node_alarm(_NODES_BEFORE_NIM_VALUES - self._meter.nodes, self._try_nim_values)
        engine, started = self._engine(), perf_counter()
        if executable.is_general:
            self._has_alarm = True
            self._meter.set_alarm(_SECONDS_ON_GENERAL - self._seconds_on_general, self._specialise)
        try:
            bound = engine.test(state, threshold)
        finally:
            self._seconds_on_general += perf_counter() - started
            if executable.rules.has_sum_rule:
                self._meter.set_node_alarm(math.inf, None)
        if self._is_stored:
            executable.check(state)
        return bound

    def _try_nim_values(self) -> None:
        self._has_few_parts = True
        raise _SwitchError

    def _by_nim_values(self, state: Any) -> int | None:
        nimber = None
        try:
            nimber = self._nim_values.if_parts_are_few(state)
        except (CycleError, LimitError) as error:  # The compiled search may not need to go there.
            if self._meter.is_limit(error):
                raise
        self._has_few_parts = nimber is not None
        return None if nimber is None else 1 if nimber else -1

    def _specialise(self) -> None:
        self._seconds_on_general = -math.inf
        if self.jit.specialise():
            raise _SwitchError
