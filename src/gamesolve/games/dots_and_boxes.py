"""Dots and Boxes. Lines are numbered in reading order, and a set of them is a bitmask.

+  0  +  1  +
2     3     4
+  5  +  6  +
"""

from functools import cached_property
from typing import ClassVar

import attrs

from gamesolve import Game
from gamesolve.games import _boards

__all__ = ["DotsAndBoxes", "Position"]


@attrs.frozen
class Position:
    """The lines that are drawn. Finished boxes are already scored, so their owners are no part of it."""

    _drawn: int
    _turn: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return self._turn


@attrs.frozen
class DotsAndBoxes(Game[Position, int]):
    """The size is counted in boxes. A move is a line's number, and the value is the margin in boxes."""

    version: ClassVar[int] = 1

    rows: int = attrs.field(validator=_boards.side)
    columns: int = attrs.field(validator=_boards.side)

    def start(self) -> Position:
        return Position(0, 0, _boards.size_tag(self.rows, self.columns))

    # Rules

    def moves(self, state: Position) -> list[int]:
        return list(_boards.bits_of((1 << len(self._places)) - 1 ^ state._drawn))

    def play(self, state: Position, move: int) -> Position:
        turn = state._turn if self.plays_again(state, move) else state._turn ^ 1
        return Position(state._drawn | 1 << move, turn, state._size)

    def reward(self, state: Position, move: int) -> int:
        return self._neighbours(state, move, sides=3)

    def plays_again(self, state: Position, move: int) -> bool:
        return self._neighbours(state, move, sides=3) > 0

    def final_score(self, state: Position) -> int:
        return 0

    # Hints

    def key(self, state: Position) -> int:
        """The rules are the same for both players, and flipping or turning the board takes boxes to boxes."""
        return _boards.least_image(self._symmetries, state._drawn)

    def bounds(self, state: Position) -> tuple[int, int]:
        """Nobody can gain more than the boxes that are left."""
        left = sum(box & state._drawn != box for box in self._boxes)
        return -left, left

    def candidates(self, state: Position) -> list[int]:
        """Leaving a box can only pay inside a chain, so take one that opens no other."""
        for box in self._boxes:
            missing = box & ~state._drawn
            if missing.bit_count() == 1 and not self._neighbours(state, missing.bit_length() - 1, sides=2):
                return [missing.bit_length() - 1]
        return []

    def priority(self, state: Position, move: int) -> int:
        """Take boxes, and give none away."""
        return 3 * self._neighbours(state, move, sides=3) - self._neighbours(state, move, sides=2)

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.rows, self.columns))

    def show(self, state: Position) -> str:
        """Each line that is not yet drawn shows its number."""
        width = len(str(len(self._places) - 1))
        marks = {
            (y, x): ("|" if y % 2 else "-" * width) if state._drawn >> line & 1 else str(line)
            for line, (y, x) in enumerate(self._places)
        }
        rows = [
            " ".join(
                marks.get((y, x), " " if y % 2 else "+").rjust(width) for x in range(2 * self.columns + 1)
            )
            for y in range(2 * self.rows + 1)
        ]
        return "\n".join(rows)

    # The board

    @cached_property
    def _places(self) -> tuple[tuple[int, int], ...]:
        """The middle of each line, on a grid that has the dots at even coordinates."""
        return tuple((y, x) for y, x in _boards.cells(2 * self.rows + 1, 2 * self.columns + 1) if (y + x) % 2)

    @cached_property
    def _boxes(self) -> tuple[int, ...]:
        """The four sides of each box."""
        stride = 2 * self.columns + 1
        first = 1 | 3 << self.columns | 1 << stride
        return tuple(first << row * stride + column for row, column in _boards.cells(self.rows, self.columns))

    @cached_property
    def _beside(self) -> tuple[tuple[int, ...], ...]:
        """The two boxes beside each line. Beyond the edge is a box with no sides."""
        beside: list[list[int]] = [[] for _ in self._places]
        for box in self._boxes:
            for line in _boards.bits_of(box):
                beside[line].append(box)
        return tuple((*boxes, 0)[:2] for boxes in beside)

    @cached_property
    def _symmetries(self) -> tuple[_boards.Symmetry, ...]:
        return _boards.symmetries(self._places, turning=True)

    def _neighbours(self, state: Position, line: int, *, sides: int) -> int:
        """How many boxes beside the line have just this many sides drawn."""
        one, other = self._beside[line]
        return ((one & state._drawn).bit_count() == sides) + ((other & state._drawn).bit_count() == sides)
