"""The job that the kernels for expectations work on, in Python or compiled (see `kernel.jobs`)."""

import attrs

from gamesolve._tables.kernel.jobs import Halves, Words

DONE, PAUSED, FULL, ENDLESS, SHARED, SLOW, TOO_LARGE, TOO_COARSE = range(8)
"""The statuses of `work`. After `PAUSED` a call goes on where the last one stopped."""

SPLIT, RANK, RENUMBER, CHECK, CLEAR, BOUND, SWEEP, ROUND = range(8)
"""The commands of `work`. `CLEAR` and `SWEEP` are a thread's part of one pass of `CHECK` or `BOUND`."""

WORD_PRECISION = 62
"""The greatest `precision` for which all sums fit in a word."""


@attrs.define(eq=False)
class ChanceJob:
    """The arrays of a `Graph`, and the state of the work on them.

    After `RENUMBER`, a position's number is its place in `order`, so that a sweep reads memory
    nearby. Only `values` keeps the old numbers.
    """

    first_move: Halves
    targets: Halves
    odds: Halves
    rewards: Words
    values: Words
    count: int
    is_paid: int

    command: int = 0
    effort: int = 0
    """About how many more positions and moves this call may take."""
    start: int = 0
    stop: int = 0
    place: int = 0
    """The current component is from `start` to `stop` in `order`, and a pass over it has come this far."""
    change: int = 0
    """The most that the pass has changed anything."""

    # The components
    order: Halves = None
    """Twice each position, plus 1 for the last of a component. No move leads to a later component."""
    marks: Halves = None
    new_first_move: Halves = None
    new_targets: Halves = None
    new_odds: Halves = None
    new_rewards: Words = None
    path: Halves = None
    path_room: int = 0
    depth: int = 0
    visits: int = 0
    waiting: int = 0
    open: int = 0
    largest: int = 0
    """The greatest magnitude of a final score, and later of a finished component's bounds."""
    largest_reward: int = 0

    # The bounds, which are whole numbers of steps
    bounds: Words = None
    """For each position, its lower bound and then its upper bound."""
    probabilities: Words = None
    """Each of the graph's `weights` as a share of 2**precision, rounded down."""
    precision: int = 0
    unit: int = 0
    """The steps in a score of 1."""
    limit: int = 0
    """No bound or reward may be this many steps."""
    margin: int = 0
    slack: int = 0
    """The `margin` while the component's bounds are guesses, and then 0."""
    is_cyclic: int = 0
    progress: int = 0
    """The `change` of the last whole sweep."""
    gap: int = 0
    """The widest gap that the pass has left between two bounds."""
    widest: int = 0
    """The widest gap in all the finished components."""
    magnitude: int = 0
    """The magnitude of the largest bound that the pass has left."""
    goal: int = 0
    """The gap that serves for the last component. Half as much again is too wide."""
    each_share: int = 0
    """1 / `count`, as a probability."""
    sweeps: int = 0
    sweep_limit: int = 0
    """After this many sweeps of a component, it is `SLOW`."""
    slowness: int = 1
    """How many times slower than machine code the kernels are running."""
    shared_size: int = 0
    """Each pass over a component this large is `SHARED`: the caller has threads do it."""
    updates: int = 0
    dropped_bits: int = 0

    def share(self, probability: int, worth: int) -> int:
        return probability * worth >> self.precision

    def fetch(self, first: int, last: int) -> None:
        """Prefetch the bounds of these moves' targets. Only compiled code does anything here."""
