"""Fail-soft null-window alpha-beta on an explicit stack, which can pause after any node and resume.

Expanding a node makes its children in groups, whose table entries are fetched side by side. A child that its
bounds or its entry settles is never entered. In an exact search, a node's threshold is its upper bound, and
only a value settles it.
"""

from typing import Any

from gamesolve._compiler import at, pack, rough_hash, unpack
from gamesolve._core.limits import MAX_DEPTH, MAX_MOVES
from gamesolve._runtime.kernel.intrinsics import (
    arena_top,
    combine,
    constant,
    copy_words,
    fail,
    load,
    load_shared,
    pick,
    prefetch,
    score,
    store,
    store_shared,
    use_arena,
)
from gamesolve._runtime.kernel.plan import NARROW, OPEN, Plan
from gamesolve._search.kernel import stack, team
from gamesolve._search.kernel.stack import Control, Frame, Node
from gamesolve._search.kernel.table import UNSETTLED, Geometry, Table, settle

_TAKEN, _PUT_OFF = -OPEN - 1, -OPEN  # Ranks below any priority.
_SOME_WORK = 3  # Work is the bit length of a count of nodes.
_GROUP = 8  # Children are looked up this many at a time.
_DEEP, _FEW = 100, 2  # Past this many plies, a frame starts with only this many children.
_WINDOW = 64  # After the first move, the next is chosen among this many, so that wide nodes stay linear.


def run(plan: Plan, address: int) -> int:
    """Carry out the command in the `Control` at this address, and give a status."""
    control = Control(address)
    table = Table(geometry_of(plan), control.table, control.buckets)
    if control.command == stack.COPY:
        table.copy_buckets(control.copy_from, control.copy_count)
        return stack.DONE
    if control.command == stack.START:
        frame, root = Frame(control.stack), Node(control.stack + Frame.size)
        frame.parent, frame.end = Frame(0), root.address + node_bytes(plan)
        control.frame, control.node, control.depth = frame, root, 0
        use_arena(control.arena, control.arena_end)
        state = unpack(plan.state, root.address + Node.size)
        bound = _settle_by_bounds(plan, control, root, state, root.threshold)
        if bound != UNSETTLED:
            control.result = bound
            return stack.DONE
        _find_key(plan, root, state, table)
    return _search(plan, control, table)


def _search(plan: Plan, control: Control, table: Table) -> int:
    frame, node, depth, shared = control.frame, control.node, control.depth, control.team
    is_first = False  # A frame's first child is looked up with its siblings.
    while True:
        result = UNSETTLED if is_first else _settle_by_table(plan, control, node, table)
        if result == UNSETTLED:
            control.frame, control.node, control.depth = frame, node, depth
            if _is_spent(control, node):
                return stack.PAUSED
            if depth > MAX_DEPTH:
                return stack.TOO_DEEP
            if shared and control.nodes & team.POLL_MASK == team.POLL_MASK and not node.next_move:
                if load_shared(shared, stack.FINISHED):
                    return stack.PAUSED
                levels = team.poll(shared, frame, key_offset(plan), table, control.is_exact)
                for _ in range(levels):
                    team.unmark(shared, frame)
                    node, frame, depth = frame.owner, frame.parent, depth - 1
                if levels:
                    is_first, node.next_move = False, 0
                    continue
            store(control.path, depth, node.hash)
            frame = _expand(plan, control, frame, node, depth, table)
            if not frame.address:
                return stack.STACK_FULL
            if control.is_checking:
                return stack.DONE
            if shared and control.clock - frame.parent.started > team.WORTH_SHARING:
                team.mark(shared, frame)
            depth += 1

        # Hand results up until some frame has another child to try.
        while True:
            if result != UNSETTLED:
                if not depth:
                    control.result = result
                    if shared:
                        store_shared(shared, stack.FINISHED, 1)
                    return stack.DONE
                _back_up(plan, control, frame, node, result)
            owner, result = frame.owner, frame.best
            succeeds = result >= owner.threshold
            if not succeeds:
                is_first = not frame.tried
                node = _next_child(plan, frame, shared)
                if node.address:
                    break
                if owner.next_move:  # Enter it again, for more children.
                    node, frame, depth, is_first = owner, frame.parent, depth - 1, True
                    break
            if not owner.lower <= result <= owner.upper:
                control.node = owner
                return stack.CONTRADICTION
            if not plan.wide and not -NARROW < result < NARROW:
                return stack.TOO_NARROW
            _save(plan, control, frame, table, succeeds)
            team.unmark(shared, frame)
            node, frame, depth = owner, frame.parent, depth - 1


