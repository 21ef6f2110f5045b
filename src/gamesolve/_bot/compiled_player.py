"""Drives a bot's compiled searches in slices of a few milliseconds."""

import contextlib
import ctypes
import math
from collections.abc import Sequence
from typing import Any, Literal

from gamesolve._bot.expansion import expand
from gamesolve._bot.kernel import packed_space
from gamesolve._bot.kernel.table import MAX_AGE
from gamesolve._bot.kernel.views import (
    HISTORY_WORDS,
    WAYS,
    JobView,
    NodeView,
    entry_bytes,
    node_bytes,
)
from gamesolve._bot.player import Oracle, RootLine, Search
from gamesolve._bot.searches.space import START
from gamesolve._core.checks import contradiction
from gamesolve._core.interrupts import interrupts_deferred
from gamesolve._core.meter import Meter
from gamesolve._runtime.headroom import has_room
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import ARENA_BYTES, Pages
from gamesolve._runtime.program import Executable, Kernel
from gamesolve._runtime.slices import Lane, run_slice
from gamesolve._tables.packed_table import compile_settling

_SLICE_SECONDS = 0.003
_FIRST_TABLE_BYTES = 2**18
_COPY_BYTES = 2**20  # How much of the table is copied between two looks at the clock.
_Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)


KERNEL = Kernel(packed_space.play, expand, lambda rules: compile_settling())


class _JobMemory:
    """The memory of one compiled search: a command, a job with its history and stack, and an arena."""

    def __init__(self, stack_bytes: int) -> None:
        self.pages = Pages(8 + JobView.size + 8 * HISTORY_WORDS + stack_bytes + ARENA_BYTES)
        self.job: Any = JobView(self.pages.address + 8)
        self.job.arena = self.job.stack_end = self.pages.end - ARENA_BYTES
        self.job.arena_end = self.pages.end
        self.history = self.job.address + JobView.size
        self.stack = self.history + 8 * HISTORY_WORDS
        self.lane = Lane(self.pages.address, self.job, _SLICE_SECONDS)


