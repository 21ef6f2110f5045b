"""One game's rules, compiled together with a kernel."""

import ctypes
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from gamesolve._compiler import Linkage, NativeCode, translate
from gamesolve._core.rules import Rules
from gamesolve._packing.layouts import MisfitError, from_bytes, to_bytes
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.kernel.plan import Kernel
from gamesolve._runtime.specialisation import Specialisation, place_of
from gamesolve.errors import CompileError


class Program:
    """It serves any rules for which all that the translator read still holds. Its `code` may come later."""

    code: NativeCode

    def __init__(
        self,
        kernel: Kernel,
        rules: Rules,
        specialisation: Specialisation,
        others: Sequence[Rules],
        check_time: Callable[[], None],
    ) -> None:
        """The settings in which `others` differ from `rules` are left out of the code."""
        self.specialisation = specialisation
        self.others = others
        self.plan = specialisation.plan(rules)
        self.translation = translate(
            kernel,
            self.plan,
            root=rules,
            others=others,
            widths=dict(specialisation.widths),
            check_time=check_time,
        )
        self._last: Executable | None = None

    def pack(self, state: Any) -> bytes | None:
        """The state as a kernel holds it, or `None` if the layout has no room for it."""
        try:
            return to_bytes(self.plan.state, state)
        except MisfitError:
            return None

    def unpack(self, data: bytes) -> Any:
        return from_bytes(self.plan.state, data)

    def state_at(self, address: int) -> Any:
        return self.unpack(ctypes.string_at(address, 8 * self.plan.state_words))

    def bind(self, rules: Rules) -> "Executable | None":
        last = self._last
        if last is None or last.rules.game is not rules.game or last.rules != rules or not last.holds():
            binding = self.translation.bind(rules)
            if binding is None:
                return None
            last = self._last = Executable(self, rules, binding)
        return last


class Routine:
    """A kernel that calls no rules."""

    def __init__(self, kernel: Kernel, constant: object) -> None:
        self._translation = translate(kernel, constant)
        self._binding: Any = self._translation.bind(None)
        self._code = NativeCode(self._translation.text)

    def call(self, address: int) -> int:
        return int(self._code.call(address, self._binding.address))


routine_for = functools.lru_cache(maxsize=32)(Routine)


class Executable:
    """A program, with the settings of one game object."""

    def __init__(self, program: Program, rules: Rules, binding: Linkage) -> None:
        self.program = program
        self.rules = rules
        self.holds = binding.guards.hold
        self._binding = binding

    def call(self, address: int) -> int:
        """Run the kernel, without the GIL. A negative status is a fault."""
        return int(self.program.code.call(address, self._binding.address))

    def fault(self, status: int, state: Any) -> "FaultError":
        """The error for a negative status, met in working on this state."""
        place, message, cause = self.program.translation.faults[-1 - status]
        return FaultError(f"{place}: {message}. {ADVICE}", self, state, cause)

    def refusal(self, message: str, state: Any, cause: str | None) -> "FaultError":
        """The error for what a driver finds that the code cannot hold."""
        return FaultError(f"{place_of(self.rules.play)}: {message}. {ADVICE}", self, state, cause)


class FaultError(CompileError):
    """Compiled code stopped at a state. With a `cause`, a revised program may get further."""

    def __init__(self, message: str, executable: Executable, state: Any, cause: Hashable) -> None:
        super().__init__(message)
        self.executable = executable
        self.state = state
        self.cause = cause

    def replay(self) -> list[Any]:
        """Run the rules there in Python, so that an exception of their own shows. It gives the states met."""
        rules, state = self.executable.rules, self.state
        moves = rules.ordered_moves(state)
        if not moves:
            rules.score_of(state)
        states = [state, *(rules.step(state, move)[0] for move in moves)]
        for each in states:
            rules.bounds_of(each)
            rules.checked_key(each)
        return states
