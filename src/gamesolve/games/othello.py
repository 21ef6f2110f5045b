"""Othello. A set of squares is a 64-bit mask, with 8 bits a row whatever the board's size.

        a  b  c  d  e  f  g  h
    1   0  1  2  3  4  5  6  7          A step along a row is a shift by 1, down a column
    2   8  9 10 11 12 13 14 15          a shift by 8, and down a diagonal a shift by 7 or 9.
    :
    8  56 57 58 59 60 61 62 63

Each left shift and each complement is masked at once, so that compiled code needs one word for a set.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from typing import Any, ClassVar

import attrs

from gamesolve import Game, InputError
from gamesolve.games import _boards, _othello_text
from gamesolve.games._text import quoted

__all__ = ["Othello", "Position"]

_PASS = _othello_text.PASS
_WORD = (1 << 64) - 1
_DIRECTIONS = (0, 1), (1, -1), (1, 0), (1, 1)
_FEW = 3  # With no more squares empty than this, playing them out is quicker than a search.
_NO_MOVE = -65
_NAMES = tuple(column + row for row in "12345678" for column in "abcdefgh")


@attrs.frozen
class Position:
    """A position. `Othello.start`, `Othello.parse`, `Othello.from_grid` and `Othello.replay` build one."""

    _mine: int  # The discs of the player on turn.
    _theirs: int
    _turn: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when Black, the first player, is on turn, and 1 for White."""
        return self._turn

    @property
    def mine(self) -> int:
        """The discs of the player on turn: bit `8 * row + column`, both counted from 0, so a1 is bit 0."""
        return self._mine

    @property
    def theirs(self) -> int:
        """The opponent's discs, in the same way."""
        return self._theirs


def _even_side(_: object, field: "attrs.Attribute[int]", value: object) -> None:
    if type(value) is not int or value not in (2, 4, 6, 8):
        raise InputError(f"{field.name} is {quoted(value)}; expected an integer that is 2, 4, 6 or 8")


