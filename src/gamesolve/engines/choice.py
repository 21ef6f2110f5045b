"""Chooses the engine for each query, and changes it in mid-query under `engine="auto"`."""

from collections import OrderedDict
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

import attrs

from gamesolve._identity import code_id, rules_id
from gamesolve._rules import Bounds, Rules
from gamesolve.caches import Cache
from gamesolve.caches._memory import Memory
from gamesolve.caches._protocol import Share
from gamesolve.engines import Engine
from gamesolve.engines.book import Book
from gamesolve.engines.compiled import engine_class
from gamesolve.engines.meter import Meter
from gamesolve.engines.python import PythonEngine
from gamesolve.errors import CompileError

if TYPE_CHECKING:
    from gamesolve.engines.compiled.engine import CompiledEngine

EngineName = Literal["auto", "python", "compiled"]

PATIENCE_SECONDS = 2.0
"""The search that a game may cost in Python before `auto` compiles it."""
_COMPILE_SECONDS = 8.0  # The room that a time limit must leave for compiling, on a slow machine too.
_GAMES_REMEMBERED = 256


@attrs.define
class _History:
    """What this process knows about one game."""

    python_seconds: float = 0.0
    programs: list[Any] = attrs.Factory(list)


_histories: OrderedDict[object, _History] = OrderedDict()


def _history_of(rules: Rules, state_type: type) -> _History:
    key = code_id(rules, state_type), type(rules.game), state_type
    history = _histories[key] = _histories.pop(key, _History())
    if len(_histories) > _GAMES_REMEMBERED:
        _histories.popitem(last=False)
    return history


class _HandOverError(Exception):
    """Unwinds the Python search once the compiled engine is ready."""


class EngineChoice:
    """An `Engine` that stands for whichever real one suits the query."""

    def __init__(
        self,
        rules: Rules,
        python_rules: Rules,
        meter: Meter,
        *,
        wanted: EngineName,
        cache: Cache | None,
        memory_bytes: float,
        threads: int,
    ) -> None:
        self._rules = rules
        self._python_rules = python_rules
        self._meter = meter
        self._wanted = wanted
        self._cache = cache
        self._memory_bytes = memory_bytes
        self._threads = threads
        self._memory: Memory[Bounds] = Memory(memory_bytes)
        self._state_type: type | None = None
        self._compiled: CompiledEngine | None = None
        self._failure: str | None = None
        self.share: Cache | None = None
        """This game's part of the user's cache."""
        self.name: Literal["python", "compiled"] = "python"
        self.note = ""

    def begin(self, state: Any) -> None:
        """Choose the engine for a query about `state`."""
        self._root = state
        self.bind(type(state))
        if self._wanted == "python":
            self._use_python('engine="python" was asked for')
        elif self._wanted == "compiled":
            self._use_compiled('engine="compiled" was asked for')
        elif self._rules.parts is not None:
            self._use_python("sums of parts are solved in Python")
        elif self._failure is not None:
            self._use_python(self._failure)
        elif not (self._history.programs and self._try_compiled(compile_anew=False)):
            self._use_python(f"the game has cost under {PATIENCE_SECONDS:g} s of search")
            self._meter.set_alarm(PATIENCE_SECONDS - self._history.python_seconds, self._hand_over)

    def bind(self, state_type: type) -> None:
        """Name the rules, which include the methods of the state's class."""
        if state_type is not self._state_type:
            if self._cache is not None:
                self.share = Share(self._cache, rules_id(self._rules, state_type))
            if self._wanted != "python":
                self._history = _history_of(self._rules, state_type)
            self._state_type, self._compiled = state_type, None

    def test(self, state: Any, threshold: int) -> int:
        while True:
            started = perf_counter()
            in_python = self.name == "python"
            try:
                return self._engine.test(state, threshold)
            except _HandOverError:
                pass
            except CompileError as error:
                if in_python:
                    raise
                if self._wanted == "compiled":
                    assert self._compiled is not None
                    self._compiled.raise_rules_error()
                    raise
                self._failure = str(error)
                self._use_python(self._failure)
            finally:
                if in_python and self._wanted == "auto":
                    self._history.python_seconds += perf_counter() - started

    def _hand_over(self) -> None:
        if self._meter.seconds_left < _COMPILE_SECONDS:
            self.note = "time_limit leaves no room to compile"
        elif self._try_compiled(compile_anew=True):
            raise _HandOverError

    def _try_compiled(self, *, compile_anew: bool) -> bool:
        note = "the game was already compiled"
        if compile_anew:
            note = f"the game had cost {PATIENCE_SECONDS:g} s of search"
        try:
            return self._use_compiled(note, compile_anew=compile_anew)
        except CompileError as error:
            self.note = str(error)
            return False

    def _use_python(self, note: str) -> None:
        self._compiled = None  # One engine at a time has the solver's memory.
        cache = self._memory if self.share is None else self.share
        self._engine: Engine = PythonEngine(self._python_rules, cache, self._meter)
        self.name, self.note = "python", note

    def _use_compiled(self, note: str, *, compile_anew: bool = True) -> bool:
        compiled = self._compiled
        if compiled is None:
            with self._meter.compiling():
                cls = engine_class()
            compiled = cls(
                self._rules, self._history.programs, self._meter, self._memory_bytes, self._threads
            )
        if not compiled.prepare(self._root, compile_anew=compile_anew):
            return False
        if self._compiled is None:
            self._compiled = compiled
            self._memory.clear()
        self._engine = self._compiled
        if self.share is not None:
            self._engine = Book(self._rules, self.share, self._meter, self._compiled)
        self.name, self.note = "compiled", note
        return True
