"""One scale for guesses, values and distances, on which higher is always better.

With neither rewards nor chance, a win or a loss lies beyond every guess, and each ply moves it towards 0:

    ... | lost by 1 in 0, 1, ... FAR | guesses, and a draw at 0 | won by 1 in FAR, ... 1, 0 | won by 2 ...
                                   -GAP                       GAP

Minimax on that scale gives `Tablebase.value` and `Tablebase.distance` at once. FAR stands for any longer
distance too, so a bound on the score alone is the far end of its stretch.

With rewards a value is the score itself. With chance it is the score in `PARTS`, rounded.
"""

from gamesolve._bot.searches.space import Space, TreeNode

GAP = 2**61
_STRETCH = 2**20
FAR = _STRETCH - 1
PARTS = 2**20
MAX_COUNTABLE = 2**42
"""A score of this size has room for its distances in 64 bits."""


def ending(space: Space, score: int, distance: int) -> int:
    """The value of a game that ends with this score, in this many plies."""
    if not space.counts_plies or not score:
        return space.checked(in_parts(space, score))
    size = GAP + abs(space.countable(score)) * _STRETCH - min(distance, FAR)
    return size if score > 0 else -size


def lowest(space: Space, score: int) -> int:
    return ending(space, score, FAR if score > 0 else 0)


def highest(space: Space, score: int) -> int:
    return ending(space, score, 0 if score > 0 else FAR)


def in_parts(space: Space, score: int) -> int:
    return score * PARTS if space.has_chance else score


def score_of(space: Space, value: int) -> int:
    """The score that a value stands for, without its distance. A guess and an open bound stay as they are."""
    if not space.counts_plies or not GAP < abs(value) < space.open:
        return value
    size = (abs(value) - GAP - 1) // _STRETCH + 1
    return size if value > 0 else -size


def distance_of(value: int) -> int:
    return -abs(value) & FAR


def worth(space: Space, child: TreeNode, value: int) -> int:
    """What the move into a child is worth, if the child has this value. Bounds carry over likewise."""
    if not child.again:
        value = -value
    if abs(value) == space.open:
        return value
    if not space.counts_plies:
        return space.checked(value + in_parts(space, child.reward))
    if abs(value) <= GAP or distance_of(value) == FAR:
        return value
    return value - 1 if value > 0 else value + 1


def question(space: Space, child: TreeNode, threshold: int) -> int:
    """The threshold for a child that tells whether the move into it is worth this one."""
    if abs(threshold) == space.open:
        return threshold if child.again else -threshold
    if not space.counts_plies:
        threshold -= in_parts(space, child.reward)
    elif threshold > GAP and distance_of(threshold) != FAR:
        threshold += 1
    elif threshold < -GAP and distance_of(threshold):
        threshold -= 1
    return space.checked(threshold if child.again else 1 - threshold)
