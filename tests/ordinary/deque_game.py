"""Take a number from either end (AtCoder Educational DP, problem L)."""

import random

import attrs

from gamesolve import Game


def row(n, top=10**9, seed=1):
    r = random.Random(seed)
    return tuple(r.randint(1, top) for _ in range(n))


@attrs.frozen
class Deque(Game):
    a: tuple[int, ...]

    def moves(self, s):
        return ["L", "R"] if s[0] < s[1] else []

    def play(self, s, side):
        return (s[0] + 1, s[1]) if side == "L" else (s[0], s[1] - 1)

    def reward(self, s, side):
        return self.a[s[0]] if side == "L" else self.a[s[1] - 1]

    def final_score(self, s):
        return 0
