"""A `Graph` in raw memory, with a hash table of its packed keys, as compiled kernels see it."""

from typing import Any

from gamesolve._compiler import StandIn
from gamesolve._runtime.kernel.intrinsics import (
    combine,
    hash_of,
    load,
    load_half,
    pick,
    prefetch,
    store,
    store_half,
)
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.kernel.views import word
from gamesolve._tables.kernel.job_views import HALF_MASK, number_at, view_of
from gamesolve._tables.kernel.settling import Settling


class PackedGraph(view_of(Settling)):  # type: ignore[misc]
    """The words of a `Settling`, and then those that exploring and looking up need."""

    key_words: int = word()
    expanded: int = word()
    """How many positions have their moves stored. `count` is how many have been found."""
    position_room: int = word()
    move_room: int = word()
    weight_count: int = word()
    weight_room: int = word()
    last_odds: int = word()
    """Where the last list in `weights` starts."""
    is_wide: int = word()
    """Whether a value takes a whole word, and not half of one."""
    is_shuffled: int = word()
    """Whether some moves came out of a set, and so perhaps in another order than Python's."""
    slot_bits: int = word()
    # The rest are the addresses of arrays.
    slots: int = word()
    """A hash table of positions, with linear probing."""
    keys: int = word()
    states: int = word()
    """The states of the positions not yet expanded. In a game with no `key`, the keys serve."""
    odds: int = word()
    weights: int = word()
    stages: int = word()
    """For each move, the stage of the state that it leads to, if the rules have that hint."""

    lookahead = property(lambda _: 16)
    below_scores = property(lambda _: -OPEN)

    def add_scores(self, first: int, second: int) -> Any:
        return combine(first, "add", second)

    def value_array(self) -> "_Values":
        return _Values(self.values.address, self.is_wide)


class _Values(StandIn):
    """An array of signed numbers that take a word each if it `is_wide`, and otherwise half of one."""

    imitates = object
    __match_args__ = "address", "is_wide"
    address: int
    is_wide: int

    def __getitem__(self, position: int) -> Any:
        return load(self.address, position) if self.is_wide else load_half(self.address, position)

    def __setitem__(self, position: int, value: int) -> None:
        if self.is_wide:
            store(self.address, position, value)
        else:
            store_half(self.address, position, value)

    def prefetch(self, position: int) -> None:
        prefetch(self.address + (4 + 4 * self.is_wide) * position)


def copy_words(target: int, source: int, count: int) -> None:
    for index in range(count):
        store(target, index, load(source, index))


class KeyIndex(StandIn):
    """Finds a position by the address of its key's words.

    The top `bits` of a hash pick the slot. A slot has the position plus 1 in as many low bits, and the rest
    of the hash above them, which spares most comparisons with other keys.
    """

    imitates = object
    __match_args__ = "key_words", "keys", "slots", "bits"
    key_words: int
    keys: int
    slots: int
    bits: int

    def hash_of(self, key: int) -> int:
        return hash_of(key, self.key_words) >> 32 & HALF_MASK

    def key_of(self, position: int) -> int:
        return self.keys + 8 * self.key_words * position

    def fetch_slot(self, hashed: int) -> None:
        prefetch(self.slots + 4 * self._home(hashed))

    def fetch_key(self, hashed: int) -> None:
        """Prefetch the key that a nearby slot with this hash points to. A branch would cost more."""
        home, mask, likely = self._home(hashed), self._mask(), 1
        for step in 2, 1, 0:
            untagged = number_at(self.slots, home + step & mask) ^ self._tag(hashed)
            likely = pick(untagged <= mask, untagged, likely)
        prefetch(self.key_of(likely - 1))

    def slot_for(self, hashed: int, key: int) -> int:
        """The slot that has the key, or else the empty one where it belongs."""
        slot = self._home(hashed)
        while True:
            slot = self._next_like(hashed, slot)
            position = self.position_in(slot)
            if position < 0:
                return slot
            difference, held = 0, self.key_of(position)
            for index in range(self.key_words):
                difference |= load(held, index) ^ load(key, index)
            if not difference:
                return slot
            slot = slot + 1 & self._mask()

    def position_in(self, slot: int) -> int:
        """The position that a slot holds, or -1 if the slot is empty."""
        return (number_at(self.slots, slot) & self._mask()) - 1

    def fill(self, slot: int, hashed: int, position: int) -> None:
        store_half(self.slots, slot, self._tag(hashed) | position + 1)

    def add(self, hashed: int, position: int) -> None:
        """Insert a position whose key is known to be new."""
        slot = self._home(hashed)
        while load_half(self.slots, slot):
            slot = slot + 1 & self._mask()
        self.fill(slot, hashed, position)

    def _next_like(self, hashed: int, slot: int) -> int:
        mask, tag = self._mask(), self._tag(hashed)
        while True:
            held = number_at(self.slots, slot)
            if not held or held ^ tag <= mask:
                return slot
            slot = slot + 1 & mask

    def _home(self, hashed: int) -> int:
        return hashed >> (32 - self.bits & 63)

    def _tag(self, hashed: int) -> int:
        return hashed << (self.bits & 63) & HALF_MASK

    def _mask(self) -> int:
        return (1 << (self.bits & 63)) - 1


def index_of(graph: PackedGraph, key_words: int) -> KeyIndex:
    return KeyIndex(key_words, graph.keys, graph.slots, graph.slot_bits)
