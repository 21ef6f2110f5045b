"""The memory of a packed graph: arrays that grow in place, and only as far as the machine has room."""

import contextlib
import ctypes
import mmap
from collections.abc import Callable

from gamesolve._core.table_limits import out_of_memory
from gamesolve._runtime.headroom import require_memory

_HUGE_PAGE = 2**21
_STEP_BYTES = 2**25  # How much is filled between two looks at the clock and at the machine's memory.
_PRIVATE = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}

_unasked = 0
"""The bytes claimed since the system was last asked what is left, which takes a while."""


def _claim(size: int) -> None:
    global _unasked
    _unasked += size
    if _unasked >= _STEP_BYTES:
        _unasked = 0
        require_memory(size)


class GrowingArray:
    """Zeroed bytes. Their pages are claimed at once, so that what the system says is left can be believed."""

    def __init__(self, size: int, check_time: Callable[[], None]) -> None:
        self._check_time = check_time
        self._released = self.size = self.address = 0
        self.bytes = mmap.mmap(-1, mmap.PAGESIZE, **_PRIVATE)
        self.reserve(max(size, 1))

    def reserve(self, size: int) -> None:
        """Grow to at least this many bytes. The array may move, which changes `address`."""
        if size <= self.size:
            return
        unit = _HUGE_PAGE if size > _HUGE_PAGE // 2 else mmap.PAGESIZE
        size = -(-size // unit) * unit
        _claim(size - self.size)
        try:
            self._resize(size)
        except OSError:
            raise out_of_memory() from None
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))
        if unit == _HUGE_PAGE:
            self._advise("MADV_HUGEPAGE", 0, size)
        for start in range(self.size, size, _STEP_BYTES):
            self.size = min(size, start + _STEP_BYTES)
            ctypes.memset(self.address + start, 0, self.size - start)  # Other threads run meanwhile.
            self._check_time()

    def clear(self) -> None:
        for start in range(0, self.size, _STEP_BYTES):
            ctypes.memset(self.address + start, 0, min(_STEP_BYTES, self.size - start))
            self._check_time()

    def release(self, size: int) -> None:
        """Give the first `size` bytes back to the system. They must not be read again."""
        size -= size % _HUGE_PAGE
        if size > self._released:
            self._advise("MADV_DONTNEED", self._released, size - self._released)
            self._released = size

    def _resize(self, size: int) -> None:
        try:
            self.bytes.resize(size)
        except (SystemError, AttributeError, OSError):  # Not every system can move pages: Pyodide cannot.
            old, self.bytes = self.bytes, mmap.mmap(-1, size, **_PRIVATE)
            self.bytes[self._released : len(old)] = memoryview(old)[self._released :]

    def _advise(self, advice: str, start: int, size: int) -> None:
        with contextlib.suppress(AttributeError, OSError):
            self.bytes.madvise(getattr(mmap, advice), start, size)


def enlarged(count: int) -> int:
    """The next size for an array of this many items. Growing copies nothing, so the steps can be small."""
    return count + max(1024, min(count, 2**17), min(count // 32, 2**23))
