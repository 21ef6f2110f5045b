"""A whole game in flat rows, as the kernels for tables and their drivers share it.

Positions are numbered from 0, in the order in which a breadth-first walk finds them, and so are moves.

    keys[position]         its packed key
    first_move[position]   its moves are those from here up to first_move[position + 1]
    targets[move]          twice the position that it leads to, plus 1 if the mover plays again
    odds[position]         0 unless it is a chance state; then where its moves' weights start in `weights`
    weights                lists that each follow their length. Positions may share one
    slots                  a hash table of positions, by linear probing

Numbers of positions and moves are unsigned half words.
"""

from gamesolve._compiler import StandIn
from gamesolve._runtime.kernel.intrinsics import hash_of, load, load_half, pick, prefetch, store, store_half
from gamesolve._runtime.kernel.views import View, word

# Negative statuses are faults.
DONE, PAUSED, FULL, BATCH_FULL, TOO_NARROW, CYCLE = range(6)

UNMET, ON_PATH, SETTLED = range(3)
"""A position's mark. One that is settled has its distance added."""

_HALF = 2**32 - 1


class PackedGraph(View):
    key_words: int = word()
    count: int = word()
    """The positions found."""
    expanded: int = word()
    """The positions whose moves are stored."""
    move_count: int = word()
    most_moves: int = word()
    """Of one position."""
    position_room: int = word()
    move_room: int = word()
    weight_count: int = word()
    weight_room: int = word()
    last_odds: int = word()
    """Where the last list in `weights` starts."""
    is_wide: int = word()
    """Whether a value takes a whole word, and not half of one."""
    is_paid: int = word()
    """Whether any reward is not 0."""
    is_shuffled: int = word()
    """Whether some moves came out of a set, and so perhaps in another order than Python's."""
    slot_bits: int = word()
    # The rest are the addresses of rows.
    slots: int = word()
    keys: int = word()
    states: int = word()
    """Of the positions not yet expanded. In a game with no `key`, the keys serve."""
    first_move: int = word()
    targets: int = word()
    rewards: int = word()
    odds: int = word()
    weights: int = word()
    values: int = word()
    """At first, only the final scores."""
    marks: int = word()
    grundy: int = word()


def number_at(row: int, index: int) -> int:
    number: int = load_half(row, index) & _HALF
    return number


def value_of(graph: PackedGraph, position: int) -> int:
    value: int = load(graph.values, position) if graph.is_wide else load_half(graph.values, position)
    return value


def set_value(graph: PackedGraph, position: int, value: int) -> None:
    if graph.is_wide:
        store(graph.values, position, value)
    else:
        store_half(graph.values, position, value)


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
        return hash_of(key, self.key_words) >> 32 & _HALF

    def key_of(self, position: int) -> int:
        return self.keys + 8 * self.key_words * position

    def fetch_slot(self, hashed: int) -> None:
        prefetch(self.slots + 4 * self._home(hashed))

    def fetch_key(self, hashed: int) -> None:
        """That of a position whose slot is near and agrees with the hash. A branch would cost more."""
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
        """-1 if it is empty."""
        return (number_at(self.slots, slot) & self._mask()) - 1

    def fill(self, slot: int, hashed: int, position: int) -> None:
        store_half(self.slots, slot, self._tag(hashed) | position + 1)

    def add(self, hashed: int, position: int) -> None:
        """Its key is known to be new."""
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
        return hashed << (self.bits & 63) & _HALF

    def _mask(self) -> int:
        return (1 << (self.bits & 63)) - 1


def index_of(graph: PackedGraph, key_words: int) -> KeyIndex:
    return KeyIndex(key_words, graph.keys, graph.slots, graph.slot_bits)
