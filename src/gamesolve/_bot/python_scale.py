"""The scale of `searches.scale` in Python, where integers have any size and open bounds are infinite."""

import math
from typing import Any

from gamesolve._bot.rules import PlayRules
from gamesolve._bot.searches.scale import highest, lowest, score_of
from gamesolve._bot.searches.space import Space
from gamesolve._core.checks import contradiction
from gamesolve._core.scores import Bounds

OPEN: Any = math.inf


class PythonScale:
    """The part of a `Space` that values and proofs need."""

    open = OPEN

    def __init__(self, rules: PlayRules) -> None:
        self.has_chance, self.has_reward = rules.chances is not None, rules.reward is not None
        self.counts_plies = not self.has_chance and not self.has_reward
        self.has_evaluate = rules.evaluate is not None

    @property
    def space(self) -> Space:
        return self  # type: ignore[return-value]

    def checked(self, number: int) -> int:
        return number

    def countable(self, score: int) -> int:
        return score

    def contradict(self, node: Any) -> None:
        raise contradiction(node.state)

    def scaled(self, bounds: Bounds) -> tuple[int, int]:
        """Convert bounds on a score to the scale."""
        lower, upper = bounds
        return (
            -OPEN if lower is None else lowest(self.space, lower),
            OPEN if upper is None else highest(self.space, upper),
        )

    def unscaled(self, lower: int, upper: int) -> Bounds:
        return (
            None if lower == -OPEN else score_of(self.space, lower),
            None if upper == OPEN else score_of(self.space, upper),
        )
