"""Gives a node a frame with its children.

Children are made in groups, whose table entries are fetched side by side. One that its bounds or its entry
settles is never entered (enhanced transposition cutoffs). Where it pays, the others' replies are counted.
"""

from typing import Any

from gamesolve._compiler import any_order, at, pack, rough_hash, unpack
from gamesolve._core.limits import MAX_MOVES
from gamesolve._runtime.kernel.intrinsics import arena_top, combine, copy_words, fail, pick, score, use_arena
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._search.kernel import ordering, sums
from gamesolve._search.kernel.nodes import find_key, heap_of, settle_by_bounds, settle_by_table, worth_of
from gamesolve._search.kernel.stack import (
    EXPANDED,
    IS_PART,
    STACK_FULL,
    TAKEN,
    TOO_HIGH,
    Control,
    Frame,
    Node,
    has_sums,
    node_bytes,
)
from gamesolve._search.kernel.table import UNSETTLED, Table

_GROUP = 8  # Children are looked up this many at a time.
_DEEP, _FEW = 100, 2  # Past this many plies, a frame starts with only this many children.
_COST_OF_NODE, _COST_OF_LISTING = 1, 2  # Making a child costs 1.


def expand(plan: Plan, control: Control, parent: Frame, node: Node, depth: int, table: Table) -> int:
    """Make the node's frame, with its next unsettled children, at the parent's end. It gives a status."""
    frame, size, subject = Frame(parent.end), node_bytes(plan), node
    if frame.address + Frame.size > control.stack_end:
        return STACK_FULL
    if not node.next_move:
        frame.parent, frame.owner, frame.best = parent, node, -OPEN
        frame.started, frame.cost_before = control.clock, control.cost
        frame.marked = frame.trial = frame.is_read = frame.is_learning = 0
    frame.first = frame.end = frame.address + Frame.size
    frame.tried, frame.is_sum = 0, has_sums(plan) and not node.flags & IS_PART
    if has_sums(plan) and frame.is_sum:
        use_arena(control.arena, control.arena_end)
        if not sums.split(plan, control, frame, unpack(plan.state, node.address + Node.size), table):
            return STACK_FULL
        if frame.count < 2 or control.is_checking:
            return EXPANDED
        subject = Node(frame.first)
    # One copy of the rules lists the node's moves, and then those of each child in turn.
    while True:
        is_own = subject.address == node.address
        control.node = subject
        use_arena(control.arena, control.arena_end)
        state = unpack(plan.state, subject.address + Node.size)
        moves = _moves_of(plan, subject, state, MAX_MOVES + 1 if is_own else ordering.MOST_REPLIES)
        final = -OPEN if len(moves) else score(plan.rules.final_score(state))
        control.effort -= 1 + len(moves)
        control.cost += _COST_OF_LISTING
        if is_own:
            status = _make_children(plan, control, frame, state, moves, final, depth, table)
            is_open = frame.best < node.threshold and frame.end - frame.first > size and not node.next_move
            if (
                status != EXPANDED
                or parent.probe
                or not is_open
                or not ordering.counts_replies(plan, control, frame, depth)
            ):
                return status
            subject = Node(frame.first)
            continue
        if len(moves):
            ordering.note_replies(plan, subject, len(moves))
        elif has_sums(plan):  # Such a part has the nimber 0.
            subject.rank, frame.count = TAKEN, frame.count - 1
        elif subject.lower <= final <= subject.upper:  # Otherwise entering it will show the contradiction.
            subject.rank, subject.replies = TAKEN, 0
            if _is_cutoff(plan, frame, subject, final):
                return EXPANDED
        subject = Node(subject.address + size)
        if subject.address == frame.end:
            return EXPANDED


def _moves_of(plan: Plan, node: Node, state: Any, most: int) -> Any:
    """The candidates, or else the moves. No more than `most` are taken from an iterator."""
    rules = plan.rules
    if rules.candidates is None:
        found = rules.moves(state)
        return found if type(found) is list else _collected(found, [], most)
    moves = [] if heap_of(plan, node) else _collected(rules.candidates(state), [], most)
    return moves if moves else _collected(rules.moves(state), moves, most)


@any_order
def _collected(found: Any, moves: list[Any], most: int) -> list[Any]:
    for move in found:
        moves.append(move)
        if len(moves) == most:
            break
    return moves


