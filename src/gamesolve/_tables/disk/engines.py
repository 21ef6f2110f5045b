"""Chooses the engine of a build on disk, and changes it without losing what has been found."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import MOST_STATES
from gamesolve._packing.fitting import UnstorableError
from gamesolve._packing.layouts import MisfitError
from gamesolve._runtime.faults import FaultError
from gamesolve._runtime.jit import Jit
from gamesolve._runtime.specialisation import Specialisation
from gamesolve._tables.compiled import require_one_number_a_key
from gamesolve._tables.disk.codings import Coding, PackedCoding, TextCoding
from gamesolve._tables.disk.job import Context, Job, shared, target_for
from gamesolve._tables.disk.recoding import recode, specialisation_from_json, specialisation_to_json
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.graph import Quota, explore
from gamesolve._tables.staged_rules import StagedRules, stage_words
from gamesolve.errors import CompileError

_TRIAL_SECONDS, _TRIAL_MOVES = 0.2, 100_000


class Engines:
    """Keeps `steps.context` in the coding of the engine that is to go on."""

    def __init__(
        self,
        steps: Steps,
        rules: Rules,
        starts: Sequence[Any],
        wanted: EngineName,
        job_for: Callable[..., Job],
    ) -> None:
        """`job_for` makes the build's job for a specialisation."""
        self._steps, self._rules, self._starts, self._wanted, self._job_for = (
            steps,
            rules,
            starts,
            wanted,
            job_for,
        )
        self.jit = Jit(target_for(stage_words(rules)), rules, Meter(), wanted)

    def begin(self) -> None:
        manifest = self._steps.manifest
        stored = specialisation_from_json(manifest.specialisation)
        if manifest.count and stored is None:
            if self._wanted == "compiled" and manifest.frontier:
                raise CompileError('this build has gone over to Python; go on with engine="auto" or "python"')
        elif stored is not None or self._wanted != "auto" or not self._is_small():
            self._compile(stored)
        if manifest.count and not manifest.frontier:  # No rule will run, so the keys can stay as they are.
            self._use(stored)
        else:
            self._adopt(self._compiled_for())

    def get_past(self, fault: FaultError) -> None:
        """Compile with more room, or go over to Python, or raise what the rules do."""
        for state in fault.replay():
            if isinstance(self._rules, StagedRules):
                self._rules.stage_of(state)
        with self._steps.meter.off_the_clock():
            self.jit.recover(fault)
        self._compile(None)
        self._adopt(self._compiled_for())

    def use_text(self) -> None:
        self._adopt(None)

    def _compiled_for(self) -> Specialisation | None:
        return None if self.jit.executable is None else self.jit.executable.program.specialisation

    def _is_small(self) -> bool:
        """Whether Python finds the whole game in less time than compiling would take."""
        quota = Quota(MOST_STATES, _TRIAL_MOVES, perf_counter() + _TRIAL_SECONDS)
        graph = explore(self._rules, self._starts, MOST_STATES, Meter(), quota)
        return len(graph.first_move) > graph.count

    def _compile(self, specialisation: Specialisation | None) -> None:
        with self._steps.meter.off_the_clock():
            self.jit.wait(self._starts, specialisation)
        try:
            if self.jit.executable is not None:
                require_one_number_a_key(self.jit.executable)
        except CompileError as error:
            self.jit.recover(error)

    def _use(self, specialisation: Specialisation | None) -> None:
        rules = self._rules
        coding: Coding = (
            TextCoding(rules, self._starts)
            if specialisation is None
            else PackedCoding(specialisation.plan(rules), self.jit.executable)
        )
        self._steps.context = shared(Context(self._job_for(specialisation), rules, coding))

    def _adopt(self, new: Specialisation | None, *, may_widen: bool = True) -> None:
        """Go over to this specialisation, or to text, and rewrite what it packs in another way."""
        steps, manifest = self._steps, self._steps.manifest
        old, encoded = specialisation_from_json(manifest.specialisation), specialisation_to_json(new)
        self._use(new)
        if not manifest.count:
            if encoded != manifest.specialisation:
                steps.advance()
        elif old is not None and (new is None or self._layouts(old) != self._layouts(new)):
            try:
                recode(steps, old)
            except MisfitError:  # Some value has used spare room that the new layout gives to another part.
                assert new is not None
                self._widen(old, new, may_widen)
            return
        manifest.specialisation = encoded

    def _widen(self, old: Specialisation, new: Specialisation, may_widen: bool) -> None:
        state, key = self._layouts(old)
        has_own_key = self._rules.key is not None and not old.plan(self._rules).form.contents
        try:
            if not may_widen:
                raise UnstorableError("ever more")
            self._compile(new.joined(attrs.evolve(old, state=state, key=key if has_own_key else old.key)))
        except UnstorableError as error:
            self.jit.recover(CompileError(f"cannot compile states that hold {error}"))
        self._adopt(self._compiled_for(), may_widen=False)

    def _layouts(self, specialisation: Specialisation) -> tuple[Any, Any]:
        plan = specialisation.plan(self._rules)
        return plan.state, plan.key
