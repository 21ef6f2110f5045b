"""Fail-soft null-window alpha-beta on an explicit stack, which can pause after any node and resume.

In an exact search, a node's threshold is its upper bound, and only a value settles it.
"""

from gamesolve._compiler import unpack
from gamesolve._core.limits import MAX_DEPTH
from gamesolve._runtime.kernel.intrinsics import copy_words, load_shared, pick, store, store_shared, use_arena
from gamesolve._runtime.kernel.plan import NARROW, OPEN, Plan
from gamesolve._search.kernel import ordering, stack, sums, team
from gamesolve._search.kernel.expanding import expand
from gamesolve._search.kernel.nodes import find_key, settle_by_bounds, settle_by_table, worth_of
from gamesolve._search.kernel.stack import Control, Frame, Node, geometry_of, has_sums, key_offset, node_bytes
from gamesolve._search.kernel.table import UNSETTLED, Table, settle

_ENTRY_NODES = 32  # What an entry of the cache counts as, when proofs are weighed.
_SOME_WORK = 3  # Work is the bit length of a count of nodes.


def run(plan: Plan, address: int) -> int:
    """Carry out the command in the `Control` at this address, and give a status."""
    control = Control(address)
    table = Table(geometry_of(plan), control.table, control.buckets)
    if control.command == stack.COPY:
        table.copy_buckets(control.copy_from, control.copy_count)
        return stack.DONE
    if control.command == stack.START:
        frame, root = Frame(control.stack), Node(control.stack + Frame.size)
        frame.parent, frame.end, frame.probe = Frame(0), root.address + node_bytes(plan), 0
        control.frame, control.node, control.depth = frame, root, 0
        use_arena(control.arena, control.arena_end)
        state = unpack(plan.state, root.address + Node.size)
        bound = settle_by_bounds(plan, control, root, state, root.threshold, 0)
        if bound != UNSETTLED:
            control.result = bound
            return stack.DONE
        find_key(plan, root, state, 0, table)
    return _search(plan, control, table)


def _search(plan: Plan, control: Control, table: Table) -> int:
    frame, node, depth, shared = control.frame, control.node, control.depth, control.team
    is_expanded = control.command == stack.RESUME_IN_FRAME
    is_first = is_expanded  # A frame's first child is looked up with its siblings.
    while True:
        result = UNSETTLED if is_first else _settle(plan, control, node, table)
        if result == UNSETTLED and not is_expanded:
            control.frame, control.node, control.depth = frame, node, depth
            if _is_spent(control, node):
                return stack.PAUSED
            if depth > MAX_DEPTH:
                return stack.TOO_DEEP
            if shared and control.nodes & team.POLL_MASK == team.POLL_MASK and not node.next_move:
                if load_shared(shared, stack.RECALL):
                    return stack.PAUSED
                levels = team.poll(shared, frame, key_offset(plan), table, control.is_exact)
                for _ in range(levels):
                    team.unmark(shared, frame)
                    node, frame, depth = frame.owner, frame.parent, depth - 1
                if levels:
                    is_first, node.next_move = False, 0
                    continue
            store(control.path, depth, node.hash)
            status = expand(plan, control, frame, node, depth, table)
            if status != stack.EXPANDED:
                return status
            frame, depth = Frame(frame.end), depth + 1
            ordering.start_probes(plan, control, frame, depth)
            if shared and control.clock - frame.parent.started > team.WORTH_SHARING:
                team.mark(shared, frame)
            if control.is_checking or _is_worth_reading(control, frame, depth):
                control.frame, control.depth = frame, depth
                return _recall(shared, stack.EXPANDED)
        is_expanded, nodes = False, 0
        # Hand results up until some frame has another child to try.
        while True:
            if result != UNSETTLED:
                if not depth:
                    control.result = result
                    return _recall(shared, stack.DONE)
                if has_sums(plan) and frame.is_sum:
                    sums.back_up_part(plan, frame, node, result, table)
                else:
                    node.rank = stack.TAKEN
                    frame.best = max(worth_of(plan, node, result), frame.best)
                    ordering.learn(plan, control, frame, node, depth, nodes)
            owner = frame.owner
            if has_sums(plan) and frame.is_sum:
                is_first, node = False, sums.next_part(plan, frame, table)
                if node.address:
                    break
            elif frame.best < owner.threshold:
                if frame.parent.probe and (frame.end > frame.first or owner.next_move):
                    ordering.end_probe(plan, frame)
                    team.unmark(shared, frame)
                    result, frame, depth = UNSETTLED, frame.parent, depth - 1
                    continue
                if frame.probe:
                    is_first, node = False, ordering.next_probe(plan, frame)
                    if node.address:
                        break
                is_first = not frame.tried
                node = ordering.next_child(plan, frame, shared)
                if node.address:
                    break
                if owner.next_move:  # Enter it again, for more children.
                    node, frame, depth, is_first = owner, frame.parent, depth - 1, True
                    break
            result = frame.best
            if not owner.lower <= result <= owner.upper:
                control.node = owner
                return stack.CONTRADICTION
            if not plan.wide and not -NARROW < result < NARROW:
                return stack.TOO_NARROW
            nodes, owner.next_move = control.clock - frame.started, 0  # A part's node is entered again.
            _save(plan, control, frame, depth, table)
            team.unmark(shared, frame)
            if frame.trial:
                ordering.end_trial(control, frame, depth - 1)
            node, frame, depth = owner, frame.parent, depth - 1


def _settle(plan: Plan, control: Control, node: Node, table: Table) -> int:
    """A bound from the user's cache, which the driver puts in the node, or else from the table."""
    if node.flags & stack.IS_CACHED:
        bound = settle(node.lower, node.upper, node.threshold, control.is_exact)
        if bound != UNSETTLED:
            control.hits += 1
            control.clock += _ENTRY_NODES
            return bound
    return settle_by_table(plan, control, node, table)


def _is_worth_reading(control: Control, frame: Frame, depth: int) -> bool:
    if not control.worth_reading or frame.best >= frame.owner.threshold or frame.end == frame.first:
        return False
    return frame.owner.flags & stack.IS_CACHED != 0 or ordering.is_costly(
        control, depth, control.worth_reading
    )


def _is_spent(control: Control, node: Node) -> bool:
    is_full = control.nodes >= control.node_budget or control.added >= control.entry_budget
    return (is_full and not node.next_move) or control.effort < 0


def _recall(shared: int, status: int) -> int:
    """Have the other threads return too."""
    if shared:
        store_shared(shared, stack.RECALL, 1)
    return status


def _save(plan: Plan, control: Control, frame: Frame, depth: int, table: Table) -> None:
    node, result, is_exact = frame.owner, frame.best, control.is_exact
    succeeds = result >= node.threshold
    lower, upper = pick(succeeds | is_exact, result, -OPEN), pick(succeeds > is_exact, OPEN, result)
    nodes = control.clock - frame.started
    work = nodes.bit_length()
    if control.log < control.log_end and (nodes >= control.worth_logging or depth == 2):
        logged = Node(control.log)
        copy_words(logged.address, node.address, node_bytes(plan) // 8)
        logged.lower, logged.upper, logged.rank = lower, upper, pick(depth == 2, OPEN, nodes)
        control.log += node_bytes(plan)
    is_new = table.save(node.hash, node.address + key_offset(plan), lower, upper, work, control.team != 0)
    control.revisits += not is_new
    control.added += is_new * pick(is_exact, 2, work >= _SOME_WORK)
