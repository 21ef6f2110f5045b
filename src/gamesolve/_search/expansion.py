"""One state's expansion by the compiled search, for a spot check."""

import ctypes

from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.spot_checks import SCRATCH_ARENA_BYTES, SCRATCH_CHILDREN, Expansion, Results
from gamesolve._search.kernel import stack
from gamesolve._search.kernel.stack import Control, Frame, Node


def expand(executable: Executable, packed: bytes) -> list[Expansion]:
    """With a sum rule, the state is also split."""
    flags = [stack.IS_PART, 0][: 1 + executable.rules.has_sum_rule]
    return [expansion for each in flags if (expansion := _expand(executable, packed, each))]


def _expand(executable: Executable, packed: bytes, flags: int) -> Expansion | None:
    program, rules = executable.program, executable.rules
    size, key_offset = stack.node_bytes(program.plan), stack.key_offset(program.plan)
    table = Pages(stack.geometry_of(program.plan).bucket_bytes)
    nodes = Pages(2 * Frame.size + (1 + SCRATCH_CHILDREN) * size)
    pages = Pages(SCRATCH_ARENA_BYTES)
    control, root = Control(pages.address), Node(nodes.address + Frame.size)
    control.path, root.flags = control.address + stack.CONTROL_BYTES, flags
    control.arena, control.arena_end = control.path + 8, pages.end
    control.stack, control.stack_end, control.table = nodes.address, nodes.end, table.address
    control.buckets = control.node_budget = control.entry_budget = control.is_checking = control.is_listed = 1
    ctypes.memmove(root.address + Node.size, packed, len(packed))
    if executable.call(control.address) != stack.EXPANDED:
        return None

    def hints_of(node: Node) -> Results:
        lower, upper = (None if abs(bound) == OPEN else bound for bound in (node.lower, node.upper))
        return {"key": rules.key and program.key_at(node.address + key_offset), "bounds": (lower, upper)}

    frame, children = Frame(root.address + size), []
    if frame.is_sum:
        parts = [program.state_at(at + Node.size) for at in range(frame.first, frame.end, size)]
        return Expansion({"parts" if rules.parts else "nim_value": (parts, frame.heap)}, None)
    for child in map(Node, range(frame.first, frame.end, size)):
        results = {"play": program.state_at(child.address + Node.size), "reward": child.reward}
        results["plays_again"] = child.again
        if frame.end - frame.first > size:
            results["priority"] = child.rank
        children.append(results | hints_of(child))
    own = hints_of(root) if children else hints_of(root) | {"final_score": frame.best}
    return Expansion(own, children, is_of_candidates=True)
