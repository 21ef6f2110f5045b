"""Take away one of the given amounts (AtCoder Educational DP, problem K)."""

import random

import attrs

from gamesolve import LastMoveWins

TAKES = tuple(sorted(random.Random(1).sample(range(1, 1000), 100)))


@attrs.frozen
class Stones(LastMoveWins[int, int]):
    takes: tuple[int, ...]

    def moves(self, pile):
        return [a for a in self.takes if a <= pile]

    def play(self, pile, take):
        return pile - take