@attrs.frozen
class Othello(Game[Position, str]):
    """A move is a square such as `"d3"`, or `"pass"` for a player who has none while the other has.

    The value is the final margin in discs, with empty squares to the winner.
    """

    version: ClassVar[int] = 1

    rows: int = attrs.field(default=8, validator=_even_side)
    columns: int = attrs.field(default=8, validator=_even_side)

    def start(self) -> Position:
        row, column = self.rows // 2, self.columns // 2
        black = _squares([(row - 1, column), (row, column - 1)])
        white = _squares([(row - 1, column - 1), (row, column)])
        return Position(black, white, 0, _boards.size_tag(self.rows, self.columns))

    def parse(self, text: str) -> Position:
        """The position after a transcript such as "f5d6c3", as `replay` reads it, or that of a line of OBF.

        OBF has the squares row by row, with `X` or `*` for Black, `O` for White and `-` for empty, and then
        the side to move. What follows a semicolon is ignored. It also reads what `show` gives.
        """
        if not isinstance(text, str):
            raise InputError(f'expected a transcript such as "f5d6c3", or a board, not {quoted(text)}')
        if (board := _othello_text.board_in(text, self.rows, self.columns)) is not None:
            return self.from_grid(board[0], turn=board[1])
        if text.rstrip().endswith(" to move"):
            return self.from_grid(text)
        return Othello.replay(self, self.start(), text)

    def from_grid(self, rows: Iterable[Iterable[Any]], *, turn: int | None = None) -> Position:
        """The position with these rows, from the top, as strings or lists. `turn` is 0 for Black, else 1.

        `X`, `x` or 1 is a black disc; `O`, `o` or 2 a white one; and `.`, `-` or 0 an empty square.
        The rows may be one text, such as `show` gives, whose last line then says who is on turn.
        """
        lines, shown = _othello_text.without_labels(_boards.lines_of(rows, self.rows), self.columns)
        turn = shown if turn is None else turn
        if type(turn) is not int or turn not in (0, 1):
            raise InputError(f"turn is {quoted(turn)}; expected 0 for Black (X) or 1 for White (O)")
        if shown not in (None, turn):
            raise InputError(f"turn is {turn}, but the grid says that {'OX'[turn]} is to move")
        discs = [_squares(cells) for cells in _boards.read_grid(lines, self.rows, self.columns)]
        return Position(discs[turn], discs[turn ^ 1], turn, _boards.size_tag(self.rows, self.columns))

    # Rules

    def moves(self, state: Position) -> Iterator[str]:
        playable = self._playable(state._mine, state._theirs)
        if not playable and self._playable(state._theirs, state._mine):
            yield _PASS
        for bit in _boards.bits_of(playable):
            yield _NAMES[bit]

    def play(self, state: Position, move: str) -> Position:
        mine, theirs = state._mine, state._theirs
        if move != _PASS:
            bit = _bit(move)
            flips = self._flips(mine, theirs, bit)
            mine, theirs = mine | 1 << bit | flips, theirs ^ flips
        return Position(theirs, mine, state._turn ^ 1, state._size)

    def final_score(self, state: Position) -> int:
        return self._margin(state._mine.bit_count(), state._theirs.bit_count())

    def _margin(self, mine: int, theirs: int) -> int:
        """The score of a game that ends with these numbers of discs."""
        empty = self.rows * self.columns - mine - theirs
        return mine - theirs + (empty if mine > theirs else -empty if mine < theirs else 0)

    def _playable(self, mine: int, theirs: int) -> int:
        """The empty squares just past a run of their discs that starts next to one of mine."""
        ends = 0
        for step, inner in self._axes:
            ends |= _run_forward(mine, theirs & inner, step) << step & _WORD
            ends |= _run_back(mine, theirs & inner, step) >> step
        return ends & self._empty(mine, theirs)

    def _flips(self, mine: int, theirs: int, bit: int) -> int:
        """The runs of their discs that start next to this bit's square and end next to one of mine."""
        flips = 0
        for axis in range(4):
            ray = _RAYS_UP[axis][bit]
            ends = ray & (theirs ^ _WORD)
            run = (ends ^ ends - 1) & ray  # Up to the lowest square that is not theirs.
            flips |= run if run & mine else 0
            ray = _RAYS_DOWN[axis][bit]
            ends = ray & (theirs ^ _WORD)
            run = _WORD << (ends | 1).bit_length() - 1 & ray  # Down to the highest.
            flips |= run if run & mine else 0
        return flips & theirs

    # Hints

    def key(self, state: Position) -> tuple[int, int]:
        """The rules are the same for both players."""
        return state._mine, state._theirs

    def bounds(self, state: Position) -> tuple[int, int]:
        """A player keeps the stable discs, whoever gets the rest. The last few squares are played out."""
        mine, theirs = state._mine, state._theirs
        empty = self._empty(mine, theirs)
        if empty.bit_count() <= _FEW:
            value = self._play_out(mine, theirs, empty, _FEW)
            return value, value
        squares, stable = self.rows * self.columns, self._stable(mine, theirs)
        return 2 * (stable & mine).bit_count() - squares, squares - 2 * (stable & theirs).bit_count()

    def priority(self, state: Position, move: str) -> int:
        """Take a corner. Leave few replies, corners least of all, and few empty squares beside my discs.

        Among equals, play where an odd number of squares are empty.
        """
        if move == _PASS:
            return 0
        after, square = self.play(state, move), 1 << _bit(move)
        replies, beside = self._playable(after._mine, after._theirs), 0
        for step, inner in self._axes:
            beside |= _neighbours(after._theirs & inner, step)
        mobility = replies.bit_count() + (replies & self._corners).bit_count()
        frontier = (beside & self._empty(after._mine, after._theirs)).bit_count()
        return (
            4 * (square & self._corners).bit_count() + self._parity(state, square) - 4 * mobility - frontier
        )

    def _play_out(self, mine: int, theirs: int, empty: int, most: int) -> int:
        """The value with at most so many squares empty, by plain minimax."""
        sign = 1
        while most:
            best = _NO_MOVE
            for bit in _boards.bits_of(empty):
                if flips := self._flips(mine, theirs, bit):
                    square = 1 << bit & _WORD
                    after = self._play_out(theirs ^ flips, mine | flips | square, empty ^ square, most - 1)
                    best = max(best, -after)
            if best != _NO_MOVE:
                return sign * best
            mine, theirs, sign = theirs, mine, -sign
            if sign > 0:  # Both have passed.
                break
        return self._margin(mine.bit_count(), theirs.bit_count())

    def _stable(self, mine: int, theirs: int) -> int:
        """Discs that can never be flipped.

        A disc is safe along an axis if it is at the edge, if its line is full, or if it is next to a
        stable disc of its own colour, which would have to be flipped with it.
        """
        discs, empty = mine | theirs, self._empty(mine, theirs)
        if not discs & self._corners:  # Without a corner there are seldom any.
            return 0
        exposed = [
            _run_forward(empty, discs & inner, step) | _run_back(empty, discs & inner, step)
            for step, inner in self._axes
        ]
        stable = 0
        while True:
            unsafe = 0
            for axis, (step, _) in enumerate(self._axes):
                safe = mine & _neighbours(stable & mine, step) | theirs & _neighbours(stable & theirs, step)
                unsafe |= exposed[axis] & (safe ^ _WORD)
            if discs ^ unsafe == stable:
                return stable
            stable = discs ^ unsafe

    def _parity(self, state: Position, square: int) -> int:
        """1 if the square's quarter of the board has an odd number empty, so the mover may get the last."""
        region = 0
        for quarter in self._quarters:
            region |= quarter if quarter & square else 0
        return (region & self._empty(state._mine, state._theirs)).bit_count() & 1

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.rows, self.columns))

    def show(self, state: Position) -> str:
        mine, theirs = "XO"[state._turn], "OX"[state._turn]
        marks = [" ", *"abcdefgh"[: self.columns]]
        for row in range(self.rows):
            marks.append(str(row + 1))
            for bit in range(8 * row, 8 * row + self.columns):
                marks.append(mine if state._mine >> bit & 1 else theirs if state._theirs >> bit & 1 else ".")
        return f"{_boards.draw_grid(marks, self.columns + 1)}\n{mine} to move"

    def replay(self, state: Position, moves: Iterable[str]) -> Position:
        """As `Game.replay`. The moves may be one text, run together or parted by spaces or commas.

        Case does not matter. A forced pass may be left out, or written `pass` or `PA`.
        """
        return reduce(self.play, _othello_text.moves_in(self, state, moves), state)

    replay._moves_in = _othello_text.moves_in  # type: ignore[attr-defined]  # For `Solver.review`.

    # The board

    @cached_property
    def _board(self) -> int:
        return _block(range(self.rows), range(self.columns))

    @cached_property
    def _corners(self) -> int:
        return _block((0, self.rows - 1), (0, self.columns - 1))

    @cached_property
    def _quarters(self) -> tuple[int, ...]:
        return tuple(
            _block(rows, columns) for rows in _halves(self.rows) for columns in _halves(self.columns)
        )

    @cached_property
    def _axes(self) -> tuple[tuple[int, int], ...]:
        """Each axis's step, and the squares with a neighbour on both sides along it.

        Only those can be flipped along it, and a run that keeps to them cannot wrap around the board.
        """
        rows, columns = range(self.rows), range(self.columns)
        inner = _block(rows[1:-1], columns[1:-1])
        return (1, _block(rows, columns[1:-1])), (8, _block(rows[1:-1], columns)), (7, inner), (9, inner)

    def _empty(self, mine: int, theirs: int) -> int:
        return self._board ^ (mine | theirs)


