"""Fail-soft principal variation search on an explicit stack, which backs up proofs beside its guesses.

To a limited depth it is one round of iterative deepening. With no limit and a null window it is a search
for a proof, which may keep to the game's `candidates`, and which gives up where play repeats.
"""

from gamesolve._bot.searches.proofs import back_up_bounds, finish, least_worth, probe_children, repeats
from gamesolve._bot.searches.scale import GAP, PARTS, in_parts, question, worth
from gamesolve._bot.searches.space import (
    ALL,
    AT_LEAST,
    AT_MOST,
    CANDIDATES,
    DONE,
    EXACTLY,
    GIVEN_UP,
    GUESS,
    NOTHING_MORE,
    PAUSED,
    UNLIMITED,
    SearchJob,
    Space,
    TreeNode,
)

_CLOSED, _OPEN, _STUCK = range(3)


def alpha_beta(space: Space, job: SearchJob) -> int:
    """Search from the job's node. The root's result is its `value` and its `best` move."""
    node = job.node
    while not space.is_spent():
        progress = _enter(space, job, node)
        if progress == _STUCK:
            return GIVEN_UP
        while True:
            if progress == _CLOSED:
                if not node.ply:
                    return DONE
                if _has_beaten_scout_window(space, node):
                    _aim(space, node.parent, node, is_scout=False)
                    break
                _back_up(space, job, node.parent, node)
                node = node.parent
            if node.tried < node.count and (node.weights or node.value < min(node.high, node.upper)):
                child = space.next_child(node)
                _aim(space, node, child, is_scout=node.tried > 0 and node.left > 1)
                node.tried += 1
                node = child
                break
            _leave(space, job, node)
            progress = _CLOSED
    job.node = node
    return PAUSED


def _enter(space: Space, job: SearchJob, node: TreeNode) -> int:
    node.started = job.nodes
    if node.ply:
        space.apply_hints(node)
        if node.left or space.probes_leaves():
            space.probe(node)
        if _is_settled(job, node):
            return _CLOSED
        if node.left and not space.has_chance and repeats(space, job, node):
            if node.left == UNLIMITED:
                return _STUCK
            if space.has_evaluate and not space.has_reward:  # Endless play is worth 0, but this is no proof.
                node.value = _within_bounds(node, 0)
                return _CLOSED
        space.count_node()
        if not node.left or not space.expand(node, CANDIDATES if node.left == UNLIMITED else ALL):
            if node.left == UNLIMITED:
                return _STUCK
            if not space.is_over(node):
                node.value = _within_bounds(node, _as_guess(space, job, node.value))
                return _CLOSED
            node.count = 0
        if not node.count:
            finish(space, node)
            space.store(node, NOTHING_MORE, 0)
            return _CLOSED
        if space.probes_children(node):
            probe_children(space, node)
    _rank_children(space, node)
    node.value, node.tried = 0 if node.weights else -space.open, 0
    return _OPEN


def _is_settled(job: SearchJob, node: TreeNode) -> bool:
    if node.lower >= node.high or node.lower == node.upper:
        node.value = node.lower
        return True
    if node.upper < node.low:
        node.value = node.upper
        return True
    if node.left < 1 or node.depth < node.left or (job.is_strict and node.depth > node.left):
        return False
    node.value = _within_bounds(node, node.guess)
    kind = _kind_of(node)
    return node.kind & kind == kind


def _kind_of(node: TreeNode) -> int:
    return AT_LEAST if node.value >= node.high else AT_MOST if node.value < node.low else EXACTLY


def _within_bounds(node: TreeNode, guess: int) -> int:
    return max(node.lower, min(guess, node.upper))


def _as_guess(space: Space, job: SearchJob, evaluation: int) -> int:
    if space.has_reward:
        return space.checked(in_parts(space, evaluation))
    if not space.has_chance:
        return max(-GAP, min(evaluation, GAP))
    # Means are taken, so a win must be only just better than every guess, or its least chance would be too.
    job.largest_guess = max(job.largest_guess, abs(evaluation))
    return evaluation * PARTS // (job.largest_guess + 1)


def _rank_children(space: Space, node: TreeNode) -> None:
    """A move that is proved to cut off goes first, and then the one that was best last time."""
    if not node.ply or space.probes_children(node):
        for child in space.children(node):
            if least_worth(space, child) >= node.high:
                child.rank = space.open
                return
    if 0 <= node.best < node.count:
        space.child_at(node, node.best).rank = GAP + node.started


def _aim(space: Space, node: TreeNode, child: TreeNode, *, is_scout: bool) -> None:
    low, high = max(node.low, node.value + 1) if node.tried else node.low, node.high
    if node.weights or (not node.ply and node.is_thorough):
        low, high, is_scout = -space.open, space.open, False
    child.is_scout = is_scout and low < high
    low, high = question(space, child, low), question(space, child, low if is_scout else high)
    child.low, child.high = min(low, high), max(low, high)
    child.left = UNLIMITED if node.left == UNLIMITED else node.left - 1


def _has_beaten_scout_window(space: Space, child: TreeNode) -> bool:
    if not child.is_scout:
        return False
    node, value = child.parent, worth(space, child, child.value)
    return value > node.value and node.low <= value < node.high


def _back_up(space: Space, job: SearchJob, node: TreeNode, child: TreeNode) -> None:
    value = worth(space, child, child.value)
    if node.weights:
        node.value += child.weight * value
    elif value > node.value:
        node.value = value
        if value >= node.low:
            node.best = child.index
        if value >= node.high:
            work = (job.nodes - node.started).bit_length()
            space.update_history(child, work * work)


def _leave(space: Space, job: SearchJob, node: TreeNode) -> None:
    back_up_bounds(space, node)
    node.value = _within_bounds(node, node.value // node.weights if node.weights else node.value)
    node.guess, node.depth, node.kind = node.value, node.left, EXACTLY if node.weights else _kind_of(node)
    is_guess = node.left != UNLIMITED and node.ply > 0  # The root's moves are in an order of their own.
    space.store(node, GUESS if is_guess else NOTHING_MORE, job.nodes - node.started)
    if node.ply:
        space.release(node)
