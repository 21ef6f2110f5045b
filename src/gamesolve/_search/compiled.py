"""Drives the compiled search in slices of a few milliseconds, between which Python looks at the limits."""

import ctypes
import math
import random
from itertools import islice
from typing import Any

from gamesolve._core.checks import contradiction
from gamesolve._core.limits import cycle_error, first_repeat, too_deep
from gamesolve._core.meter import Meter
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable, Kernel
from gamesolve._runtime.slices import run_slice
from gamesolve._runtime.specialisation import WIDE_SCORES
from gamesolve._search.expansion import expand
from gamesolve._search.kernel import search, stack
from gamesolve._search.kernel.stack import Node
from gamesolve._search.memory import TableMemory, ThreadMemory

KERNEL = Kernel(search.run, expand)

_SOLO_EFFORT = 20_000  # The most that a search is given before other threads join it.
_CHECKED_PLIES = 32  # A spot check takes one of this many states at the end of the path.
_chance = random.Random(0)


class CompiledEngine:
    """The search as machine code. It raises `FaultError` where its program can go no further."""

    def __init__(self, executable: Executable, meter: Meter, memory_bytes: float, threads: int) -> None:
        self.executable = executable
        self._meter = meter
        self._threads = threads
        self._memories = [ThreadMemory()]
        self._team: Pages | None = None
        self._table = TableMemory(executable, memory_bytes)

    def test(self, state: Any, threshold: int) -> int:
        self._is_exact = False
        return self._settle(state, threshold)

    def evaluate(self, state: Any) -> int:
        self._is_exact = True
        return self._settle(state, 0)

    def _settle(self, state: Any, threshold: int) -> int:
        if not -OPEN < threshold < OPEN:
            raise self.executable.refusal("a score outgrows 64 bits", state, None)
        packed = self.executable.packed(state)
        while True:
            memory, status = self._search(packed, threshold)
            if status == stack.DONE:
                return memory.control.result
            if status == stack.TOO_NARROW:
                raise self.executable.refusal("the scores outgrow the table", state, WIDE_SCORES)
            if status not in (stack.STACK_FULL, stack.TOO_DEEP):
                suspect = self._state_at(memory.control.node.address)
                if status < 0:
                    raise self.executable.fault(status, suspect)
                self.executable.check(suspect)  # The hints may be blameless.
                raise contradiction(suspect)
            if memory.may_repeat():
                self._refuse_cycle(memory)
            if status == stack.TOO_DEEP:
                raise too_deep()
            memory.grow_stack()

    def _search(self, packed: bytes, threshold: int) -> tuple[ThreadMemory, int]:
        """Run slices until some thread has more to say than that it paused."""
        meter, table, executable = self._meter, self._table, self.executable
        memories = self._memories[:1]
        memories[0].start(packed, threshold)
        share = min(1, _SOLO_EFFORT / memories[0].lane.effort)
        while True:
            budget = min(OPEN, meter.max_nodes - meter.nodes)
            while budget and not table.room:
                table.grow(may_be_cut_short=meter.seconds_left < math.inf)
                meter.check_time()
            team = memories if budget >= len(memories) else memories[:1]
            for memory in team:
                control = memory.control
                control.table, control.buckets = table.pages.address, table.buckets
                control.team = self._team.address if self._team and len(memories) > 1 else 0
                control.node_budget = int(budget) // len(team)
                control.entry_budget = -(-table.room // len(team))
                control.nodes = control.hits = control.revisits = control.added = 0
                control.is_exact = self._is_exact
            statuses = run_slice(executable, [memory.lane for memory in team], meter, self._reached, share)
            outcome = None
            for memory, status in zip(team, statuses, strict=True):
                control = memory.control
                control.command = stack.RESUME
                meter.nodes += control.nodes
                meter.revisits += control.revisits
                meter.cache_hits += control.hits
                table.entries += control.added
                if status != stack.PAUSED and (outcome is None or status == stack.DONE):
                    outcome = memory, status
            if outcome is not None:
                return outcome
            share = 1.0
            meter.check()
            if len(memories) < self._threads:  # A search that outlasts one slice is worth more threads.
                memories = self._gather_team(packed, threshold)

    def _gather_team(self, packed: bytes, threshold: int) -> list[ThreadMemory]:
        self._memories += [ThreadMemory() for _ in range(self._threads - len(self._memories))]
        self._team = self._team or Pages(8 * stack.TEAM_WORDS)
        ctypes.memset(self._team.address, 0, 8 * stack.TEAM_WORDS)
        for memory in self._memories[1:]:
            memory.start(packed, threshold)
            memory.lane.effort = self._memories[0].lane.effort
        return self._memories

    def _reached(self) -> Any:
        *_, node = islice(self._memories[0].path(), 1 + _chance.randrange(_CHECKED_PLIES))
        return self._state_at(node)

    def _refuse_cycle(self, memory: ThreadMemory) -> None:
        """Raise `CycleError` if the path repeats. A search in a cycle only gets deeper, so a full stack shows
        it.
        """
        path, plan = list(memory.path())[::-1], self.executable.program.plan
        offset, size = search.key_offset(plan), 8 * plan.key_words
        repeat = first_repeat(ctypes.string_at(node + offset, size) for node in path)
        if repeat is not None:
            raise cycle_error([self._state_at(path[place]) for place in repeat])

    def _state_at(self, node: int) -> Any:
        return self.executable.program.state_at(node + Node.size)
