"""What the search keeps in memory, and the commands and statuses that it exchanges with its driver.

The stack holds a frame for each position on the path, followed by a node for each child still worth a search:

    | frame | root node | frame | node | node | node | frame | node | node | ...

    node:  | Node | packed state | packed key, if the game has a `key` | Nim heap, if it has a sum rule |
"""

from gamesolve._runtime.kernel.intrinsics import constant
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._runtime.kernel.views import View, word
from gamesolve._search.kernel.table import Geometry

START, RESUME, RESUME_IN_FRAME, COPY = range(4)
# Negative statuses are faults.
DONE, PAUSED, EXPANDED, STACK_FULL, TOO_DEEP, TOO_NARROW, TOO_HIGH, CONTRADICTION = range(8)

TAKEN, PUT_OFF = -OPEN - 1, -OPEN
"""The ranks of a child that has been entered, and of one that another thread is in. Priorities are higher."""
IS_PART, IS_CACHED = 1, 2
"""A node's flags: it is not to be split, and the user's cache may know its children."""

MOVE_WEIGHTS, PAIR_WEIGHTS, MOST_WINDOWS = 1024, 8192, 24
HISTORY_BYTES = 4 * (MOVE_WEIGHTS + PAIR_WEIGHTS + 512 * MOST_WINDOWS)
PLIES = 128
"""Statistics are kept for this many depths, and then start again from the first."""

# A team's shared array: a flag that calls all threads back, then marks on the positions being searched.
RECALL, MARKS = 0, 8
MARK_WORDS = 4096
TEAM_WORDS = MARKS + MARK_WORDS


class Node(View):
    """A position to be searched. In the log, `lower` and `upper` are its proof, and `rank` its nodes."""

    threshold: int = word()
    reward: int = word()
    again: int = word()
    lower: int = word()
    upper: int = word()
    rank: int = word()
    """The highest is searched first. It is the move's priority, or in a game with none, its merit."""
    merit: int = word()
    """What the search itself thinks of the move. In a game with `priority`, it breaks ties."""
    replies: int = word()
    """The number of its moves, or a guess at it."""
    hash: int = word()
    move: int = word()
    """Twice the index of the move that leads here, or once rated its hash, plus 0 or 1 for its player."""
    next_move: int = word()
    """0 at first. Then the first of its moves that has no child yet, if there is one."""
    flags: int = word()


class Frame(View):
    """A position being searched."""

    parent: "Frame" = word(lambda: Frame)
    owner: Node = word(lambda: Node)
    first: int = word()
    end: int = word()
    """Where its children's nodes end."""
    count: int = word()
    """The number of its moves. In a sum, the number of its parts whose nimbers are not yet known."""
    best: int = word()
    started: int = word()
    """The thread's clock when it was entered."""
    cost_before: int = word()
    trial: int = word()
    """1 or -1 if its cost is being measured, with or without counting replies. Otherwise 0."""
    tried: int = word()
    probe: int = word()
    """While its children are being probed, the address past the one in hand. Otherwise 0."""
    is_learning: int = word()
    """Whether the search orders its moves and learns from them."""
    marked: int = word()
    is_sum: int = word()
    heap: int = word()
    """In a sum, the XOR of the nimbers that are known."""
    is_read: int = word()
    """Whether the driver has looked up its children in the user's cache."""


class Ply(View):
    """What the search has learnt about one depth."""

    usual_work: int = word()
    cutoff_work: int = word()
    """256 times the mean work of a move's search, and of one that causes a cutoff."""
    frames: int = word()
    cost_with: int = word()
    """The cost of the last trial that counted replies."""
    saving: int = word()
    """What counting has saved over recent pairs of trials."""


class Control(View):
    """One thread's orders and results. Its history table follows, and then a `Ply` for each depth."""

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
    is_listed: int = word()
    """Whether to try moves by priority and then as they are listed, with no order of the search's own."""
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
    cost: int = word()
    """All the calls of the rules that this thread has made, weighted by what they tend to take."""
    log: int = word()
    log_end: int = word()
    worth_logging: int = word()
    """Proofs of this many nodes, and those of the root's children, go to `log` while there is room."""
    worth_reading: int = word()
    """Unless 0, the work of a move at which the driver is asked to look up children in the user's cache."""
    frame: Frame = word(lambda: Frame)
    node: Node = word(lambda: Node)
    depth: int = word()
    result: int = word()
    copy_from: int = word()
    copy_count: int = word()


RANK_OFFSET = 8 * list(Node.__annotations__).index("rank")
CONTROL_BYTES = Control.size + HISTORY_BYTES + PLIES * Ply.size


# Sizes, which Python works out while translating


@constant
def has_sums(plan: Plan) -> bool:
    return plan.rules.has_sum_rule


@constant
def geometry_of(plan: Plan) -> Geometry:
    return Geometry(plan.key_words + has_sums(plan), plan.wide)


@constant
def key_offset(plan: Plan) -> int:
    return Node.size + 8 * plan.state_words * plan.has_key


@constant
def heap_offset(plan: Plan) -> int:
    return int(key_offset(plan)) + 8 * plan.key_words


@constant
def node_bytes(plan: Plan) -> int:
    return int(heap_offset(plan) + 8 * has_sums(plan))
