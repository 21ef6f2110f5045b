"""Chooses a bot's engine, and changes it in mid-move under `engine="auto"`."""

from time import perf_counter
from typing import TYPE_CHECKING, Any

from gamesolve._bot.compiling import Drafter, play_history_of
from gamesolve._bot.player import SearchPlayer
from gamesolve._bot.python_player import PythonPlayer
from gamesolve._bot.rules import PlayRules
from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.slowness import note_of
from gamesolve.errors import CompileError, GameSolveError

if TYPE_CHECKING:
    from gamesolve._runtime.program import Executable, FaultError

_TRANSLATING_SHARE = 0.8
_SLICE_SECONDS = 0.02
_LEAST_STACK_BYTES, _MOST_STACK_BYTES = 2**18, 2**28


class Engines:
    """`player` is the one in use. Only one at a time has the bot's memory."""

    def __init__(
        self, rules: PlayRules, meter: Meter, wanted: EngineName, memory_bytes: float, threads: int
    ) -> None:
        self._rules, self._meter, self._wanted, self._threads = rules, meter, wanted, threads
        stack_bytes = max(_LEAST_STACK_BYTES, min(memory_bytes / 8 / (threads + 2), _MOST_STACK_BYTES))
        self._sizes = memory_bytes * 7 / 8, stack_bytes
        self._history = play_history_of(type(rules.game))
        self._executable: Executable | None = None
        self._fault: FaultError | None = None
        self._obstacle: str | None = None
        """What has put an end to compiling for this bot."""
        self.player: SearchPlayer = self._python()
        self.note = 'engine="python" was asked for'
        if wanted == "auto" and rules.has_sum_rule:
            self._obstacle = "only the Python engine applies parts and nim_value inside a search"

    def begin(self, state: Any, *, may_change: bool) -> None:
        """Choose the engine for a move. Unless it `may_change`, a Python one keeps its proofs."""
        self._state, self._translating, self._looked_at = state, 0.0, perf_counter()
        self._may_compile = False
        if self._wanted == "compiled":
            self.note = 'engine="compiled" was asked for'
            self._use(self._find() or self._finish(self._draft))
        elif self._wanted == "auto":
            if self._obstacle is None and (may_change or self._executable is not None):
                self._try(self._find(), "the game was already compiled")
                self._may_compile = self._executable is None and self._obstacle is None
            if self._executable is None:
                self.note = (
                    self._obstacle or self._history.obstacle or "the game has cost too little to compile"
                )

    def has_changed(self) -> bool:
        """Give the compiler its turn, and take up its program once that is ready."""
        if not self._may_compile:
            return False
        history, meter, started = self._history, self._meter, perf_counter()
        history.python_seconds += started - self._looked_at
        self._looked_at = started
        if not (history.is_due or history.draft or history.drafting):
            return False
        # The compiler's pauses are uneven, so it keeps to the first half of the time.
        is_its_turn = self._translating <= _TRANSLATING_SHARE * meter.seconds
        spare = min(_SLICE_SECONDS * is_its_turn, (meter.seconds_left - meter.seconds) / 2)
        self.note = "the compiler had not finished"
        try:
            is_idle = not (history.draft or history.drafting)  # Another bot may have done the work.
            if (is_idle and self._find()) or history.advance(self._draft, spare):
                self._fault = None
                self._try(self._find(), "the game had cost enough to compile")
                self._may_compile = self._executable is None and self._obstacle is None
        except InterruptedError:  # By Ctrl-C or a fork, so the next attempt may well succeed.
            history.draft = history.drafting = None
        except Exception as error:  # If it is the rules' own, Python may never come to that position.
            self._give_up(error if self._fault is None or isinstance(error, GameSolveError) else self._fault)
        self._translating += perf_counter() - started
        return self._executable is not None

    def recover(self, fault: "FaultError") -> None:
        self._fault = fault.with_traceback(None)
        if self._wanted == "compiled":
            try:
                self._use(self._finish(self._draft))
            finally:
                self._fault = None
        else:
            self._use(None)
            self._may_compile, self.note = True, "the compiler had not finished"

    @property
    def _draft(self) -> Drafter:
        fault, rules, states = self._fault, self._rules, [self._state]
        if fault is not None:
            return lambda registry, check_time: registry.revise(fault, check_time)
        return lambda registry, check_time: registry.draft(rules, states, check_time)

    def _find(self) -> "Executable | None":
        if self._executable is not None and self._executable.holds():
            return self._executable
        registry = self._history.registry
        return None if registry is None or self._fault else registry.find(self._rules, [self._state])

    def _finish(self, drafter: Drafter) -> "Executable":
        with self._meter.off_the_clock():
            return drafter(self._history.programs(), lambda: None).finish()

    def _try(self, executable: "Executable | None", note: str) -> None:
        try:
            self._use(executable)
            self.note = note if executable is not None else self.note
        except MemoryError as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self.note = self._obstacle = note_of(error)
        self._history.note_refusal(self._obstacle)
        self._may_compile, self._fault = False, None

    def _use(self, executable: "Executable | None") -> None:
        if executable is None:
            self.player = self.player if self._executable is None else self._python()
        elif executable is not self._executable:
            from gamesolve._bot.compiled_player import CompiledPlayer

            self.player = CompiledPlayer(executable, self._meter, *self._sizes, self._threads)
        self._executable = executable

    def _python(self) -> PythonPlayer:
        return PythonPlayer(self._rules.paced_by(self._meter), self._meter, *self._sizes)


def is_fault(error: CompileError) -> bool:
    """Whether compiled code stopped, rather than the rules raising the error themselves."""
    return hasattr(error, "executable")
