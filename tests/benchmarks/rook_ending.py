"""King and rook against king, written as a chess player might, with no thought for speed."""

from dataclasses import dataclass, replace

from gamesolve import Game

LINES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
AROUND = [*LINES, (1, 1), (1, -1), (-1, 1), (-1, -1)]


@dataclass(frozen=True)
class Ending:
    white_king: tuple[int, int]
    rook: tuple[int, int] | None
    black_king: tuple[int, int]
    is_whites_turn: bool


def neighbours(square):
    return [near for x, y in AROUND if is_on_board(near := (square[0] + x, square[1] + y))]


def is_on_board(square):
    return all(0 <= coordinate < 8 for coordinate in square)


def rook_attacks(ending):
    """The black king shields no square from the rook, since it would have left its own."""
    for x, y in LINES:
        square = ending.rook
        while is_on_board(square := (square[0] + x, square[1] + y)) and square != ending.white_king:
            yield square


class RookEnding(Game):
    def moves(self, ending):
        if ending.rook is None:
            return []
        if ending.is_whites_turn:
            barred = {ending.rook, *neighbours(ending.black_king)}
            steps = [("king", square) for square in neighbours(ending.white_king) if square not in barred]
            return steps + [("rook", square) for square in rook_attacks(ending)]
        barred = {*rook_attacks(ending), *neighbours(ending.white_king)}
        return [("king", square) for square in neighbours(ending.black_king) if square not in barred]

    def play(self, ending, move):
        piece, square = move
        if not ending.is_whites_turn:
            rook = None if square == ending.rook else ending.rook
            return replace(ending, black_king=square, rook=rook, is_whites_turn=True)
        if piece == "rook":
            return replace(ending, rook=square, is_whites_turn=False)
        return replace(ending, white_king=square, is_whites_turn=False)

    def final_score(self, ending):
        return -1 if ending.rook is not None and ending.black_king in rook_attacks(ending) else 0
