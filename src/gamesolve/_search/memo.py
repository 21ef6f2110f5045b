"""A memo that holds itself to a size in bytes."""

import enum
import gc
import sys
import types
from typing import Any, Generic, TypeVar

from gamesolve._core.contents import Itself
from gamesolve._runtime.headroom import has_room

Entry = TypeVar("Entry")


class Memo(Generic[Entry]):
    """The solver's own cache, held to a size in bytes.

    Entries go into a young generation. When that has filled half the room, the old generation is
    forgotten and the young one becomes old. An old entry that is used again is young again.
    """

    _SLOT_BYTES = 70  # A dict's cost for each entry, between one resize and the next.
    _SAMPLES = 200  # About how many entries of a generation are weighed.

    def __init__(self, max_bytes: float) -> None:
        self._half = max_bytes / 2
        self.clear()

    def clear(self) -> None:
        self.young: dict[Any, Entry] = {}
        """The young generation. An inner loop may use it directly, and calls `weigh` past `next_weighing`
        entries.
        """
        self.old: dict[Any, Entry] = {}
        self._bytes = self._granted = 0
        self._weighed = self.next_weighing = 0

    def get(self, key: Any, /) -> Entry | None:
        entry = self.young.get(key)
        if entry is None and self.old:
            entry = self.old.get(key)
            if entry is not None:
                self[key] = entry
        return entry

    def __setitem__(self, key: Any, entry: Entry, /) -> None:
        self.young[key] = entry
        if len(self.young) > self.next_weighing:
            self.weigh(key, entry)

    def weigh(self, key: Any, entry: Entry) -> None:
        """Take the entries since the last weighing to be as large as this one."""
        size = self._SLOT_BYTES + bytes_held(key, entry)
        self._bytes += size * (len(self.young) - self._weighed)
        if self._bytes > 2 * self._granted and not self.old:
            # `memory_mb` may be more than the machine has. The next look comes at twice this size.
            self._granted = self._bytes
            self._half = self._half if has_room(3 * self._bytes) else min(self._half, self._bytes - 1)
        if self._bytes > self._half:
            self.old, self.young, self._bytes = self.young, {}, 0
        self._weighed = len(self.young)
        self.next_weighing = self._weighed + min(self._weighed, int(self._half) // self._SAMPLES // size)


def bytes_held(*objects: object) -> int:
    """The bytes that these objects keep alive, less what the whole program shares."""
    total = 0
    seen = set()
    waiting = list(objects)
    while waiting:
        item = waiting.pop()
        shared = (
            item is None
            or isinstance(item, type | Itself | enum.Enum | types.ModuleType | types.FunctionType)
            or (isinstance(item, int) and -5 <= item <= 256)
        )
        if not shared and id(item) not in seen:
            seen.add(id(item))
            total += (sys.getsizeof(item) + 15) & -16
            waiting += gc.get_referents(item)
    return total
