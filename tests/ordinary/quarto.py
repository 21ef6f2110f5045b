"""Quarto. A piece is 0..15 (four attribute bits); a move is (square, piece handed over)."""

from dataclasses import dataclass
from typing import Optional

from gamesolve import Game

LINES = (
    [[4 * r + c for c in range(4)] for r in range(4)]
    + [[4 * r + c for r in range(4)] for c in range(4)]
    + [[0, 5, 10, 15], [3, 6, 9, 12]]
)


@dataclass(frozen=True)
class Position:
    board: tuple[Optional[int], ...]
    in_hand: Optional[int]


def has_quarto(board):
    for line in LINES:
        pieces = [board[i] for i in line]
        if None not in pieces and any(len({p >> bit & 1 for p in pieces}) == 1 for bit in range(4)):
            return True
    return False


class Quarto(Game):
    def moves(self, state):
        if has_quarto(state.board) or state.in_hand is None:
            return []
        spare = sorted(set(range(16)) - set(state.board) - {state.in_hand}) or [None]
        return [(i, piece) for i, cell in enumerate(state.board) if cell is None for piece in spare]

    def play(self, state, move):
        square, piece = move
        board = list(state.board)
        board[square] = state.in_hand
        return Position(tuple(board), piece)

    def final_score(self, state):
        return -1 if has_quarto(state.board) else 0


_ = None
MIDGAME = Position((0, _, _, 7, _, 13, _, _, _, _, 10, 3, 14, _, 9, _), 5)