def _is_spent(control: Control, node: Node) -> bool:
    is_full = control.nodes >= control.node_budget or control.added >= control.entry_budget
    return (is_full and not node.next_move) or control.effort < 0


def _save(plan: Plan, control: Control, frame: Frame, table: Table, succeeds: bool) -> None:
    node, result, is_exact = frame.owner, frame.best, control.is_exact
    lower, upper = pick(succeeds | is_exact, result, -OPEN), pick(succeeds > is_exact, OPEN, result)
    work = (control.clock - frame.started).bit_length()
    is_new = table.save(node.hash, node.address + key_offset(plan), lower, upper, work, control.team != 0)
    control.revisits += not is_new
    control.added += is_new * pick(is_exact, 2, work >= _SOME_WORK)


def _expand(plan: Plan, control: Control, parent: Frame, node: Node, depth: int, table: Table) -> Frame:
    """Give the node a frame with its next unsettled children. Its address is 0 if the stack is full."""
    rules, threshold, start, size = plan.rules, node.threshold, node.next_move, node_bytes(plan)
    use_arena(control.arena, control.arena_end)
    state = unpack(plan.state, node.address + Node.size)
    moves = [] if rules.candidates is None else list(rules.candidates(state))
    if not moves:
        moves.extend(rules.moves(state))
    if len(moves) > MAX_MOVES:
        fail("a state has too many moves")
    frame = Frame(parent.end)
    if frame.address + Frame.size + (len(moves) - start) * size > control.stack_end:
        return Frame(0)
    if not start:
        frame.parent, frame.owner, frame.started, frame.marked = parent, node, control.clock, 0
        frame.best = -OPEN if moves else score(rules.final_score(state))
        control.clock += 1
        control.nodes += 1
    control.effort -= 1 + len(moves)
    frame.first = frame.end = end = frame.address + Frame.size
    frame.tried, node.next_move = 0, 0

    # Far down a long game, children are made a few at a time, or those along the path would fill the memory.
    enough = size * (_FEW + start) if depth > _DEEP and rules.priority is None else OPEN
    group, after_moves = min(_GROUP * size, enough), arena_top()
    for place in range(start, len(moves) + 1):
        if place == len(moves) or end - frame.end >= group:
            end = _consult(plan, control, frame, end, table)
            if place == len(moves) or frame.best >= threshold:
                break
            if end - frame.first >= enough:
                node.next_move = place
                break
        use_arena(after_moves, control.arena_end)
        child, move = Node(end), at(moves, place)
        bound = _make_child(plan, control, child, state, move, threshold, table)
        if bound != UNSETTLED:
            frame.best = max(frame.best, _worth_of(plan, child, bound))
            if frame.best >= threshold:
                break
            continue
        if rules.priority is not None:
            child.rank = score(rules.priority(state, move)) if len(moves) > 1 else 0
        else:
            slot = 2 * rough_hash(move) + (depth & 1) & stack.HISTORY_WORDS - 1
            child.history = control.address + Control.size + 8 * slot
            child.rank = load(child.history, 0)
        end += size
    return frame


def _make_child(
    plan: Plan, control: Control, child: Node, state: Any, move: Any, threshold: int, table: Table
) -> int:
    """Fill in its node, unless its bounds settle it."""
    rules = plan.rules
    if move is None:
        fail("a move is None")
    reward = 0 if rules.reward is None else score(rules.reward(state, move))
    again = rules.plays_again is not None and bool(rules.plays_again(state, move))
    child.reward, child.again = reward, again
    threshold = pick(control.is_exact, 0, threshold)
    question = combine(threshold, "sub", reward) if again else combine(reward + 1, "sub", threshold)
    after = rules.play(state, move)
    bound = _settle_by_bounds(plan, control, child, after, question)
    if bound == UNSETTLED:
        pack(plan.state, child.address + Node.size, after)
        _find_key(plan, child, after, table)
    return bound


