"""Keeps the compiled search's proofs in a user's cache, so that another solver can take up the search.

The kernel logs its proofs. The costly ones are written as the search goes, and the rest of the log only if a
limit stops it. The positions on the path get entries too, which may say nothing but that they were being
searched.

A search looks up the children of each position that has an entry, and tries those with entries first, so it
walks straight back to where the last one stopped. It does so too at depths where moves are costly, and at any
position that turns out to be.
"""

import contextlib
from collections.abc import Iterator
from itertools import islice
from time import perf_counter
from typing import Any

from gamesolve._core.cache import Cache, flush
from gamesolve._core.checks import narrowed
from gamesolve._core.scores import Bounds
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.kernel.views import word_at
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable
from gamesolve._search.kernel import stack
from gamesolve._search.kernel.stack import Frame, Node
from gamesolve._search.kernel.table import UNSETTLED, settle
from gamesolve._search.memory import ThreadMemory
from gamesolve._search.share import record
from gamesolve.errors import LimitError

_LEAST_NODES, _MOST_NODES = 192, 2**18  # Between two checkpoints. A proof of a quarter as many is costly.
_SHARE = 8  # Within those limits, a checkpoint comes each time the nodes have grown by this fraction.
_NODES_OF_RESUMING, _WORK_OF_RESUMING = 100_000, 2  # See `Checkpoints.bounds_of_root`.
_ANY_WORK = 64  # More than any move takes.
_FLUSH_SECONDS = 2.0
_SECONDS_PAST_LIMIT = 0.02
_LOGGED_NODES = 2**17
_RANKED_A_SECOND = 100_000  # Ranking so many proofs leaves most of the second for writing the costliest.
_LEAST_LOGGED, _LOGGED_SHARE = 5, 2048  # A logged proof has so many nodes, and this fraction of an interval.
_MOST_PLIES = 256


