"""The m,n,k game: k in a row on any board. The defaults are tic-tac-toe.

A set of cells is a bitmask in reading order.
"""

from functools import cached_property
from typing import ClassVar

import attrs

from gamesolve import Game, InputError
from gamesolve.games import _boards

__all__ = ["MNK", "Position"]


@attrs.frozen
class Position:
    """A position. `MNK.start` and `MNK.replay` build one."""

    _mine: int  # The marks of the player on turn.
    _theirs: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return (self._mine | self._theirs).bit_count() & 1


@attrs.frozen
class MNK(Game[Position, tuple[int, int]]):
    """A move is `(row, column)`, from 0. The first to have `k` in a line wins; values are 1, 0 and -1."""

    version: ClassVar[int] = 1

    rows: int = attrs.field(default=3, validator=_boards.side)
    columns: int = attrs.field(default=3, validator=_boards.side)
    k: int = attrs.field(default=3, validator=_boards.side)

    def start(self) -> Position:
        return Position(0, 0, _boards.size_tag(self.rows, self.columns))

    # Rules

    def moves(self, state: Position) -> list[tuple[int, int]]:
        return [] if self._has_line(state._theirs) else self._moves_to(self._empty(state))

    def play(self, state: Position, move: tuple[int, int]) -> Position:
        return Position(state._theirs, state._mine | self._cell(*move), state._size)

    def final_score(self, state: Position) -> int:
        return -1 if self._has_line(state._theirs) else 0

    # Hints

    def key(self, state: Position) -> tuple[int, int]:
        """Flipping or turning the board takes lines to lines."""
        least = state._mine, state._theirs
        for symmetry in self._symmetries:
            least = min(least, (_boards.image(symmetry, state._mine), _boards.image(symmetry, state._theirs)))
        return least

    def bounds(self, state: Position) -> tuple[int, int]:
        """A player with little potential can be blocked for good (the Erdős-Selfridge theorem)."""
        if self._has_line(state._theirs):
            return -1, -1
        if self._winning_cells(state._mine, state._theirs):
            return 1, 1
        if self._winning_cells(state._theirs, state._mine).bit_count() > 1:
            return -1, -1
        can_win = 2 * self._potential(state._mine, state._theirs) >= 1 << self.k
        can_lose = self._potential(state._theirs, state._mine) >= 1 << self.k
        return -int(can_lose), int(can_win)

    def candidates(self, state: Position) -> list[tuple[int, int]]:
        """Win if possible, and otherwise block a threat, since any other move loses."""
        if self._has_line(state._theirs):
            return []
        wins = self._winning_cells(state._mine, state._theirs)
        return self._moves_to(wins or self._winning_cells(state._theirs, state._mine))

    def priority(self, state: Position, move: tuple[int, int]) -> int:
        """The potential that the move adds for the mover and takes from the opponent."""
        cell = self._cell(*move)
        mine, theirs = state._mine, state._theirs
        return self._potential(mine | cell, theirs) - self._potential(theirs, mine | cell)

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.rows, self.columns))
        if self._has_line(state._mine):
            raise InputError(f"the player on turn already has {self.k} in a line in:\n{self.show(state)}")

    def show(self, state: Position) -> str:
        mine, theirs = "XO"[state.turn], "OX"[state.turn]
        marks = [
            mine if state._mine >> bit & 1 else theirs if state._theirs >> bit & 1 else "."
            for bit in range(self.rows * self.columns)
        ]
        return _boards.draw_grid(marks, self.columns)

    # The board

    @cached_property
    def _lines(self) -> tuple[int, ...]:
        reach = self.k - 1
        lines = {
            sum(self._cell(row + down * step, column + across * step) for step in range(self.k))
            for row, column in _boards.cells(self.rows, self.columns)
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
            if row + down * reach < self.rows and 0 <= column + across * reach < self.columns
        }
        return tuple(sorted(lines))

    @cached_property
    def _symmetries(self) -> tuple[_boards.Symmetry, ...]:
        return _boards.symmetries(_boards.cells(self.rows, self.columns), turning=True)

    def _cell(self, row: int, column: int) -> int:
        return 1 << row * self.columns + column

    def _empty(self, state: Position) -> int:
        return (1 << self.rows * self.columns) - 1 ^ (state._mine | state._theirs)

    def _moves_to(self, cells: int) -> list[tuple[int, int]]:
        return [divmod(bit, self.columns) for bit in _boards.bits_of(cells)]

    def _has_line(self, marks: int) -> bool:
        return any(line & marks == line for line in self._lines)

    def _winning_cells(self, marks: int, others: int) -> int:
        cells = 0
        for line in self._lines:
            if not line & others and (line & ~marks).bit_count() == 1:
                cells |= line & ~marks
        return cells

    def _potential(self, marks: int, others: int) -> int:
        """Each line that is still open to a player counts 2 to the power of the marks in it."""
        return sum(1 << (line & marks).bit_count() for line in self._lines if not line & others)
