"""Kalah. A row of pits is one integer, with a lane of bits for each pit and pit 1 lowest.

        6  5  4  3  2  1          the opponent's pits
store                     store   the mover's store is on the right
        1  2  3  4  5  6          the mover's pits
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import ClassVar, NamedTuple

import attrs

from gamesolve import Game, InputError
from gamesolve.games import _boards
from gamesolve.games._text import quoted

__all__ = ["Kalah", "Position"]


@attrs.frozen
class Position:
    """The seeds in the pits. Those in the stores are already scored, so they are no part of it."""

    _mine: int  # The pits of the player on turn.
    _theirs: int
    _turn: int
    _size: int

    @property
    def turn(self) -> int:
        """0 when the first player is on turn, otherwise 1."""
        return self._turn

    @property
    def mine(self) -> tuple[int, ...]:
        """The seeds in each pit of the player on turn, in the order of sowing."""
        return _unpacked(self._mine, self._size)

    @property
    def theirs(self) -> tuple[int, ...]:
        """The seeds in each of the opponent's pits, in the order of sowing."""
        return _unpacked(self._theirs, self._size)


class _Sowing(NamedTuple):
    mine: int
    theirs: int
    banked: int
    ends_in_store: bool


def _flag(_: object, field: "attrs.Attribute[bool]", value: object) -> None:
    if type(value) is not bool:
        raise InputError(f"{field.name} is {quoted(value)}; expected True or False")