class _Log:
    """One thread's log. It starts again when it is nearly full."""

    def __init__(self, memory: ThreadMemory, node_bytes: int) -> None:
        self._control, self._size = memory.control, node_bytes
        self._pages = Pages(min(_LOGGED_NODES, 2**24 // node_bytes) * node_bytes)
        self._control.log = self._seen = self._pages.address
        self._control.log_end = self._pages.end

    def take(self, least: int, *, earlier: int = 0) -> list[Node]:
        """The proofs of at least so many nodes, costliest first, among the new ones and `earlier` more."""
        start, size, end = self._pages.address, self._size, self._control.log
        first = max(start, self._seen - earlier * size)
        ranks = self._pages.words[(first - start + stack.RANK_OFFSET) // 8 : (end - start) // 8 : size // 8]
        nodes = [Node(first + place * size) for place, rank in enumerate(ranks) if rank >= least]
        nodes.sort(key=lambda node: -node.rank)
        self._control.log = self._seen = end if 8 * (end - start) < 7 * self._pages.size else start
        return nodes


class Checkpoints:
    """What is read depends only on counts of nodes, so that those stay repeatable."""

    def __init__(self, executable: Executable, cache: Cache) -> None:
        self.cache, self._executable, self._plan = cache, executable, executable.program.plan
        self._logs: dict[ThreadMemory, _Log] = {}
        self._nodes, self._flushed_at = 0, perf_counter()
        self._is_resumed, self._thorough_until = False, 0
        self.nodes_left = self._interval = _LEAST_NODES
        """The nodes until the next checkpoint, and from the last to that."""

    @property
    def is_thorough(self) -> bool:
        """Whether nearly every node stops for a look-up, so that more threads would only wait."""
        return self._nodes < self._thorough_until

    def attach(self, memory: ThreadMemory) -> None:
        """Have a thread log its proofs, and stop where its children are worth looking up."""
        work = _WORK_OF_RESUMING if self.is_thorough else self._interval.bit_length()
        memory.control.worth_reading = work if self._is_resumed else _ANY_WORK
        memory.control.worth_logging = max(_LEAST_LOGGED, self._interval // _LOGGED_SHARE)
        if memory not in self._logs:
            self._logs[memory] = _Log(memory, stack.node_bytes(self._plan))

    def bounds_of_root(self, state: Any, saves_nodes: bool) -> Bounds | None:
        """With `saves_nodes`, a resumed search at first looks up even proofs that are quicker to repeat."""
        entry = self._entry(state)
        if entry is not None and not self._nodes:
            self._is_resumed, self._thorough_until = True, _NODES_OF_RESUMING * saves_nodes
        return entry

    def store_root(self, state: Any, lower: int, upper: int) -> None:
        record(self.cache, self._executable.rules.checked_key(state), state, *_bounds(lower, upper))

    def read_children(self, frame: Frame, is_exact: bool) -> None:
        """Narrow the frame's children by their entries, and move up those that have one."""
        frame.is_read = frame.tried = 1  # So the kernel looks at the first child's bounds again.
        for child in () if frame.is_sum else self._children(frame):
            if (entry := self._entry(state := self._state_of(child))) is None:
                continue
            lower, upper = narrowed(state, _bounds(child.lower, child.upper), entry)
            if max(abs(lower or 0), abs(upper or 0)) < OPEN:
                child.lower, child.upper = -OPEN if lower is None else lower, OPEN if upper is None else upper
                child.flags |= stack.IS_CACHED
                if child.rank != stack.TAKEN:
                    child.rank = OPEN if _is_settled(child, is_exact) else OPEN - 1

    def after_slice(self, memories: list[ThreadMemory], nodes: int) -> None:
        """Count a slice's nodes, and write its costly proofs."""
        self._nodes, self.nodes_left = self._nodes + nodes, self.nodes_left - nodes
        for memory in memories:
            self._write(self._logs[memory].take(self._grown_interval // 4))

    def take_if_due(self, memories: list[ThreadMemory], is_exact: bool) -> None:
        """Take a checkpoint of searches that are paused before a node."""
        if perf_counter() > self._flushed_at + _FLUSH_SECONDS:
            self._write_paths(memories)
            flush(self.cache)
            self._flushed_at = perf_counter()
        if self.nodes_left <= 0:
            for memory in memories:
                self._read(memory, is_exact)
            self.nodes_left = self._interval = self._grown_interval

    def before_stop(self, memories: list[ThreadMemory], seconds_left: float) -> None:
        """A limit has been reached. Write as much as a time limit allows."""
        seconds = max(seconds_left, _SECONDS_PAST_LIMIT)
        deadline = perf_counter() + seconds
        earlier = int(min(_LOGGED_NODES, seconds * _RANKED_A_SECOND / len(memories)))
        with contextlib.suppress(LimitError):  # A locked file is not waited for.
            self._write_paths(memories)
            for memory in memories:
                self._write(self._logs[memory].take(1, earlier=earlier), deadline)

    @property
    def _grown_interval(self) -> int:
        return min(max(_LEAST_NODES, self._nodes // _SHARE), _MOST_NODES)

    def _write(self, nodes: list[Node], deadline: float = float("inf")) -> None:
        nodes = [*filter(self._is_alone, nodes)]
        if nodes:
            self._executable.check(self._state_of(nodes[0]))
        for node in nodes:
            if perf_counter() > deadline:
                return
            state, node.rank = self._state_of(node), 0
            record(
                self.cache, self._executable.rules.checked_key(state), state, *_bounds(node.lower, node.upper)
            )

    def _write_paths(self, memories: list[ThreadMemory]) -> None:
        for memory in memories:
            for frame in self._costly_frames(memory):
                if self._is_alone(frame.owner) and self._entry(state := self._state_of(frame.owner)) is None:
                    self.cache[self._executable.rules.checked_key(state)] = None, None

    def _read(self, memory: ThreadMemory, is_exact: bool) -> None:
        """Look up the children of frames that have become costly, and leave what the cache makes needless."""
        control = memory.control
        for depth, frame in enumerate(self._costly_frames(memory), 1):
            if not frame.is_read:
                self.read_children(frame, is_exact)
                current = Frame(frame.end).owner if depth < control.depth else control.node
                child = next(
                    (child for child in self._children(frame) if _cuts_off(child, is_exact)), current
                )
                if child.flags & stack.IS_CACHED and _is_settled(child, is_exact):
                    control.frame, control.node, control.depth = frame, child, depth
                    child.rank, child.next_move = stack.TAKEN, 0
                    return

    def _costly_frames(self, memory: ThreadMemory) -> Iterator[Frame]:
        since = memory.control.clock - self._interval // 4
        for frame in islice(memory.frames(), _MOST_PLIES):
            if frame.started > since:
                return
            yield frame

    def _children(self, frame: Frame) -> Iterator[Node]:
        nodes = map(Node, range(frame.address + Frame.size, frame.end, stack.node_bytes(self._plan)))
        return filter(self._is_alone, nodes)

    def _is_alone(self, node: Node) -> bool:
        """Whether the node is just its state, with no Nim heap beside it."""
        return not (self._plan.rules.has_sum_rule and word_at(node.address + stack.heap_offset(self._plan)))

    def _state_of(self, node: Node) -> Any:
        return self._executable.program.state_at(node.address + Node.size)

    def _entry(self, state: Any) -> Bounds | None:
        return self.cache.get(self._executable.rules.checked_key(state))


def _is_settled(node: Node, is_exact: bool) -> bool:
    return settle(node.lower, node.upper, node.threshold, is_exact) != UNSETTLED


def _cuts_off(child: Node, is_exact: bool) -> bool:
    """Whether the child has yet to be entered, and its entry shows that its move reaches the threshold."""
    if is_exact or child.rank != OPEN or not child.flags & stack.IS_CACHED:
        return False
    return child.lower >= child.threshold if child.again else child.upper < child.threshold


def _bounds(lower: int, upper: int) -> Bounds:
    return None if lower == -OPEN else lower, None if upper == OPEN else upper
