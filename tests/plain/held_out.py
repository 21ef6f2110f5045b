"""Three plain games of other kinds. The search is never tuned on them, so they show how it generalises."""

from typing import NamedTuple

from ladder import start

from gamesolve import Game, LastMoveWins


class Isolation(LastMoveWins):
    """Each player has one queen, and every square that a queen has stood on is blocked."""

    def __init__(self, rows, cols):
        self.rows, self.cols = rows, cols

    def start(self):
        corners = (0, 0), (self.rows - 1, self.cols - 1)
        return *corners, frozenset(corners)

    def moves(self, state):
        (row, col), _, blocked = state
        for dr in -1, 0, 1:
            for dc in -1, 0, 1:
                r, c = row + dr, col + dc
                while 0 <= r < self.rows and 0 <= c < self.cols and (r, c) not in blocked:
                    yield r, c
                    r, c = r + dr, c + dc

    def play(self, state, square):
        return state[1], square, state[2] | {square}


class Boxes(Game):
    """Dots and Boxes. Finishing a box scores a point and gives another turn."""

    def __init__(self, rows, cols):
        across = (rows + 1) * cols
        self.count = across + rows * (cols + 1)
        self.boxes = [
            (r * cols + c, (r + 1) * cols + c, across + r * (cols + 1) + c, across + r * (cols + 1) + c + 1)
            for r in range(rows)
            for c in range(cols)
        ]

    def start(self):
        return (False,) * self.count

    def moves(self, drawn):
        return [line for line in range(self.count) if not drawn[line]]

    def play(self, drawn, line):
        return drawn[:line] + (True,) + drawn[line + 1 :]

    def reward(self, drawn, line):
        return sum(line in box and all(drawn[side] or side == line for side in box) for box in self.boxes)

    def plays_again(self, drawn, line):
        return self.reward(drawn, line) > 0

    def final_score(self, drawn):
        return 0


class Board(NamedTuple):
    cells: str
    mark: str


class InARow(Game):
    """Four in a row, with no gravity. Most boards are drawn."""

    def __init__(self, rows, cols):
        self.size = rows * cols
        self.lines = [
            [(r + k * dr) * cols + c + k * dc for k in range(4)]
            for r in range(rows)
            for c in range(cols)
            for dr, dc in ((0, 1), (1, 0), (1, 1), (1, -1))
            if r + 3 * dr < rows and 0 <= c + 3 * dc < cols
        ]

    def start(self):
        return Board("." * self.size, "x")

    def is_lost(self, board):
        other = "o" if board.mark == "x" else "x"
        return any(all(board.cells[at] == other for at in line) for line in self.lines)

    def moves(self, board):
        return [] if self.is_lost(board) else [at for at, cell in enumerate(board.cells) if cell == "."]

    def play(self, board, at):
        return Board(board.cells[:at] + board.mark + board.cells[at + 1 :], "o" if board.mark == "x" else "x")

    def final_score(self, board):
        return -1 if self.is_lost(board) else 0


HELD_OUT = {  # The values are those that 0.2.0 gives.
    "Isolation 5x5": start(Isolation(5, 5), 1),
    "Dots and Boxes 3x3": start(Boxes(3, 3), -3),
    "Four in a row on 4x5": start(InARow(4, 5), 0),
}
