"""Hexapawn (rows x cols) with the board as one string."""

from gamesolve import LastMoveWins


class Hexapawn(LastMoveWins):
    def __init__(self, rows=3, cols=3):
        self.rows, self.cols = rows, cols

    def start(self):
        return "W" * self.cols + "." * (self.cols * (self.rows - 2)) + "B" * self.cols, "W"

    def moves(self, state):
        board, turn = state
        n = self.cols
        if "B" in board[:n] or "W" in board[-n:]:
            return []
        step, enemy = (n, "B") if turn == "W" else (-n, "W")
        result = []
        for i, cell in enumerate(board):
            if cell == turn:
                if board[i + step] == ".":
                    result.append((i, i + step))
                for side in (-1, 1):
                    if 0 <= i % n + side < n and board[i + step + side] == enemy:
                        result.append((i, i + step + side))
        return result

    def play(self, state, move):
        board, turn = state
        cells = list(board)
        cells[move[0]], cells[move[1]] = ".", turn
        return "".join(cells), "B" if turn == "W" else "W"
