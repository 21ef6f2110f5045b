"""Puts a packed graph's entries in the order of their keys, for a file. Each step is short."""

from gamesolve._runtime.kernel.intrinsics import hash_of, high_product, load, store
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.kernel.jobs import DONE, PAUSED
from gamesolve._tables.kernel.packed_graph import PackedGraph, copy_words
from gamesolve._tables.kernel.settling import SETTLED

COPY, SORT, WRITE_ROWS = range(3)
PENDING_WORDS = 2 * 32
"""The shorter part of a range is sorted first, so fewer than 32 ever wait."""

_EFFORT = 2**21
_SIGN = -(2**63)


class Sorting(View):
    """The state of a sort. The ranges that wait to be sorted follow it in memory."""

    command: int = word()
    graph: PackedGraph = word(lambda: PackedGraph)
    records: int = word()
    """The address of the records, each of which is a key and then its position."""
    start: int = word()
    stop: int = word()
    below: int = word()
    next: int = word()
    """The records from `start` to `below` are below the pivot, and those from there to here are above it."""
    pending: int = word()
    rows: int = word()
    columns: int = word()
    """A row is a key, and this many of the value, the distance and the Grundy value."""
    value_bits: int = word()
    distance_bits: int = word()
    grundy_bits: int = word()
    """Each of these three has the bits that are set anywhere in its column."""


def sort_entries(key_words: int, address: int) -> int:
    """Carry out the command in the `Sorting` at this address, and give a status."""
    job = Sorting(address)
    if job.command == SORT:
        return _quicksort(key_words, job)
    graph, size = job.graph, 8 * (key_words + 1)
    for place in range(job.start, job.stop):
        record = job.records + size * place
        position = place if job.command == COPY else load(record, key_words)
        value = graph.value_array()[position]
        distance = graph.marks[position] - SETTLED if job.columns > 1 else 0
        folded, grundy = value << 1 ^ value >> 63, graph.grundy[position] if job.columns > 2 else 0
        if job.command == COPY:
            copy_words(record, graph.keys + 8 * key_words * position, key_words)
            store(record, key_words, position)
            job.value_bits |= folded
            job.distance_bits |= distance
            job.grundy_bits |= grundy
        else:
            row = job.rows + 8 * (key_words + job.columns) * (place - job.start)
            copy_words(row, record, key_words)
            store(row, key_words, folded)
            if job.columns > 1:
                store(row, key_words + 1, distance)
            if job.columns > 2:
                store(row, key_words + 2, grundy)
    return DONE


def _quicksort(key_words: int, job: Sorting) -> int:
    """Sort records whose keys all differ, for one slice. The pivot waits at the end of its range."""
    size, pending, effort = 8 * (key_words + 1), job.address + Sorting.size, _EFFORT
    records, start, stop, below, place = job.records, job.start, job.stop, job.below, job.next
    while effort > 0:
        if stop - start < 2:
            if not job.pending:
                return DONE
            job.pending -= 2
            start, stop = load(pending, job.pending), load(pending, job.pending + 1)
            below = place = start
            continue
        pivot = records + size * (stop - 1)
        if place == start:
            chosen = start + high_product(hash_of(pivot, key_words), stop - start)
            _swap(key_words, pivot, records + size * chosen)
        end = min(stop - 1, place + effort)
        for each in range(place, end):
            is_below = _is_below(key_words, records + size * each, pivot)
            _swap(key_words, records + size * each, records + size * below)
            below += is_below
        effort, place = effort - (end - place), end
        if place == stop - 1:
            _swap(key_words, pivot, records + size * below)
            is_lower_shorter = below - start < stop - below
            store(pending, job.pending, below + 1 if is_lower_shorter else start)
            store(pending, job.pending + 1, stop if is_lower_shorter else below)
            job.pending += 2
            start, stop = start if is_lower_shorter else below + 1, below if is_lower_shorter else stop
            below = place = start
    job.start, job.stop, job.below, job.next = start, stop, below, place
    return PAUSED


def _is_below(key_words: int, first: int, second: int) -> int:
    """Whether the first key is less than the second. Keys are unsigned, with the last word highest."""
    is_below = 0
    for index in range(key_words):
        left, right = load(first, index) ^ _SIGN, load(second, index) ^ _SIGN
        is_below = int(left < right) | int(left == right) & is_below
    return is_below


def _swap(key_words: int, first: int, second: int) -> None:
    for index in range(key_words + 1):
        held = load(first, index)
        store(first, index, load(second, index))
        store(second, index, held)
