"""King and rook against king on an n x n board. Positions repeat."""

from dataclasses import dataclass, replace

from gamesolve import Game

Square = tuple[int, int]
KING = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
ROOK = [(1, 0), (-1, 0), (0, 1), (0, -1)]


@dataclass(frozen=True)
class Position:
    white_king: Square
    rook: Square | None
    black_king: Square
    white_to_move: bool


def touching(a, b):
    return max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= 1


@dataclass(frozen=True)
class KRK(Game):
    size: int = 8

    def on_board(self, square):
        return all(0 <= v < self.size for v in square)

    def king_steps(self, square):
        return [to for dx, dy in KING if self.on_board(to := (square[0] + dx, square[1] + dy))]

    def rook_reach(self, state):
        for dx, dy in ROOK:
            to = (state.rook[0] + dx, state.rook[1] + dy)
            while self.on_board(to) and to != state.white_king:
                yield to
                to = (to[0] + dx, to[1] + dy)

    def moves(self, state):
        if state.rook is None:
            return []
        if state.white_to_move:
            return [
                ("K", to)
                for to in self.king_steps(state.white_king)
                if to != state.rook and not touching(to, state.black_king)
            ] + [("R", to) for to in self.rook_reach(state)]
        attacked = set(self.rook_reach(state))
        return [
            ("k", to)
            for to in self.king_steps(state.black_king)
            if to not in attacked and not touching(to, state.white_king)
        ]

    def play(self, state, move):
        match move:
            case "K", to:
                return replace(state, white_king=to, white_to_move=False)
            case "R", to:
                return replace(state, rook=to, white_to_move=False)
            case _, to:
                return replace(
                    state, black_king=to, rook=None if to == state.rook else state.rook, white_to_move=True
                )

    def final_score(self, state):
        return -1 if state.rook is not None and state.black_king in self.rook_reach(state) else 0
