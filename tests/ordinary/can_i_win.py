"""Name unused numbers in turn; whoever brings the total to the goal wins (LeetCode 464)."""

from gamesolve import LastMoveWins


class CanIWin(LastMoveWins):
    def moves(self, s):
        left, need = s
        return sorted(left) if need > 0 else []

    def play(self, s, n):
        return s[0] - {n}, s[1] - n
