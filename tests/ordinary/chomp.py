"""Chomp. The state is the tuple of non-empty row lengths; (0, 0) is poisoned and cannot be eaten."""

from gamesolve import ImpartialGame


class Chomp(ImpartialGame):
    def moves(self, rows):
        return [(r, c) for r, length in enumerate(rows) for c in range(length) if (r, c) != (0, 0)]

    def play(self, rows, move):
        r, c = move
        bitten = rows[:r] + tuple(min(length, c) for length in rows[r:])
        return tuple(length for length in bitten if length)