def _consult(plan: Plan, control: Control, frame: Frame, end: int, table: Table) -> int:
    """Look up the children from the frame's end to this one, and keep those that are still unsettled.

    Their entries have been on their way since each was made.
    """
    best, threshold, kept, size = frame.best, frame.owner.threshold, frame.end, node_bytes(plan)
    for address in range(kept, end, size):
        bound = _settle_by_table(plan, control, Node(address), table)
        if bound == UNSETTLED:
            if kept != address:
                copy_words(kept, address, size // 8)
            kept += size
        else:
            best = max(best, _worth_of(plan, Node(address), bound))
            if best >= threshold:
                break
    frame.best, frame.end = best, kept
    return kept


def _settle_by_bounds(plan: Plan, control: Control, node: Node, state: Any, threshold: int) -> int:
    lower, upper = -OPEN, OPEN
    if plan.rules.bounds is not None:
        low, high = plan.rules.bounds(state)
        lower, upper = -OPEN if low is None else score(low), OPEN if high is None else score(high)
        if lower > upper:
            fail("the bounds cross")
    node.lower, node.upper, node.next_move = lower, upper, 0
    node.threshold = threshold = pick(control.is_exact, upper, threshold)
    return UNSETTLED if control.is_checking else settle(lower, upper, threshold, control.is_exact)


def _find_key(plan: Plan, node: Node, state: Any, table: Table) -> None:
    key = node.address + key_offset(plan)
    if plan.rules.key is not None:
        pack(plan.key, key, plan.rules.key(state))
    node.hash = hashed = table.hash_of(key)
    prefetch(table.bucket_of(hashed))


def _settle_by_table(plan: Plan, control: Control, node: Node, table: Table) -> int:
    lower, upper = table.look_up(node.hash, node.address + key_offset(plan))
    bound = settle(lower, upper, node.threshold, control.is_exact)
    control.hits += bound != UNSETTLED
    return bound


def _next_child(plan: Plan, frame: Frame, shared: int) -> Node:
    """Take the best ranked child. Its address is 0 if none is left."""
    first, end, tried, size = frame.first, frame.end, frame.tried, node_bytes(plan)
    if tried and end - first > _WINDOW * size:
        while first < end and Node(first).rank == _TAKEN:
            first += size
        frame.first = first
        end = min(end, first + _WINDOW * size)
    while True:
        address, top = 0, _TAKEN
        for child in range(first, end, size):
            rank = Node(child).rank
            address, top = pick(rank > top, child, address), max(rank, top)
        chosen = Node(address)
        if not address:
            return chosen
        # All threads search the first move, which usually settles the matter. They share out the rest.
        if not (shared and tried and top != _PUT_OFF and team.is_marked(shared, chosen)):
            chosen.rank, frame.tried = _TAKEN, 1
            return chosen
        chosen.rank = _PUT_OFF


def _back_up(plan: Plan, control: Control, frame: Frame, child: Node, bound: int) -> None:
    value = _worth_of(plan, child, bound)
    frame.best = max(value, frame.best)
    if plan.rules.priority is None and value >= frame.owner.threshold:
        work = (control.clock - frame.started).bit_length()
        store(child.history, 0, load(child.history, 0) + work * work)


def _worth_of(plan: Plan, child: Node, bound: int) -> int:
    reward = 0 if plan.rules.reward is None else child.reward
    again = plan.rules.plays_again is not None and child.again != 0
    value: int = combine(reward, "add", pick(again, bound, -bound))
    return value


# Sizes, which Python works out while translating


@constant
def geometry_of(plan: Plan) -> Geometry:
    return Geometry(plan.key_words, plan.wide)


@constant
def key_offset(plan: Plan) -> int:
    return Node.size + 8 * plan.state_words * plan.has_key


@constant
def node_bytes(plan: Plan) -> int:
    return int(key_offset(plan)) + 8 * plan.key_words
