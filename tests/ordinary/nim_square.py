"""Take away a square number (Project Euler 310)."""

from math import isqrt

from gamesolve import ImpartialGame


class NimSquare(ImpartialGame[int, int]):
    def moves(self, n):
        return [k * k for k in range(1, isqrt(n) + 1)]

    def play(self, n, take):
        return n - take
