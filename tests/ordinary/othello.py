"""Othello on any even board. Value: final disc difference (empties to the winner)."""

from dataclasses import dataclass

from gamesolve import Game

DIRECTIONS = [(dr, dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1) if (dr, dc) != (0, 0)]
PASS = (-1, -1)


@dataclass(frozen=True)
class Position:
    board: tuple[str, ...]
    turn: str


def other(player):
    return "O" if player == "X" else "X"


@dataclass(frozen=True)
class Othello(Game):
    rows: int = 4
    cols: int = 4

    def start(self):
        grid = [["."] * self.cols for _ in range(self.rows)]
        r, c = self.rows // 2, self.cols // 2
        grid[r - 1][c - 1] = grid[r][c] = "O"
        grid[r - 1][c] = grid[r][c - 1] = "X"
        return Position(tuple("".join(row) for row in grid), "X")

    def flips(self, board, player, r, c):
        flipped = []
        for dr, dc in DIRECTIONS:
            line = []
            y, x = r + dr, c + dc
            while 0 <= y < self.rows and 0 <= x < self.cols and board[y][x] == other(player):
                line.append((y, x))
                y, x = y + dr, x + dc
            if line and 0 <= y < self.rows and 0 <= x < self.cols and board[y][x] == player:
                flipped.extend(line)
        return flipped

    def placements(self, board, player):
        return [
            (r, c)
            for r in range(self.rows)
            for c in range(self.cols)
            if board[r][c] == "." and self.flips(board, player, r, c)
        ]

    def moves(self, state):
        mine = self.placements(state.board, state.turn)
        if mine:
            return mine
        return [PASS] if self.placements(state.board, other(state.turn)) else []

    def play(self, state, move):
        if move == PASS:
            return Position(state.board, other(state.turn))
        grid = [list(row) for row in state.board]
        for r, c in [move, *self.flips(state.board, state.turn, *move)]:
            grid[r][c] = state.turn
        return Position(tuple("".join(row) for row in grid), other(state.turn))

    def final_score(self, state):
        cells = "".join(state.board)
        diff = cells.count(state.turn) - cells.count(other(state.turn))
        if diff == 0:
            return 0
        return diff + cells.count(".") if diff > 0 else diff - cells.count(".")

    def show(self, state):
        return "\n".join(state.board) + f"\n{state.turn} to move"
