"""The raw memory that compiled code works in."""

import contextlib
import ctypes
import mmap

HUGE_PAGE = 2**21
ARENA_BYTES = 2**26


class Pages:
    """Zeroed words. The system supplies each page when it is first touched."""

    def __init__(self, size: int, *, huge_pages: bool = False) -> None:
        padding = HUGE_PAGE if huge_pages and size >= HUGE_PAGE // 4 else 0
        private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
        try:
            memory = mmap.mmap(-1, size + 2 * padding, **private)
        except OSError as error:
            raise MemoryError(f"the system has no room for {size >> 20} MB; lower memory_mb") from error
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        skip = -start % HUGE_PAGE if padding else 0
        if padding and hasattr(mmap, "MADV_HUGEPAGE"):
            with contextlib.suppress(OSError):
                memory.madvise(mmap.MADV_HUGEPAGE, skip, max(size, HUGE_PAGE))
        self._memory, self._skip = memory, skip
        self.words = memoryview(memory)[skip : skip + size].cast("q")
        self.address = start + skip
        self.size = size
        self.end = self.address + size

    def release(self, size: int) -> None:
        """Give the first bytes back to the system. Each page is then zeros, or else as it was."""
        if hasattr(mmap, "MADV_DONTNEED"):
            with contextlib.suppress(OSError):
                self._memory.madvise(mmap.MADV_DONTNEED, self._skip, size)
