"""Connect Four on a board class that plays in place, as tutorials write it."""

from gamesolve import Game


class Board:
    def __init__(self, width, height):
        self.height = height
        self.columns = [[] for _ in range(width)]
        self.player = "X"
        self.winner = None

    def copy(self):
        other = Board(len(self.columns), self.height)
        other.columns = [column[:] for column in self.columns]
        other.player, other.winner = self.player, self.winner
        return other

    def at(self, x, y):
        try:
            return self.columns[x][y] if x >= 0 and y >= 0 else None
        except IndexError:
            return None

    def run(self, x, y, dx, dy):
        length = 0
        while self.at(x + dx * (length + 1), y + dy * (length + 1)) == self.player:
            length += 1
        return length

    def drop(self, x):
        self.columns[x].append(self.player)
        y = len(self.columns[x]) - 1
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            if self.run(x, y, dx, dy) + self.run(x, y, -dx, -dy) >= 3:
                self.winner = self.player
        self.player = "O" if self.player == "X" else "X"


class Four(Game):
    def moves(self, board):
        return (
            []
            if board.winner
            else [x for x, column in enumerate(board.columns) if len(column) < board.height]
        )

    def play(self, board, x):
        board = board.copy()
        board.drop(x)
        return board

    def final_score(self, board):
        return -1 if board.winner else 0
