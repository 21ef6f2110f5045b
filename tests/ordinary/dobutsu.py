"""Dobutsu shogi. The board is a 12-character string seen by the mover (upper case, moving up)."""

from typing import NamedTuple

from gamesolve import LastMoveWins

STEPS = {
    "C": [(-1, 0)],
    "G": [(-1, 0), (1, 0), (0, -1), (0, 1)],
    "E": [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    "H": [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, 0)],
    "L": [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)],
}


class Position(NamedTuple):
    board: str = "gle.c..C.ELG"
    my_hand: str = ""
    their_hand: str = ""


class Dobutsu(LastMoveWins):
    def start(self):
        return Position()

    def moves(self, state):
        board = state.board
        if "L" not in board:
            return []
        result = []
        for i, piece in enumerate(board):
            for dr, dc in STEPS.get(piece, ()):
                r, c = i // 3 + dr, i % 3 + dc
                if 0 <= r < 4 and 0 <= c < 3 and not board[3 * r + c].isupper():
                    result.append((i, 3 * r + c))
        if "l" in board[9:]:  # their lion reached my home rank: take it or lose
            return [move for move in result if board[move[1]] == "l"]
        return result + [
            (piece, i) for piece in sorted(set(state.my_hand)) for i in range(12) if board[i] == "."
        ]

    def play(self, state, move):
        source, to = move
        cells, hand = list(state.board), state.my_hand
        if isinstance(source, str):
            cells[to], hand = source, hand.replace(source, "", 1)
        else:
            if cells[to] != ".":
                hand = "".join(sorted(hand + cells[to].upper().replace("H", "C")))
            cells[to] = "H" if cells[source] == "C" and to < 3 else cells[source]
            cells[source] = "."
        return Position("".join(reversed(cells)).swapcase(), state.their_hand, hand)
