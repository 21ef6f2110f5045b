"""Move a token round a ring; whoever lands on 0 wins (Codeforces 786 A). Positions repeat."""

import attrs

from gamesolve import LastMoveWins


@attrs.frozen
class Berzerk(LastMoveWins):
    n: int
    steps: tuple[tuple[int, ...], tuple[int, ...]]

    def moves(self, s):
        at, turn = s
        return self.steps[turn] if at else ()

    def play(self, s, step):
        return (s[0] + step) % self.n, 1 - s[1]
