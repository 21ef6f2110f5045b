"""Keeps a search away from the disk: writes wait for a batch, and most misses never reach the file."""

from collections.abc import Collection
from time import monotonic

from gamesolve._rules import Bounds
from gamesolve.caches._file import CacheFile
from gamesolve.errors import CacheError

_BATCH_ENTRIES = 16_384
_BATCH_SECONDS = 1.0
_LOOK_SECONDS = 0.001  # How stale the news of other writers may be.

_SCAN_AT_OPEN_BYTES = 2**22
# A miss in the file costs about as much as scanning eight rows, so scanning at most doubles the cost.
_MISSES_PER_SCAN = 128
_ROWS_PER_SCAN = 8 * _MISSES_PER_SCAN
_PAST_EVERY_KEY = "\x7f"


class Store:
    """Bounds by encoded key.

    Asking SQLite for an absent key costs more than a node of a simple game. So a filter holds a bit
    for each key up to `_scanned`: where that bit is clear, the key is not in the file.
    """

    def __init__(self, path: str) -> None:
        self._file = CacheFile(path)
        self._waiting: dict[str, Bounds] = {}
        self._write_at = self._look_at = 0.0
        try:
            self._restart_filter()
            if self._file.size() <= _SCAN_AT_OPEN_BYTES:
                while self._scanned != _PAST_EVERY_KEY:
                    self._scan()
        except BaseException:
            self._file.close()
            raise

    def get(self, key: str) -> Bounds | None:
        if key in self._waiting:
            return self._waiting[key]
        if monotonic() >= self._look_at:
            self._look()
        if key <= self._scanned:
            bit = hash(key) & self._mask
            return self._file.read(key) if self._filter[bit >> 3] >> (bit & 7) & 1 else None
        bounds = self._file.read(key)
        if bounds is None:
            self._misses += 1
            if self._misses % _MISSES_PER_SCAN == 0:
                self._scan()
        return bounds

    def put(self, key: str, bounds: Bounds) -> None:
        waiting = self._waiting
        if not waiting:
            self._write_at = monotonic() + _BATCH_SECONDS
        waiting[key] = bounds
        if len(waiting) >= _BATCH_ENTRIES or monotonic() >= self._write_at:
            self._write()

    def close(self) -> None:
        try:
            if self._waiting and not self._file.is_damaged:
                self._write()
        finally:
            self._file.close()

    def _write(self) -> None:
        self._mark(self._waiting)
        try:
            self._file.write(self._waiting)
        except CacheError:
            self._waiting = {}  # Or every later call would fail again, and `close` too.
            raise
        self._waiting = {}

    def _look(self) -> None:
        # With one bit in four set, too many misses get through, and a larger filter pays for itself.
        if self._file.revision() != self._revision or self._marked > self._mask // 4:
            self._restart_filter()
        self._look_at = monotonic() + _LOOK_SECONDS

    def _restart_filter(self) -> None:
        self._scanned = ""
        self._marked = self._misses = 0
        self._revision = self._file.revision()
        bits = 1 << max(23, self._file.size().bit_length())
        self._filter, self._mask = bytearray(bits // 8), bits - 1

    def _scan(self) -> None:
        keys = self._file.keys_after(self._scanned, _ROWS_PER_SCAN)
        self._mark(keys)
        self._scanned = keys[-1] if len(keys) == _ROWS_PER_SCAN else _PAST_EVERY_KEY

    def _mark(self, keys: Collection[str]) -> None:
        table, mask = self._filter, self._mask
        for key in keys:
            bit = hash(key) & mask
            table[bit >> 3] |= 1 << (bit & 7)
        self._marked += len(keys)