class _DoublingTable:
    """A transposition table that starts small, since fresh pages cost more than a search, and doubles."""

    def __init__(self, bucket_bytes: int, max_bytes: float) -> None:
        buckets = max(1, int(max_bytes) // bucket_bytes)
        self._most_parts = 1 << max(0, (buckets * bucket_bytes // _FIRST_TABLE_BYTES).bit_length() - 1)
        self.base, self.parts, self.entries = buckets // self._most_parts, 1, 0
        self._part_bytes, self._copied = self.base * bucket_bytes, 0
        while True:
            try:
                self.pages = Pages(self._most_parts * self._part_bytes, huge_pages=True)
                break
            except MemoryError:  # `memory_mb` is more than the system will promise.
                if self._most_parts == 1:
                    raise
                self._most_parts //= 2

    def grow_if_due(self) -> None:
        """Do one short step of doubling the table. An entry that is stored between two steps may be lost."""
        if self.parts < self._most_parts and self.entries > self.parts * self.base * WAYS // 3:
            size, start = self.parts * self._part_bytes, self.pages.address + self._copied
            if not self._copied and not has_room(size):
                self._most_parts = self.parts
                return
            count = min(_COPY_BYTES, size - self._copied)
            ctypes.memmove(start + size, start, count)
            self._copied += count
            if self._copied == size:
                self.parts, self._copied = 2 * self.parts, 0

    @property
    def is_growing(self) -> bool:
        return self._copied > 0


class CompiledPlayer:
    """A bot's searches as machine code. It raises `FaultError` where its program can go no further."""

    name: Literal["python", "compiled"] = "compiled"
    open = OPEN

    def __init__(
        self, executable: Executable, meter: Meter, table_bytes: float, stack_bytes: float, threads: int
    ) -> None:
        self.executable, self.threads, self._meter = executable, threads, meter
        self._node_bytes: int = node_bytes(executable.program.plan)
        self._stack_bytes = int(stack_bytes) // 8 * 8
        self._table = _DoublingTable(WAYS * entry_bytes(executable.program.plan), table_bytes)
        self._memories: dict[int, _JobMemory] = {}
        self._callback: Any = None
        self._failures: list[BaseException] = []
        self._age = 0

    def begin(self, oracle: Oracle | None) -> None:
        self._failures.clear()
        self._age = min(self._age + 2, MAX_AGE)
        self._callback = oracle and _Callback(_Asker(self.executable, oracle, self._failures))

    def search(self, slot: int, state: Any, lines: Sequence[RootLine], coverage: int, seed: int) -> Search:
        size = self._node_bytes
        needed = (2 + len(lines)) * size
        memory = self._memories.get(slot)
        if memory is None or memory.stack + needed > memory.job.stack_end:
            memory = self._memories[slot] = _JobMemory(self._stack_bytes + needed)
        ctypes.memset(memory.history, 0, 8 * HISTORY_WORDS + needed)
        job, root = memory.job, self._node(memory.stack + size, state, -math.inf, math.inf)
        job.walker, job.node, job.top = NodeView(memory.stack), root, memory.stack + needed
        job.nodes = job.has_repeated = job.plies = job.asked = job.suspect = job.is_contradicted = 0
        job.seed, job.age, job.is_shared = seed, self._age, self.threads > 1
        job.oracle = ctypes.cast(self._callback, ctypes.c_void_p).value if self._callback else 0
        job.table, job.base = self._table.pages.address, self._table.base
        root.first, root.count, root.coverage = root.address + size, len(lines), coverage
        children = []
        for index, line in enumerate(lines):
            child = self._node(root.first + index * size, line.state, line.lower, line.upper)
            child.parent, child.ply, child.index, child.rank, child.again = root, 1, index, -index, line.again
            child.reward = self._word(line.reward, state)
            children.append(child)
            self._meter.check_time()
        return Search(slot, job, root, children, START)

    def _node(self, address: int, state: Any, lower: float, upper: float) -> Any:
        packed = self.executable.packed(state)
        ctypes.memmove(address + NodeView.size, packed, len(packed))
        node: Any = NodeView(address)
        node.lower, node.upper = self._word(lower, state), self._word(upper, state)
        node.best, node.is_hinted, node.is_asked = -1, 1, 1
        return node

    def _word(self, value: float, state: Any) -> int:
        word = _word_of(value)
        if word is None:
            raise self.executable.refusal(packed_space.TOO_LARGE, state, None)
        return word

    def run(self, searches: Sequence[Search]) -> None:
        meter, table = self._meter, self._table
        # It grows only between quanta, and so at the same node in every run with one seed.
        if table.is_growing or any(
            self._memories[each.slot].job.node_budget != each.stop for each in searches
        ):
            table.grow_if_due()
            while table.is_growing:
                meter.check_time()
                table.grow_if_due()
        fraction = max(0.05, min(1, meter.seconds_left / 2 / _SLICE_SECONDS))
        memories = [self._memories[search.slot] for search in searches]
        counts = [memory.job.nodes for memory in memories]
        for search, memory in zip(searches, memories, strict=True):
            job, memory.pages.words[0] = memory.job, search.command
            job.node_budget, job.mask, job.hits, job.added = search.stop, table.parts - 1, 0, 0
        last = memories[0].job
        # A callback would swallow Ctrl-C.
        with interrupts_deferred() if self._callback else contextlib.nullcontext():
            lanes = [memory.lane for memory in memories]
            statuses = run_slice(self.executable, lanes, meter, lambda: self._suspect(last), fraction)
        for search, memory, count, status in zip(searches, memories, counts, statuses, strict=True):
            job, search.status = memory.job, status
            meter.nodes += job.nodes - count
            meter.cache_hits += job.hits
            table.entries += job.added
        if self._failures:
            failure, self._failures[:] = self._failures[0], ()
            raise failure
        for search, memory in zip(searches, memories, strict=True):
            if search.status < 0:
                raise self._error(search.status, memory.job)

    def _suspect(self, job: Any) -> Any:
        """The state that the rules last ran on."""
        return _state_at(self.executable, job.suspect or job.node.address)

    def _error(self, status: int, job: Any) -> Exception:
        state = self._suspect(job)
        if job.is_contradicted:
            self.executable.check(state)  # The hints may be blameless.
            return contradiction(state)
        rules: Any = self.executable.rules
        if not rules.is_over(state):
            rules.evaluation_of(state)
        return self.executable.fault(status, state)


class _Asker:
    """A callback that narrows a node by the oracle. It keeps any error, which cannot pass through machine
    code.
    """

    def __init__(self, executable: Executable, oracle: Oracle, failures: list[BaseException]) -> None:
        self._executable, self._oracle, self._failures = executable, oracle, failures

    def __call__(self, address: int) -> None:
        if not self._failures:
            try:
                lower, upper = map(_word_of, self._oracle(_state_at(self._executable, address)))
                if lower is not None and upper is not None:
                    node: Any = NodeView(address)
                    node.lower, node.upper = max(node.lower, lower), min(node.upper, upper)
            except BaseException as failure:
                self._failures.append(failure)


def _word_of(value: Any) -> int | None:
    if abs(value) == math.inf:
        return OPEN if value > 0 else -OPEN
    return int(value) if abs(value) < OPEN else None


def _state_at(executable: Executable, node: int) -> Any:
    return executable.program.state_at(node + NodeView.size)
