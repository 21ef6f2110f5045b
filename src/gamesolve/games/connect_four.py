"""Connect Four on a board of any size.

A set of cells is a bitmask with a spare bit above each column, so that no line runs off the edge:

    6 13 20 27 34 41 48   spare
    5 12 19 26 33 40 47
    . .  .  .  .  .  .
    0  7 14 21 28 35 42
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import attrs

from gamesolve import Game, InputError
from gamesolve.games import _boards
from gamesolve.games._text import quoted

__all__ = ["ConnectFour", "Position"]


@attrs.frozen
class Position:
    """A position. `ConnectFour.start`, `ConnectFour.parse` and `ConnectFour.from_grid` build one."""

    _mine: int  # The stones of the player on turn.
    _theirs: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return (self._mine | self._theirs).bit_count() & 1


@attrs.frozen(slots=False)  # With slots, cached properties make every attribute slower to read.
class ConnectFour(Game[Position, int]):
    """A move is a column, from 1. A win scores (cells + 1 - plies before the winning move) // 2."""

    version: ClassVar[int] = 1

    width: int = attrs.field(default=7, validator=_boards.side)
    height: int = attrs.field(default=6, validator=_boards.side)

    def start(self) -> Position:
        return Position(0, 0, _boards.size_tag(self.width, self.height))

    def parse(self, text: str) -> Position:
        """The position after the columns in `text`, a digit each, such as "4455"."""
        if not isinstance(text, str):
            raise InputError(f'expected columns as text, such as "4455", not {quoted(text)}')
        if self.width > 9 and text:
            raise InputError(f"{quoted(text)} is ambiguous on a board {self.width} wide; use replay")
        state = self.start()
        for number, digit in enumerate(text.replace(",", "").replace(" ", "").strip(), 1):
            column = "123456789"[: self.width].find(digit) + 1
            fault = (
                f"is not a column from 1 to {self.width}"
                if not column
                else "comes after the game is won"
                if self._has_four(state._theirs)
                else f"is into a full column; the legal moves are {self.moves(state)}"
            )
            if column not in self.moves(state):
                raise InputError(f"move {number} of {quoted(text)}, {digit!r}, {fault}")
            state = self.play(state, column)
        return state

    def from_grid(self, rows: Iterable[Iterable[Any]]) -> Position:
        """The position with these rows, from the top, as strings or lists. The counts say who is on turn.

        `X`, `x` or 1 is a stone of the first player; `O`, `o` or 2 of the second; and `.`, `-` or 0 is empty.
        The rows may be one text, such as `show` gives.
        """
        lines = _boards.lines_of(rows, self.height)
        if len(lines) > self.height and str(lines[-1]).split() == _column_labels(self.width):
            lines.pop()
        first, second = (
            sum(1 << column * (self.height + 1) + self.height - 1 - row for row, column in cells)
            for cells in _boards.read_grid(lines, self.height, self.width)
        )
        if floating := (first | second) & ~((first | second) << 1 | self._bottom):
            raise InputError(
                f"a stone floats above an empty cell in column {self._column_of(floating)}; "
                "the rows of a grid go from the top"
            )
        turn = first.bit_count() - second.bit_count()
        if turn not in (0, 1):
            raise InputError(
                f"the first player has {first.bit_count()} stones and the second {second.bit_count()}; "
                "expected equally many, or one more for the first player"
            )
        mine, theirs = (second, first) if turn else (first, second)
        if self._has_four(mine):
            raise InputError(
                f"{'XO'[turn]} has four in a line, and {'OX'[turn]} has moved after the game was won"
            )
        return Position(mine, theirs, _boards.size_tag(self.width, self.height))

    # Rules

    def moves(self, state: Position) -> list[int]:
        playable = 0 if self._has_four(state._theirs) else self._playable(state)
        return [column for column, cells in enumerate(self._columns) if playable & cells]

    def play(self, state: Position, move: int) -> Position:
        return Position(state._theirs, state._mine | self._playable(state) & self._columns[move], state._size)

    def final_score(self, state: Position) -> int:
        return -(self._empty(state).bit_count() // 2 + 1) if self._has_four(state._theirs) else 0

    # Hints

    def key(self, state: Position) -> int | tuple[int, int]:
        """Mirror images are one game, and a stone that can be in no four matters only as an obstacle."""
        board = self._board
        mine, theirs = state._mine & board, state._theirs & board
        # A bit above each column's stones gives its height.
        first = mine & self._in_fours(board ^ theirs) | (mine | theirs) + self._bottom
        second = theirs & self._in_fours(board ^ mine)
        mirrored = self._mirror(first)
        if mirrored <= first:
            first, second = min((first, second), (mirrored, self._mirror(second)))
        bits = self.width * (self.height + 1)
        return first << bits | second if 2 * bits < 64 else (first, second)

    def bounds(self, state: Position) -> tuple[int, int]:
        """What the next two plies settle, and otherwise the soonest wins that remain."""
        left, safe = self._empty(state).bit_count(), self._safe_cells(state)
        if self._has_four(state._theirs) or not left:
            return self.final_score(state), self.final_score(state)
        if self._threats(state._mine) & self._playable(state):
            return (left + 1) // 2, (left + 1) // 2
        if not safe:
            return -(left // 2), -(left // 2)
        upper = self._after_follow_up(state)
        return -max(0, left // 2 - 1), (left - 1) // 2 if upper is None else upper

    def candidates(self, state: Position) -> Iterator[int]:
        """Win at once if possible, and otherwise do not let the opponent."""
        wins = self._threats(state._mine) & self._playable(state)
        cells = 0 if self._has_four(state._theirs) else wins or self._safe_cells(state)
        while cells:
            yield self._column_of(cells)
            cells &= cells - 1

    def priority(self, state: Position, move: int) -> int:
        """Make threats, best where they cannot be blocked on top of this stone, and keep to the centre."""
        after = self.play(state, move)
        threats = self._threats(after._theirs) & self._empty(after)
        on_top = threats & (after._theirs ^ state._mine) << 1
        return 32 * threats.bit_count() - 16 * on_top.bit_count() - abs(2 * move - self.width - 1)

    def _safe_cells(self, state: Position) -> int:
        """The playable cells after which the opponent cannot win at once."""
        playable, threats = self._playable(state), self._threats(state._theirs) & self._empty(state)
        forced = playable & threats
        return 0 if forced.bit_count() > 1 else (forced or playable) & ~(threats >> 1)

    def _after_follow_up(self, state: Position) -> int | None:
        """The most that the mover can get if the opponent always answers on top of the mover's stone.

        The opponent then gets every second cell of each column, counted from the top. Where that leaves
        over a playable cell, the opponent answers it with another such cell; the mover is granted them
        all. This pairing needs an even number of cells. With an odd number, the opponent needs a threat
        with an odd number of cells above it, and treats that threat as the top of its column.
        """
        empty = self._empty(state)
        waiting = empty & ~self._playable(state)
        threats, replies = self._threats(state._theirs) & waiting, self._top_rows
        if empty.bit_count() & 1:
            odd_threats = threats & ~replies
            if not odd_threats:
                return None
            replies ^= self._columns[self._column_of(odd_threats)]
        replies &= waiting
        mine = state._mine & self._board | empty & ~replies & ~self._above(threats & replies)
        theirs = state._theirs & self._board | replies
        fours = 0
        for step in self._steps:  # A four comes too late if one of the opponent's runs beneath it.
            too_late = 0 if step == 1 else self._above(self._fours(theirs, step))
            fours |= self._fours(mine, step) & ~too_late
        if fours:
            return None
        # Each two cells that must still be empty above the opponent's winning stone add 1 to its score.
        score, rows = 0, self._board
        while self._has_four(state._theirs | replies & rows):
            score -= 1
            rows &= rows >> 1 & rows >> 2
        return score

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.width, self.height))

    def show(self, state: Position) -> str:
        """The first player's stones are X."""
        mine, theirs = "XO"[state.turn], "OX"[state.turn]
        marks = [
            mine if state._mine & cell else theirs if state._theirs & cell else "."
            for row in reversed(range(self.height))
            for cell in (1 << column * (self.height + 1) + row for column in range(self.width))
        ]
        return _boards.draw_grid(marks + _column_labels(self.width), self.width)

    # The board

    @cached_property
    def _bottom(self) -> int:
        return sum(1 << column * (self.height + 1) for column in range(self.width))

    @cached_property
    def _board(self) -> int:
        return self._bottom * ((1 << self.height) - 1)

    @cached_property
    def _columns(self) -> tuple[int, ...]:
        """The cells of each column, by its number."""
        return 0, *((1 << self.height) - 1 << column * (self.height + 1) for column in range(self.width))

    @cached_property
    def _top_rows(self) -> int:
        """The top row, and every second one below it."""
        return sum(self._bottom << row for row in range(self.height - 1, -1, -2))

    @cached_property
    def _steps(self) -> tuple[int, int, int, int]:
        """From one cell of a line to the next: up, down and right, right, up and right."""
        return 1, self.height, self.height + 1, self.height + 2

    def _empty(self, state: Position) -> int:
        return self._board & ~(state._mine | state._theirs)

    def _playable(self, state: Position) -> int:
        return ((state._mine | state._theirs) & self._board) + self._bottom & self._board

    def _column_of(self, cells: int) -> int:
        """The column of the first of these cells."""
        return ((cells & -cells).bit_length() + self.height) // (self.height + 1)

    def _above(self, cells: int) -> int:
        """Every cell that is above one of these."""
        return ~((cells | self._bottom << self.height) - self._bottom ^ cells) & self._board

    def _mirror(self, cells: int) -> int:
        mirrored, lane = 0, self.height + 1
        column = (1 << lane) - 1
        for _ in range(self.width):
            mirrored = mirrored << lane | cells & column
            cells >>= lane
        return mirrored

    def _fours(self, cells: int, step: int) -> int:
        """The first cell of each line of four among these cells, in one direction."""
        pairs = cells & cells >> step
        return pairs & pairs >> 2 * step

    def _has_four(self, stones: int) -> bool:
        starts = 0
        for step in self._steps:
            starts |= self._fours(stones, step)
        return starts != 0

    def _in_fours(self, cells: int) -> int:
        """Those of the cells that lie in a line of four of them."""
        found = 0
        for step in self._steps:
            pairs = cells & cells >> step
            if starts := pairs & pairs >> 2 * step:
                starts |= starts << step
                found |= starts | starts << 2 * step
        return found

    def _threats(self, stones: int) -> int:
        """The cells, empty or not, in which one more stone would make four."""
        stones &= self._board
        found = (stones & stones >> 1 & stones >> 2) << 3
        for step in self._steps[1:]:
            pairs = stones & stones >> step
            threes = pairs & stones >> 2 * step
            found |= threes >> step | (threes & self._board >> 3 * step) << 3 * step
            found |= (pairs & stones >> 3 * step) << 2 * step | (stones & pairs >> 2 * step) << step
        return found & self._board


def _column_labels(width: int) -> list[str]:
    return [str(column + 1)[-1] for column in range(width)]
