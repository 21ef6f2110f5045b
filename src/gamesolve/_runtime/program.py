"""One game's rules, compiled together with a kernel."""

import ctypes
import functools
import math
from collections.abc import Callable, Hashable, Sequence
from time import perf_counter
from typing import Any

import attrs

from gamesolve._compiler import MISFIT, Linkage, NativeCode, translate
from gamesolve._core.freezing import is_hashable
from gamesolve._core.mutation import Monitor
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._packing.layouts import MisfitError, from_bytes, is_mutable, to_bytes
from gamesolve._packing.mutables import is_mutable_part, walk
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.kernel.watching import watched
from gamesolve._runtime.specialisation import Specialisation, place_of
from gamesolve._runtime.spot_checks import Budget, Expansion, difference

_REMEMBERED_CHECKS = 4096


@attrs.frozen
class Kernel:
    """An algorithm that is compiled together with a game's rules."""

    entry: Callable[[Plan, int], int]
    """Carries out the command at an address, and gives a status of 0 or more."""
    expand: Callable[["Executable", bytes], list[Expansion]]
    """Has the code expand a packed state for a spot check. It gives nothing if the code stops there."""
    prepare: Callable[[Rules], object] = lambda rules: None
    """Compiles the routines that the kernel's driver needs beside it."""


class Program:
    """A translation, which serves any rules for which all that the translator read still holds."""

    code: NativeCode
    """The machine code, which the registry adds."""

    def __init__(
        self,
        kernel: Kernel,
        rules: Rules,
        specialisation: Specialisation,
        others: Sequence[Rules],
        check_time: Callable[[], None],
    ) -> None:
        """The settings in which `others` differ from `rules` are left out of the code."""
        self.kernel, self.specialisation, self.others = kernel, specialisation, others
        self.plan = specialisation.plan(rules)
        widths = dict(specialisation.widths)
        self.is_mutable = is_mutable(self.plan.state) or self.plan.form.contents is not None
        entry = watched(kernel.entry, self.plan) if self.is_mutable else (kernel.entry, self.plan)
        self.translation = translate(*entry, root=rules, others=others, widths=widths, check_time=check_time)
        self.is_general = self.translation.has_settings
        """Whether it reads some of the game's settings as data, which is slower than constants."""
        self.checks = Budget()
        self.mismatch: str | None = None
        """How a spot check found the code to differ from Python."""
        self._last: Executable | None = None

    def pack(self, state: Any) -> bytes | None:
        """The state as a kernel holds it, or `None` if the layout has no room for it."""
        try:
            packed = to_bytes(self.plan.state, inner := self.plan.form.unwrap(state))
        except MisfitError:
            return None
        return None if self.is_mutable and any(first for _, _, first in walk(inner, "state")) else packed

    def unpack(self, data: bytes) -> Any:
        return self.plan.form.wrap(from_bytes(self.plan.state, data))

    def state_at(self, address: int) -> Any:
        return self.unpack(ctypes.string_at(address, 8 * self.plan.state_words))

    def key_at(self, address: int) -> Any:
        return self.plan.key_of(int.from_bytes(ctypes.string_at(address, 8 * self.plan.key_words), "little"))

    def require_trust(self) -> None:
        if self.mismatch is not None:
            raise MismatchError(self.mismatch)

    def bind(self, rules: Rules) -> "Executable | None":
        last = self._last
        if last is None or last.rules.game is not rules.game or last.rules != rules or not last.holds():
            binding = self.translation.bind(rules)
            if binding is None:
                return None
            last = self._last = Executable(self, rules, binding)
        return last


class Executable:
    """A program, with the settings of one game object."""

    def __init__(self, program: Program, rules: Rules, binding: Linkage) -> None:
        self.program, self.rules, self.is_general = program, rules, program.is_general
        self.holds = binding.guards.hold
        self._binding = binding
        self._start: tuple[Any, bytes | None] = None, None
        self._checked: set[bytes] = set()

    def call(self, address: int) -> int:
        """Run the kernel, without the GIL. A negative status is a fault."""
        return int(self.program.code.call(address, self._binding.address))

    def fits(self, start: Any) -> bool:
        """Whether the layout has room for a state that work starts from, which `packed` then has at hand."""
        self._start = start, (packed := self.pack(start))
        return packed is not None

    def pack(self, state: Any) -> bytes | None:
        """As `Program.pack`, but `None` too if a copy of the state could be told from it."""
        packed, key, constants = self.program.pack(state), self.rules.default_key, self._binding.constants
        if packed is None or not self.program.is_mutable:
            return packed
        parts = walk(self.program.plan.form.unwrap(state), "state") if constants else ()
        is_aliased = any(id(part) in constants and is_mutable_part(part) for _, part, _ in parts)
        return (
            None
            if is_aliased or (key and (key.by_identity(state) or is_hashable(state) != key.has_dict_order))
            else packed
        )

    def packed(self, state: Any) -> bytes:
        start, packed = self._start
        if packed is None or state is not start:
            packed = self.pack(state)
        if packed is None and self.program.pack(state) is not None:
            message = "the state holds a list, set, dict or object that the rules also reach from outside it"
            raise self.refusal(f"{message}; store a copy", state, None)
        if packed is None:
            raise self.refusal("the states keep changing their form", state, MISFIT)
        return packed

    def check(self, state: Any, seconds: float = math.inf) -> None:
        """Make a spot check: raise `MismatchError` if the code and Python differ on this state."""
        program, started = self.program, perf_counter()
        packed = self.pack(state)
        if packed is not None and packed not in self._checked:
            for expansion in program.kernel.expand(self, packed):
                if (
                    found := difference(self.rules, state, expansion, started + seconds, self._identify)
                ) is not None:
                    program.mismatch = (
                        f"compiled code differs from Python in the state {brief(state)}: {found}. Unless the "
                        "rules depend on the order of a set or on something that changes, that is a fault in "
                        'gamesolve; engine="python" avoids it'
                    )
            if self.rules.default_key and 4 * (perf_counter() - started) < seconds:
                Monitor(self.rules).check_dict_order(state)  # Python sees no other states of this search.
            if len(self._checked) >= _REMEMBERED_CHECKS:
                self._checked.clear()
            if perf_counter() < started + seconds:
                self._checked.add(packed)
        program.checks.spend(perf_counter() - started)
        program.require_trust()

    def _identify(self, state: Any) -> Hashable:
        """A hashable value that is the same for a state and for compiled code's copy of it."""
        if not self.program.is_mutable:
            return state  # type: ignore[no-any-return]
        return self.rules.key_of(state) if self.program.plan.form.contents else self.program.pack(state)

    def fault(self, status: int, state: Any) -> FaultError:
        """The error for a negative status, met in working on this state."""
        place, message, cause = self.program.translation.faults[-1 - status]
        return FaultError(f"{place}: {message}. {ADVICE}", self, state, cause)

    def refusal(self, message: str, state: Any, cause: Hashable) -> FaultError:
        """The error for what a driver finds that the code cannot hold."""
        return FaultError(f"{place_of(self.rules.play)}: {message}. {ADVICE}", self, state, cause)


class Routine:
    """A kernel that calls no rules."""

    def __init__(self, kernel: Callable[[Any, int], int], constant: object) -> None:
        self._translation = translate(kernel, constant)
        self._binding: Any = self._translation.bind(None)
        self._code = NativeCode(self._translation.text)

    def call(self, address: int) -> int:
        return int(self._code.call(address, self._binding.address))


routine_for = functools.lru_cache(maxsize=32)(Routine)
