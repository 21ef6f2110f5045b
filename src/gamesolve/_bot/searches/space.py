"""What the searches work on: nodes, one search's registers, and an engine's side of the work."""

from collections.abc import Iterable
from typing import Protocol

# Commands, and statuses. Negative statuses are faults.
START, ALPHA_BETA, MONTE_CARLO, CHECK = range(100, 104)
DONE, PAUSED, GIVEN_UP = range(3)

# Which of a node's moves have children.
ALL, CANDIDATES, SOME, ONE_AT_RANDOM = range(4)

# What a stored guess says about the true result of a search to its depth.
AT_LEAST, AT_MOST, EXACTLY = 1, 2, 3

# What is stored beside a node's bounds.
NOTHING_MORE, GUESS, SAMPLES = range(3)

UNLIMITED = -1
"""The depth of a search for a proof."""


class TreeNode:
    """A position on the path, or a child of one. Every number is seen by the player on turn there."""

    # The move into it.
    parent: "TreeNode"
    ply: int
    index: int
    reward: int
    again: int
    weight: int
    """The weight of the outcome that leads to this node, or 0 after a player's move."""
    rank: int

    # Its entry in the transposition table.
    lower: int
    upper: int
    """Proven bounds, on the scale of `scale.py`. Nothing else is ever taken for a proof."""
    guess: int
    depth: int
    """The depth of the search that made the guess, or 0 if there has been none."""
    kind: int
    best: int
    """The index of the best move, or -1."""
    visits: int
    total: int
    """The sum of the scores of the visits."""

    # Its search.
    count: int
    """The number of the node's children."""
    coverage: int
    weights: int
    """The sum of the weights of the node's outcomes, or 0 where a player chooses."""
    started: int
    value: int
    low: int
    high: int
    """In alpha-beta, the window: `low` is the least value that matters, and `high` the least that cuts off.

    In Monte Carlo search, bounds on what the move into it is worth.
    """
    left: int
    """The plies that are left to search below the node."""
    tried: int
    is_scout: int
    is_thorough: int
    """At a root, whether every move gets the whole window, in place of a scout window after the first."""
    quota: int
    samples: int
    gain: int
    """The visits that the node is to get from this descent, those that it has had, and their total score."""


class SearchJob:
    """The registers of one search, which can pause before any node and resume."""

    node: TreeNode
    nodes: int
    is_strict: int
    """Whether guesses from deeper searches are kept out."""
    has_repeated: int
    largest_guess: int
    spread: int
    """About how far apart the scores of two playouts from one position are."""
    walker: TreeNode
    """The position that the playout has reached."""
    plies: int
    sign: int
    gain: int
    """The playout's length, 1 if the player that it began with is on turn or else -1, and their rewards."""


class Space(Protocol):
    """The rules, the transposition table and the stack, as one engine holds them."""

    @property
    def open(self) -> int:
        """An upper bound of `open`, or a lower one of `-open`, says nothing."""

    @property
    def counts_plies(self) -> bool:
        """Whether the game has neither rewards nor chance, so that values have distances."""

    @property
    def has_chance(self) -> bool: ...

    @property
    def has_reward(self) -> bool: ...

    @property
    def has_evaluate(self) -> bool: ...

    def is_spent(self) -> bool:
        """Whether it is time to pause."""

    def count_node(self) -> None: ...

    def expand(self, node: TreeNode, coverage: int) -> bool:
        """Make the node's children, and tell whether there was room. With none, `value` is the final score.

        Of a child it sets the move's fields, and an empty entry. `ONE_AT_RANDOM` makes the job's walker.
        """

    def release(self, node: TreeNode) -> None:
        """Free the node's children."""

    def children(self, node: TreeNode) -> Iterable[TreeNode]: ...

    def child_at(self, node: TreeNode, index: int) -> TreeNode: ...

    def next_child(self, node: TreeNode) -> TreeNode:
        """The node's child of the highest rank, apart from the `tried` children already given."""

    def is_over(self, node: TreeNode) -> bool:
        """Whether the game is over at the node. `value` gets the final score, or else the evaluation."""

    def apply_hints(self, node: TreeNode) -> None:
        """Narrow the node's bounds by the game's own, unless that has been done. Call this first."""

    def fetch(self, node: TreeNode) -> None:
        """Prefetch the node's table entry, since `probe` is about to be called."""

    def probe(self, node: TreeNode) -> None:
        """Read the node's table entry. If there is time, the user's table and cache are asked too."""

    def probes_children(self, node: TreeNode) -> bool:
        """Whether it pays to probe all of the node's children before searching one."""

    def probes_leaves(self) -> bool: ...

    def store(self, node: TreeNode, what: int, work: int) -> None: ...

    def is_same(self, node: TreeNode, other: TreeNode) -> bool:
        """Whether two probed nodes have one key. A rare mistake does no harm."""

    def update_history(self, node: TreeNode, amount: int) -> None:
        """Reward the move into this node in the history table, which orders moves that have no priority."""

    def contradict(self, node: TreeNode) -> None:
        """End the search with an error, because the node's bounds cross."""

    def checked(self, number: int) -> int:
        """Give the number back, or fault if it could pass for an open bound."""

    def countable(self, score: int) -> int:
        """Give the score back, or fault if it leaves no room for a distance."""

    def random(self, count: int) -> int:
        """A random number from 0 to `count - 1`."""

    def isqrt(self, number: int) -> int: ...
