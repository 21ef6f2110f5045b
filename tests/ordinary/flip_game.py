"""Turn two adjacent pluses into minuses; the last move wins (LeetCode 294)."""

from gamesolve import ImpartialGame


class Flip(ImpartialGame[str, int]):
    def moves(self, s):
        return [i for i in range(len(s) - 1) if s[i : i + 2] == "++"]

    def play(self, s, i):
        return s[:i] + "--" + s[i + 2 :]

    def parts(self, s):
        return [run for run in s.split("-") if run]
