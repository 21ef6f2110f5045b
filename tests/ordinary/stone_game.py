"""Remove an end stone and score the sum of the rest (LeetCode 1690)."""

from itertools import accumulate

from gamesolve import Game


class StoneGame7(Game):
    def __init__(self, stones):
        self.prefix = [0, *accumulate(stones)]

    def moves(self, s):
        i, j = s
        return [(i + 1, j), (i, j - 1)] if j - i > 1 else []

    def play(self, s, left):
        return left

    def reward(self, s, left):
        return self.prefix[left[1]] - self.prefix[left[0]]

    def final_score(self, s):
        return 0
