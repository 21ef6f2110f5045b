"""Quantik: a mutable dataclass of lists and dicts, copied by deepcopy. The second player wins."""

from __future__ import annotations
import copy
from dataclasses import dataclass, field
from enum import Enum, auto
from gamesolve import Game


class Shape(Enum):
    CUBE = auto()
    SPHERE = auto()
    CONE = auto()
    CYLINDER = auto()


class Player(Enum):
    WHITE = 0
    BLACK = 1

    @property
    def other(self):
        return Player.BLACK if self is Player.WHITE else Player.WHITE


@dataclass(frozen=True)
class Piece:
    owner: Player
    shape: Shape


@dataclass(frozen=True)
class Move:
    shape: Shape
    row: int
    col: int

    def __str__(self):
        return f"{self.shape.name.lower()}@{'abcd'[self.col]}{self.row + 1}"


@dataclass
class State:
    board: list[list[Piece | None]] = field(default_factory=lambda: [[None] * 4 for _ in range(4)])
    hands: dict[Player, dict[Shape, int]] = field(
        default_factory=lambda: {p: {s: 2 for s in Shape} for p in Player}
    )
    turn: Player = Player.WHITE


ZONES = (
    [[(r, c) for c in range(4)] for r in range(4)]
    + [[(r, c) for r in range(4)] for c in range(4)]
    + [[(r + i, c + j) for i in (0, 1) for j in (0, 1)] for r in (0, 2) for c in (0, 2)]
)


class Quantik(Game):
    def start(self):
        return State()

    def finished(self, s):
        return any(len({s.board[r][c].shape for r, c in z if s.board[r][c]}) == 4 for z in ZONES)

    def allowed(self, s, shape, r, c):
        enemy = Piece(s.turn.other, shape)
        return not any(s.board[y][x] == enemy for z in ZONES if (r, c) in z for y, x in z)

    def moves(self, s):
        if self.finished(s):
            return []
        return [
            Move(shape, r, c)
            for shape, n in s.hands[s.turn].items()
            if n
            for r in range(4)
            for c in range(4)
            if s.board[r][c] is None and self.allowed(s, shape, r, c)
        ]

    def play(self, s, m):
        s = copy.deepcopy(s)
        s.board[m.row][m.col] = Piece(s.turn, m.shape)
        s.hands[s.turn][m.shape] -= 1
        s.turn = s.turn.other
        return s

    def final_score(self, s):
        return -1
