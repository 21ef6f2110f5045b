"""Keeps a search away from the disk: writes wait for a batch, and most misses never reach the file."""

import mmap
from collections.abc import Collection
from time import monotonic

from gamesolve._core.scores import Bounds
from gamesolve.caches._database import PAST_EVERY_KEY, CacheFile
from gamesolve.errors import CacheError

_BATCH_ENTRIES = 16_384
_BATCH_SECONDS = 1.0
_LOOK_SECONDS = 0.001  # How stale the news of other writers may be.

_MIN_SLOTS, _MAX_SLOTS = 2**23, 2**28
_SCAN_AT_OPEN_BYTES = 2**22
# A larger file is scanned a little at a time, so that the cost stays in step with what the misses cost.
_MISSES_PER_SCAN = 128
_ROWS_PER_SCAN = 8 * _MISSES_PER_SCAN


class Store:
    """Bounds by encoded key.

    Asking SQLite for an absent key costs more than a node of a simple game. So each key that is
    written or scanned marks a slot of a filter. A key whose slot is clear is not in the file, provided
    that it is no later than `_scanned`, or lies in `_gap`, a stretch that was found empty. A game that
    is new to a large file lies wholly in one such stretch.
    """

    def __init__(self, path: str) -> None:
        self._file = CacheFile(path)
        self._waiting: dict[str, Bounds] = {}
        self._write_at = self._look_at = 0.0
        try:
            self._restart_filter()
            if self._file.size() <= _SCAN_AT_OPEN_BYTES:
                while self._scanned != PAST_EVERY_KEY:
                    self._scan()
        except BaseException:
            self._file.close()
            raise

    def _restart_filter(self) -> None:
        revision, size = self._file.revision(), self._file.size()
        self._scanned = ""
        self._gap = "", ""
        self._marked = self._misses = 0
        self._revision = revision
        slots = min(max(1 << (size // 4).bit_length(), _MIN_SLOTS), _MAX_SLOTS)
        self._filter = mmap.mmap(-1, slots)  # Unlike a bytearray, it costs nothing until it is touched.
        self._mask = slots - 1

    def get(self, key: str) -> Bounds | None:
        if key in self._waiting:
            return self._waiting[key]
        if monotonic() >= self._look_at:
            self._look()
        if key <= self._scanned or self._gap[0] < key < self._gap[1]:
            return self._file.read(key) if self._filter[hash(key) & self._mask] else None
        bounds = self._file.read(key)
        if bounds is None:
            self._misses += 1
            if self._misses % _MISSES_PER_SCAN == 0:
                self._gap = self._file.gap_around(key)
                self._scan()
        return bounds

    def put(self, key: str, bounds: Bounds) -> None:
        waiting = self._waiting
        if not waiting:
            self._write_at = monotonic() + _BATCH_SECONDS
        waiting[key] = bounds
        if len(waiting) >= _BATCH_ENTRIES or monotonic() >= self._write_at:
            self._write()

    def has_prefix(self, prefix: str) -> bool:
        """Whether any key, written or waiting, starts with this text."""
        return any(key.startswith(prefix) for key in (*self._file.keys_after(prefix, 1), *self._waiting))

    @property
    def wait_was_cut_short(self) -> bool:
        return self._file.wait_was_cut_short

    def close(self) -> None:
        """Write the batch and close the file. If Ctrl-C or a time limit stops that, call it again."""
        try:
            if not self._file.is_damaged:
                self.flush()
        finally:
            if not self._waiting or self._file.is_damaged:
                self.abandon()

    def abandon(self) -> None:
        """Close the file, whatever is still to be written."""
        self._waiting = {}
        self._file.close()

    def flush(self) -> None:
        if self._waiting:
            self._write()

    def _write(self) -> None:
        self._mark(self._waiting)
        try:
            self._file.write(self._waiting)
        except CacheError:
            self._waiting = {}  # Or every later call would fail again, and `close` too.
            raise
        self._waiting = {}

    def _look(self) -> None:
        # With one slot in four marked, too many misses get through, and a larger filter pays for itself.
        is_crowded = len(self._filter) < min(4 * self._marked, _MAX_SLOTS)
        if is_crowded or self._file.revision() != self._revision:
            self._restart_filter()
        self._look_at = monotonic() + _LOOK_SECONDS

    def _scan(self) -> None:
        keys = self._file.keys_after(self._scanned, _ROWS_PER_SCAN)
        self._mark(keys)
        self._scanned = keys[-1] if len(keys) == _ROWS_PER_SCAN else PAST_EVERY_KEY

    def _mark(self, keys: Collection[str]) -> None:
        table, mask = self._filter, self._mask
        for key in keys:
            table[hash(key) & mask] = 1
        self._marked += len(keys)
