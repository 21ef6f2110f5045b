"""An engine answers one question: is this state's value at least a threshold?"""

from typing import Any, Protocol


class Engine(Protocol):
    def test(self, state: Any, threshold: int) -> int:
        """A proven bound `b` on the state's value, on the same side of the threshold as the value.

        Either threshold <= b <= value, or value <= b < threshold.
        """
