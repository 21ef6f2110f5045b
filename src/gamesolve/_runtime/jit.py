"""When a game is compiled, and what a failure means, for searches, tables and bots alike.

Under `engine="auto"`, a `Jit` goes through these phases. Python does the work in all but one.

    COLD --threshold--> COMPILING --> COMPILED --fault--> OUTGROWN --> COMPILING --> ...
                            |             |
                            +--failure----+--mismatch, or no memory--> BAILED_OUT

Under `engine="compiled"` it compiles at once, off the clock, and failures are raised.
This module imports the compiler only when it first compiles.
"""

import contextlib
import enum
import functools
import math
import sys
import weakref
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import attrs

from gamesolve._core.bases import adapter_hook
from gamesolve._core.interrupts import interrupts_deferred
from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._core.thread_stack import stack_addresses
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._runtime.future import Future, Worker
from gamesolve.errors import CompileError, GameSolveError

if TYPE_CHECKING:
    from gamesolve._runtime.program import Executable, Program
    from gamesolve._runtime.registry import Draft, Registry
    from gamesolve._runtime.specialisation import Specialisation

_Result = TypeVar("_Result")
_Translate = Callable[["Registry", Callable[[], None]], "Draft"]
"""Translates a program for a registry, and calls the second argument often meanwhile."""

_TURN_SECONDS = 0.1  # Of compiling, between two looks at the limits.
_LEAST_STACK = 2**16  # In bytes. LLVM overruns a smaller stack, and so may importing the compiler.
_POLL_SECONDS = 0.02
_SECONDS_TO_WAIT = 6.0  # What a time limit must leave for waiting on the compiler, on a slow machine too.
_KEPT_FUTURES = 2


class Phase(enum.StrEnum):
    """Where a `Jit` stands. Each value is what `Stats.engine_note` says there as a rule."""

    OFF = 'engine="python" was asked for'
    COLD = "the game has cost too little to compile"
    COMPILING = "the compiler had not finished"
    COMPILED = "the game had cost enough to compile"
    OUTGROWN = "the game has outgrown its compiled code"
    BAILED_OUT = "the game does not compile"


@attrs.define(eq=False)
class Target:
    """A feature that compiles, such as the search."""

    new_registry: Callable[[], "Registry"]
    """Imports the feature's kernel, and gives an empty registry for it."""
    threshold: float
    """The seconds that a game may cost in Python before `auto` starts to compile it."""
    is_pooled: bool = True
    """Whether many small jobs add up to the threshold, and may share one program for many settings."""


@attrs.define(eq=False)
class History:
    """What this process has spent on one class of game for one target, and what it has compiled."""

    target: Target
    game_class: type
    registry: "Registry | None" = None
    python_seconds: float = 0.0
    """The time in Python since the last attempt to compile. Each attempt is paid for, so retries never
    dominate.
    """
    failures: int = 0
    bailout: str | None = None
    """Why the last attempt failed."""
    pending: Callable[[], Future | None] = lambda: None
    """A weak reference to the compilation under way."""

    def loaded(self) -> "Registry":
        with interrupts_deferred():
            self.registry = self.registry or self.target.new_registry()
        return self.registry


history_of = functools.lru_cache(maxsize=256)(History)
_warned: "weakref.WeakKeyDictionary[type, set[str]]" = weakref.WeakKeyDictionary()
_kept: dict[History, Future] = {}
"""The few compilations that outlive their solvers and bots, for programs that make a new bot for each move.
Any other ends with its owners, since it holds a thread.
"""