def _bit(name: str) -> int:
    return 8 * (ord(name[1]) - ord("1")) + ord(name[0]) - ord("a") & 63


def _ray(bit: int, down: int, right: int) -> int:
    """The squares in one direction from a square, as far as the edge of the largest board."""
    cells = ((bit // 8 + down * steps, bit % 8 + right * steps) for steps in range(1, 8))
    return _squares((row, column) for row, column in cells if 0 <= row < 8 and 0 <= column < 8)


def _squares(cells: Iterable[tuple[int, int]]) -> int:
    return sum(1 << 8 * row + column for row, column in cells)


# For each axis and each bit, the squares with higher bits, and those with lower.
_RAYS_UP, _RAYS_DOWN = (
    tuple(tuple(_ray(bit, sign * down, sign * right) for bit in range(64)) for down, right in _DIRECTIONS)
    for sign in (1, -1)
)


def _block(rows: Iterable[int], columns: range | tuple[int, ...]) -> int:
    return _squares((row, column) for row in rows for column in columns)


def _halves(side: int) -> tuple[range, range]:
    return range(side // 2), range(side // 2, side)


def _neighbours(squares: int, step: int) -> int:
    return squares << step & _WORD | squares >> step


def _run_forward(starts: int, discs: int, step: int) -> int:
    """The unbroken runs of `discs` that begin one step after `starts`. A run has at most 1 + 1 + 2 + 2."""
    run = discs & (starts << step & _WORD)
    run |= discs & (run << step & _WORD)
    pairs = discs & (discs << step & _WORD)
    run |= pairs & (run << 2 * step & _WORD)
    return run | pairs & (run << 2 * step & _WORD)


def _run_back(starts: int, discs: int, step: int) -> int:
    """As `_run_forward`, the other way."""
    run = discs & starts >> step
    run |= discs & run >> step
    pairs = discs & discs >> step
    run |= pairs & run >> 2 * step
    return run | pairs & run >> 2 * step
