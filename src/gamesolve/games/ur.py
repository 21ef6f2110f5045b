"""The Royal Game of Ur, by Irving Finkel's rules. Solve it with `expect`.

Each side runs 14 squares, of which 5 to 12 are shared. A set of squares is a bitmask.

    4* 3  2  1        14* 13
    5  6  7  8* 9  10 11  12
    4* 3  2  1        14* 13
"""

from collections.abc import Iterator
from typing import ClassVar

import attrs

from gamesolve import ChanceGame, InputError
from gamesolve.games._text import quoted

__all__ = ["Position", "Ur"]

_ENTRY, _EXIT = 0, 15
_BOARD = sum(1 << square for square in range(1, _EXIT))
_SHARED = sum(1 << square for square in range(5, 13))
_ROSETTES = 1 << 4 | 1 << 8 | 1 << 14
_FOUR_DICE = ((0, 1), (1, 4), (2, 6), (3, 4), (4, 1))
_UNROLLED = 0  # A roll of 0 passes the turn, so no position has one.
_OWN_ROW = (4, 3, 2, 1, None, None, 14, 13)


@attrs.frozen
class Position:
    """A position. `Ur.start` builds one."""

    _mine: int  # The squares of the player on turn.
    _theirs: int
    _my_waiting: int  # The pieces that have yet to enter.
    _their_waiting: int
    _roll: int
    _turn: int  # Saved tables fix these fields, so see `_turn_field` for what else this one holds.

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return self._turn & 1

    @property
    def finished(self) -> tuple[int, int]:
        """How many pieces have left the board: the mover's, and the other player's."""
        pieces = self._turn >> 1
        if not pieces:
            return 0, 0
        return (
            pieces - self._my_waiting - self._mine.bit_count(),
            pieces - self._their_waiting - self._theirs.bit_count(),
        )


@attrs.frozen
class Ur(ChanceGame[Position, int]):
    """An outcome is the roll, 0 to 4. A move is the square moved from, 0 to enter. Scores are 1 and -1.

    A piece moves by the roll, never onto its own side's, and leaves the board by an exact roll. Landing on an
    enemy sends it back. A rosette gives another roll, and is safe. A player who can move must; otherwise the
    turn passes. Whoever first has every piece off the board wins.
    """

    version: ClassVar[int] = 1

    pieces: int = 7

    def __attrs_post_init__(self) -> None:
        if type(self.pieces) is not int or self.pieces < 1:
            raise InputError(f"pieces is {quoted(self.pieces)}; expected an integer of 1 or more")

    def start(self) -> Position:
        """The board is empty, and the first player is about to roll."""
        return Position(0, 0, self.pieces, self.pieces, _UNROLLED, 0)

    def chances(self, state: Position) -> tuple[tuple[int, int], ...]:
        return _FOUR_DICE if state._roll == _UNROLLED and not _is_lost(state) else ()

    def moves(self, state: Position) -> Iterator[int]:
        movable = _movable(state, state._roll)
        return (square for square in range(_EXIT) if movable >> square & 1)

    def play(self, state: Position, move: int) -> Position:
        mine, theirs = state._mine, state._theirs
        my_waiting, their_waiting = state._my_waiting, state._their_waiting
        if state._roll != _UNROLLED:
            landing = 1 << move + state._roll
            mine = (mine ^ 1 << move | landing) & _BOARD
            my_waiting -= move == _ENTRY
            if landing & theirs & _SHARED:
                theirs, their_waiting = theirs ^ landing, their_waiting + 1
        in_play = mine.bit_count() + theirs.bit_count() + my_waiting + their_waiting
        turn = _turn_field(state._turn & 1, in_play, self.pieces)
        if not self.plays_again(state, move):
            return Position(theirs, mine, their_waiting, my_waiting, _UNROLLED, turn ^ 1)
        roll = move if state._roll == _UNROLLED else _UNROLLED
        return Position(mine, theirs, my_waiting, their_waiting, roll, turn)

    def plays_again(self, state: Position, move: int) -> bool:
        if state._roll == _UNROLLED:
            return _movable(state, move) != 0
        return 1 << move + state._roll & _ROSETTES != 0

    def final_score(self, state: Position) -> int:
        return -1

    def key(self, state: Position) -> tuple[int, int, int, int, int]:
        # The rules are the same for both players.
        return state._mine, state._theirs, state._my_waiting, state._their_waiting, state._roll

    def validate(self, state: Position) -> None:
        if not isinstance(state, Position):
            raise InputError(f"expected a Position of Ur, as start() gives, not {quoted(state)}")
        mine, theirs = state._mine, state._theirs
        if not (
            all(type(field) is int and field >= 0 for field in attrs.astuple(state, recurse=False))
            and not (mine & theirs & _SHARED or (mine | theirs) & ~_BOARD)
            and 0 < mine.bit_count() + state._my_waiting <= self.pieces
            and theirs.bit_count() + state._their_waiting <= self.pieces
            and state._roll <= 4
            and (state._roll == _UNROLLED or (_movable(state, state._roll) and not _is_lost(state)))
        ):
            raise InputError(f"{quoted(state)} is not a position of Ur with {quoted(self.pieces)} a side")

    def show(self, state: Position) -> str:
        sides = [(state._mine, state._my_waiting), (state._theirs, state._their_waiting)]
        (first, first_waiting), (second, second_waiting) = sides[::-1] if state.turn else sides

        def row(squares: tuple[int | None, ...] | range, xs: int, os: int) -> str:
            def mark(square: int) -> str:
                return "X" if xs >> square & 1 else "O" if os >> square & 1 else ".*"[_ROSETTES >> square & 1]

            return " ".join(" " if square is None else mark(square) for square in squares)

        def tally(board: int, waiting: int) -> str:
            return f"{waiting} to enter, {self.pieces - waiting - board.bit_count()} off"

        doing = "has lost" if _is_lost(state) else f"to move {state._roll}" if state._roll else "to roll"
        return "\n".join(
            (
                row(_OWN_ROW, first, 0) + "  X: " + tally(first, first_waiting),
                row(range(5, 13), first, second),
                row(_OWN_ROW, 0, second) + "  O: " + tally(second, second_waiting),
                f"{'XO'[state.turn]} {doing}",
            )
        )


def _turn_field(turn: int, in_play: int, pieces: int) -> int:
    """The turn in the lowest bit. Once a piece has left the board, the bits above hold the pieces a side."""
    return turn if in_play == 2 * pieces else pieces << 1 | turn


def _is_lost(state: Position) -> bool:
    return not state._theirs and not state._their_waiting


def _movable(state: Position, roll: int) -> int:
    """The squares, `_ENTRY` included, from which a piece can go this far."""
    pieces = state._mine | (state._my_waiting > 0) << _ENTRY
    landings = (_BOARD | 1 << _EXIT) & ~state._mine & ~(state._theirs & _SHARED & _ROSETTES)
    return pieces & landings >> roll if roll else 0
