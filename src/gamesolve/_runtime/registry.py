"""The programs that this process has compiled for one class of game, and the making of more."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from gamesolve._compiler import MISFIT, Compilation, NativeCode, require_llvm
from gamesolve._core.rules import Rules
from gamesolve._packing.fitting import UnstorableError
from gamesolve._runtime.bailouts import ADVICE, with_all_bailouts
from gamesolve._runtime.kernel.plan import Kernel
from gamesolve._runtime.program import Executable, FaultError, Program
from gamesolve._runtime.specialisation import Specialisation
from gamesolve.errors import CompileError

_MOST_PROGRAMS = 16
_BEFORE_GENERAL = 2  # After programs for this many settings, the next takes its settings as data.


@functools.lru_cache(maxsize=256)
def registry_for(kernel: Kernel, game_class: type) -> "Registry":
    return Registry(kernel)


class Draft:
    """A translated program that has no machine code yet."""

    def __init__(self, program: Program, register: Callable[[], None]) -> None:
        self._program = program
        self._register = register
        self._compilation: Compilation | None = None

    def finish(self) -> Executable:
        """Generate the code here and now."""
        self._complete(NativeCode(self._program.translation.text))
        executable = self._program.bind(self._program.plan.rules)
        if executable is None:
            raise CompileError(f"the rules change as they are compiled. {ADVICE}")
        return executable

    def is_finished(self) -> bool:
        """Have another process generate the code. Once it has, the registry finds the program."""
        self._compilation = self._compilation or Compilation(self._program.translation.text)
        code = self._compilation.result()
        if code is not None:
            self._complete(code)
        return code is not None

    def _complete(self, code: NativeCode) -> None:
        self._program.code = code
        self._register()


class Registry:
    """`check_time` is called now and then while a program is drafted, and what it raises passes through."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._programs: tuple[Program, ...] = ()
        """The newest first. Threads share it, so it is replaced and never changed."""

    def find(self, rules: Rules, states: Sequence[Any]) -> Executable | None:
        """A program for these rules whose layout holds these states. One for just these settings is best."""
        for program in sorted(self._programs, key=lambda program: program.translation.has_settings):
            if all(program.pack(state) is not None for state in states) and (
                executable := program.bind(rules)
            ):
                return executable
        return None

    def draft(self, rules: Rules, states: Sequence[Any], check_time: Callable[[], None]) -> Draft:
        """A program where `find` has none."""
        require_llvm()
        old = next((program for program in self._programs if program.bind(rules)), None)
        with contextlib.suppress(CompileError, UnstorableError):
            if old is not None and (specialisation := old.specialisation.grown(rules, MISFIT, states)):
                return self._draft(
                    rules, specialisation, check_time, old=old, is_general=old.translation.has_settings
                )
            if old is None and len(self._programs) >= _BEFORE_GENERAL:
                specialisation = functools.reduce(
                    Specialisation.joined, [program.specialisation for program in self._programs]
                )
                return self._draft(
                    rules, specialisation.including(rules, states), check_time, is_general=True
                )
        return self.draft_special(rules, states, check_time)

    def draft_special(self, rules: Rules, states: Sequence[Any], check_time: Callable[[], None]) -> Draft:
        """A program for just these rules and states, which is the quickest."""
        try:
            specialisation = Specialisation().including(rules, states)
        except CompileError as error:
            raise CompileError(f"{error}. {ADVICE}") from None
        try:
            return self._draft(rules, specialisation, check_time)
        except CompileError as error:
            raise with_all_bailouts(
                error, specialisation.plan(rules), states[0], check_time
            ) from error.__cause__

    def revise(self, fault: FaultError, check_time: Callable[[], None]) -> Draft:
        """A program that gets past a fault. If the rules raise an exception there, it passes through."""
        old, rules, states = fault.executable.program, fault.executable.rules, fault.replay()
        try:
            specialisation = old.specialisation.grown(rules, fault.cause, states)
            if specialisation is not None:
                return self._draft(
                    rules, specialisation, check_time, old=old, is_general=old.translation.has_settings
                )
        except CompileError as error:
            if not old.translation.has_settings:
                raise CompileError(f"{error}. {ADVICE}") from None
        if old.translation.has_settings:  # As a constant, a setting may need less of the compiler.
            return self.draft_special(rules, states, check_time)
        raise CompileError(str(fault))

    def _draft(
        self,
        rules: Rules,
        specialisation: Specialisation,
        check_time: Callable[[], None],
        *,
        old: Program | None = None,
        is_general: bool = False,
    ) -> Draft:
        others = (
            [old.plan.rules, *old.others[:4]] if old else [each.plan.rules for each in self._programs[:4]]
        )
        program = Program(self._kernel, rules, specialisation, others * is_general, check_time)

        def register() -> None:
            kept = (each for each in self._programs if each is not old and each is not program)
            self._programs = (program, *kept)[:_MOST_PROGRAMS]

        return Draft(program, register)
