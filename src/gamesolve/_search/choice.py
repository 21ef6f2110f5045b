"""Chooses the engine for each query, and changes it in mid-query under `engine="auto"`.

`auto` searches in Python until the game has cost enough. It then translates the rules, and searches on while
another process generates their code. After any failure of the compiler, the search goes on in Python.
"""

import functools
import math
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

from gamesolve._core.cache import Cache
from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds
from gamesolve._core.slowness import note_of
from gamesolve._search.book import Book
from gamesolve._search.engine import Engine, Searcher
from gamesolve._search.history import history_of
from gamesolve._search.memo import Memo
from gamesolve._search.minimax import is_won_or_lost
from gamesolve._search.portfolio import Portfolio
from gamesolve._search.python import PythonEngine
from gamesolve._search.resumable import Resumable
from gamesolve.errors import CompileError, GameSolveError, LimitError

if TYPE_CHECKING:
    from gamesolve._runtime.program import Executable, FaultError, Program
    from gamesolve._runtime.registry import Draft, Registry
    from gamesolve._search.compiled import CompiledEngine

_PYTHON_NODE_BYTES, _COMPILED_NODE_BYTES = 100, 16  # Less than an entry takes.
_POLL_SECONDS = 0.02
_SLICE_SECONDS = 0.1  # Of translating, between two looks at the limits and reports of progress.
_SECONDS_ON_SETTINGS = 3.0  # After this long on a program that serves many settings, one gets its own.
_OUTGROWN = "the game has outgrown its compiled code"


class _SwitchError(Exception):
    """Unwinds the search, since another engine is ready or due."""


def _switch() -> None:
    raise _SwitchError


def _revised(programs: "Registry", fault: "FaultError", pause: Callable[[], None]) -> "Draft":
    try:
        return programs.revise(fault, pause)
    except Exception as error:  # If it is the rules' own, Python may never come to that position.
        raise CompileError(note_of(error if isinstance(error, GameSolveError) else fault)) from None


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
        self._history = history_of(type(rules.game))
        self._memo: Memo[Bounds] = Memo(memory_bytes)
        self._python: Engine | None = None
        self._compiled: CompiledEngine | None = None
        self._native: Any = None
        """The compiled engine, behind its `Portfolio`."""
        self._share: Cache | None = None
        self._compiled_seconds = 0.0
        self._obstacle: str | None = None
        """What has put an end to compiling for this solver."""
        self._fault: FaultError | None = None
        """What the next draft has to get past."""
        self._faulty: Program | None = None
        """The last program to fault. Going back to it would throw away the proofs made in Python since."""
        self.name: Literal["python", "compiled"] = "python"
        self.note = ""

    def begin(self, state: Any, share: Cache | None) -> None:
        """Choose the engine for a query about `state`. `share` is the game's part of the user's cache."""
        if share is not self._share:
            self._share, self._python = share, None
        self._root, self._may_compile = state, False
        if self._wanted == "python":
            self._use_python('engine="python" was asked for')
        elif self._wanted == "compiled":
            self.name, self.note = "compiled", 'engine="compiled" was asked for'
            self._use_compiled(self._find() or self._finish(self._drafter()), self.note)
        elif self._rules.has_sum_rule:
            self._use_python("only the Python engine applies parts and nim_value inside a search")
        elif self._obstacle is not None:
            self._use_python(self._obstacle)
        elif not self._try_compiled("the game was already compiled"):
            reason = _OUTGROWN if self._faulty else "the game has cost too little to compile"
            self._use_python(self._obstacle or self._history.obstacle or reason)
            self._may_compile = self._obstacle is None

    def explain(self, error: LimitError) -> None:
        """Tell what kept the search in Python."""
        obstacle = self._obstacle or self._history.obstacle
        if self._wanted == "auto" and self.name == "python" and obstacle:
            error.args = (f"{error}; the search ran in Python: {obstacle}",)

    def test(self, state: Any, threshold: int) -> int:
        while True:
            try:
                return (self._test_compiled if self.name == "compiled" else self._test_in_python)(
                    state, threshold
                )
            except _SwitchError:
                continue

    def _pruning(self, searcher: Searcher, node_bytes: int) -> Engine:
        if is_won_or_lost(self._rules):
            return searcher
        return Portfolio(searcher, self._rules, self._meter, self._memory_bytes / node_bytes)

    # In Python

    def _test_in_python(self, state: Any, threshold: int) -> int:
        if not self._may_compile:
            return self._engine.test(state, threshold)
        started, history = perf_counter(), self._history
        is_due = history.draft or history.drafting or self._is_worth_revising()
        self._meter.set_alarm(0 if is_due else history.patience_left, self._advance_compiling)
        try:
            return self._engine.test(state, threshold)
        finally:
            self._meter.set_alarm(math.inf, None)
            history.python_seconds += perf_counter() - started

    def _is_worth_revising(self) -> bool:
        """A program for just these settings has earned a revision. One for many may have met a tiny game."""
        return (
            self._fault is not None
            and not self._fault.executable.program.translation.has_settings
            and not self._history.refusals
        )

    def _drafter(self) -> "Callable[[Callable[[], None]], Draft]":
        programs, fault, self._fault = self._history.programs(), self._fault, None
        if fault is None:
            return functools.partial(programs.draft, self._rules, [self._root])
        return functools.partial(_revised, programs, fault)

    def _advance_compiling(self) -> None:
        """It is called from inside the search, which loses nothing unless the code is ready."""
        history, meter = self._history, self._meter
        try:
            if history.draft is None:
                history.drafting = history.drafting or Resumable(self._drafter())
                history.draft = history.drafting.advance(min(_SLICE_SECONDS, meter.seconds_left))
                if history.draft is not None:
                    history.drafting = None
            if history.draft is None or not history.draft.is_finished():
                self.note = "the compiler had not finished"
                meter.set_alarm(_POLL_SECONDS if history.draft else 0, self._advance_compiling)
                return
            history.python_seconds, history.draft, history.obstacle = 0.0, None, None
        except InterruptedError:  # By Ctrl-C or a fork, so the next attempt may well succeed.
            history.draft = history.drafting = None
        except (CompileError, ImportError, MemoryError, OSError, RuntimeError) as error:
            self._give_up(error)
        self._try_compiled("the game had cost enough to compile")
        _switch()

    def _give_up(self, error: Exception) -> None:
        self._obstacle = note_of(error)
        self._history.note_refusal(self._obstacle)
        self._use_python(self._obstacle)
        self._may_compile = False

    def _use_python(self, note: str) -> None:
        self._compiled = self._native = None  # One engine at a time has the solver's memory.
        if self._python is None:
            cache = self._memo if self._share is None else self._share
            self._python = self._pruning(
                PythonEngine(self._python_rules, cache, self._meter), _PYTHON_NODE_BYTES
            )
        self._engine = self._python
        self.name, self.note = "python", note

    # Compiled

    def _find(self) -> "Executable | None":
        if self._compiled is not None and self._compiled.accepts(self._root):
            return self._compiled.executable
        registry = self._history.registry
        found = None if registry is None else registry.find(self._rules, [self._root])
        return None if found is None or found.program is self._faulty else found

    def _finish(self, draft: "Callable[[Callable[[], None]], Draft]") -> "Executable":
        with self._meter.off_the_clock():
            return draft(lambda: None).finish()

    def _try_compiled(self, note: str) -> bool:
        try:
            executable = None if self._obstacle else self._find()
            if executable is not None:
                self._use_compiled(executable, note)
        except MemoryError as error:
            self._give_up(error)
            return False
        return executable is not None

    def _use_compiled(self, executable: "Executable", note: str) -> None:
        if self._compiled is None or self._compiled.executable is not executable:
            from gamesolve._search.compiled import CompiledEngine

            self._compiled = self._native = None
            self._compiled = CompiledEngine(executable, self._meter, self._memory_bytes, self._threads)
            self._native = self._pruning(self._compiled, _COMPILED_NODE_BYTES)
            self._compiled_seconds, self._python, self._fault = 0.0, None, None
            self._memo.clear()
        self._engine = self._native
        if self._share is not None:
            self._engine = Book(self._python_rules, self._share, self._meter, self._native)
        self.name, self.note = "compiled", note

    def _test_compiled(self, state: Any, threshold: int) -> int:
        assert self._compiled is not None
        if self._rules.has_sum_rule:  # The compiled engine would not apply it.
            lower, upper = self._python_rules.bounds_of(state)
            if lower is not None and lower == upper:
                return lower
        started = perf_counter()
        if self._compiled.executable.program.translation.has_settings:
            self._meter.set_alarm(_SECONDS_ON_SETTINGS - self._compiled_seconds, self._specialise)
        try:
            return self._engine.test(state, threshold)
        except CompileError as error:
            if not hasattr(error, "executable"):  # The rules' own.
                raise
            fault: FaultError = error  # type: ignore[assignment]
        except MemoryError as error:
            if self._wanted == "compiled":
                raise
            self._give_up(error)
            raise _SwitchError from None
        finally:
            self._meter.set_alarm(math.inf, None)
            self._compiled_seconds += perf_counter() - started
        self._recover(fault)
        raise _SwitchError

    def _recover(self, fault: "FaultError") -> None:
        if self._wanted == "compiled":
            revise = functools.partial(self._history.programs().revise, fault)
            self._use_compiled(self._finish(revise), self.note)
            return
        self._fault = fault.with_traceback(None)  # Its frames hold the table.
        self._faulty, self._may_compile = fault.executable.program, True
        self._use_python(self._history.obstacle or _OUTGROWN)

    def _specialise(self) -> None:
        """Compile again with the settings as constants, which repays the wait in a search this long."""
        self._compiled_seconds = -math.inf
        if self._wanted == "compiled" or self._meter.seconds_left > 4 * _SECONDS_ON_SETTINGS:
            registry = self._history.programs()
            try:
                executable = self._finish(
                    lambda check: registry.draft_special(self._rules, [self._root], check)
                )
            except CompileError:
                return
            self._use_compiled(executable, self.note)
            _switch()
