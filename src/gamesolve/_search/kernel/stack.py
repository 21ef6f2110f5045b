"""What the search keeps in memory, and the commands and statuses that it exchanges with its driver.

The stack holds a frame for each position on the path, followed by a node for each child still worth a search:

    | frame | root node | frame | node | node | node | frame | node | node | ...
"""

from gamesolve._runtime.kernel.views import View, word

START, RESUME, COPY = range(3)
# Negative statuses are faults.
DONE, PAUSED, STACK_FULL, TOO_DEEP, TOO_NARROW, CONTRADICTION = range(6)

HISTORY_WORDS = 2048
# A team's shared array: a flag that the answer is found, then marks on the positions being searched.
FINISHED, MARKS = 0, 8
MARK_WORDS = 4096
TEAM_WORDS = MARKS + MARK_WORDS


class Node(View):
    """A position to be searched. Its packed state follows, and then its key if the game has one."""

    threshold: int = word()
    reward: int = word()
    again: int = word()
    lower: int = word()
    upper: int = word()
    rank: int = word()
    hash: int = word()
    history: int = word()
    """The address of its move's count in the history."""
    next_move: int = word()
    """0 at first. Then the first of its moves that has no child yet, if there is one."""


class Frame(View):
    """A position being searched."""

    parent: "Frame" = word(lambda: Frame)
    owner: Node = word(lambda: Node)
    first: int = word()
    end: int = word()
    """Where its children's nodes end."""
    best: int = word()
    started: int = word()
    """The thread's clock when it was entered."""
    tried: int = word()
    marked: int = word()


class Control(View):
    """One thread's orders and results. Its history of good moves follows."""

    command: int = word()
    table: int = word()
    buckets: int = word()
    stack: int = word()
    stack_end: int = word()
    arena: int = word()
    arena_end: int = word()
    team: int = word()
    """The array that threads share, or 0 for a thread alone."""
    is_exact: int = word()
    """Whether to find each state's value, whatever its threshold."""
    is_checking: int = word()
    """Whether just to expand the root, keeping every child, for a spot check."""
    path: int = word()
    """The hash of the node at each depth."""
    node_budget: int = word()
    effort: int = word()
    """Nodes and moves together, which follow time more closely than nodes do."""
    entry_budget: int = word()
    nodes: int = word()
    """This count and the next three are of the last call only."""
    hits: int = word()
    revisits: int = word()
    added: int = word()
    """New entries that took some work, which are what a larger table is for."""
    clock: int = word()
    """All the nodes that this thread has expanded."""
    frame: Frame = word(lambda: Frame)
    node: Node = word(lambda: Node)
    depth: int = word()
    result: int = word()
    copy_from: int = word()
    copy_count: int = word()
