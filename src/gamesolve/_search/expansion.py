"""One state's expansion by the compiled search, for a spot check."""

import ctypes

from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.spot_checks import SCRATCH_ARENA_BYTES, SCRATCH_CHILDREN, Expansion, Results
from gamesolve._search.kernel import search, stack
from gamesolve._search.kernel.stack import Control, Frame, Node


def expand(executable: Executable, packed: bytes) -> list[Expansion]:
    program, rules = executable.program, executable.rules
    size, key_offset = search.node_bytes(program.plan), search.key_offset(program.plan)
    table = Pages(search.geometry_of(program.plan).bucket_bytes)
    nodes = Pages(2 * Frame.size + (1 + SCRATCH_CHILDREN) * size)
    pages = Pages(SCRATCH_ARENA_BYTES)
    control, root = Control(pages.address), Node(nodes.address + Frame.size)
    control.path = control.address + Control.size + 8 * stack.HISTORY_WORDS
    control.arena, control.arena_end = control.path + 8, pages.end
    control.stack, control.stack_end, control.table = nodes.address, nodes.end, table.address
    control.buckets = control.node_budget = control.entry_budget = control.is_checking = 1
    ctypes.memmove(root.address + Node.size, packed, len(packed))
    if executable.call(control.address) != stack.DONE:
        return []

    def hints_of(node: Node) -> Results:
        lower, upper = (None if abs(bound) == OPEN else bound for bound in (node.lower, node.upper))
        return {"key": rules.key and program.key_at(node.address + key_offset), "bounds": (lower, upper)}

    frame, children = Frame(root.address + size), []
    for child in map(Node, range(frame.first, frame.end, size)):
        results = {"play": program.state_at(child.address + Node.size), "reward": child.reward}
        results["plays_again"] = child.again
        if frame.end - frame.first > size:
            results["priority"] = child.rank
        children.append(results | hints_of(child))
    own = hints_of(root) if children else hints_of(root) | {"final_score": frame.best}
    return [Expansion(own, children, is_of_candidates=True)]
