"""One state's expansion by the compiled exploration, for a spot check."""

import ctypes

from gamesolve._runtime.kernel.views import View, word_at
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.spot_checks import SCRATCH_ARENA_BYTES, SCRATCH_CHILDREN, Expansion
from gamesolve._tables.kernel import exploring
from gamesolve._tables.kernel.exploring import Batch, Child
from gamesolve._tables.kernel.jobs import DONE
from gamesolve._tables.kernel.packed_graph import PackedGraph


def expand(executable: Executable, packed: bytes) -> list[Expansion]:
    """The state is the only position of a graph with an empty hash table, and its batch is never merged."""
    program, plan = executable.program, executable.program.plan
    size, key_bytes = exploring.child_bytes(plan), 8 * plan.key_words
    pages, children = Pages(SCRATCH_ARENA_BYTES), Pages(SCRATCH_CHILDREN * size)
    batch, graph = Batch(pages.address), PackedGraph(pages.address + Batch.size)
    values, first_move, graph.slots, start = range(end := graph.address + graph.size, end + 32, 8)
    graph.values, graph.first_move = View(values), View(first_move)
    graph.keys = graph.states = ctypes.memmove(start, packed, len(packed))
    graph.is_wide = graph.slot_bits = batch.stop = 1
    batch.command, batch.graph, batch.children, batch.room = (
        exploring.EXPAND,
        graph,
        children.address,
        children.size,
    )
    batch.arena, batch.arena_end = start + len(packed), pages.end
    if executable.call(batch.address) != DONE:
        return []
    found = [
        {
            "play": program.state_at(child.address + Child.size + key_bytes * plan.has_key),
            "reward": word_at(child.address + size - 8),
            "plays_again": child.hash_and_again & 1,
            "chances": plan.rules.chances and word_at(child.address + exploring.packed_end(plan)),
            "key": plan.rules.key and program.key_at(child.address + Child.size),
        }
        for child in map(Child, range(children.address, children.address + batch.made, size))
    ]
    return [Expansion({} if found else {"final_score": word_at(values)}, found)]
