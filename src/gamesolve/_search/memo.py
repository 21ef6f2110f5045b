"""A memo that holds itself to a size in bytes."""

import enum
import gc
import sys
import types
from typing import Any, Generic, TypeVar

Entry = TypeVar("Entry")


class Memo(Generic[Entry]):
    """The solver's own cache, held to a size in bytes.

    Entries go into a young generation. When that has filled half the room, the old generation is
    forgotten and the young one becomes old. An old entry that is used again is young again.
    """

    _SLOT_BYTES = 70  # A dict's cost for each entry, between one resize and the next.
    _SAMPLE_BYTES = 16_384  # One entry is weighed for about this many bytes stored.

    def __init__(self, max_bytes: float) -> None:
        self._half = max_bytes / 2
        self.clear()

    def clear(self) -> None:
        self._young: dict[Any, Entry] = {}
        self._old: dict[Any, Entry] = {}
        self.peek = self._young.get
        """Like `get`, at the speed of a dict, but it may miss an entry."""
        self._bytes = 0
        self._weighed = self._next_weighing = 0

    def get(self, key: Any, /) -> Entry | None:
        entry = self._young.get(key)
        if entry is None and self._old:
            entry = self._old.get(key)
            if entry is not None:
                self[key] = entry
        return entry

    def __setitem__(self, key: Any, entry: Entry, /) -> None:
        young = self._young
        young[key] = entry
        if len(young) > self._next_weighing:
            size = self._SLOT_BYTES + _weigh(key, entry)
            self._bytes += size * (len(young) - self._weighed)
            if self._bytes > self._half:
                self._old, self._young, self._bytes = young, {}, 0
                self.peek = self._young.get
            self._weighed = len(self._young)
            self._next_weighing = self._weighed + min(self._weighed, self._SAMPLE_BYTES // size)


def _weigh(*objects: object) -> int:
    """The bytes that these objects keep alive, less what the whole program shares."""
    total = 0
    seen = set()
    waiting = list(objects)
    while waiting:
        item = waiting.pop()
        shared = (
            item is None
            or isinstance(item, type | enum.Enum | types.ModuleType | types.FunctionType)
            or (isinstance(item, int) and -5 <= item <= 256)
        )
        if not shared and id(item) not in seen:
            seen.add(id(item))
            total += (sys.getsizeof(item) + 15) & -16
            waiting += gc.get_referents(item)
    return total
