"""The transposition table: buckets of whole cache lines, shared by all threads.

    bucket:  | version | summary | summary | ... | entry | entry | ... |    The first kinds are half words.
    summary: | lower: 13 bits | upper: 13 bits | work: 6 bits |             0: the entry is empty.
    entry:   | key words | lower | upper |                                  The bounds only in a wide table.

Whole keys are compared. The version is a sequence lock: a writer makes it odd, writes, and makes it
even again; a reader believes what it read only if the version was even and has not changed. The
fences give that order on processors that reorder memory accesses, such as Arm. The version cannot come
round during one read, since threads meet after every slice and a slice has far fewer than 2**31 writes.
"""

from gamesolve._native.kernel.intrinsics import (
    exchange_half,
    fence,
    high_product,
    load,
    load_half,
    load_shared,
    pick,
    store_half,
    store_shared,
    width,
)

OPEN = 2**63 - 1
"""An upper bound of OPEN, or a lower one of -OPEN, says nothing."""
NARROW = 2**12 - 1
"""Scores between -NARROW and NARROW fit in the summary."""

_MIX = 0x9E3779B97F4A7C15 - 2**64
_SCORE_BITS = 2**13 - 1
_WORK_BITS = 63

Table = tuple[int, int]
"""The address of the first bucket, and how many there are."""


def _entry_words(key_words: int, wide: bool) -> int:
    return key_words + 2 * wide


def bucket_words(key_words: int, wide: bool) -> int:
    """The fewest cache lines that hold two entries."""
    return (2 * _entry_words(key_words, wide) + 9) // 8 * 8


def ways(key_words: int, wide: bool) -> int:
    return (2 * bucket_words(key_words, wide) - 1) // (2 * _entry_words(key_words, wide) + 1)


def hash_of(key: int) -> int:
    """A hash of the key at this address. Every bit of the key reaches the top bits, which pick the bucket."""
    mixed = 0
    for index in range(width("key")):
        word = mixed ^ load(key, index)
        mixed = (word * _MIX ^ high_product(word, _MIX)) * _MIX
    return mixed


def bucket_of(table: Table, hashed: int, wide: bool) -> int:
    start, buckets = table
    index: int = high_product(hashed, buckets)
    return start + 8 * bucket_words(width("key"), wide) * index


def _entry_at(bucket: int, way: int, wide: bool) -> int:
    """Ways count from 1, and their entries from the end of the bucket."""
    return bucket + 8 * (bucket_words(width("key"), wide) - way * _entry_words(width("key"), wide))


def _find(bucket: int, key: int, wide: bool) -> int:
    """The first way that holds the key, or 0. Ways fill in order, so an empty one never hides it."""
    found = 0
    for way in range(ways(width("key"), wide), 0, -1):
        difference = 0
        for index in range(width("key")):
            difference |= load_shared(_entry_at(bucket, way, wide), index) ^ load(key, index)
        found = pick(difference, found, way)
    return found


def _bounds(entry: int, summary: int, wide: bool) -> tuple[int, int]:
    if wide:
        return load_shared(entry, width("key")), load_shared(entry, width("key") + 1)
    lower, upper = summary >> 19, summary << 45 >> 51
    return pick(lower == -NARROW, -OPEN, lower), pick(upper == NARROW, OPEN, upper)


def look_up(bucket: int, key: int, wide: bool) -> tuple[int, int]:
    version = load_half(bucket, 0)
    fence("acquire")
    way = _find(bucket, key, wide)
    if way:
        summary = load_half(bucket, way)
        bounds = _bounds(_entry_at(bucket, way, wide), summary, wide)
        fence("acquire")
        if summary and load_half(bucket, 0) == version and not version & 1:
            return bounds
    return -OPEN, OPEN


def save(bucket: int, key: int, lower: int, upper: int, work: int, wide: bool, shared: bool) -> bool:
    """Add proven bounds, if need be in place of the cheapest entry. True if the key is new to the table."""
    version = load_half(bucket, 0)
    if shared:
        if version & 1 or not exchange_half(bucket, version, version + 1):
            return False
        fence("release")
    way = _find(bucket, key, wide)
    summary = load_half(bucket, way) if way else 0
    if summary:
        low, high = _bounds(_entry_at(bucket, way, wide), summary, wide)
        lower, upper, work = max(lower, low), min(upper, high), max(work, summary & _WORK_BITS)
    else:
        way = _cheapest(bucket, wide)
        for index in range(width("key")):
            store_shared(_entry_at(bucket, way, wide), index, load(key, index))
    if wide:
        store_half(bucket, way, work)
        store_shared(_entry_at(bucket, way, wide), width("key"), lower)
        store_shared(_entry_at(bucket, way, wide), width("key") + 1, upper)
    else:
        store_half(bucket, way, max(lower, -NARROW) << 19 | (min(upper, NARROW) & _SCORE_BITS) << 6 | work)
    if shared:
        fence("release")
        store_half(bucket, 0, version + 2)
    return not summary


def _cheapest(bucket: int, wide: bool) -> int:
    cheapest, least = 0, _WORK_BITS + 1
    for way in range(1, ways(width("key"), wide) + 1):
        work = load_half(bucket, way) & _WORK_BITS
        cheapest, least = pick(work < least, way, cheapest), min(work, least)
    return cheapest


def copy_buckets(first: int, count: int, table: Table, wide: bool) -> None:
    """Save into `table` the entries of `count` buckets of another, from the address `first`."""
    for index in range(count):
        bucket = first + 8 * bucket_words(width("key"), wide) * index
        for way in range(1, ways(width("key"), wide) + 1):
            entry, summary = _entry_at(bucket, way, wide), load_half(bucket, way)
            if summary:
                lower, upper = _bounds(entry, summary, wide)
                target = bucket_of(table, hash_of(entry), wide)
                save(target, entry, lower, upper, summary & _WORK_BITS, wide, False)
