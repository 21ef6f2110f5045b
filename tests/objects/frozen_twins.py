"""The games of `object_cases`, line for line, with frozen values in place of lists, dicts and objects."""

from dataclasses import dataclass
from typing import NamedTuple

import quantik
from object_cases import after_random_play

from gamesolve import Game, LastMoveWins


def replaced(items, at, item):
    return (*items[:at], item, *items[at + 1 :])


@dataclass(frozen=True)
class Position:
    board: tuple = ((None,) * 4,) * 4
    hands: tuple = ((2,) * 4,) * 2
    turn: quantik.Player = quantik.Player.WHITE


SHAPES = tuple(quantik.Shape)


class Quantik(quantik.Quantik):
    def start(self):
        return Position()

    def moves(self, s):
        if self.finished(s):
            return []
        return [
            quantik.Move(shape, r, c)
            for shape, n in zip(SHAPES, s.hands[s.turn.value], strict=True)
            if n
            for r in range(4)
            for c in range(4)
            if s.board[r][c] is None and self.allowed(s, shape, r, c)
        ]

    def play(self, s, m):
        board = replaced(s.board, m.row, replaced(s.board[m.row], m.col, quantik.Piece(s.turn, m.shape)))
        hand, at = s.hands[s.turn.value], m.shape.value - 1
        return Position(
            board, replaced(s.hands, s.turn.value, replaced(hand, at, hand[at] - 1)), s.turn.other
        )


class Board(NamedTuple):
    columns: tuple
    height: int
    player: str = "X"
    winner: str | None = None


def run(columns, player, x, y, dx, dy):
    length, x, y = 0, x + dx, y + dy
    while 0 <= x < len(columns) and 0 <= y < len(columns[x]) and columns[x][y] == player:
        length, x, y = length + 1, x + dx, y + dy
    return length


class Four(Game):
    def moves(self, board):
        return [] if board.winner else [x for x, each in enumerate(board.columns) if len(each) < board.height]

    def play(self, board, x):
        player, y, winner = board.player, len(board.columns[x]), None
        columns = replaced(board.columns, x, (*board.columns[x], player))
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            if run(columns, player, x, y, dx, dy) + run(columns, player, x, y, -dx, -dy) >= 3:
                winner = player
        return Board(columns, board.height, "O" if player == "X" else "X", winner)

    def final_score(self, board):
        return -1 if board.winner else 0


def is_proper(stones):
    return not any(
        ((r + dr, c + dc), colour) in stones for (r, c), colour in stones for dr, dc in ((0, 1), (1, 0))
    )


class Col(LastMoveWins):
    def __init__(self, rows, columns):
        self.cells = [(r, c) for r in range(rows) for c in range(columns)]

    def start(self):
        return frozenset(), "b"

    def moves(self, state):
        stones, turn = state
        free = [cell for cell in self.cells if (cell, "b") not in stones and (cell, "w") not in stones]
        return [cell for cell in free if is_proper(stones | {(cell, turn)})]

    def play(self, state, cell):
        stones, turn = state
        return stones | {(cell, turn)}, "w" if turn == "b" else "b"


class Pawns(Game):
    def __init__(self, rows, columns):
        self.board = ((1,) * columns, *[(0,) * columns] * (rows - 2), (2,) * columns)

    def start(self):
        return self.board, 1

    def moves(self, state):
        board, player = state
        if 2 in board[0] or 1 in board[-1]:
            return []
        step, found = 1 if player == 1 else -1, []
        for r, row in enumerate(board):
            for c, owner in enumerate(row):
                if owner == player and 0 <= r + step < len(board):
                    for to in range(max(c - 1, 0), min(c + 2, len(row))):
                        if board[r + step][to] == (0 if to == c else 3 - player):
                            found.append((r, c, r + step, to))
        return found

    def play(self, state, move):
        (board, player), (r, c, row, to) = state, move
        board = replaced(board, row, replaced(board[row], to, player))
        return replaced(board, r, replaced(board[r], c, 0)), 3 - player

    def final_score(self, state):
        return -100


TWINS = {
    "Quantik": after_random_play(Quantik(), 5),
    "Board class": (Four(), Board(((),) * 5, 4)),
    "Try and undo": after_random_play(Col(4, 5), 0),
    "easyAI": after_random_play(Pawns(6, 4), 0),
}
