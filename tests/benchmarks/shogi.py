"""Dobutsu shogi, as Tetsuro Tanaka counted it: from the mover's side, with mirror images merged.

A state is one number. Each of the 12 squares has four bits, and then each kind of piece in each hand has two:

    0  1  2   the far rank
    3  4  5
    6  7  8
    9 10 11   the mover's home rank
"""

from gamesolve import Game

CHICK, GIRAFFE, ELEPHANT, HEN, LION = range(1, 6)
THEIRS = 8
DROP = 12  # A move is (square, target), or (DROP + piece, target).

_STRAIGHT, _DIAGONAL = [(-1, 0), (1, 0), (0, -1), (0, 1)], [(-1, -1), (-1, 1), (1, -1), (1, 1)]
_STEPS = [[], [(-1, 0)], _STRAIGHT, _DIAGONAL, _STRAIGHT + _DIAGONAL[:2], _STRAIGHT + _DIAGONAL]
_BOARD = 2**48 - 1
_SQUARES = 0x111111111111  # A set of squares has the lowest bit of each.
_HOME = 0x111000000000
_LEFT_FILE = 0x00F00F00F00F
_MY_HAND, _THEIR_HAND = 46, 52  # With twice a piece added, where its count is.

_REACH = tuple(
    sum(
        1 << 4 * (square + 3 * down + right)
        for down, right in steps
        if 0 <= square // 3 + down < 4 and 0 <= square % 3 + right < 3
    )
    for steps in _STEPS
    for square in range(12)
)


def position(board):
    """From 12 letters, with the mover's in upper case and nothing in hand."""
    codes = {letter: piece for piece, letter in enumerate(".CGEHL")}
    return sum(codes[c.upper()] + THEIRS * c.islower() << 4 * square for square, c in enumerate(board))


class Dobutsu(Game):
    version = 1

    def start(self):
        return position("gle.c..C.ELG")

    def moves(self, state):
        if _can_take_lion(state) or _their_lion(state) & _HOME:
            return
        mine = _mine(state)
        for square in _each(mine):
            for target in _each(_reach(state, square) & ~mine):
                yield square, target
        for piece in CHICK, GIRAFFE, ELEPHANT:
            if state >> _MY_HAND + 2 * piece & 3:
                for target in _each(_SQUARES & ~_occupied(state)):
                    yield DROP + piece, target

    def play(self, state, move):
        square, target = move
        if square >= DROP:
            piece = square - DROP
            state -= 1 << _MY_HAND + 2 * piece
        else:
            piece, taken = state >> 4 * square & 7, state >> 4 * target & 7
            state &= ~(15 << 4 * square | 15 << 4 * target)
            if taken:
                state += 1 << _MY_HAND + 2 * (CHICK if taken == HEN else taken)
            if piece == CHICK and target < 3:
                piece = HEN
        return _turned(state | piece << 4 * target)

    def final_score(self, state):
        return 1 if _can_take_lion(state) else -1

    def key(self, state):
        return min(state, _mirrored(state))


def _each(squares):
    while squares:
        yield (squares & -squares).bit_length() >> 2
        squares &= squares - 1


def _occupied(state):
    return (state | state >> 1 | state >> 2) & _SQUARES


def _mine(state):
    return _occupied(state) & ~(state >> 3)


def _their_lion(state):
    return state & state >> 2 & state >> 3 & _SQUARES


def _reach(state, square):
    return _REACH[12 * (state >> 4 * square & 7) + square]


def _can_take_lion(state):
    attacked = 0
    for square in _each(_mine(state)):
        attacked |= _reach(state, square)
    return attacked & _their_lion(state) != 0


def _mirrored(state):
    return state & ~(_LEFT_FILE | _LEFT_FILE << 8) | (state & _LEFT_FILE) << 8 | state >> 8 & _LEFT_FILE


def _turned(state):
    """The position as the other player sees it."""
    board = _mirrored(state & _BOARD)
    board = (board & 0xFFFFFF) << 24 | board >> 24
    board = (board & 0x000FFF000FFF) << 12 | board >> 12 & 0x000FFF000FFF
    return board ^ _occupied(board) << 3 | (state >> 48 & 63) << 54 | state >> 54 << 48
