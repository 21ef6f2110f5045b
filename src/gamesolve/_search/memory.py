"""The stacks and the transposition table of the compiled search."""

import contextlib
import ctypes
from collections.abc import Iterator

from gamesolve._core.limits import MAX_DEPTH
from gamesolve._runtime.headroom import has_room
from gamesolve._runtime.memory import ARENA_BYTES, HUGE_PAGE, Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.slices import Lane
from gamesolve._search.kernel import stack
from gamesolve._search.kernel.stack import Control, Frame, Node, geometry_of
from gamesolve._search.kernel.table import Geometry
from gamesolve.errors import LimitError

_SLICE_SECONDS = 0.02
_PATH_BYTES = 8 * (MAX_DEPTH + 1)
_FIRST_STACK_BYTES = 2**18
_MAX_STACK_BYTES = 2**30
_FIRST_TABLE_BYTES = 2**17
_GROWTH = 4
_COPY_BYTES = 2**20  # How much of a table is copied between two looks at the clock.


class ThreadMemory:
    """One thread's `Control`, history table, stack and arena."""

    def __init__(self) -> None:
        self._pages = Pages(ARENA_BYTES + _PATH_BYTES)
        self.control = Control(self._pages.address)
        self.control.arena = self._pages.address + stack.CONTROL_BYTES
        self.control.arena_end = self.control.path = self._pages.end - _PATH_BYTES
        self.lane = Lane(self.control.address, self.control, _SLICE_SECONDS)
        self._stack = Pages(_FIRST_STACK_BYTES)

    def grow_stack(self) -> LimitError | None:
        """Enlarge the stack, or say why not. Starting again is cheap, as the table has the proofs."""
        size = self._stack.size
        if size >= _MAX_STACK_BYTES:
            return LimitError(f"the search stack outgrew {size >> 20} MB; does the game always end?")
        self._stack = Pages(16 * size, huge_pages=size > _FIRST_STACK_BYTES)
        return None

    def start(self, packed: bytes, threshold: int, flags: int) -> None:
        self.control.stack, self.control.stack_end = self._stack.address, self._stack.end
        root = self.root = Node(self._stack.address + Frame.size)
        root.threshold, root.flags = threshold, flags
        ctypes.memmove(root.address + Node.size, packed, len(packed))
        self.control.command = stack.START

    def may_repeat(self) -> bool:
        """Whether two nodes on the path have one hash."""
        first, depth = ARENA_BYTES // 8, self.control.depth
        return len(set(self._pages.words[first : first + depth])) < depth

    def frames(self) -> Iterator[Frame]:
        """The frames of a paused search, from the root's down."""
        frame = Frame(self._stack.address)
        for _ in range(self.control.depth):
            yield (frame := Frame(frame.end))

    def path(self) -> Iterator[int]:
        """The addresses of the nodes being searched, from the deepest to the root."""
        yield self.control.node.address
        words, start, frame = self._stack.words, self._stack.address, self.control.frame.address
        while frame != start:  # A frame begins with its parent and its owner. Views are slow on a long path.
            place = (frame - start) // 8
            frame = words[place]
            yield words[place + 1]


class TableMemory:
    """A transposition table that starts small, since fresh pages cost more than a short search, and grows."""

    def __init__(self, executable: Executable, max_bytes: float) -> None:
        self._executable = executable
        geometry: Geometry = geometry_of(executable.program.plan)
        self._bucket_bytes, self._ways = geometry.bucket_bytes, geometry.ways
        self._sizes = [max(1, int(max_bytes) // self._bucket_bytes)]
        while self._sizes[-1] * self._bucket_bytes > 2 * _FIRST_TABLE_BYTES and self._sizes[-1] >= _GROWTH:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self._larger: Pages | None = None
        self._copied = self.entries = 0
        self.pages = self._allocate(self._sizes[-1])

    def _allocate(self, buckets: int) -> Pages:
        return Pages(buckets * self._bucket_bytes, huge_pages=True)

    @property
    def buckets(self) -> int:
        return self.pages.size // self._bucket_bytes

    @property
    def room(self) -> int:
        """How many entries may be added before `grow` is due."""
        if self.buckets == self._sizes[0]:
            return 2**40
        return max(0, self.buckets * self._ways * 3 // 4 + 1 - self.entries)

    def grow(self, *, may_be_cut_short: bool) -> None:
        """One short step of moving into a larger table. Until the last one, this table can only be read.

        If the last one is sure to come first, what has been moved is released, so as not to hold both tables.
        """
        buckets = self._sizes[self._sizes.index(self.buckets) - 1]
        if self._larger is None:
            self._copied = self.pages.address
            with contextlib.suppress(MemoryError):
                if has_room(buckets * self._bucket_bytes):
                    self._larger = self._allocate(buckets)
            if self._larger is None:  # `memory_mb` is more than the machine has, so this size must do.
                del self._sizes[: self._sizes.index(self.buckets)]
                return
        row = ctypes.create_string_buffer(Control.size)
        control = Control(ctypes.addressof(row))
        count = min(_COPY_BYTES, self.pages.end - self._copied) // self._bucket_bytes
        control.command, control.copy_from, control.copy_count = stack.COPY, self._copied, count
        control.table, control.buckets = self._larger.address, buckets
        self._executable.call(control.address)
        self._copied += count * self._bucket_bytes
        if self._copied == self.pages.end:
            self.pages, self._larger = self._larger, None
        elif not may_be_cut_short and HUGE_PAGE % self._bucket_bytes == 0:  # No bucket may be half released.
            self.pages.release((self._copied - self.pages.address) // HUGE_PAGE * HUGE_PAGE)
