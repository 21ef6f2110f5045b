"""Backs up proven bounds on values, which all of a bot's searches keep beside their guesses.

They come only from finished games, hints, the user's table and cache, and children's bounds. So a proof is a
finite tree, and none runs through a cycle.
"""

from gamesolve._bot.searches.scale import ending, highest, score_of, worth
from gamesolve._bot.searches.space import ALL, CANDIDATES, SearchJob, Space, TreeNode

_NEAR = 12  # How many plies back a repetition is looked for.


def narrow(space: Space, node: TreeNode, lower: int, upper: int) -> None:
    node.lower, node.upper = max(node.lower, lower), min(node.upper, upper)
    if node.lower > node.upper:
        if not space.has_chance:  # With chance, two sources may round differently.
            space.contradict(node)
        node.upper = node.lower


def finish(space: Space, node: TreeNode) -> None:
    """Prove the bounds of a node where the game is over, whose `value` is the final score."""
    node.value = ending(space, node.value, 0)
    narrow(space, node, node.value, node.value)


def least_worth(space: Space, child: TreeNode) -> int:
    return worth(space, child, child.lower if child.again else child.upper)


def most_worth(space: Space, child: TreeNode) -> int:
    return worth(space, child, child.upper if child.again else child.lower)


def is_solved(space: Space, node: TreeNode) -> bool:
    """Whether the node's score is known, if not its distance."""
    return score_of(space, node.lower) == score_of(space, node.upper)


def back_up_bounds(space: Space, node: TreeNode) -> None:
    if space.has_chance and node.weights:
        _back_up_mean(space, node)
        return
    lower = upper = -space.open
    for child in space.children(node):
        lower, upper = max(lower, least_worth(space, child)), max(upper, most_worth(space, child))
    if node.coverage == CANDIDATES and upper < space.open:  # Another move may win sooner, or lose later.
        upper = highest(space, score_of(space, upper))
    elif node.coverage != ALL:
        upper = space.open
    narrow(space, node, lower, upper)


def _back_up_mean(space: Space, node: TreeNode) -> None:
    total = 0
    for child in space.children(node):
        if child.lower != child.upper:
            return
        total += child.weight * least_worth(space, child)
    narrow(space, node, total // node.weights, total // node.weights)


def repeats(space: Space, job: SearchJob, node: TreeNode) -> bool:
    """Whether the position stands shortly before itself on the path."""
    earlier = node
    for _ in range(min(node.ply, _NEAR)):
        earlier = earlier.parent
        if space.is_same(node, earlier):
            job.has_repeated = 1
            return True
    return False


def start(space: Space, root: TreeNode) -> None:
    """Read what is known of the root's moves, whose children the caller has made."""
    space.fetch(root)
    probe_children(space, root)
    back_up_bounds(space, root)


def probe_children(space: Space, node: TreeNode) -> None:
    for child in space.children(node):
        space.apply_hints(child)
        space.fetch(child)
    for child in space.children(node):
        space.probe(child)
