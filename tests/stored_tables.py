"""The tables whose files are in analysis/data/. They name these rules and classes, so none may change."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

from gamesolve import Game, ImpartialGame
from gamesolve.games.mu_torere import MuTorere


class Colour(enum.Enum):
    RED = "r"
    BLUE = "b"


class Rights(enum.Flag):
    LEFT = 1
    RIGHT = 2


class Spot(NamedTuple):
    row: int
    column: int


@dataclass(frozen=True)
class Bag:
    """Every kind of value that a form describes."""

    count: int
    word: str
    colour: Colour | None
    spot: Spot
    small: frozenset
    large: frozenset
    trail: tuple
    rights: Rights = Rights.LEFT | Rights.RIGHT


class Bags(Game):
    """Take 1 or 2 from the count and be paid as much. Taking 2 gives another turn."""

    version = 1

    def moves(self, bag):
        return [take for take in (1, 2) if take <= bag.count]

    def play(self, bag, take):
        count = bag.count - take
        return Bag(
            count,
            bag.word[1:] + "aé"[take - 1] * take,
            (None, *Colour)[count % 3],
            Spot(-count, take),
            bag.small ^ {take == 1},
            frozenset((1000 * count, 7)),
            (*bag.trail, take),
        )

    def reward(self, bag, take):
        return take * 10**20

    def plays_again(self, bag, take):
        return take == 2

    def final_score(self, bag):
        return -len(bag.trail)


class Squares(ImpartialGame):
    version = 1

    def moves(self, heap):
        return [root * root for root in range(1, 200) if root * root <= heap]

    def play(self, heap, take):
        return heap - take


class Shelf(ImpartialGame):
    """Nim, on mutable states with keys that only text can hold."""

    version = 1

    def moves(self, shelf):
        return [(place, take) for place, heap in enumerate(shelf["heaps"]) for take in range(1, heap + 1)]

    def play(self, shelf, move):
        heaps = [heap - move[1] * (place == move[0]) for place, heap in enumerate(shelf["heaps"])]
        return {**shelf, "heaps": heaps}

    def key(self, shelf):
        return bytes(sorted(shelf["heaps"]))


TABLES = {
    "mu-torere": (MuTorere(), [MuTorere().start()]),
    "bags": (Bags(), [Bag(6, "", None, Spot(0, 0), frozenset(), frozenset(), ())]),
    "squares": (Squares(), [7000, 3]),
    "shelf": (Shelf(), [{"heaps": [3, 4, 5], "label": (b"\x00a", 0.5, 2**70, {True})}]),
}
