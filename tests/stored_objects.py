"""The game whose default keys are in analysis/data/. Those files name these classes."""

import array
import collections
import copy
import enum
import types
from dataclasses import dataclass, field
from typing import NamedTuple

from gamesolve import LastMoveWins


class Side(enum.Enum):
    WHITE = "w"
    BLACK = "b"


class Level(enum.IntEnum):
    LOW = 1


class Spot(NamedTuple):
    row: int
    column: int


@dataclass(frozen=True)
class Piece:
    side: Side


class Row(list):
    pass


@dataclass
class Record:
    count: int
    rest: object
    note: str = field(default="", compare=False)


class Slotted:
    __slots__ = ("count", "rest")

    def __init__(self, count, rest):
        self.count, self.rest = count, rest


class Plain:
    def __init__(self, count, rest):
        self.count, self.rest = count, rest


class Countdown(LastMoveWins):
    """Take 1 or 2 from the count. Whoever faces a multiple of 3 loses."""

    version = 1

    def moves(self, state):
        return [take for take in (1, 2) if take <= state.count]

    def play(self, state, take):
        state = copy.deepcopy(state)
        state.count -= take
        return state


def of_every_kind():
    shared, other = [0], [0]
    return [
        *(
            None,
            True,
            -5,
            2**70,
            "é",
            2.0,
            0.5,
            Side.BLACK,
            Level.LOW,
            Spot(1, 2),
            Piece(Side.WHITE),
            range(3),
        ),
        *(
            (1, [2]),
            {1, 2},
            frozenset("a"),
            bytearray(b"a"),
            array.array("b", [1]),
            collections.deque([1], 4),
        ),
        {"z": shared, 3: other, (1,): other, None: shared},
        *(
            collections.defaultdict(list, a=[1]),
            collections.Counter("aab"),
            collections.OrderedDict(b=1, a=2),
        ),
        *(types.SimpleNamespace(x=1), Row([1]), Slotted(0, None), Piece),
    ]


def arrays():
    import numpy

    return [numpy.array([[1, 2], [3, 4]], "i1").T, numpy.array([0.5]), numpy.int64(3), numpy.array(["x"])]


STARTS = {
    "record": lambda: Record(4, [[1], {"b": 1, "a": 2}]),
    "equal": lambda: Record(4, of_every_kind()),
    "exact": lambda: Plain(4, of_every_kind()),
    "bytes": lambda: Slotted(4, b"\0a"),
    "arrays": lambda: Plain(4, arrays()),
}
