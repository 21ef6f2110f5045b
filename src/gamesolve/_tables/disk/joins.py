"""Finds the items that two sorted arrays share, in the way that suits their sizes."""

import numpy as np

from gamesolve._tables.disk.columns import Array

_DENSE = 16  # Numbers that fill this much of their range are looked up in an array.
_SCREENED = 6  # Screening this many keys costs as much as one binary search.
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Screen:
    """A Bloom filter with one hash, for keys of whole words. It passes these, and about one in 20 others."""

    def __init__(self, keys: Array) -> None:
        self._bits = len(keys).bit_length() + 4
        self._flags = np.zeros(1 << self._bits, bool)
        self._flags[self._slots(keys)] = True

    def passed(self, keys: Array) -> Array:
        """The places of the keys that may be among its own."""
        return np.flatnonzero(self._flags.take(self._slots(keys)))

    def _slots(self, keys: Array) -> Array:
        first, *others = np.ascontiguousarray(keys).view(np.uint64).reshape(len(keys), -1).T
        mixed: Array = first * _MIX
        for words in others:
            mixed = (mixed ^ mixed >> 32 ^ words) * _MIX
        mixed >>= 64 - self._bits
        return mixed.view(np.int64)


def matches(wanted: Array, keys: Array, screen: Screen | None) -> tuple[Array | None, Array]:
    """The places of equal items in two sorted arrays, where `wanted` lies within the range of `keys`.

    Only `wanted` may repeat an item, and only without a screen. Its places are `None` if all of it is found.
    """
    if keys.dtype.kind == "i" and (span := int(keys[-1] - keys[0]) + 1) <= _DENSE * (len(wanted) + len(keys)):
        if span == len(keys):
            return None, wanted - keys[0]
        table = np.zeros(span, np.int32)
        table[keys - keys[0]] = np.arange(1, len(keys) + 1)
        theirs = table.take(wanted - keys[0])
        return (ours := np.flatnonzero(theirs != 0)), theirs.take(ours) - 1
    if screen is not None and len(keys) < _SCREENED * len(wanted):
        theirs = screen.passed(keys)
        ours = wanted.searchsorted(likely := keys.take(theirs))
        found = np.flatnonzero(wanted.take(ours, mode="clip") == likely)
        return ours.take(found), theirs.take(found)
    if len(wanted) <= 2 * len(keys):
        theirs = keys.searchsorted(wanted)
        return (ours := np.flatnonzero(keys.take(theirs) == wanted)), theirs.take(ours)
    starts = wanted.searchsorted(keys)
    theirs = np.flatnonzero(wanted.take(starts, mode="clip") == keys)
    counts = wanted.searchsorted(keys.take(theirs), "right") - starts.take(theirs)
    return ranges_from(starts.take(theirs), counts), np.repeat(theirs, counts)


def ranges_from(starts: Array, counts: Array) -> Array:
    """The numbers from each start, as many as its count, one range after another."""
    numbers: Array = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers
