"""Hex with frozensets of coordinates and a recursive flood fill. No swap rule."""

from dataclasses import dataclass
from typing import NamedTuple

from gamesolve import Game

NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))


class Position(NamedTuple):
    red: frozenset = frozenset()  # moves first, joins top and bottom
    blue: frozenset = frozenset()  # joins left and right


@dataclass(frozen=True)
class Hex(Game):
    size: int = 4

    def start(self):
        return Position()

    def connected(self, stones, axis):
        seen = set()

        def fill(cell):
            if cell in seen or cell not in stones:
                return False
            seen.add(cell)
            if cell[axis] == self.size - 1:
                return True
            return any(fill((cell[0] + dr, cell[1] + dc)) for dr, dc in NEIGHBOURS)

        return any(fill(cell) for cell in stones if cell[axis] == 0)

    def moves(self, state):
        if self.connected(state.red, 0) or self.connected(state.blue, 1):
            return []
        taken = state.red | state.blue
        return [(r, c) for r in range(self.size) for c in range(self.size) if (r, c) not in taken]

    def play(self, state, move):
        if len(state.red) == len(state.blue):
            return state._replace(red=state.red | {move})
        return state._replace(blue=state.blue | {move})

    def final_score(self, state):
        return -1
