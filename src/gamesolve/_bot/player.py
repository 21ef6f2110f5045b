"""The interface through which a bot drives its searches, on either engine."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

import attrs

from gamesolve._bot.searches.space import PAUSED, SearchJob, TreeNode

Oracle = Callable[[Any], tuple[Any, Any]]
"""From a state to the bounds that the user's table and cache have for it, on the scale of `scale.py`."""


class RootLine(Protocol):
    """A move at the root. Its bounds are those of the state that it leads to, and are infinite where open."""

    state: Any
    reward: int
    again: int
    lower: int
    upper: int


@attrs.define(eq=False)
class Search:
    """A job at a root, with a child for each line. `stop` is its count of nodes at which to pause."""

    slot: int
    job: SearchJob
    root: TreeNode
    children: Sequence[TreeNode]
    command: int
    stop: int = 0
    status: int = PAUSED


class SearchPlayer(Protocol):
    """Runs a bot's searches. It keeps the transposition table between moves, and a job's memory for each
    slot.
    """

    name: Literal["python", "compiled"]
    open: int
    threads: int

    def begin(self, oracle: Oracle | None) -> None:
        """Get ready to choose a new move."""

    def search(self, slot: int, state: Any, lines: Sequence[RootLine], coverage: int, seed: int) -> Search:
        """Set up a search of these root moves in a slot's memory, with `START` as its command."""

    def run(self, searches: Sequence[Search]) -> None:
        """Carry the searches on side by side, for a few milliseconds at the most."""
