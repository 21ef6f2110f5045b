"""Drives the compiled search in slices of a few milliseconds, between which Python looks at the limits."""

import ctypes
import math
import random
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gamesolve._core.cache import Cache
from gamesolve._core.checks import contradiction, narrowed
from gamesolve._core.limits import cycle_error, first_repeat, too_deep
from gamesolve._core.meter import Meter
from gamesolve._core.scores import settle
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable, Kernel
from gamesolve._runtime.slices import run_slice
from gamesolve._runtime.specialisation import WIDE_SCORES
from gamesolve._search.checkpoints import Checkpoints
from gamesolve._search.expansion import expand
from gamesolve._search.kernel import search, stack
from gamesolve._search.kernel.stack import Node
from gamesolve._search.kernel.sums import MOST_HEAP
from gamesolve._search.memory import TableMemory, ThreadMemory
from gamesolve.errors import GameSolveError, LimitError

KERNEL = Kernel(search.run, expand)

_SOLO_EFFORT = 20_000  # The most that a search is given before other threads join it.
_CHECKED_PLIES = 32  # A spot check takes one of this many states at the end of the path.
_SOLO_NODES = 4000  # The same, where checkpoints end slices early.
_FIRST_RESTART, _RESTART_FACTOR = 2**20, 4
"""A search starts again from the root after so many nodes, and then each time they have grown by this factor.

Its first moves were chosen before it had learnt anything. Its proofs are in the table, so little is lost.
"""
_GOING_ON = stack.PAUSED, stack.EXPANDED
_chance = random.Random(0)


