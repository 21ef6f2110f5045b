"""Chooses the engine for each query, and changes it in mid-query under `engine="auto"`."""

import math
from collections import OrderedDict
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

import attrs

from gamesolve._core.cache import Cache
from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds
from gamesolve._identity import code_id
from gamesolve._search.book import Book
from gamesolve._search.engine import Engine
from gamesolve._search.memo import Memo
from gamesolve._search.python import PythonEngine
from gamesolve.errors import CompileError, LimitError

if TYPE_CHECKING:
    from gamesolve._native.driver import CompiledEngine

PATIENCE_SECONDS = 2.0
"""The search that a game may cost in Python before `auto` compiles it."""
_NO_ROOM = "time_limit leaves no room to compile"
_COMPILE_SECONDS = 6.0  # The room that a time limit must leave for compiling, on a slow machine too.
_GAMES_REMEMBERED = 256


@attrs.define
class _History:
    """What this process knows about one game."""

    python_seconds: float = 0.0
    programs: list[Any] = attrs.Factory(list)
    refusal: str | None = None


_histories: OrderedDict[object, _History] = OrderedDict()


def _history_of(rules: Rules, state_type: type) -> _History:
    key = code_id(rules, state_type), type(rules.game), state_type
    history = _histories[key] = _histories.pop(key, _History())
    if len(_histories) > _GAMES_REMEMBERED:
        _histories.popitem(last=False)
    return history


class _HandOverError(Exception):
    """Unwinds the Python search when it has cost enough to be worth compiling."""


def _hand_over() -> None:
    raise _HandOverError


def _if_room(meter: Meter) -> AbstractContextManager[None]:
    if meter.seconds_left < _COMPILE_SECONDS:
        raise CompileError(_NO_ROOM)
    return nullcontext()


def engine_class() -> "type[CompiledEngine]":
    try:
        from gamesolve._native.driver import CompiledEngine
    except ImportError as error:
        raise CompileError(
            f'the compiled engine needs llvmlite, from pip install "gamesolve[fast]" ({error})'
        ) from error
    return CompiledEngine


class EngineChoice:
    """An `Engine` that stands for whichever real one suits the query."""

    def __init__(
        self,
        rules: Rules,
        python_rules: Rules,
        meter: Meter,
        wanted: EngineName,
        memory_bytes: float,
        threads: int,
    ) -> None:
        self._rules = rules
        self._python_rules = python_rules
        self._meter = meter
        self._wanted = wanted
        self._memory_bytes = memory_bytes
        self._threads = threads
        self._memory: Memo[Bounds] = Memo(memory_bytes)
        self._state_type: type | None = None
        self._compiled: CompiledEngine | None = None
        self._fault: str | None = None
        self.name: Literal["python", "compiled"] = "python"
        self.note = ""

    def begin(self, state: Any, share: Cache | None) -> None:
        """Choose the engine for a query about `state`. `share` is the game's part of the user's cache."""
        self._root, self._may_move_over = state, False
        self._share = share
        if type(state) is not self._state_type:
            if self._wanted != "python":
                self._history = _history_of(self._rules, type(state))
            self._state_type, self._compiled = type(state), None
        if self._wanted == "python":
            self._use_python('engine="python" was asked for')
        elif self._wanted == "compiled":
            self._use_compiled('engine="compiled" was asked for')
        elif self._rules.has_sum_rule:
            self._use_python("only the Python engine applies parts and nim_value inside a search")
        elif self._fault is not None:
            self._use_python(self._fault)
        elif any(program.words_of(state) is not None for program in self._history.programs):
            self._use_compiled("the game was already compiled")
        else:
            self._use_python(
                self._history.refusal or f"the game has cost under {PATIENCE_SECONDS:g} s of search"
            )
            self._may_move_over = True

    def explain(self, error: LimitError) -> None:
        """Add to the error what would have made the search faster."""

    def test(self, state: Any, threshold: int) -> int:
        if self.name == "compiled":
            if self._rules.has_sum_rule:  # The compiled engine would not apply it.
                lower, upper = self._python_rules.bounds_of(state)
                if lower is not None and lower == upper:
                    return lower
            return self._test_compiled(state, threshold)
        started = perf_counter()
        try:
            if self._may_move_over:
                self._meter.set_alarm(PATIENCE_SECONDS - self._history.python_seconds, _hand_over)
            return self._engine.test(state, threshold)
        except _HandOverError:
            pass
        finally:
            self._meter.set_alarm(math.inf, None)
            if self._may_move_over:
                self._history.python_seconds += perf_counter() - started
        self._move_over()
        return self.test(state, threshold)

    def _test_compiled(self, state: Any, threshold: int) -> int:
        assert self._compiled is not None
        try:
            return self._engine.test(state, threshold)
        except CompileError as error:
            fault = error
        if self._wanted == "compiled":
            self._compiled.raise_rules_error()
            raise fault
        self._fault = str(fault)
        self._use_python(self._fault)
        return self.test(state, threshold)

    def _move_over(self) -> None:
        """Compile in mid-query. If that fails, Python goes on from what its cache holds."""
        # Each attempt is paid for by its own share of search, so that trying again never dominates.
        self._history.python_seconds, self._may_move_over = 0.0, False
        try:
            self._use_compiled(f"the game had cost {PATIENCE_SECONDS:g} s of search")
        except CompileError as error:
            self.note = str(error)
            self._history.refusal = None if self.note == _NO_ROOM else self.note

    def _use_python(self, note: str) -> None:
        self._compiled = None  # One engine at a time has the solver's memory.
        cache = self._memory if self._share is None else self._share
        self._engine: Engine = PythonEngine(self._python_rules, cache, self._meter)
        self.name, self.note = "python", note

    def _use_compiled(self, note: str) -> None:
        compiled, meter = self._compiled, self._meter
        if compiled is None:
            compiling = meter.off_the_clock if self._wanted == "compiled" else partial(_if_room, meter)
            with nullcontext() if self._history.programs else compiling():
                cls = engine_class()
            compiled = cls(
                self._rules, self._history.programs, meter, compiling, self._memory_bytes, self._threads
            )
        compiled.prepare(self._root)
        self._memory.clear()
        self._engine = self._compiled = compiled
        if self._share is not None:
            self._engine = Book(self._python_rules, self._share, meter, compiled)
        self.name, self.note = "compiled", note
