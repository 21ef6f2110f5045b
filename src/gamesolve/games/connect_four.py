"""Connect Four on a board of any size.

A set of cells is a bitmask with a spare bit above each column, so that no line runs off the edge:

    6 13 20 27 34 41 48   spare
    5 12 19 26 33 40 47
    . .  .  .  .  .  .
    0  7 14 21 28 35 42
"""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import attrs

from gamesolve import Game, InputError

__all__ = ["ConnectFour", "Position"]


@attrs.frozen
class Position:
    """A position. `ConnectFour.start` and `ConnectFour.parse` build one."""

    _mine: int  # The stones of the player on turn.
    _theirs: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return (self._mine | self._theirs).bit_count() & 1


@attrs.frozen
class ConnectFour(Game[Position, int]):
    """A move is a column, from 1. A win scores (cells + 1 - plies before the winning move) // 2."""

    version: ClassVar[int] = 1

    width: int = 7
    height: int = 6

    def start(self) -> Position:
        return Position(0, 0)

    def parse(self, text: str) -> Position:
        """The position after the columns in `text`, such as "4455"."""
        if not all(c in "123456789" for c in text):
            raise InputError(f"{text!r} is not a list of columns")
        return self.replay(self.start(), map(int, text))

    def moves(self, state: Position) -> Iterator[int]:
        if not self._has_four(state._theirs):
            for column in range(1, self.width + 1):
                if self._drop(state, column):
                    yield column

    def play(self, state: Position, move: int) -> Position:
        return Position(state._theirs, state._mine | self._drop(state, move))

    def final_score(self, state: Position) -> int:
        empty = self.width * self.height - (state._mine | state._theirs).bit_count()
        return -((empty + 2) // 2) if self._has_four(state._theirs) else 0

    @cached_property
    def _bottom(self) -> int:
        return sum(1 << column * (self.height + 1) for column in range(self.width))

    def _drop(self, state: Position, column: int) -> int:
        cells = (1 << self.height) - 1 << (column - 1) * (self.height + 1)
        return (state._mine | state._theirs) + self._bottom & cells

    def _has_four(self, stones: int) -> bool:
        for step in (1, self.height, self.height + 1, self.height + 2):
            pairs = stones & stones >> step
            if pairs & pairs >> 2 * step:
                return True
        return False