@attrs.frozen
class Kalah(Game[Position, int]):
    """A move is the mover's pit, from 1, in sowing order. The value is the margin in seeds.

    With `empty_capture`, a last seed in an empty pit is banked even when the opposite pit is empty.
    """

    version: ClassVar[int] = 1

    pits: int = attrs.field(default=6, validator=_boards.side)
    seeds: int = attrs.field(default=4, validator=_boards.side)
    empty_capture: bool = attrs.field(default=False, validator=_flag)

    def start(self) -> Position:
        row = self.seeds * self._ones
        return Position(row, row, 0, _boards.size_tag(self.pits, self.seeds))

    def from_pits(self, mine: Iterable[int], theirs: Iterable[int], *, turn: int = 0) -> Position:
        """The position with these seeds in the mover's pits and the opponent's, each in the order of sowing.

        `turn` is 0 if the mover is the first player, and otherwise 1. The stores are no part of a position.
        """
        if type(turn) is not int or turn not in (0, 1):
            raise InputError(f"turn is {quoted(turn)}; expected 0 for the first player or 1 for the second")
        rows = _counts("mine", mine, self.pits), _counts("theirs", theirs, self.pits)
        if (total := sum(map(sum, rows))) > (most := 2 * self.pits * self.seeds):
            raise InputError(
                f"the pits hold {quoted(total)} seeds, and {self!r} has only {most}; raise its seeds"
            )
        own, other = (sum(count << self._lane * index for index, count in enumerate(row)) for row in rows)
        return Position(own, other, turn, _boards.size_tag(self.pits, self.seeds))

    # Rules

    def moves(self, state: Position) -> Iterator[int]:
        if state._theirs:
            for pit in range(1, self.pits + 1):
                if self._seeds_in(state._mine, pit):
                    yield pit

    def play(self, state: Position, move: int) -> Position:
        mine, theirs, _, ends_in_store = self._sow(state, move)
        if ends_in_store:
            return Position(mine, theirs, state._turn, state._size)
        return Position(theirs, mine, state._turn ^ 1, state._size)

    def reward(self, state: Position, move: int) -> int:
        return self._sow(state, move).banked

    def plays_again(self, state: Position, move: int) -> bool:
        return self._sow(state, move).ends_in_store

    def final_score(self, state: Position) -> int:
        return self._total(state._mine) - self._total(state._theirs)

    def _sow(self, state: Position, pit: int) -> _Sowing:
        seeds = self._seeds_in(state._mine, pit)
        # Count as if sowing began at pit 1, and take back the seeds that this puts in pits 1 to `pit`.
        laps, last = divmod(pit + seeds, 2 * self.pits + 1)
        mine = self._emptied(state._mine, pit) + laps * self._ones + self._one_in_first(last)
        mine -= self._one_in_first(pit)
        theirs = state._theirs + laps * self._ones + self._one_in_first(last - self.pits - 1)
        banked = laps + (last > self.pits)
        if 1 <= last <= self.pits and self._seeds_in(mine, last) == 1:
            opposite = self.pits + 1 - last
            captured = self._seeds_in(theirs, opposite)
            if captured or self.empty_capture:
                mine, theirs = self._emptied(mine, last), self._emptied(theirs, opposite)
                banked += 1 + captured
        return _Sowing(mine, theirs, banked, last == self.pits + 1)

    # Hints

    def key(self, state: Position) -> tuple[int, int]:
        """The rules are the same for both players."""
        return state._mine, state._theirs

    def bounds(self, state: Position) -> tuple[int, int]:
        """Nobody can gain more than the seeds in play."""
        if not (state._mine and state._theirs):
            return self.final_score(state), self.final_score(state)
        seeds = self._total(state._mine + state._theirs)
        return -seeds, seeds

    def priority(self, state: Position, move: int) -> int:
        """Extra turns, nearest the store first; then bank seeds, give few away, and threaten a capture."""
        mine, theirs, banked, ends_in_store = self._sow(state, move)
        if ends_in_store:
            return 200 + 64 * move
        given = self._total(theirs) - self._total(state._theirs)
        return 80 * banked + (96 - 40 * given if given else 0) + 9 * move + 16 * self._threat(mine, theirs)

    def _threat(self, mine: int, theirs: int) -> int:
        """The most seeds that a short move from `mine` would capture."""
        most = 0
        for pit in range(1, self.pits):
            last = min(pit + self._seeds_in(mine, pit), self.pits + 1)
            is_capture = (pit < last) & (last <= self.pits) & (self._seeds_in(mine, last) == 0)
            most = max(most, is_capture * self._seeds_in(theirs, max(1, self.pits + 1 - last)))
        return most

    # Conveniences

    def validate(self, state: Position) -> None:
        _boards.require_position(self, state, Position, _boards.size_tag(self.pits, self.seeds))

    def show(self, state: Position) -> str:
        """The first player's pits are below, from the left, and the second's above, from the right."""
        first, second = (state._theirs, state._mine) if state._turn else (state._mine, state._theirs)
        pits = range(1, self.pits + 1)
        rows = [
            " ".join(f"{self._seeds_in(row, pit):2}" for pit in order)
            for row, order in ((second, reversed(pits)), (first, pits))
        ]
        rows[1 - state._turn] += "  to move"
        return "\n".join(rows)

    # Rows of pits

    @cached_property
    def _lane(self) -> int:
        return _lane_bits(self.pits, self.seeds)

    @cached_property
    def _ones(self) -> int:
        return sum(1 << self._lane * index for index in range(self.pits))

    def _one_in_first(self, count: int) -> int:
        return self._ones >> self._lane * (self.pits - min(max(count, 0), self.pits))

    def _seeds_in(self, row: int, pit: int) -> int:
        return row >> self._lane * (pit - 1) & (1 << self._lane) - 1

    def _emptied(self, row: int, pit: int) -> int:
        return row & ~((1 << self._lane) - 1 << self._lane * (pit - 1))

    def _total(self, row: int) -> int:
        """A number is its digit sum, modulo one less than the base."""
        return row % ((1 << self._lane) - 1)


def _lane_bits(pits: int, seeds: int) -> int:
    """Bits for each pit: enough that all the seeds together do not fill a lane."""
    return (2 * pits * seeds + 1).bit_length()


def _unpacked(row: int, size: int) -> tuple[int, ...]:
    pits, seeds = _boards.sizes_in(size)
    lane = _lane_bits(pits, seeds)
    return tuple(row >> lane * index & (1 << lane) - 1 for index in range(pits))


def _counts(name: str, row: object, pits: int) -> list[int]:
    is_ordered = isinstance(row, Iterable) and not isinstance(row, Mapping | Set)
    counts = list(islice(row, pits + 1)) if is_ordered else []  # type: ignore[call-overload]
    if len(counts) != pits or not all(isinstance(count, Integral) and int(count) >= 0 for count in counts):
        raise InputError(
            f"{name} is {quoted(row)}; expected the seeds in {pits} pits, as integers of 0 or more, "
            "without the store"
        )
    return list(map(int, counts))
