"""The candy game, a puzzle from Le Monde.

There are three boxes, none empty. A move throws away one box's contents and refills it with some of a
second box's, leaving no box empty. Whoever faces (1, 1, 1) loses.

A position is lost exactly when 2 divides all three counts equally often. docs/games.md has the proof.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

import attrs

from gamesolve import ImpartialGame, InputError
from gamesolve.games._replay import replay_by
from gamesolve.games._text import in_full, quoted

__all__ = ["Boxes", "Candy", "Move", "always_wins", "is_winning", "losing_starts", "winning_move"]


@attrs.frozen(repr=False)
class Boxes:
    """The candies in each of the three boxes."""

    a: int
    b: int
    c: int

    def __attrs_post_init__(self) -> None:
        for count in (self.a, self.b, self.c):
            if type(count) is not int or count < 1:
                raise InputError(f"a box holds {quoted(count)}; expected an integer of 1 or more")

    def __repr__(self) -> str:
        return f"Boxes(a={in_full(self.a)}, b={in_full(self.b)}, c={in_full(self.c)})"


class Move(NamedTuple):
    """Throw away the contents of box `empty`, then move `take` candies into it from box `split`."""

    empty: int
    split: int
    take: int

    def __repr__(self) -> str:
        return f"Move(empty={in_full(self.empty)}, split={in_full(self.split)}, take={in_full(self.take)})"


@attrs.frozen
class Candy(ImpartialGame[Boxes, Move]):
    """The rules, with the closed form as hints. Boxes are numbered from 0."""

    version: ClassVar[int] = 1

    def moves(self, state: Boxes) -> Iterator[Move]:
        counts = _counts(state)
        for empty in range(3):
            for split in range(3):
                if split != empty:
                    for take in range(1, counts[split]):
                        yield Move(empty, split, take)

    def play(self, state: Boxes, move: Move) -> Boxes:
        counts = [state.a, state.b, state.c]
        counts[move.empty] = move.take
        counts[move.split] -= move.take
        return Boxes(counts[0], counts[1], counts[2])

    def key(self, state: Boxes) -> tuple[int, int, int]:
        """The rules treat the three boxes alike."""
        counts = sorted([state.a, state.b, state.c])
        return counts[0], counts[1], counts[2]

    def bounds(self, state: Boxes) -> tuple[int, int]:
        """The closed form."""
        return (-1, -1) if _is_lost(state) else (1, 1)

    def candidates(self, state: Boxes) -> Iterator[Move]:
        """The proof builds a winning move where there is one, and elsewhere every move loses."""
        if not _is_lost(state):
            yield _move_to_lost(state)
        elif max(state.a, state.b, state.c) > 1:
            yield _halving_move(state)

    def validate(self, state: Boxes) -> None:
        _require_boxes(state)

    def show(self, state: Boxes) -> str:
        return f"({', '.join(map(in_full, _counts(state)))})"

    def replay(self, state: Boxes, moves: Iterable[Move]) -> Boxes:
        """As `Game.replay`, but without listing the moves of a huge box."""
        if type(self).moves is not Candy.moves:
            return super().replay(state, moves)
        return replay_by(_legal_move, self, state, moves)


def is_winning(boxes: Boxes) -> bool:
    """Whether the player on turn wins."""
    _require_boxes(boxes)
    return not _is_lost(boxes)


def winning_move(boxes: Boxes) -> Move | None:
    """A move that wins, or `None` if the position is lost."""
    return _move_to_lost(boxes) if is_winning(boxes) else None


def always_wins(total: int) -> bool:
    """Whether the first player wins however `total` candies are shared among the boxes."""
    _require_total(total)
    return total == _power_of_two_in(total)


def losing_starts(total: int) -> Iterator[Boxes]:
    """The lost positions with `total` candies and a <= b <= c, lazily and in ascending order."""
    _require_total(total)
    # Three odd multiples of a power of two add up to another, so the total fixes the power.
    unit = _power_of_two_in(total)
    return (
        Boxes(a, b, total - a - b)
        for a in range(unit, total // 3 + 1, 2 * unit)
        for b in range(a, (total - a) // 2 + 1, 2 * unit)
    )


def _counts(boxes: Boxes) -> tuple[int, int, int]:
    return boxes.a, boxes.b, boxes.c


def _power_of_two_in(count: int) -> int:
    """The largest power of two that divides `count`."""
    return count & -count


def _is_lost(boxes: Boxes) -> bool:
    return _power_of_two_in(boxes.a) == _power_of_two_in(boxes.b) == _power_of_two_in(boxes.c)


def _move_to_lost(boxes: Boxes) -> Move:
    """Keep a box with the least power of two, and take that many candies from a box with a greater one.

    Choosing the smallest such boxes ends the game at once wherever a move can.
    """
    counts = _counts(boxes)
    unit = min(_power_of_two_in(boxes.a), _power_of_two_in(boxes.b), _power_of_two_in(boxes.c))
    keep = split = -1
    for box in range(3):
        if _power_of_two_in(counts[box]) == unit:
            if keep < 0 or counts[box] < counts[keep]:
                keep = box
        elif split < 0 or counts[box] < counts[split]:
            split = box
    return Move(3 - keep - split, split, unit)


def _halving_move(boxes: Boxes) -> Move:
    """Halve the smallest box that can be split and discard the larger other, so that lines stay short."""
    counts = _counts(boxes)
    split = -1
    for box in range(3):
        if counts[box] > 1 and (split < 0 or counts[box] < counts[split]):
            split = box
    one, other = (split + 1) % 3, (split + 2) % 3
    return Move(one if counts[one] >= counts[other] else other, split, counts[split] // 2)


def _legal_move(boxes: Boxes, entry: object) -> Move | None:
    match entry:
        case tuple((int(empty), int(split), int(take))) if empty != split and {empty, split} <= {0, 1, 2}:
            return Move(empty, split, take) if 0 < take < _counts(boxes)[split] else None
    return None


def _require_boxes(boxes: object) -> None:
    if not isinstance(boxes, Boxes):
        raise InputError(f"expected boxes such as Boxes(7, 8, 17), not {quoted(boxes)}")


def _require_total(total: object) -> None:
    if type(total) is not int or total < 3:
        raise InputError(f"the total is {quoted(total)}; expected an integer of 3 or more, to fill 3 boxes")
