"""Domineering as a newcomer would write it, against easyAI and a hand-written solver; and compile times."""

import functools
import os
import subprocess
import sys
import tempfile

from report import median_seconds, row

from gamesolve import LastMoveWins, Solver

SIZE = 5
DOMINOES = (
    tuple(1 << cell | 1 << cell + SIZE for cell in range(SIZE * (SIZE - 1))),
    tuple(3 << cell for cell in range(SIZE * SIZE) if cell % SIZE < SIZE - 1),
)
FIRST_SOLVE = """
import time
from gamesolve import solve
from gamesolve.games.connect_four import ConnectFour
game, started = ConnectFour(), time.perf_counter()
solve(game, game.parse("4455"), engine="compiled")
print(time.perf_counter() - started)
"""


class Domineering(LastMoveWins):
    def moves(self, state):
        filled, player = state
        return [domino for domino in DOMINOES[player] if not domino & filled]

    def play(self, state, move):
        filled, player = state
        return filled | move, 1 - player


def by_hand():
    @functools.cache
    def wins(filled, player):
        for domino in DOMINOES[player]:
            if not domino & filled and not wins(filled | domino, 1 - player):
                return True
        return False

    return 1 if wins(0, 0) else -1


def by_easyai():
    from easyAI import Negamax, TranspositionTable, TwoPlayerGame

    class Board(TwoPlayerGame):
        def __init__(self):
            self.players, self.current_player, self.filled = [None, None], 1, 0

        def possible_moves(self):
            return [domino for domino in DOMINOES[self.current_player - 1] if not domino & self.filled]

        def make_move(self, move):
            self.filled ^= move

        unmake_move = make_move

        def is_over(self):
            return not self.possible_moves()

        def scoring(self):
            return -100 if self.is_over() else 0

        def ttentry(self):
            return self.filled, self.current_player

    search = Negamax(SIZE * SIZE // 2 + 1, win_score=90, tt=TranspositionTable())
    search(Board())
    return 1 if search.alpha > 0 else -1


def domineering(options):
    def ours(engine):
        return median_seconds(lambda: Solver(Domineering(), engine=engine).value((0, 0)), -1)

    work = "A newcomer's Domineering 5x5, with no hints"
    peer = median_seconds(by_easyai, -1, 3)
    row(f"{work}, Python engine, against easyAI", peer / ours("python"), "times as fast", at_least=1)
    peer = median_seconds(by_hand, -1)
    row(
        "The same, compiled, against `functools.cache`", peer / ours("compiled"), "times as fast", at_least=10
    )


def compile_times(options):
    with tempfile.TemporaryDirectory() as directory:
        environment = {**os.environ, "GAMESOLVE_CACHE_DIR": directory}
        for work, target in (
            ("Compiling Connect Four, importing the compiler included", 8),
            ("Loading it later", 1.5),
        ):
            seconds = float(subprocess.check_output([sys.executable, "-c", FIRST_SOLVE], env=environment))
            row(work, seconds, "s", at_most=target)
