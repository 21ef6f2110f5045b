"""All that a build on disk has finished, from which it goes on after a stop.

Positions have *ids*, from 0 up in the order in which they were found. A *segment* is a range of ids that one
task has expanded.
"""

from typing import Any, TypedDict

import attrs


class Extent(TypedDict):
    """A work file about ids from `start` up to but not including `stop`."""

    file: str
    start: int
    stop: int


class Shard(Extent):
    """A work file of positions, and one of their moves, which lead to ids from `lowest` to `highest`."""

    moves_file: str
    lowest: int
    highest: int
    positions: int
    moves: int
    """These two count only what is open, that is, not yet settled or folded in."""
    stored: int
    """How many positions and moves the files hold."""
    leaving: int
    """How many of the stored moves lead out of the shard."""
    since: int | None
    """How many results there were when the moves were written. It is `None` for a segment."""
    best: int
    """The rank of the best win that an open position has yet been found to have, or 0."""


@attrs.define(eq=False)
class Manifest:
    """Its fields are plain JSON. A work file is needed for as long as they name it."""

    header: dict[str, Any]
    """What names the build: the members that the table's header will have."""
    capacity: dict[str, int] = attrs.Factory(dict)
    """The sizes with which the current step was cut into tasks."""
    done: dict[str, dict[str, Any]] = attrs.Factory(dict)
    """For each kind of task in the current step, the results of those that are finished."""

    # The forward pass
    specialisation: Any = None
    """How keys and states are packed, or `None` if they are text."""
    count: int = 0
    """How many positions have been found."""
    expanded: int = 0
    frontier: list[Extent] = attrs.Factory(list)
    """The states of the positions that have been found and not yet expanded."""
    index: list[dict[str, int]] = attrs.Factory(list)
    """Every key with its id, in levels. A level names files that do not overlap, each with the number that
    is to be added to its ids.
    """
    segments: list[Shard] = attrs.Factory(list)
    """The moves of each segment whose values are not yet being worked out."""
    key_bytes: int = 0
    state_bytes: int = 0
    """These two are the most that any key or state has taken."""
    score_bits: int = 0
    reward_bits: int = 0
    stages: dict[str, list[int]] = attrs.Factory(dict)
    """In a game with chance, each stage that is not yet solved, with its numbers of positions and moves."""
    moves_each: float = 1.0
    seconds_each: float = 0.0
    """These two are for a position of the last ply."""
    depth: int = 256
    """How many positions past a small frontier its task may expand."""

    # The backward pass
    results: list[Extent] = attrs.Factory(list)
    """The values that have been worked out, by id."""
    settled: int = 0
    open: list[Shard] = attrs.Factory(list)
    """The positions of the current group of segments that have no value yet."""
    news: int | None = None
    """How many of the `results` the open positions have seen. It is `None` before their first round."""
    threshold: int | None = None
    """The next round settles each open position with a win of this rank. At 0, the rest are draws."""
    rounds: int = 0
    """How many the current group has taken."""
    estimates: list[Extent] = attrs.Factory(list)
    """During value iteration, the latest values of all the open positions."""
    magnitude: int = 0
    """The sum of the magnitudes of their ranks."""
    has_cycle: bool = False
    column_bits: dict[str, int] = attrs.Factory(dict)
    counts: list[list[int]] | None = attrs.Factory(list)
    """Each value and distance with its number of positions, unless there are very many."""
    exponent: int | None = None
    """Expected values are whole numbers, times 2 to this power."""
    error: int = 0
    """How far those numbers may be off."""
    largest: int = 0
    """Their greatest magnitude."""

    # The table's file
    pieces: list[str] = attrs.Factory(list)
    """Its blocks, in order."""
