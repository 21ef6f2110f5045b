"""The raw memory that the compiled search works in."""

import contextlib
import ctypes
import mmap
from collections.abc import Iterator

from gamesolve._native.kernel import layout as at
from gamesolve._native.program import Program
from gamesolve.errors import LimitError

_HUGE_PAGE = 2**21
_ARENA_BYTES = 2**26
_FIRST_STACK_BYTES = 2**18
_MAX_STACK_BYTES = 2**30
_FIRST_TABLE_BYTES = 2**17
_GROWTH = 4
_COPY_BYTES = 2**20  # How much of a table is copied between two looks at the clock.


class Block:
    """Zeroed words. The system supplies each page when it is first touched."""

    def __init__(self, size: int, *, huge_pages: bool = False) -> None:
        padding = _HUGE_PAGE if huge_pages and size >= _HUGE_PAGE // 4 else 0
        private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
        try:
            memory = mmap.mmap(-1, size + 2 * padding, **private)
        except OSError as error:
            raise MemoryError(f"the system has no room for {size >> 20} MB; lower memory_mb") from error
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        skip = -start % _HUGE_PAGE if padding else 0
        if padding and hasattr(mmap, "MADV_HUGEPAGE"):
            with contextlib.suppress(OSError):
                memory.madvise(mmap.MADV_HUGEPAGE, skip, max(size, _HUGE_PAGE))
        self.words = memoryview(memory)[skip : skip + size].cast("q")
        self.address = start + skip
        self.size = size
        self.end = self.address + size

    def row(self, address: int, count: int) -> list[int]:
        first = (address - self.address) // 8
        return self.words[first : first + count].tolist()


class Worker:
    """One thread's control row, stack and arena."""

    def __init__(self) -> None:
        self._block = Block(_ARENA_BYTES)
        self.address = self._block.address
        self.control = self._block.words
        self.control[at.ARENA] = self.address + 8 * at.CONTROL_WORDS
        self.control[at.ARENA_END] = self._block.end
        self._use_stack(_FIRST_STACK_BYTES)

    def _use_stack(self, size: int) -> None:
        self.stack = Block(size)
        self.control[at.STACK], self.control[at.STACK_END] = self.stack.address, self.stack.end

    def grow_stack(self) -> None:
        """The search must then start again, which costs little since the table keeps what it proved."""
        size = self.stack.size
        if size >= _MAX_STACK_BYTES:
            raise LimitError(f"the search stack outgrew {size >> 20} MB; does the game always end?")
        self._use_stack(_GROWTH * size)

    def start(self, words: list[int], threshold: int) -> None:
        stack = self.stack.words
        stack[at.FRAME_WORDS + at.THRESHOLD] = threshold
        for index, word in enumerate(words, at.FRAME_WORDS + at.STATE):
            stack[index] = word
        self.control[at.COMMAND] = at.START

    def path(self) -> Iterator[int]:
        """The addresses of the nodes being searched, from the deepest to the root."""
        yield self.control[at.AT_NODE]
        frame = self.control[at.AT_FRAME]
        while frame != self.stack.address:
            frame, owner = self.stack.row(frame, 2)
            yield owner


class TableMemory:
    """A table starts small, since fresh pages cost more than a short search, and grows as it fills."""

    def __init__(self, program: Program, max_bytes: float) -> None:
        self._program = program
        self._sizes = [max(1, int(max_bytes) // program.bucket_bytes)]
        while self._sizes[-1] * program.bucket_bytes > 2 * _FIRST_TABLE_BYTES and self._sizes[-1] >= _GROWTH:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self._copier = Block(8 * at.CONTROL_WORDS) if len(self._sizes) > 1 else None
        self._larger: Block | None = None
        self._copied = self.entries = 0
        self.block = self._allocate(self._sizes[-1])

    def _allocate(self, buckets: int) -> Block:
        return Block(buckets * self._program.bucket_bytes, huge_pages=True)

    @property
    def buckets(self) -> int:
        return self.block.size // self._program.bucket_bytes

    @property
    def room(self) -> int:
        """How many entries may be added before `grow` is due."""
        if self.buckets == self._sizes[0]:
            return 2**40
        return max(0, self.buckets * self._program.ways * 3 // 4 + 1 - self.entries)

    def grow(self) -> None:
        """One short step of moving into a larger table. Until the last one, this table can only be read."""
        buckets = self._sizes[self._sizes.index(self.buckets) - 1]
        if self._larger is None:
            self._larger, self._copied = self._allocate(buckets), self.block.address
        assert self._copier is not None
        bucket_bytes, control = self._program.bucket_bytes, self._copier.words
        count = min(_COPY_BYTES // bucket_bytes, (self.block.end - self._copied) // bucket_bytes)
        control[at.COMMAND], control[at.COPY_FROM], control[at.COPY_COUNT] = at.COPY, self._copied, count
        control[at.TABLE], control[at.BUCKETS] = self._larger.address, buckets
        self._program.code.call(self._copier.address)
        self._copied += count * bucket_bytes
        if self._copied == self.block.end:
            self.block, self._larger = self._larger, None
