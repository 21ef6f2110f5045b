"""Monte Carlo tree search (UCT) that backs up proofs, and never visits a move that they have ruled out.

The tree is the transposition table, so it needs no memory of its own and outlasts a move. Children are made
again on each descent. To pay for that, a descent brings a child a fixed share more visits than it has had.
"""

from gamesolve._bot.searches.proofs import (
    back_up_bounds,
    finish,
    is_solved,
    least_worth,
    most_worth,
    probe_children,
    repeats,
)
from gamesolve._bot.searches.scale import in_parts, score_of
from gamesolve._bot.searches.space import (
    CANDIDATES,
    DONE,
    ONE_AT_RANDOM,
    PAUSED,
    SAMPLES,
    SearchJob,
    Space,
    TreeNode,
)

_FINE = 256  # A mean is kept in this many parts of a point.
_PLAYOUTS_FIRST = 2  # Before a position gets children.
_SHARE = 8
_LONGEST_PLAYOUT = 1000
_EXPLORATION = 96  # Of 256, times the spread of the scores, is UCT's constant.


def monte_carlo(space: Space, job: SearchJob) -> int:
    """Visit the job's root until it is solved."""
    node = job.node
    while not space.is_spent():
        is_open = False
        if job.plies or (node.ply and node.visits < _PLAYOUTS_FIRST and not is_solved(space, node)):
            if not _play_on(space, job, node):
                continue
        else:
            is_open = _enter(space, job, node)
        while True:
            if not is_open:
                if not node.ply:
                    return DONE
                _back_up(space, job, node.parent, node)
                node = node.parent
            index = -1 if node.samples >= node.quota or is_solved(space, node) else _select(space, job, node)
            if index >= 0:
                child = space.child_at(node, index)
                space.probe(child)
                child.quota = (
                    1 if node.weights else min(node.quota - node.samples, 1 + child.visits // _SHARE)
                )
                child.started, node = job.nodes, child
                break
            _leave(space, node)
            is_open = False
    job.node = node
    return PAUSED


def _enter(space: Space, job: SearchJob, node: TreeNode) -> bool:
    """Give the node children, or else begin one playout from it."""
    if node.ply:
        space.count_node()
        node.samples = 1
        if is_solved(space, node):
            node.gain = score_of(space, node.lower)
            return False
        if not space.has_chance and repeats(space, job, node):
            node.gain = 0
            return False
        if not space.expand(node, CANDIDATES):
            node.gain = node.total // node.visits
            return False
        if not node.count:
            finish(space, node)
            node.gain = score_of(space, node.value)
            return False
        probe_children(space, node)
        back_up_bounds(space, node)
    node.samples = node.gain = 0
    for child in space.children(node):
        _appraise(space, node, child)
    return True


def _leave(space: Space, node: TreeNode) -> None:
    if is_solved(space, node):
        node.samples = max(node.samples, 1)
        node.gain = node.samples * score_of(space, node.lower)
    if node.ply:
        space.release(node)


def _play_on(space: Space, job: SearchJob, node: TreeNode) -> bool:
    """Play one ply of a playout. After the last, the playout counts as a visit of its node."""
    walker = job.walker
    if not job.plies:
        job.sign, job.gain = 1, 0
    source = walker if job.plies else node
    space.count_node()
    space.expand(source, ONE_AT_RANDOM)
    if source.count:
        job.gain += job.sign * in_parts(space, walker.reward)
        job.sign, job.plies = job.sign if walker.again else -job.sign, job.plies + 1
        space.apply_hints(walker)
        if is_solved(space, walker):
            job.gain += job.sign * score_of(space, walker.lower)
        elif job.plies < _LONGEST_PLAYOUT:
            return False
    else:
        job.gain += job.sign * in_parts(space, source.value)
        if not job.plies:
            finish(space, node)
    job.plies, node.samples, node.gain = 0, 1, job.gain
    return True


def _appraise(space: Space, node: TreeNode, child: TreeNode) -> None:
    """Set the move's bounds, its mean as `value`, and as `rank` how unsure that is."""
    child.low = score_of(space, least_worth(space, child))
    child.high = score_of(space, most_worth(space, child))
    if child.visits:
        mean = _FINE * _carried(space, child, child.visits, child.total) // child.visits
    else:
        mean = _FINE * (node.total + node.gain) // max(1, node.visits + node.samples)
    if child.low > mean // _FINE:
        mean = _FINE * child.low
    elif child.high <= mean // _FINE:
        mean = _FINE * child.high
    # In 4096ths, 1 / sqrt(visits). Chance breaks the tie between moves that have had none.
    child.value = mean
    child.rank = space.isqrt(2**24 // child.visits) if child.visits else 2**13 + space.random(2**10)


def _carried(space: Space, child: TreeNode, visits: int, total: int) -> int:
    """A child's total score, as seen by the player who moved into it."""
    return visits * in_parts(space, child.reward) + (total if child.again else -total)


def _select(space: Space, job: SearchJob, node: TreeNode) -> int:
    if space.has_chance and node.weights:
        drawn = space.random(node.weights)
        for child in space.children(node):
            drawn -= child.weight
            if drawn < 0:
                return child.index
    # 181 is 256 / sqrt(2), near enough to 256 ln 2, so this is sqrt(ln visits) in 16ths.
    boldness = space.isqrt(181 * (node.visits + node.samples + 1).bit_length())
    reach = max(job.spread, in_parts(space, _FINE)) * boldness * _EXPLORATION >> 12
    floor, best, top = score_of(space, node.lower), -1, -space.open
    for child in space.children(node):
        if child.high > floor:
            promise = child.value + (reach * child.rank >> 12)
            if promise > top:
                best, top = child.index, promise
    return best


def _back_up(space: Space, job: SearchJob, node: TreeNode, child: TreeNode) -> None:
    space.store(child, SAMPLES, job.nodes - child.started + child.visits)
    if child.visits == child.samples == 1:
        # It rises quickly and falls slowly, so that it holds up where one side wins nearly every playout.
        difference = _FINE * abs(child.gain - child.total) - job.spread
        job.spread += difference // (8 if difference > 0 else 64)
    child.visits, child.total = child.visits + child.samples, child.total + child.gain
    gain, low, high = _carried(space, child, child.samples, child.gain), child.low, child.high
    _appraise(space, node, child)
    if child.low != low or child.high != high:
        back_up_bounds(space, node)
    floor = score_of(space, node.lower)
    if floor > child.value // _FINE and not node.weights:  # The mover would play the proved move instead.
        gain = child.samples * floor
    node.samples, node.gain = node.samples + child.samples, node.gain + gain
