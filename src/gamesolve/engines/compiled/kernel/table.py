"""The transposition table: buckets of whole cache lines, shared by all threads.

    bucket: | version | entry | entry | ... |
    entry:  | summary | key words | lower | upper |       The last two only in a wide table.
    summary, from the top bit: | lower: 28 | upper: 28 | work: 8 |       0: the entry is empty.

Whole keys are compared. The version is a sequence lock: a writer makes it odd, writes, and makes it
even again; a reader believes what it read only if the version was even and has not changed. The
fences give that order on processors that reorder memory accesses, such as Arm.
"""

from gamesolve.engines.compiled.kernel.intrinsics import (
    exchange_if,
    fence,
    high_product,
    load,
    load_shared,
    pick,
    store_shared,
    width,
)

OPEN = 2**63 - 1
"""An upper bound of OPEN, or a lower one of -OPEN, says nothing."""
NARROW = 2**27 - 1
"""Scores between -NARROW and NARROW fit in the summary."""

_MIX = 0x9E3779B97F4A7C15 - 2**64
_SCORE_BITS = 2**28 - 1
_WORK_BITS = 255

Table = tuple[int, int]
"""The address of the first bucket, and how many there are."""


def entry_words(key_words: int, wide: bool) -> int:
    return 1 + key_words + 2 * wide


def bucket_words(key_words: int, wide: bool) -> int:
    """The fewest cache lines that hold two entries."""
    return (2 * entry_words(key_words, wide) + 8) // 8 * 8


def ways(key_words: int, wide: bool) -> int:
    return (bucket_words(key_words, wide) - 1) // entry_words(key_words, wide)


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
    return bucket + 8 * (1 + way * entry_words(width("key"), wide))


def _find(bucket: int, key: int, wide: bool) -> int:
    """The first entry that holds the key, or 0. Entries fill in order, so an empty one never hides it."""
    found = 0
    for way in range(ways(width("key"), wide) - 1, -1, -1):
        entry = _entry_at(bucket, way, wide)
        difference = 0
        for index in range(width("key")):
            difference |= load_shared(entry, 1 + index) ^ load(key, index)
        found = pick(difference, found, entry)
    return found


def _bounds(entry: int, summary: int, wide: bool) -> tuple[int, int]:
    if wide:
        return load_shared(entry, 1 + width("key")), load_shared(entry, 2 + width("key"))
    lower, upper = summary >> 36, summary << 28 >> 36
    return pick(lower == -NARROW, -OPEN, lower), pick(upper == NARROW, OPEN, upper)


def look_up(bucket: int, key: int, wide: bool) -> tuple[int, int]:
    version = load_shared(bucket, 0)
    fence("acquire")
    entry = _find(bucket, key, wide)
    if entry:
        summary = load_shared(entry, 0)
        bounds = _bounds(entry, summary, wide)
        fence("acquire")
        if summary and load_shared(bucket, 0) == version and not version & 1:
            return bounds
    return -OPEN, OPEN


def save(bucket: int, key: int, lower: int, upper: int, work: int, wide: bool, shared: bool) -> bool:
    """Add proven bounds, if need be in place of the cheapest entry. True if an empty one was used."""
    version = load_shared(bucket, 0)
    if shared:
        if version & 1 or not exchange_if(bucket, version, version + 1):
            return False
        fence("release")
    entry = _find(bucket, key, wide)
    if entry and load_shared(entry, 0):
        summary = load_shared(entry, 0)
        low, high = _bounds(entry, summary, wide)
        lower, upper, work = max(lower, low), min(upper, high), max(work, summary & _WORK_BITS)
    else:
        entry = _cheapest(bucket, wide)
        summary = load_shared(entry, 0)
        for index in range(width("key")):
            store_shared(entry, 1 + index, load(key, index))
    if wide:
        store_shared(entry, 0, work)
        store_shared(entry, 1 + width("key"), lower)
        store_shared(entry, 2 + width("key"), upper)
    else:
        store_shared(entry, 0, max(lower, -NARROW) << 36 | (min(upper, NARROW) & _SCORE_BITS) << 8 | work)
    if shared:
        fence("release")
        store_shared(bucket, 0, version + 2)
    return not summary


def _cheapest(bucket: int, wide: bool) -> int:
    cheapest, least = 0, _WORK_BITS + 1
    for way in range(ways(width("key"), wide)):
        entry = _entry_at(bucket, way, wide)
        work = load_shared(entry, 0) & _WORK_BITS
        cheapest, least = pick(work < least, entry, cheapest), min(work, least)
    return cheapest


def copy_buckets(first: int, count: int, table: Table, wide: bool) -> None:
    """Save into `table` the entries of `count` buckets of another, from the address `first`."""
    for index in range(count):
        bucket = first + 8 * bucket_words(width("key"), wide) * index
        for way in range(ways(width("key"), wide)):
            entry = _entry_at(bucket, way, wide)
            summary = load(entry, 0)
            if summary:
                lower, upper = _bounds(entry, summary, wide)
                target = bucket_of(table, hash_of(entry + 8), wide)
                save(target, entry + 8, lower, upper, summary & _WORK_BITS, wide, False)
