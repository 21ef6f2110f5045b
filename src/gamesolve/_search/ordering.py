"""The part of the compiled search's move ordering that is cheap in Python."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gamesolve._core.checks import as_score
from gamesolve._core.rules import Rules

_MOST_MOVES = 64  # Sorting more would cost too much where every move has to be tried.
_MOST_KNOWN = 10_000


class MoveOrder:
    """Extra turns, then rewards, then moves that have caused cutoffs. It leaves a game's own order alone."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.is_on = rules.priority is None and rules.candidates is None and not rules.impartial
        self._history: tuple[dict[Any, int], dict[Any, int]] = defaultdict(int), defaultdict(int)
        """At even and at odd depths, minus the credit of each move."""

    def sorted(self, state: Any, moves: Sequence[Any], depth: int) -> Sequence[Any]:
        if not 1 < len(moves) <= _MOST_MOVES:
            return moves
        reward, again = self._rules.reward, self._rules.plays_again
        try:
            moves = sorted(moves, key=self._history[depth & 1].__getitem__)
        except TypeError:  # The moves cannot be hashed.
            self.is_on = False
            return moves
        if reward is not None:
            moves.sort(key=lambda move: -as_score(reward(state, move), "reward", state))
        if again is not None:
            moves.sort(key=lambda move: not again(state, move))
        return moves

    def credit(self, move: Any, depth: int, nodes: int) -> None:
        """The move caused a cutoff, after this many nodes."""
        history = self._history[depth & 1]
        if len(history) > _MOST_KNOWN:
            history.clear()
        try:
            history[move] -= nodes
        except TypeError:
            self.is_on = False
