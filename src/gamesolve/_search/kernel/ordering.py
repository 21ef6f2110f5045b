"""The order in which the search tries moves, from the rules alone.

A move's merit is, from the most telling part to the least:

    | it gives an extra turn | its reward | its history, which includes the number of replies that it leaves |

Counting a child's replies also settles it if the game is over there. That takes a listing of its moves, so at
each depth the search measures, by counts and not by the clock, whether it pays. Near the root it also probes
each child: it looks up the replies, and favours the moves that transpose into what is already proved.
"""

from gamesolve._runtime.kernel.intrinsics import pick
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._search.kernel import history, team
from gamesolve._search.kernel.stack import (
    HISTORY_BYTES,
    PLIES,
    PUT_OFF,
    TAKEN,
    Control,
    Frame,
    Node,
    Ply,
    has_sums,
    node_bytes,
)

MOST_REPLIES = 256
"""Replies are counted up to this many."""

_MOST_REWARD = 2**21
_STALE_NODES = (
    64  # After a move that fails in this many, the history has changed enough to rate the rest again.
)
_WORTH_PROBING = 7  # Work is the bit length of a count of nodes.
_NODES_BEFORE_PROBES = 2048
_WINDOW = 64  # After the first move, the next is chosen among this many, so that wide nodes stay linear.
_FRAMES_BEFORE_TRIALS = 256
_TRIAL_PERIOD = 32


def is_learning(plan: Plan, control: Control, frame: Frame) -> bool:
    """Whether to rate the frame's moves. That does not pay where a `priority` has nearly decided."""
    if control.is_listed | control.is_exact | frame.owner.next_move:
        return False
    if plan.rules.priority is None:
        return True
    top, ties, enough = TAKEN, 0, 2 if plan.rules.candidates is None else 3
    if frame.end - frame.first >= enough * node_bytes(plan):
        for address in range(frame.first, frame.end, node_bytes(plan)):
            rank = Node(address).rank
            top, ties = max(top, rank), pick(rank > top, 1, ties + (rank == top))
    return ties >= enough


def rate(plan: Plan, control: Control, parent: Node, child: Node) -> None:
    """Give the child its merit, which in a game with no `priority` is also its rank."""
    reward = 0 if plan.rules.reward is None else child.reward
    merit = history.predict(plan, control, parent, child)
    merit += min(max(reward, -_MOST_REWARD), _MOST_REWARD) * 2**39
    if plan.rules.plays_again is not None:
        merit += pick(reward >= 0, child.again, 0) * 2**62
    child.merit = merit
    if plan.rules.priority is None:
        child.rank = merit


def note_replies(plan: Plan, child: Node, replies: int) -> None:
    if not child.again:
        replies = min(replies, MOST_REPLIES)
        child.merit, child.replies = child.merit - (replies - child.replies) * history.REPLY, replies
        if plan.rules.priority is None:
            child.rank = child.merit


def learn(plan: Plan, control: Control, frame: Frame, child: Node, depth: int, nodes: int) -> None:
    """Note whether a child, whose search took this many nodes, has caused a cutoff."""
    ply, work = _ply_at(control, depth), 256 * nodes.bit_length()
    if frame.is_learning | control.worth_reading and nodes:
        ply.usual_work = _running_mean(ply.usual_work, work)
    if not frame.is_learning:
        return
    is_cutoff, spent, ease = frame.best >= frame.owner.threshold, control.clock - frame.started, 0
    if is_cutoff and nodes:
        ply.cutoff_work = usual = _running_mean(ply.cutoff_work, work)
        ease = usual - work
    history.update(plan, control, frame.owner, child, is_cutoff, spent.bit_length(), ease)
    if not is_cutoff and nodes >= _STALE_NODES and frame.end - frame.first <= _WINDOW * node_bytes(plan):
        for address in range(frame.first, frame.end, node_bytes(plan)):
            if PUT_OFF < Node(address).rank < OPEN - 1:
                rate(plan, control, frame.owner, Node(address))


def _running_mean(mean: int, sample: int) -> int:
    updated: int = pick(mean, mean + (sample - mean >> 5), sample)
    return updated


