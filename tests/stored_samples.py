"""What the files in caches/data hold. This module's name and its classes' names are in those files."""

import dataclasses
import enum
from typing import NamedTuple

import attrs

from gamesolve import LastMoveWins


class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"


class Rights(enum.Flag):
    SHORT = 1
    LONG = 2


class Rank(enum.IntEnum):
    ACE = 14


class Pair(NamedTuple):
    first: int
    second: int


@attrs.frozen
class Board:
    cells: object
    turn: int = 0


@dataclasses.dataclass(frozen=True)
class Hand:
    cards: object


@attrs.frozen
class Take(LastMoveWins):
    version = 1

    takes: tuple[int, ...] = (1, 3, 4)
    side: Side = Side.LEFT
    tags: frozenset[str] = frozenset(("a", "b"))

    def moves(self, state):
        return [take for take in self.takes if take <= state]

    def play(self, state, move):
        return state - move


# Each key, its text as docs/file-formats.md defines it, and its bounds.
ENTRIES = [
    (None, "N", (None, None)),
    (0, "0", (0, 0)),
    (True, "1", (None, 1)),
    (-255, "-ff", (-255, None)),
    (2**70, "400000000000000000", (-(2**70), 2**70)),
    (Rank.ACE, "e", (1, 2)),
    ("N", '"N"', (2, 3)),
    ('a "b",\0%', '"a%20%22b%22%2c%00%25"', (3, 4)),
    ("\N{BLACK HEART SUIT}\ud800", '"%e2%99%a5%ed%a0%80"', (4, 5)),
    (b"\0\xff", "'00ff'", (5, 6)),
    ((), "()", (6, 7)),
    ((1, ("x",)), '(1,("x"))', (7, 8)),
    (Pair(1, 2), "(1,2)", (8, 9)),
    (frozenset((2, 16, "a")), '{"a",10,2}', (9, 10)),
    (Side.LEFT, '<stored_samples:Side>["LEFT"]', (10, 11)),
    (Rights.SHORT | Rights.LONG, "<stored_samples:Rights>[3]", (11, 12)),
    (Board((1, None)), "<stored_samples:Board>(cells=(1,N),turn=0)", (12, 13)),
    (Hand(Side.RIGHT), '<stored_samples:Hand>(cards=<stored_samples:Side>["RIGHT"])', (13, 14)),
]
