"""Gives a bot the engine that the JIT has ready, and lends the compiler a part of each move."""

from time import perf_counter
from typing import TYPE_CHECKING, Any

from gamesolve._bot.player import SearchPlayer
from gamesolve._bot.python_player import PythonPlayer
from gamesolve._bot.rules import PlayRules
from gamesolve._core.meter import Meter
from gamesolve._runtime.jit import Jit, Target

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Registry

_COMPILING_SHARE = 0.8
_TURN_SECONDS = 0.02
_LEAST_STACK_BYTES, _MOST_STACK_BYTES = 2**18, 2**28


def _new_registry() -> "Registry":
    from gamesolve._bot.compiled_player import KERNEL
    from gamesolve._runtime.registry import Registry

    return Registry(KERNEL)


PLAY = Target(_new_registry, threshold=0.15)


class Engines:
    """The engines of one bot. Only one at a time has its memory."""

    def __init__(self, jit: Jit, rules: PlayRules, meter: Meter, memory_bytes: float, threads: int) -> None:
        self.jit, self._rules, self._meter, self._threads = jit, rules, meter, threads
        stack_bytes = max(_LEAST_STACK_BYTES, min(memory_bytes / 8 / (threads + 2), _MOST_STACK_BYTES))
        self._sizes = memory_bytes * 7 / 8, stack_bytes
        if jit.engine == "python" and rules.has_sum_rule:
            jit.bailout = "only the Python engine applies parts and nim_value inside a bot's search"
        self.forget()

    def forget(self) -> None:
        """Let go of the engine, with its memory and all that it has learnt."""
        self._player: Any = None

    def begin(self, state: Any, *, may_change: bool) -> None:
        """Get ready for a move. Unless the engine `may_change`, a Python one keeps its proofs."""
        self._compiling_seconds = 0.0
        self._may_compile = may_change or self.jit.engine == "compiled"
        if self._may_compile:
            self.jit.begin([state])

    def player(self) -> SearchPlayer:
        executable = self.jit.executable
        if self._player is None or self._player.executable is not executable:
            self.forget()
            if executable is None:
                self._player = PythonPlayer(self._rules.paced_by(self._meter), self._meter, *self._sizes)
            else:
                from gamesolve._bot.compiled_player import CompiledPlayer

                self._player = CompiledPlayer(executable, self._meter, *self._sizes, self._threads)
        return self._player  # type: ignore[no-any-return]

    def advance_compiling(self) -> bool:
        """Give the compiler a turn if one is due, and tell whether its code has just become ready."""
        jit, meter, started = self.jit, self._meter, perf_counter()
        if not self._may_compile or jit.executable is not None:
            return False
        jit.charge()
        # The compiler's pauses are uneven, so it keeps to the first half of the time.
        seconds = min(_TURN_SECONDS, (meter.seconds_left - meter.seconds) / 2)
        is_over_share = self._compiling_seconds > _COMPILING_SHARE * meter.seconds
        if seconds <= 0 or is_over_share or jit.seconds_until_due > 0:
            return False
        is_ready = jit.advance(seconds)
        self._compiling_seconds += perf_counter() - started
        return is_ready
