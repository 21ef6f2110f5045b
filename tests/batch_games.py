"""Games for the tests of `solve_many`, in a module that worker processes can import."""

import os
import time
from pathlib import Path

import attrs
from small_games import Take

from gamesolve import ImpartialGame


def take_value(pile):
    """The known period of the game that takes 1, 3 or 4 (Ferguson, Game Theory, part I)."""
    return -1 if pile % 7 in (0, 2) else 1


class TwoPartError(Exception):
    """Pickle cannot rebuild it, because its arguments are not its `args`."""

    def __init__(self, what, why):
        super().__init__(f"{what}: {why}")


@attrs.frozen
class Faulty(Take):
    def validate(self, state):
        if state == -1:
            raise ZeroDivisionError("the user's own")
        if state == -2:
            raise TwoPartError("pile", "negative")


@attrs.frozen
class Deadly(Take):
    """The first worker to be asked about `fatal` dies on the spot."""

    fatal: int = 0
    marker: str = ""

    def validate(self, state):
        if state == self.fatal and not Path(self.marker).exists():
            Path(self.marker).touch()
            os._exit(1)


@attrs.frozen
class Dear(Take):
    """Positions from 1,000 up outlast a worker's patience."""

    def validate(self, state):
        if state >= 1000:
            time.sleep(0.45)


@attrs.frozen
class Piles(ImpartialGame):
    """Nim, solved by the sum rule."""

    def moves(self, state):
        return [(heap, left) for heap, size in enumerate(state) for left in range(size)]

    def play(self, state, move):
        return (*state[: move[0]], move[1], *state[move[0] + 1 :])

    def parts(self, state):
        return [(size,) for size in state]