def counts_replies(plan: Plan, control: Control, frame: Frame, depth: int) -> bool:
    """Whether to count the replies to this frame's moves. Now and then it starts a trial of either way.

    Until trials say otherwise, it does so. In an impartial game it never does: replies tell nothing of who
    wins, and a changing order loses transpositions.
    """
    if plan.rules.impartial or not frame.is_learning:
        return False
    ply = _ply_at(control, depth)
    ply.frames += 1
    turn = ply.frames & _TRIAL_PERIOD - 1
    if turn < 2 and ply.frames >= _FRAMES_BEFORE_TRIALS:
        frame.trial = 1 - 2 * turn
        return not turn
    return ply.saving >= 0


def end_trial(control: Control, frame: Frame, depth: int) -> None:
    ply, cost = _ply_at(control, depth), control.cost - frame.cost_before
    if frame.trial > 0:
        ply.cost_with = cost
    else:
        ply.saving += (cost - ply.cost_with) * 256 - (ply.saving >> 9)


def is_costly(control: Control, depth: int, work: int) -> bool:
    """Whether a move at this depth tends to take at least so much work. So it does until one is finished."""
    usual = _ply_at(control, depth).usual_work
    return depth < PLIES and (not usual or usual >= 256 * work)


def start_probes(plan: Plan, control: Control, frame: Frame, depth: int) -> None:
    """Where moves are costly, have each child expanded and left again before any is searched."""
    frame.probe = 0
    if frame.is_learning and not has_sums(plan) and is_costly(control, depth, _WORTH_PROBING):
        has_choice = frame.end - frame.first > node_bytes(plan)
        if has_choice and not frame.parent.probe and control.clock > _NODES_BEFORE_PROBES:
            frame.probe = frame.first


def next_probe(plan: Plan, frame: Frame) -> Node:
    """The next child to probe. Its address is 0 if none is left."""
    for address in range(frame.probe, frame.end, node_bytes(plan)):
        if Node(address).rank != TAKEN:
            frame.probe = address + node_bytes(plan)
            return Node(address)
    frame.probe = 0
    return Node(0)


def end_probe(plan: Plan, frame: Frame) -> None:
    """Favour the move into this frame by the number of its replies that are already refuted."""
    child = frame.owner
    refuted = (child.next_move or frame.count) - (frame.end - frame.first) // node_bytes(plan)
    for address in range(frame.first, frame.end, node_bytes(plan)):
        if Node(address).rank == OPEN:  # The user's cache settles it, one way or the other.
            refuted += pick(Node(address).lower >= Node(address).threshold, 1, -frame.count)
    child.next_move = 0
    note_replies(plan, child, child.replies - 2 * refuted)


def _ply_at(control: Control, depth: int) -> Ply:
    return Ply(control.address + Control.size + HISTORY_BYTES + Ply.size * (depth & PLIES - 1))


def next_child(plan: Plan, frame: Frame, shared: int) -> Node:
    """Take the best ranked child. Its address is 0 if none is left."""
    first, end, tried, size = frame.first, frame.end, frame.tried, node_bytes(plan)
    if tried and end - first > _WINDOW * size:
        while first < end and Node(first).rank == TAKEN:
            first += size
        frame.first = first
        end = min(end, first + _WINDOW * size)
    while True:
        address, top, merit = 0, TAKEN, OPEN
        for child in range(first, end, size):
            rank = Node(child).rank
            is_better = rank > top
            if plan.rules.priority is not None and frame.is_learning:
                is_better |= (rank == top) & (Node(child).merit > merit)
                merit = pick(is_better, Node(child).merit, merit)
            address, top = pick(is_better, child, address), max(rank, top)
        chosen = Node(address)
        if not address:
            return chosen
        # All threads search the first move, which usually settles the matter. They share out the rest.
        if not (shared and tried and top != PUT_OFF and team.is_marked(shared, chosen)):
            chosen.rank, frame.tried = TAKEN, 1
            return chosen
        chosen.rank = PUT_OFF
