"""A bot's transposition table: proofs, guesses and visits, by whole keys, in buckets of two entries.

The low bits of a hash choose among equal parts of the table. So it doubles by being copied whole, after which
each entry has one copy in its place and one that is free to be replaced.
"""

from gamesolve._bot.kernel.views import (
    WAYS,
    EntryView,
    JobView,
    NodeView,
    entry_bytes,
    key_offset,
    key_words,
)
from gamesolve._bot.searches.scale import GAP
from gamesolve._bot.searches.space import GUESS, SAMPLES
from gamesolve._runtime.kernel.intrinsics import exchange_half, fence, high_product, load, store_half
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._tables.kernel.packed_graph import copy_words

MAX_AGE = 2**22
_SPINS = 2000  # For a lock. Past that its holder has lost its processor, and the table is done without.
_OF_A_WIN = 4  # An entry that proves a win or a loss counts for 2**4 times its work.
_GUESS_BITS = 2**40 - 2


def bucket_of(plan: Plan, job: JobView, hashed: int) -> int:
    index = (hashed >> 1 & job.mask) * job.base + high_product(hashed, job.base)
    bucket: int = job.table + WAYS * entry_bytes(plan) * index
    return bucket


def read_entry(plan: Plan, job: JobView, node: NodeView) -> int:
    """Copy the node's entry into it, and give the bit length of the work that has gone into it."""
    bucket, work = bucket_of(plan, job, node.hash), 0
    if not _lock(job, bucket):
        return 0
    entry = _find(plan, bucket, node)
    if entry.address:
        node.lower, node.upper = max(node.lower, entry.lower), min(node.upper, entry.upper)
        details, node.guess = entry.details, entry.guess
        node.is_asked |= details & 1
        node.kind, node.depth, node.best = (
            details >> 1 & 3,
            details >> 3 & 0xFFFF,
            (details >> 19 & 0x1FFFFF) - 1,
        )
        if entry.visits > node.visits:
            node.visits, node.total = entry.visits, entry.total
        work = (details >> 40) - job.age
        job.hits += entry.lower >= entry.upper
    _unlock(job, bucket)
    return work


def write_entry(plan: Plan, job: JobView, node: NodeView, what: int, work: int) -> None:
    bucket = bucket_of(plan, job, node.hash)
    if not _lock(job, bucket):
        return
    entry = _find(plan, bucket, node)
    if not entry.address:
        entry = _cheapest(plan, job, bucket)
        entry.hash, entry.lower, entry.upper = node.hash, -OPEN, OPEN
        entry.visits, entry.total, entry.details = 0, 0, 0
        copy_words(entry.address + EntryView.size, node.address + key_offset(plan), key_words(plan))
        job.added += 1
    entry.lower, entry.upper = max(node.lower, entry.lower), min(node.upper, entry.upper)
    details = entry.details
    guess = details & _GUESS_BITS
    if what == GUESS:
        entry.guess, guess = node.guess, node.best + 1 << 19 | node.depth << 3 | node.kind << 1
    elif what == SAMPLES:
        if entry.visits < node.visits:  # It has been replaced since it was read.
            entry.visits, entry.total = node.visits, node.total
        entry.visits, entry.total = entry.visits + node.samples, entry.total + node.gain
    priority = job.age + work.bit_length() + _OF_A_WIN * (entry.lower > GAP or entry.upper < -GAP)
    entry.details = max(priority, details >> 40) << 40 | guess | details & 1 | node.is_asked
    _unlock(job, bucket)


def _find(plan: Plan, bucket: int, node: NodeView) -> EntryView:
    for way in range(WAYS):
        entry = EntryView(bucket + way * entry_bytes(plan))
        if entry.hash == node.hash:
            difference, key = 0, node.address + key_offset(plan)
            for index in range(key_words(plan)):
                difference |= load(entry.address + EntryView.size, index) ^ load(key, index)
            if not difference:
                return entry
    return EntryView(0)


def _cheapest(plan: Plan, job: JobView, bucket: int) -> EntryView:
    cheapest, least = 0, OPEN
    for way in range(WAYS):
        entry = EntryView(bucket + way * entry_bytes(plan))
        priority = entry.details >> 40 if bucket_of(plan, job, entry.hash) == bucket else 0
        if priority < least:
            cheapest, least = entry.address, priority
    return EntryView(cheapest)


def _lock(job: JobView, bucket: int) -> bool:
    if not job.is_shared:
        return True
    spins = 0
    while spins < _SPINS and not exchange_half(bucket, 0, 1):
        spins += 1
    return spins < _SPINS


def _unlock(job: JobView, bucket: int) -> None:
    if job.is_shared:
        fence("release")
        store_half(bucket, 0, 0)
