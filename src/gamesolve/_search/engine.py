"""An engine answers one question: is this state's value at least a threshold?"""

from typing import Any, Protocol


class Engine(Protocol):
    def test(self, state: Any, threshold: int) -> int:
        """A proven bound `b` on the state's value, on the same side of the threshold as the value.

        Either threshold <= b <= value, or value <= b < threshold.
        """


class Searcher(Engine, Protocol):
    def evaluate(self, state: Any) -> int:
        """The state's value, from the exact value of every state that it leads to."""
