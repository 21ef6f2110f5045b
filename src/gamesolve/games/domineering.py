"""Domineering: Vertical and Horizontal place dominoes in turn, and whoever cannot loses.

A set of cells is a bitmask in reading order. A domino is named by its upper or left cell.
"""

from functools import cached_property
from typing import ClassVar

import attrs

from gamesolve import LastMoveWins
from gamesolve.games import _boards

__all__ = ["Domineering", "Position"]

_VERTICAL, _HORIZONTAL = 0, 1


@attrs.frozen
class Position:
    """A position. `Domineering.start` and `Domineering.replay` build one."""

    _empty: int
    _turn: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when Vertical is on turn, and 1 for Horizontal."""
        return self._turn


@attrs.frozen
class Domineering(LastMoveWins[Position, tuple[int, int]]):
    """Vertical moves first. A move is the `(row, column)` of the domino's upper or left cell, from 0."""

    version: ClassVar[int] = 1

    rows: int = attrs.field(validator=_boards.side)
    columns: int = attrs.field(validator=_boards.side)

    def start(self) -> Position:
        return Position(
            (1 << self.rows * self.columns) - 1, _VERTICAL, _boards.size_tag(self.rows, self.columns)
        )

    # Rules

    def moves(self, state: Position) -> list[tuple[int, int]]:
        return [
            divmod(bit, self.columns) for bit in _boards.bits_of(self._dominoes(state._empty, state._turn))
        ]

    def play(self, state: Position, move: tuple[int, int]) -> Position:
        row, column = move
        covered = self._cover(1 << row * self.columns + column, state._turn)
        return Position(state._empty ^ covered, state._turn ^ 1, state._size)

    # Hints

    def key(self, state: Position) -> int:
        """Cells that no domino can cover do not matter, and flips keep each player's direction."""
        usable = self._reach(state._empty, _VERTICAL) | self._reach(state._empty, _HORIZONTAL)
        least = _boards.least_image(self._symmetries, usable)
        return ~least if state._turn else least

    def bounds(self, state: Position) -> tuple[int, int]:
        """A player wins who is sure of more moves than the opponent could make even if left alone."""
        my_least, my_most = self._moves_left(state._empty, state._turn)
        their_least, their_most = self._moves_left(state._empty, state._turn ^ 1)
        return 1 if my_least > their_most else -1, -1 if my_most <= their_least else 1

    def priority(self, state: Position, move: tuple[int, int]) -> int:
        """Keep more moves than the opponent."""
        empty = self.play(state, move)._empty
        my_least, my_most = self._moves_left(empty, state._turn)
        their_least, their_most = self._moves_left(empty, state._turn ^ 1)
        return my_least + my_most - their_least - their_most

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.rows, self.columns))

    def show(self, state: Position) -> str:
        marks = ["." if state._empty >> bit & 1 else "#" for bit in range(self.rows * self.columns)]
        return f"{_boards.draw_grid(marks, self.columns)}\n{('Vertical', 'Horizontal')[state._turn]} to move"

    # The board

    @cached_property
    def _last_column(self) -> int:
        return sum(1 << (row + 1) * self.columns - 1 for row in range(self.rows))

    @cached_property
    def _symmetries(self) -> tuple[_boards.Symmetry, ...]:
        return _boards.symmetries(_boards.cells(self.rows, self.columns), turning=False)

    def _step(self, player: int) -> int:
        """From a domino's first cell to its second."""
        return self.columns if player == _VERTICAL else 1

    def _dominoes(self, cells: int, player: int) -> int:
        """The player's dominoes that lie within these cells."""
        return cells & cells >> self._step(player) & ~(0 if player == _VERTICAL else self._last_column)

    def _cover(self, dominoes: int, player: int) -> int:
        return dominoes | dominoes << self._step(player)

    def _reach(self, cells: int, player: int) -> int:
        return self._cover(self._dominoes(cells, player), player)

    def _moves_left(self, empty: int, player: int) -> tuple[int, int]:
        """The moves that the opponent cannot take from a player, and the most that the player could make."""
        safe = empty & ~self._reach(empty, player ^ 1)
        return self._packing(safe, player), self._packing(empty, player)

    def _packing(self, cells: int, player: int) -> int:
        """The most dominoes that fit in these cells at once: lay one at the end of each run, and repeat."""
        dominoes, step, count = self._dominoes(cells, player), self._step(player), 0
        while dominoes:
            ends = dominoes & ~(dominoes >> step)
            count += ends.bit_count()
            dominoes &= ~(ends | ends >> step)
        return count
