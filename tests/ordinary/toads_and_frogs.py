"""Toads and Frogs. The state is the strip and the side on turn."""

from gamesolve import LastMoveWins


class ToadsFrogs(LastMoveWins):
    def moves(self, s):
        board, me = s
        d, other = (1, "F") if me == "T" else (-1, "T")
        at = lambda i: board[i] if 0 <= i < len(board) else "#"
        for i, c in enumerate(board):
            if c == me and at(i + d) == ".":
                yield i, i + d
            elif c == me and at(i + d) == other and at(i + 2 * d) == ".":
                yield i, i + 2 * d

    def play(self, s, move):
        board = list(s[0])
        board[move[0]], board[move[1]] = ".", s[1]
        return "".join(board), "F" if s[1] == "T" else "T"
