"""Mu Torere, the Maori game on an eight-pointed star. Positions repeat, so solve it with `tabulate`.

The points are numbered as below. A set of points is a bitmask.

    7 0 1
    6 8 2
    5 4 3
"""

from collections.abc import Iterator
from typing import ClassVar

import attrs

from gamesolve import InputError, LastMoveWins
from gamesolve.games._text import quoted

__all__ = ["MuTorere", "Position"]

_CENTRE = 8
_BOARD = 0b1_1111_1111
_ROWS = ((7, 0, 1), (6, 8, 2), (5, 4, 3))


@attrs.frozen
class Position:
    """A position. `MuTorere.start` builds one."""

    _mine: int  # The pieces of the player on turn.
    _theirs: int
    _turn: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return self._turn


@attrs.frozen
class MuTorere(LastMoveWins[Position, int]):
    """A move is the point moved from: 0 to 7 around the ring, or 8 for the centre.

    A piece goes to the one empty point: along the ring, out of the centre, or into the centre if it
    stands next to an enemy piece. Whoever cannot move loses.
    """

    version: ClassVar[int] = 1

    def start(self) -> Position:
        """The first player holds points 0 to 3, and the second 4 to 7."""
        return Position(0b0000_1111, 0b1111_0000, 0)

    def moves(self, state: Position) -> Iterator[int]:
        empty = _empty(state)
        # A piece on the ring needs an enemy beside it to enter the centre, and otherwise the empty point.
        needed = state._theirs if empty == 1 << _CENTRE else empty
        for point in range(_CENTRE + 1):
            if state._mine >> point & 1 and (point == _CENTRE or _beside(point) & needed):
                yield point

    def play(self, state: Position, move: int) -> Position:
        return Position(state._theirs, state._mine ^ 1 << move | _empty(state), 1 - state._turn)

    def validate(self, state: Position) -> None:
        if not isinstance(state, Position):
            raise InputError(f"expected a Mu Torere Position, as start() gives, not {quoted(state)}")
        mine, theirs = state._mine, state._theirs
        if not (
            all(type(field) is int for field in (mine, theirs, state._turn))
            and (mine & _BOARD).bit_count() == (theirs & _BOARD).bit_count() == 4
            and not (mine & theirs or (mine | theirs) & ~_BOARD)
            and state._turn in (0, 1)
        ):
            raise InputError(
                f"{quoted(state)} is not a Mu Torere position, with four pieces a side on nine points"
            )

    def show(self, state: Position) -> str:
        mover, other = "OX" if state._turn else "XO"

        def mark(point: int) -> str:
            return mover if state._mine >> point & 1 else other if state._theirs >> point & 1 else "."

        top, middle, bottom = ("-".join(map(mark, row)) for row in _ROWS)
        return "\n".join((top, r"|\|/|", middle, r"|/|\|", bottom, f"{mover} to move"))


def _empty(state: Position) -> int:
    return _BOARD ^ state._mine ^ state._theirs


def _beside(point: int) -> int:
    """A ring point's two neighbours on the ring."""
    return 1 << (point + 1) % 8 | 1 << (point + 7) % 8
