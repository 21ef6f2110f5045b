"""Tells which of a loser's moves give the game up at once. It runs the rules, and never searches."""

from itertools import chain, islice
from typing import Any

from gamesolve._core.checks import as_iterable
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import worth

# Replies are made in Python, and there may be a million to each of a million moves. These are counts and
# not times, so that the choice of move is the same on every engine and machine.
_MAX_REPLIES = 100_000
_REPLIES_BESIDE_CANDIDATES = 1000


class Resignations:
    """Looks at the moves of one state, whose value is `value`."""

    def __init__(self, rules: Rules, meter: Meter, value: int) -> None:
        self._rules = rules
        self._meter = meter
        self._value = value
        self._replies_left = _MAX_REPLIES

    def include(self, step: tuple[Any, int, bool]) -> bool:
        """Whether the game is over after this move, or after an optimal reply, if the move is optimal."""
        rules, (child, reward, again) = self._rules, step
        self._meter.check_time()
        if rules.is_over(child):
            return True
        if again:
            return False
        candidates = rules.listed(rules.candidates(child), "candidates", child) if rules.candidates else ()
        others = islice(
            as_iterable(rules.moves(child), "moves", child),
            _REPLIES_BESIDE_CANDIDATES if candidates else None,
        )
        for reply in islice(chain(candidates, others), self._replies_left):
            self._replies_left -= 1
            self._meter.check_time()
            end, gain, stays = rules.step(child, reply)
            if rules.is_over(end) and reward - worth(gain, stays, rules.score_of(end)) == self._value:
                return True
        return False
