"""The transposition table: buckets of whole cache lines, shared by all threads.

    bucket:  | version | summary | summary | ... | entry | entry | ... |    A version or summary has 32 bits.
    summary: | lower: 13 bits | upper: 13 bits | work: 6 bits |             0: the entry is empty.
    entry:   | key words | lower | upper |                                  The bounds only in a wide table.

Whole keys are compared. The version is a sequence lock: a writer makes it odd, writes, and makes it
even again; a reader believes what it read only if the version was even and has not changed. The
fences give that order on processors that reorder memory accesses, such as Arm. The version cannot come
round during one read, since threads meet after every slice and a slice has far fewer than 2**31 writes.
"""

import attrs

from gamesolve._compiler import StandIn
from gamesolve._runtime.kernel.intrinsics import (
    exchange_half,
    fence,
    hash_of,
    high_product,
    load,
    load_half,
    load_shared,
    pick,
    store_half,
    store_shared,
)
from gamesolve._runtime.kernel.plan import NARROW, OPEN

UNSETTLED = -OPEN - 1

_SCORE_BITS = 2**13 - 1
_WORK_BITS = 63


def settle(lower: int, upper: int, threshold: int, is_exact: int) -> int:
    """The bound that answers the question about a position, or `UNSETTLED`."""
    if is_exact:
        return lower if lower == upper else UNSETTLED
    return lower if lower >= threshold else upper if upper < threshold else UNSETTLED


@attrs.frozen
class Geometry:
    """The sizes within a bucket, for keys of this many words."""

    key_words: int
    wide: bool

    @property
    def entry_bytes(self) -> int:
        return 8 * (self.key_words + 2 * self.wide)

    @property
    def bucket_bytes(self) -> int:
        """The fewest cache lines that hold two entries."""
        return (2 * self.entry_bytes + 72) // 64 * 64

    @property
    def ways(self) -> int:
        return (self.bucket_bytes - 4) // (self.entry_bytes + 4)


class Table(StandIn):
    """The transposition table at an address. Keys are given by the address of their words."""

    imitates = object
    __match_args__ = "geometry", "start", "buckets"
    geometry: Geometry
    start: int
    buckets: int

    def hash_of(self, key: int) -> int:
        return hash_of(key, self.geometry.key_words)

    def bucket_of(self, hashed: int) -> int:
        index: int = high_product(hashed, self.buckets)
        return self.start + self.geometry.bucket_bytes * index

    def _entry_at(self, bucket: int, way: int) -> int:
        """The address of a way's entry. Ways count from 1, and their entries from the end of the bucket."""
        return bucket + self.geometry.bucket_bytes - way * self.geometry.entry_bytes

    def _find(self, bucket: int, key: int) -> int:
        """The first way that holds the key, or 0. Ways fill in order, so an empty one never hides it."""
        found = 0
        for way in range(self.geometry.ways, 0, -1):
            difference, entry = 0, self._entry_at(bucket, way)
            for index in range(self.geometry.key_words):
                difference |= load_shared(entry, index) ^ load(key, index)
            found = pick(difference, found, way)
        return found

    def _bounds(self, bucket: int, way: int, summary: int) -> tuple[int, int]:
        if self.geometry.wide:
            entry, words = self._entry_at(bucket, way), self.geometry.key_words
            return load_shared(entry, words), load_shared(entry, words + 1)
        lower, upper = summary >> 19, summary << 45 >> 51
        return pick(lower == -NARROW, -OPEN, lower), pick(upper == NARROW, OPEN, upper)

    def look_up(self, hashed: int, key: int) -> tuple[int, int]:
        bucket = self.bucket_of(hashed)
        version = load_half(bucket, 0)
        fence("acquire")
        way = self._find(bucket, key)
        if way:
            summary = load_half(bucket, way)
            bounds = self._bounds(bucket, way, summary)
            fence("acquire")
            if summary and load_half(bucket, 0) == version and not version & 1:
                return bounds
        return -OPEN, OPEN

    def save(self, hashed: int, key: int, lower: int, upper: int, work: int, shared: bool) -> bool:
        """Add proven bounds, if need be in place of the cheapest entry. True if the key is new."""
        bucket, words = self.bucket_of(hashed), self.geometry.key_words
        version = load_half(bucket, 0)
        if shared:
            if version & 1 or not exchange_half(bucket, version, version + 1):
                return False
            fence("release")
        way = self._find(bucket, key)
        summary = load_half(bucket, way) if way else 0
        if summary:
            low, high = self._bounds(bucket, way, summary)
            lower, upper, work = max(lower, low), min(upper, high), max(work, summary & _WORK_BITS)
        else:
            way = self._cheapest(bucket)
            entry = self._entry_at(bucket, way)
            for index in range(words):
                store_shared(entry, index, load(key, index))
        if self.geometry.wide:
            store_half(bucket, way, work)
            store_shared(self._entry_at(bucket, way), words, lower)
            store_shared(self._entry_at(bucket, way), words + 1, upper)
        else:
            store_half(
                bucket, way, max(lower, -NARROW) << 19 | (min(upper, NARROW) & _SCORE_BITS) << 6 | work
            )
        if shared:
            fence("release")
            store_half(bucket, 0, version + 2)
        return not summary

    def _cheapest(self, bucket: int) -> int:
        cheapest, least = 0, _WORK_BITS + 1
        for way in range(1, self.geometry.ways + 1):
            work = load_half(bucket, way) & _WORK_BITS
            cheapest, least = pick(work < least, way, cheapest), min(work, least)
        return cheapest

    def copy_buckets(self, first: int, count: int) -> None:
        """Save the entries of `count` buckets of another table, from the address `first`."""
        for index in range(count):
            bucket = first + self.geometry.bucket_bytes * index
            for way in range(1, self.geometry.ways + 1):
                entry, summary = self._entry_at(bucket, way), load_half(bucket, way)
                if summary:
                    lower, upper = self._bounds(bucket, way, summary)
                    self.save(self.hash_of(entry), entry, lower, upper, summary & _WORK_BITS, False)