class Jit:
    """Compiles one game for one solver, bot or table. `executable` is `None` while Python must run it."""

    def __init__(
        self, target: Target, rules: Rules, meter: Meter, wanted: EngineName, cache: object = None
    ) -> None:
        """`cache` is where the results are stored, which a failed spot check names."""
        self.executable: Executable | None = None
        self.bailout = _platform_bailout() if wanted == "auto" else None
        """What has put an end to compiling here."""
        self._history = history_of(target, (adapter_hook(rules.game, "adapted_class") or type)(rules.game))
        self.rules, self._meter, self._wanted, self._cache = rules, meter, wanted, cache
        self._starts: Sequence[Any] = ()
        self._future: Future | None = None
        self._fault: FaultError | None = None
        """What the next program has to get past."""
        self._faulty: Program | None = None
        """The last program to fault. Going back to it would throw away the proofs made in Python since."""
        self._was_ready, self._charged_at, self._advanced_at = False, 0.0, 0.0
        if not target.is_pooled:
            self._history.python_seconds = 0.0

    @property
    def phase(self) -> Phase:
        if self.executable is not None:
            return Phase.COMPILED
        if self._wanted == "python" or self.bailout:
            return Phase.OFF if self._wanted == "python" else Phase.BAILED_OUT
        return Phase.COMPILING if self._history.pending() else Phase.OUTGROWN if self._faulty else Phase.COLD

    @property
    def engine(self) -> Literal["python", "compiled"]:
        return "python" if self.executable is None and self._wanted != "compiled" else "compiled"

    @property
    def why_not(self) -> str | None:
        """What went wrong, if a failure keeps `auto` in Python."""
        return None if self.executable or self._wanted != "auto" else self.bailout or self._history.bailout

    @property
    def note(self) -> str:
        """Why this engine is in use."""
        if self._wanted != "auto":
            return f'engine="{self._wanted}" was asked for'
        if self.executable is not None and self._was_ready:
            return "the game was already compiled"
        return self.why_not or str(self.phase)

    @property
    def seconds_until_due(self) -> float:
        """How long Python may work before it calls `advance`."""
        history, fault = self._history, self._fault
        if self._wanted != "auto" or self.executable or self.bailout:
            return math.inf
        if (future := history.pending()) is not None:
            return self._advanced_at + _POLL_SECONDS - perf_counter() if future.is_waiting else 0
        # A program for just these settings was paid for already. A general one may have met a tiny game.
        if fault is not None and not fault.executable.is_general and not history.failures:
            return 0
        return history.target.threshold * 8.0 ** min(history.failures, 20) - history.python_seconds

    def begin(self, starts: Sequence[Any]) -> None:
        """Choose the engine for work from these states, or raise `MismatchError` if the last was wrong."""
        self._starts, self._charged_at, self._was_ready = starts, perf_counter(), True
        if self.executable is not None:
            self.executable.program.require_trust()
            if self.executable.holds() and self.executable.fits(starts[0]):
                return
            self.executable = None
        if self._wanted != "python" and not self.bailout:
            self._find()
        if self._wanted == "compiled" and self.executable is None:
            self.executable = self._compile_now(self._translator())

    def charge(self) -> None:
        """Count the time since the last charge towards the threshold, if Python has spent it."""
        if self.executable is None and self._wanted == "auto":
            before, self._charged_at = self._charged_at, perf_counter()
            self._history.python_seconds += self._charged_at - before

    def advance(self, seconds: float = _TURN_SECONDS) -> bool:
        """Compile for about this long, and tell whether there is now an executable."""
        history, self._was_ready = self._history, False
        self.charge()
        try:
            future = history.pending()
            if future is None and not self._find():  # Another solver may have done the work.
                translate = self._translator(self._fault, is_special=not history.target.is_pooled)
                future = Future(functools.partial(_compile_in_turns, history, translate))
                history.pending = weakref.ref(future)
            if future is not None:
                self._future = future
                _keep(history, future)
                if future.advance(min(seconds, self._meter.seconds_left)):
                    self._end_attempt(None)
                    self._find()
        except InterruptedError:  # By Ctrl-C or a fork, so the next attempt may well succeed.
            self._end_attempt(history.bailout)
            history.python_seconds = math.inf
        except Exception as error:
            # If it is the rules' own, met in replaying a fault, Python may never come to that position.
            self._bail_out(error if self._fault is None or isinstance(error, GameSolveError) else self._fault)
        self._advanced_at = self._charged_at = perf_counter()
        return self.executable is not None

    def recover(self, error: CompileError | MemoryError) -> None:
        """The executable can go no further. Get another, or go back to Python, or raise the cause."""
        self.executable, self._charged_at = None, perf_counter()
        error.__traceback__ = None  # Its frames hold the engine's memory.
        if not isinstance(error, FaultError):
            self._bail_out(error)
        elif self._wanted == "compiled":
            self.executable = self._compile_now(self._translator(error))
        else:
            self._fault, self._faulty = error, error.executable.program

    def check(self, state: Any) -> None:
        """Make a spot check, whether or not one is due, if the work is compiled."""
        if self.executable is not None:
            self.executable.check(state)

    def specialise(self) -> bool:
        """Compile again with the settings as constants, which pays in long work. Tell whether it did."""
        try:
            self.executable = self._compile_now(self._translator(is_special=True))
        except MismatchError:
            raise
        except CompileError:
            return False
        return True

    def wait(self, starts: Sequence[Any], specialisation: "Specialisation | None" = None) -> None:
        """Get an executable for just these settings now, or bail out, for work that cannot start again.

        It gets past the last fault, or has the given specialisation. `MismatchError` is left to the caller.
        """
        rules, self._starts = self.rules, starts
        if self._wanted == "python" or self.bailout:
            return
        if self.executable is None and self._fault is None:
            self._find()
        found = self.executable
        if self.bailout:
            raise MismatchError(self.bailout)
        if found and not found.is_general and specialisation in (None, found.program.specialisation):
            return
        try:
            self.executable = self._compile_now(
                self._translator(self._fault, is_special=True)
                if specialisation is None
                else lambda registry, pause: registry.pinned(rules, starts, specialisation, pause)
            )
            self._fault = None
        except MismatchError:
            raise
        except Exception as error:
            self._bail_out(error)

    def when_due(self, compile_now: Callable[[], _Result]) -> Callable[[], _Result | None]:
        """A function for Python to poll as it works, which gives the compiled result once the threshold is
        passed.
        """
        due = perf_counter() + self._history.target.threshold if self._wanted != "python" else math.inf

        def offer() -> _Result | None:
            nonlocal due
            if perf_counter() >= due:
                due = math.inf
                with contextlib.suppress(CompileError):
                    return self._wait_for(compile_now)
            return None

        return offer

    def _wait_for(self, compile_now: Callable[[], _Result]) -> _Result:
        """Compile in this thread. Under `auto`, raise `CompileError` if that might pass the time limit."""
        if reason := _platform_bailout():
            raise CompileError(reason)
        _require_stack()
        if self._wanted == "compiled":
            with self._meter.off_the_clock():
                return compile_now()
        if self._meter.seconds_left < _SECONDS_TO_WAIT:
            raise CompileError("time_limit leaves no room to compile")
        return compile_now()

    def _find(self) -> bool:
        """Take up a program that this process has, and tell whether that settles the matter."""
        registry = self._history.registry
        found = None if registry is None else registry.find(self.rules, self._starts)
        if found is None or found.program is self._faulty:
            return False
        if found.program.mismatch is not None:
            self._bail_out(MismatchError(found.program.mismatch))
        else:
            self.executable, self._fault, self._future = found, None, None
        return True

    def _translator(self, fault: FaultError | None = None, *, is_special: bool = False) -> _Translate:
        """The next program's translation. It must not refer to this object, which a future may outlive."""
        rules, starts = self.rules, self._starts
        if fault is not None:
            return lambda registry, pause: registry.revised(fault, starts, pause)
        if is_special:
            return lambda registry, pause: registry.special(rules, starts, pause)
        return lambda registry, pause: registry.translated(rules, starts, pause)

    def _compile_now(self, translate: _Translate) -> "Executable":
        def build() -> "Executable":
            registry = self._history.loaded()
            return registry.finish(translate(registry, lambda: None))

        return self._wait_for(build)

    def _end_attempt(self, bailout: str | None) -> None:
        history = self._history
        history.pending, history.python_seconds, history.bailout = (lambda: None), 0.0, bailout
        self._future = self._fault = None
        _kept.pop(history, None)

    def _bail_out(self, error: Exception) -> None:
        history, cache, self.executable = self._history, self._cache, None
        is_mismatch = isinstance(error, MismatchError)
        reason = str(error) if isinstance(error, CompileError) else f"the compiled engine failed ({error!r})"
        if is_mismatch and cache is not None:
            name = f"a {type(cache).__name__}" if isinstance(cache, dict) else brief(cache)
            reason += f". The cache, {name}, may already hold wrong entries: replace it"
        if self._wanted == "compiled":
            raise CompileError(reason) if is_mismatch else error from None
        self.bailout = reason
        self._end_attempt(reason)
        history.failures += 1
        _warn_once(history.game_class, reason, topic=reason if is_mismatch else "")


