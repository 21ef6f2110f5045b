"""Three men's morris (lines incl. diagonals) and six men's morris (no flying). Positions repeat."""

from dataclasses import dataclass
from typing import NamedTuple

from gamesolve import LastMoveWins


class Position(NamedTuple):
    mine: frozenset
    theirs: frozenset
    my_hand: int
    their_hand: int


def adjacency(lines):
    near = {}
    for line in lines:
        for a, b in zip(line, line[1:]):
            near.setdefault(a, set()).add(b)
            near.setdefault(b, set()).add(a)
    return near


LINES3 = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
NEAR3 = adjacency(LINES3)
MILLS6 = [(0, 1, 2), (2, 3, 4), (4, 5, 6), (6, 7, 0), (8, 9, 10), (10, 11, 12), (12, 13, 14), (14, 15, 8)]
NEAR6 = adjacency(MILLS6 + [(1, 9), (3, 11), (5, 13), (7, 15)])


def steps(state, near):
    empty = set(near) - state.mine - state.theirs
    if state.my_hand:
        return [(None, to) for to in sorted(empty)]
    return [(at, to) for at in sorted(state.mine) for to in sorted(near[at] & empty)]


class ThreeMensMorris(LastMoveWins):
    def start(self):
        return Position(frozenset(), frozenset(), 3, 3)

    def moves(self, state):
        return [] if any(state.theirs.issuperset(line) for line in LINES3) else steps(state, NEAR3)

    def play(self, state, move):
        at, to = move
        return Position(state.theirs, state.mine - {at} | {to}, state.their_hand, max(state.my_hand - 1, 0))


def in_mill(men, point):
    return any(point in mill and men.issuperset(mill) for mill in MILLS6)


@dataclass(frozen=True)
class SixMensMorris(LastMoveWins):
    men: int = 6

    def start(self):
        return Position(frozenset(), frozenset(), self.men, self.men)

    def moves(self, state):
        if len(state.mine) + state.my_hand < 3:
            return
        for at, to in steps(state, NEAR6):
            if in_mill(state.mine - {at} | {to}, to):
                for victim in sorted(
                    [p for p in state.theirs if not in_mill(state.theirs, p)] or state.theirs
                ):
                    yield at, to, victim
            else:
                yield at, to, None

    def play(self, state, move):
        at, to, victim = move
        return Position(
            state.theirs - {victim}, state.mine - {at} | {to}, state.their_hand, max(state.my_hand - 1, 0)
        )