def _make_children(
    plan: Plan, control: Control, frame: Frame, state: Any, moves: Any, final: int, depth: int, table: Table
) -> int:
    rules, node, size = plan.rules, frame.owner, node_bytes(plan)
    threshold, start, heap = node.threshold, node.next_move, heap_of(plan, node)
    if len(moves) > MAX_MOVES:
        fail("a state has too many moves")
    if sums.MOST_HEAP < heap <= len(moves):
        return TOO_HIGH
    if frame.end + (len(moves) - start + min(heap, sums.MOST_HEAP)) * size > control.stack_end:
        return STACK_FULL
    node.next_move, frame.count = 0, len(moves)
    if not start:
        frame.best = final
        control.clock += 1
        control.nodes += 1
        control.cost += _COST_OF_NODE
        if heap > len(moves):  # No nimber is above the number of moves.
            frame.best = 1
            return EXPANDED
        if heap:
            sums.add_smaller_heaps(plan, frame, table)
    end, frame.end = frame.end, frame.first
    # Far down a long game, children are made a few at a time, or those along the path would fill the memory.
    enough = size * (_FEW + start) if depth > _DEEP and rules.priority is None else OPEN
    group, after_moves = min(_GROUP * size, enough), arena_top()
    for place in range(start, len(moves) + 1):
        if place == len(moves) or end - frame.end >= group:
            end = _consult(plan, control, frame, end, table)
            if place == len(moves) or frame.best >= threshold:
                break
            if end - frame.first >= enough and place:
                node.next_move = place
                break
        use_arena(after_moves, control.arena_end)
        child, move = Node(end), at(moves, place)
        bound = _make_child(plan, control, node, child, state, move, table)
        if bound != UNSETTLED:
            frame.best = max(frame.best, worth_of(plan, child, bound))
            if frame.best >= threshold:
                break
            continue
        child.move = 2 * place + (node.move & 1 ^ node.again ^ 1)
        child.rank = (
            score(rules.priority(state, move)) if rules.priority is not None and len(moves) > 1 else 0
        )
        end += size
    frame.is_learning = frame.best < threshold and ordering.is_learning(plan, control, frame)
    if frame.is_learning:
        _rate_children(plan, control, frame, moves)
    return EXPANDED


def _rate_children(plan: Plan, control: Control, frame: Frame, moves: Any) -> None:
    """It comes last, since the table settles most children, and leaves most frames no choice."""
    size = node_bytes(plan)
    for address in range(frame.first, frame.end, size):
        child = Node(address)
        if not (has_sums(plan) and child.flags & IS_PART):
            child.replies, child.merit = min(len(moves), ordering.MOST_REPLIES), 0
            child.move = 2 * rough_hash(at(moves, child.move >> 1)) + (child.move & 1)
            if frame.end - frame.first > size:
                ordering.rate(plan, control, frame.owner, child)


def _make_child(
    plan: Plan, control: Control, node: Node, child: Node, state: Any, move: Any, table: Table
) -> int:
    """Fill in the child's node, unless its bounds settle it."""
    rules, heap = plan.rules, heap_of(plan, node)
    if move is None:
        fail("a move is None")
    reward = 0 if rules.reward is None else score(rules.reward(state, move))
    again = rules.plays_again is not None and bool(rules.plays_again(state, move))
    child.reward, child.again, child.flags = reward, again, 0
    control.cost += 1
    threshold = pick(control.is_exact, 0, node.threshold)
    question = combine(threshold, "sub", reward) if again else combine(reward + 1, "sub", threshold)
    after = rules.play(state, move)
    bound = settle_by_bounds(plan, control, child, after, question, heap)
    if bound == UNSETTLED:
        pack(plan.state, child.address + Node.size, after)
        find_key(plan, child, after, heap, table)
    return bound


def _consult(plan: Plan, control: Control, frame: Frame, end: int, table: Table) -> int:
    """Look up the children from the frame's end to this one, and keep those that are still unsettled.

    Their entries have been on their way since each was made.
    """
    kept, size = frame.end, node_bytes(plan)
    for address in range(kept, end, size):
        bound = settle_by_table(plan, control, Node(address), table)
        if bound == UNSETTLED:
            if kept != address:
                copy_words(kept, address, size // 8)
            kept += size
        elif _is_cutoff(plan, frame, Node(address), bound):
            break
    frame.end = kept
    return kept


def _is_cutoff(plan: Plan, frame: Frame, child: Node, bound: int) -> bool:
    """Back up the bound of a child that took no search, and tell whether that settles the frame."""
    frame.best = best = max(frame.best, worth_of(plan, child, bound))
    return best >= frame.owner.threshold
