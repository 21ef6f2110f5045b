"""The programs that this process has compiled for one class of game, and the making of more."""

import contextlib
import functools
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gamesolve._compiler import MISFIT, Compilation, NativeCode, require_llvm
from gamesolve._core.rules import Rules
from gamesolve._core.sampling import sample_states
from gamesolve._packing.fitting import UnstorableError
from gamesolve._runtime.bailouts import ADVICE, with_all_bailouts
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._runtime.future import Worker
from gamesolve._runtime.program import Executable, Kernel, Program
from gamesolve._runtime.specialisation import Specialisation, private_copies
from gamesolve.errors import CompileError

_MOST_PROGRAMS = 16
_BEFORE_GENERAL = 2  # After programs for this many settings, the next takes its settings as data.
_CHECKED_PLIES, _LEAST_CHECKS = 100, 4


class Draft(NamedTuple):
    """A program that has no machine code yet."""

    program: Program
    starts: Sequence[Any]
    replaces: Program | None


class Registry:
    """The programs of one kernel. Methods that translate call `pause` often, and let its errors through."""

    def __init__(self, kernel: Kernel) -> None:
        require_llvm()
        self._kernel = kernel
        self._programs: tuple[Program, ...] = ()
        """The programs, newest first. Threads share the tuple, so it is replaced and never changed."""

    def find(self, rules: Rules, starts: Sequence[Any]) -> Executable | None:
        """A program for these rules whose layout holds a sample of the starts. A general one comes last."""
        for program in sorted(self._programs, key=lambda program: program.is_general):
            fits = all(program.pack(start) is not None for start in starts[:: -1 - len(starts) // 64])
            if fits and (executable := program.bind(rules)):
                return executable
        return None

    def translated(self, rules: Rules, starts: Sequence[Any], pause: Callable[[], None]) -> Draft:
        """Translate a program where `find` has none: a roomier, a general or a special one."""
        old = next((program for program in self._programs if program.bind(rules)), None)
        with contextlib.suppress(CompileError, UnstorableError):
            if old is not None and (grown := old.specialisation.grown(rules, MISFIT, starts, pause)):
                return self._draft(rules, starts, grown, pause, old)
            if old is None and len(self._programs) >= _BEFORE_GENERAL:
                joined = functools.reduce(Specialisation.joined, [p.specialisation for p in self._programs])
                others = [program.plan.rules for program in self._programs[:4]]
                return self._draft(
                    rules, starts, joined.including(rules, starts, pause), pause, others=others
                )
        return self.special(rules, starts, pause)

    def special(self, rules: Rules, starts: Sequence[Any], pause: Callable[[], None]) -> Draft:
        """Translate a program for just these settings and states, which runs quickest."""
        try:
            specialisation = Specialisation().including(rules, starts, pause)
        except CompileError as error:
            raise CompileError(f"{error}. {ADVICE}") from None
        try:
            return self._draft(rules, starts, specialisation, pause)
        except CompileError as error:
            raise with_all_bailouts(
                error, specialisation.plan(rules), private_copies(rules, starts[:1])[0], pause
            ) from error.__cause__

    def pinned(
        self, rules: Rules, starts: Sequence[Any], specialisation: Specialisation, pause: Callable[[], None]
    ) -> Draft:
        """Translate a program that packs states as another program did, perhaps in another process."""
        return self._draft(rules, starts, specialisation, pause)

    def revised(self, fault: FaultError, starts: Sequence[Any], pause: Callable[[], None]) -> Draft:
        """Translate a program that gets past a fault. What the rules raise there passes through."""
        old, rules, states = fault.executable.program, fault.executable.rules, [*fault.replay(), *starts]
        try:
            if grown := old.specialisation.grown(rules, fault.cause, states, pause):
                return self._draft(rules, states, grown, pause, old)
        except CompileError as error:
            if not old.is_general:
                raise CompileError(f"{error}. {ADVICE}") from None
        if old.is_general:  # As a constant, a setting may need less of the compiler.
            return self.special(rules, states, pause)
        raise CompileError(str(fault))

    def finish(self, draft: Draft) -> Executable:
        """Generate the draft's code here and now."""
        self._kernel.prepare(draft.program.plan.rules)
        executable = self._add(draft, NativeCode(draft.program.translation.text), lambda: None)
        if executable is None:
            raise CompileError(f"the rules change as they are compiled. {ADVICE}")
        return executable

    def finish_in_turns(self, draft: Draft, worker: Worker) -> None:
        """Have another process generate the draft's code. Once it has, `find` gives the program."""
        with worker.detached():
            compilation = Compilation(draft.program.translation.text)
            self._kernel.prepare(draft.program.plan.rules)
        while True:
            with worker.detached():
                code = compilation.result()
            if code is not None:
                break
            worker.wait()
        self._add(draft, code, worker.pause_if_due)

    def _draft(
        self,
        rules: Rules,
        starts: Sequence[Any],
        specialisation: Specialisation,
        pause: Callable[[], None],
        old: Program | None = None,
        *,
        others: Sequence[Rules] = (),
    ) -> Draft:
        if old is not None and old.is_general:
            others = [old.plan.rules, *old.others[:4]]
        return Draft(Program(self._kernel, rules, specialisation, others, pause), starts, old)

    def _add(self, draft: Draft, code: NativeCode, pause: Callable[[], None]) -> Executable | None:
        """Make a program's first spot checks, and keep it, even if it fails them: it is then not compiled
        again.
        """
        program, rules = draft.program, draft.program.plan.rules
        program.code = code
        states = sample_states(rules, private_copies(rules, draft.starts[:8]), _CHECKED_PLIES, pause)
        states[1:] = random.Random(0).sample(states[1:], len(states) - 1)
        with contextlib.suppress(Exception):  # `final_score` runs only where the game is over.
            states.insert(1, next(filter(rules.is_over, states)))
        with contextlib.suppress(MismatchError):
            for count, state in enumerate(states):
                pause()  # The user may edit the rules during any pause.
                is_enough = count >= _LEAST_CHECKS and program.checks.seconds <= 0
                if is_enough or (executable := program.bind(rules)) is None:
                    break
                executable.check(state)
        kept = (each for each in self._programs if each is not draft.replaces)
        self._programs = (program, *kept)[:_MOST_PROGRAMS]
        program.require_trust()
        return program.bind(rules)