class CompiledEngine:
    """The search as machine code. It raises `FaultError` where its program can go no further."""

    def __init__(
        self, executable: Executable, meter: Meter, memory_bytes: float, threads: int, *, may_repeat: bool
    ) -> None:
        """With `may_repeat`, the thresholds end every line of play, and a repeated position is no error."""
        self.executable = executable
        self._meter, self._threads, self._may_repeat = meter, threads, may_repeat
        self._memories = [ThreadMemory()]
        self._team: Pages | None = None
        self._table = TableMemory(executable, memory_bytes)
        self._checkpoints: Checkpoints | None = None
        self.is_listed = False
        """Whether to try moves as they are listed, since the search's own order has met an error."""

    def begin(self, cache: Cache | None) -> None:
        """Get ready for a query, which reads and writes this share of a user's cache."""
        if cache is not (self._checkpoints and self._checkpoints.cache):
            self._memories = [ThreadMemory()]  # Each may point into an old log.
            self._checkpoints = None if cache is None else Checkpoints(self.executable, cache)

    def test(self, state: Any, threshold: int) -> int:
        self._is_exact = False
        return self._settle(state, threshold)

    def evaluate(self, state: Any) -> int:
        self._is_exact = True
        return self._settle(state, 0)

    def _settle(self, state: Any, threshold: int) -> int:
        if not -OPEN < threshold < OPEN:
            raise self.executable.refusal("a score outgrows 64 bits", state, None)
        checkpoints, self._meter.places = self._checkpoints, self._places
        if checkpoints and (entry := checkpoints.bounds_of_root(state, self._meter.limits_only_nodes)):
            lower, upper = entry = narrowed(state, self.executable.rules.bounds_of(state), entry)
            bound = (lower if lower == upper else None) if self._is_exact else settle(entry, threshold)
            if bound is not None:
                self._meter.cache_hits += 1
                return bound
        packed = self.executable.packed(state)
        if checkpoints is not None:
            self.executable.check(state)
        while True:
            memory, status = self._search(packed, threshold)
            if status == stack.DONE:
                break
            if (error := self._error(memory, status, state)) is None:
                continue
            # Our own order of moves may have led where the listed one does not go.
            is_avoidable = not (self._is_exact or status == stack.TOO_HIGH or getattr(error, "cause", None))
            self.is_listed = is_avoidable and not self.is_listed
            if not self.is_listed:
                raise error
        result = memory.control.result
        if checkpoints is not None and settle(self.executable.rules.bounds_of(state), threshold) is None:
            is_high = result >= threshold
            checkpoints.store_root(
                state,
                result if is_high or self._is_exact else -OPEN,
                OPEN if is_high and not self._is_exact else result,
            )
        return result

    def _error(self, memory: ThreadMemory, status: int, root: Any) -> GameSolveError | None:
        """What a status means. It is `None` if the search has more room now, and should start again."""
        executable = self.executable
        if status == stack.TOO_NARROW:
            return executable.refusal("the scores outgrow the table", root, WIDE_SCORES)
        if status == stack.TOO_HIGH:
            return executable.refusal(f"cannot compile a sum with nimbers above {MOST_HEAP}", root, None)
        if status not in (stack.STACK_FULL, stack.TOO_DEEP):
            suspect = self._state_at(memory.control.node.address)
            if status < 0:
                return executable.fault(status, suspect)
            executable.check(suspect)  # The hints may be blameless.
            raise contradiction(suspect)
        if not self._may_repeat and memory.may_repeat() and (cycle := self._cycle_in(memory)):
            return cycle_error(cycle, executable.rules.game.show)
        return too_deep() if status == stack.TOO_DEEP else memory.grow_stack()

    def _search(self, packed: bytes, threshold: int) -> tuple[ThreadMemory, int]:
        """Run slices until some thread has more to say than that it paused."""
        meter, table, checkpoints = self._meter, self._table, self._checkpoints
        memories = self._memories[:1]
        memories[0].start(packed, threshold, flags := stack.IS_CACHED if checkpoints else 0)
        share, started = min(1, _SOLO_EFFORT / memories[0].lane.effort), meter.nodes
        restart = OPEN if self._is_exact or self.is_listed else _FIRST_RESTART
        while True:
            if meter.nodes - started >= restart:
                restart = restart * _RESTART_FACTOR
                for memory in memories:
                    memory.start(packed, threshold, flags)
            budget = min(meter.max_nodes, started + restart) - meter.nodes
            budget = min(budget, checkpoints.nodes_left) if checkpoints else budget
            while budget > 0 and not table.room:
                table.grow(may_be_cut_short=meter.seconds_left < math.inf)
                meter.check_time()
            team = memories if budget >= len(memories) else memories[:1]
            statuses = self._run(team, max(0, int(budget)), len(memories) > 1, share)
            ended = [pair for pair in zip(team, statuses, strict=True) if pair[1] not in _GOING_ON]
            if ended:
                return min(ended, key=lambda pair: pair[1] != stack.DONE)
            if checkpoints is not None and stack.EXPANDED in statuses:
                for memory, status in zip(team, statuses, strict=True):
                    if status == stack.EXPANDED:
                        checkpoints.read_children(memory.control.frame, self._is_exact)
                        memory.control.command = stack.RESUME_IN_FRAME
                continue
            share = 1.0
            try:
                meter.check()
            except LimitError:
                if checkpoints is not None:
                    checkpoints.before_stop(team, meter.seconds_left)
                raise
            if checkpoints is not None:
                checkpoints.take_if_due(team, self._is_exact)
            # A search that outlasts one slice is worth more threads.
            is_solo = checkpoints and (checkpoints.is_thorough or meter.nodes - started <= _SOLO_NODES)
            if len(memories) < self._threads and not is_solo:
                memories = self._gather_team(packed, threshold, flags)

    def _run(self, team: list[ThreadMemory], nodes: int, is_shared: bool, share: float) -> list[int]:
        meter, table, shared = self._meter, self._table, 0
        if is_shared and self._team:
            shared, self._team.words[stack.RECALL] = self._team.address, 0
        for memory in team:
            control = memory.control
            if self._checkpoints is not None:
                self._checkpoints.attach(memory)
            control.table, control.buckets, control.team = table.pages.address, table.buckets, shared
            control.node_budget, control.entry_budget = nodes // len(team), -(-table.room // len(team))
            control.nodes = control.hits = control.revisits = control.added = 0
            control.is_exact, control.is_listed = self._is_exact, self.is_listed
        statuses = run_slice(self.executable, [memory.lane for memory in team], meter, self._reached, share)
        for memory in team:
            control = memory.control
            control.command = stack.RESUME
            meter.nodes += control.nodes
            meter.revisits += control.revisits
            meter.cache_hits += control.hits
            table.entries += control.added
        if self._checkpoints is not None:
            self._checkpoints.after_slice(team, sum(memory.control.nodes for memory in team))
        return statuses

    def _gather_team(self, packed: bytes, threshold: int, flags: int) -> list[ThreadMemory]:
        self._memories += [ThreadMemory() for _ in range(self._threads - len(self._memories))]
        self._team = self._team or Pages(8 * stack.TEAM_WORDS)
        ctypes.memset(self._team.address, 0, 8 * stack.TEAM_WORDS)
        for memory in self._memories[1:]:
            memory.start(packed, threshold, flags)
            memory.lane.effort = self._memories[0].lane.effort
        return self._memories

    def _reached(self) -> Any:
        *_, node = islice(self._memories[0].path(), 1 + _chance.randrange(_CHECKED_PLIES))
        return self._state_at(node)

    def _places(self) -> Iterator[tuple[int, int]]:
        """For each ply of the path, the number of the move in hand and the number of moves."""
        size = stack.node_bytes(self.executable.program.plan)
        for frame in self._memories[0].frames():
            if not frame.is_sum:
                waiting = sum(Node(at).rank != stack.TAKEN for at in range(frame.first, frame.end, size))
                yield max(1, (frame.owner.next_move or frame.count) - waiting), frame.count

    def _cycle_in(self, memory: ThreadMemory) -> list[Any]:
        """The states of a cycle on the path. A search in one only gets deeper, so a full stack shows it."""
        path, plan = list(memory.path())[::-1], self.executable.program.plan
        if plan.rules.has_sum_rule:  # A state that does not fall apart is its own part.
            path = [node for node in path if Node(node).flags & stack.IS_PART]
        offset, size = stack.key_offset(plan), 8 * stack.geometry_of(plan).key_words
        repeat = first_repeat(ctypes.string_at(node + offset, size) for node in path)
        return [self._state_at(path[place]) for place in repeat or ()]

    def _state_at(self, node: int) -> Any:
        return self.executable.program.state_at(node + Node.size)