def _platform_bailout() -> str | None:
    """Why no game compiles on this platform, if so. A user can do nothing about it, so `auto` is silent."""
    return "Python on WebAssembly cannot run machine code" if sys.platform in ("emscripten", "wasi") else None


def _require_stack() -> None:
    """Raise `CompileError` if this thread's stack is too small to compile on."""
    if 0 < (size := len(stack_addresses())) < _LEAST_STACK:
        raise CompileError(
            f"this thread has a stack of {size >> 10} kB, and compiling needs {_LEAST_STACK >> 10} kB: "
            "raise threading.stack_size"
        )


def _compile_in_turns(history: History, translate: _Translate, worker: Worker) -> None:
    with worker.detached():
        _require_stack()
        registry = history.loaded()
    registry.finish_in_turns(translate(registry, worker.pause_if_due), worker)


def _keep(history: History, future: Future) -> None:
    """Put a compilation in `_kept`, in place of one that has cost under half as much, so that busy games
    never take turns to evict each other.
    """
    _kept[history] = future
    others = sorted(_kept.keys() - {history}, key=lambda each: each.python_seconds)
    if len(others) >= _KEPT_FUTURES:
        _kept.pop(others[0] if 2 * others[0].python_seconds < history.python_seconds else history, None)


def _warn_once(game_class: type, reason: str, *, topic: str) -> None:
    topics = _warned.setdefault(game_class, set())
    # An adapter's rules are another library's, and were not written to compile.
    if topic not in topics and not game_class.__module__.startswith("gamesolve.adapters"):
        import logging  # Slow to import, and seldom needed.

        topics.add(topic)
        message = "%s runs in Python, many times more slowly than compiled: %s"
        logging.getLogger("gamesolve").warning(message, game_class.__name__, reason)
