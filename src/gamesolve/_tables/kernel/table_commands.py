"""The routine that indexes, settles and searches a packed graph. One compilation serves all games."""

from gamesolve._runtime.kernel.intrinsics import load, store
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.kernel.jobs import DONE, PAUSED
from gamesolve._tables.kernel.packed_graph import PackedGraph, index_of
from gamesolve._tables.kernel.settling import settle

FIND, INDEX = -2, -1
"""The commands beyond those of `settle`."""
HASHES = 256
"""How many keys `INDEX` hashes at a time, while their slots are prefetched."""


class _Request(View):
    """A key follows these words for `FIND`, and room for `HASHES` words for `INDEX`."""

    command: int = word()
    graph: PackedGraph = word(lambda: PackedGraph)


def run_request(_: None, address: int) -> int:
    """Carry out the request at this address. It returns a status or, for `FIND`, the position plus 1."""
    graph, command, extra = _Request(address).graph, _Request(address).command, address + _Request.size
    if command >= 0:
        return settle(graph, command)
    index = index_of(graph, graph.key_words)
    if command == FIND:
        return index.position_in(index.slot_for(index.hash_of(extra), extra)) + 1
    stop = min(graph.done + graph.effort, graph.count)
    for first in range(graph.done, stop, HASHES):
        count = min(HASHES, stop - first)
        for place in range(count):
            store(extra, place, index.hash_of(index.key_of(first + place)))
            index.fetch_slot(load(extra, place))
        for place in range(count):
            index.add(load(extra, place), first + place)
    graph.done = stop
    return DONE if stop == graph.count else PAUSED
