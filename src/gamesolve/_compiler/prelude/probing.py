"""The hash table under dicts and sets: a list of distinct keys, and for a long one an index into it.

The index is an array of slots for linear probing, whose count is a power of two, and then the number that
were used. A slot holds a key's place plus 1, or is empty, or has been vacated. A short list needs no index.
"""

from collections.abc import Sequence
from typing import Any

from gamesolve._compiler.interpreter.context import outlined
from gamesolve._compiler.operations.hashing import hashable, spread, spread_constant
from gamesolve._compiler.operations.lists import integers, is_unpacked, put, set_length, set_zeros, touch
from gamesolve._compiler.operations.sequences import at, view
from gamesolve._compiler.types.pacing import paced

FEW = 24
_BOARD_SLOTS = 512  # So many that the cells of a board seldom collide.
_EMPTY, _VACATED = 0, -1


def constant_index(keys: Sequence[Any]) -> list[int]:
    """Build in Python, for a constant, the index that `_rebuild` builds in machine code."""
    if len(keys) <= FEW // 2:
        return []
    slots = [_EMPTY] * (2 << len(keys).bit_length())
    for place, key in enumerate(paced(keys), 1):
        slot = spread_constant(key) % len(slots)
        while slots[slot]:
            slot = (slot + 1) % len(slots)
        slots[slot] = place
    slots.append(len(keys))
    return slots


def find(keys: Any, slots: Any, key: Any) -> Any:
    """Give the key's position in the list of keys, or -1 if it is not there."""
    hashable(key)
    if slots:
        search = _probe if is_unpacked(keys) else _slot_of
        return at(slots, search(view(keys), view(slots), key)) - 1
    listed = view(keys)
    for place in range(len(listed)):
        if at(listed, place) == key:
            return place
    return -1


@outlined
def _slot_of(keys: Any, slots: Any, key: Any) -> Any:
    return _probe(keys, slots, key)


def _probe(keys: Any, slots: Any, key: Any) -> Any:
    """Give the slot that holds the key, or else the empty one that ends the search for it."""
    mask = len(slots) - 2
    slot = spread(key) & mask
    while (entry := at(slots, slot)) != _EMPTY and (entry == _VACATED or not at(keys, entry - 1) == key):  # noqa: SIM201
        slot = slot + 1 & mask
    return slot


def index_last(keys: Any, slots: Any) -> None:
    """Enter in the index the key that has just been appended."""
    if len(keys) > FEW or slots:
        _index_last(view(keys), slots)


def index_for(keys: Any) -> Any:
    slots = integers()
    if len(keys) > FEW:
        _rebuild(view(keys), slots, 0)
    return slots


def board_index(cells: Any) -> Any:
    """Index even a few cells of a state, which the rules look up far more often than it is unpacked."""
    slots = integers()
    if len(cells) > 3:
        _rebuild(view(cells), slots, _BOARD_SLOTS)
    return slots


@outlined
def _index_last(keys: Any, slots: Any) -> None:
    size = len(slots) - 1
    if size < 0 or 2 * at(slots, size) >= size:
        _rebuild(keys, slots, 0)
    else:
        _enter(keys, slots, len(keys) - 1)


@outlined
def _rebuild(keys: Any, slots: Any, least: int) -> None:
    set_zeros(slots, max(2 << (len(keys) + len(keys) // 2).bit_length(), least) + 1)
    for place in range(len(keys)):
        _enter(keys, slots, place)


def _enter(keys: Any, slots: Any, place: int) -> None:
    size = len(slots) - 1
    slot = spread(at(keys, place)) & size - 1
    while at(slots, slot) != _EMPTY:
        slot = slot + 1 & size - 1
    put(slots, slot, place + 1)
    put(slots, size, at(slots, size) + 1)


def remove_by_swap(keys: Any, slots: Any, place: int) -> None:
    """Remove the key at this position, by moving the last key there."""
    last = len(keys) - 1
    if slots:
        _vacate(view(keys), slots, place)
    put(keys, place, at(keys, last))
    set_length(keys, last)
    touch(keys)


@outlined
def _vacate(keys: Any, slots: Any, place: int) -> None:
    gone = _probe(keys, view(slots), at(keys, place))
    if place < len(keys) - 1:
        put(slots, _slot_of(keys, view(slots), at(keys, len(keys) - 1)), place + 1)
    size = len(slots) - 1
    is_last = at(slots, gone + 1 & size - 1) == _EMPTY  # Then no search passes over it.
    put(slots, gone, _EMPTY if is_last else _VACATED)
    put(slots, size, at(slots, size) - is_last)


def reindex(keys: Any, slots: Any) -> None:
    """Rebuild the index after keys have moved."""
    touch(keys)
    set_length(slots, 0)
    if len(keys) > FEW:
        _rebuild(view(keys), slots, 0)
