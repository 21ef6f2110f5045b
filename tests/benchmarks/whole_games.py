"""Tablebases, the sum rule and octal periods."""

import contextlib
import os
import random
import statistics
import tempfile
from collections import Counter

import rook_ending
from nim_square import NimSquare
from report import in_new_process, peak_bytes, row, timed
from shogi import Dobutsu, position

from gamesolve import LimitError, Tablebase, solve, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.heaps import Heaps, Octal

MANY = 2**31
# John Tromp's counts of positions.
CONNECT_FOUR = {(4, 4): 161_029, (5, 4): 3_945_711, (5, 5): 69_763_700}
# Tetsuro Tanaka's, of all positions, and of the unfinished ones by value.
DOBUTSU = 246_803_167, {1: 56_474_473, -1: 40_328_395, 0: 2_682_700}


class Unmerged(ConnectFour):
    """An entry for every distinct state."""

    def key(self, state):
        return state


def tablebases(options):
    count, python_rate, size = in_new_process(_tabulate_connect_four, 4, 4, "python")
    row(f"`tabulate` in Python, Connect Four 4x4, {count:,} states", python_rate, "a second", at_least=50_000)
    row("The same: memory", size, "bytes each", at_most=250)
    for width, height in ((5, 4), (5, 5))[: 1 if options.quick else 2]:
        count, rate, size = in_new_process(_tabulate_connect_four, width, height, "compiled")
        row(
            f"Compiled, Connect Four {width}x{height}, {count:,} states", rate, "a second", at_least=3_000_000
        )
        row("The same, against Python's rate", rate / python_rate, "times", at_least=25)
        row("The same: memory", size, "bytes each", at_most=48)

    start = rook_ending.Position((0, 0), (1, 1), (4, 4), True)
    table, seconds = _once_compiled(rook_ending.KRK(), [start])
    assert max(table.distance(state) for state, value in table.items() if value > 0) == 2 * 16 - 1
    row(f"King and rook against king, {len(table):,} positions", seconds, "s", at_most=1)
    table, seconds = _once_compiled(NimSquare(), range(100_001))
    assert table.grundy(100_000) == 25
    row("Grundy values of taking a square, up to 100,000", seconds, "s", at_most=1)


def dobutsu_shogi(options):
    """The quick run has no giraffes."""
    start = position(".le.c..C.EL.") if options.quick else Dobutsu().start()
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "dobutsu.table")
        count, value, seconds, peak, saving = in_new_process(_tabulate_dobutsu, start, path)
        row(f"Dobutsu shogi, {count:,} positions, two threads", seconds, "s", at_most=600)
        row("The same: memory", peak / 1e9, "GB", at_most=12)
        row(
            "Its file",
            os.path.getsize(path) / count,
            "bytes each",
            at_most=6,
            note=f"saved in {saving:.0f} s",
        )
        opening, asking, peak = in_new_process(_ask_dobutsu, start, path)
        row("Opening it", 1000 * opening, "ms", at_most=50)
        row("One `value` from it", 1000 * asking, "ms", at_most=1)
        row("The same: memory", peak / 1e6, "MB", at_most=100)
        unfinished = _unfinished_by_value(path)
        assert options.quick or (count, unfinished, value) == (*DOBUTSU, -1), (count, unfinished, value)


def heap_games(options):
    _, seconds = timed(lambda: solve(Octal("0.77"), Heaps(300, 400, 500)))
    row("Kayles with rows of 300, 400 and 500", seconds, "s", at_most=1)
    period, seconds = timed(Octal("0.356").period)
    assert period == (7315, 142)
    row("The period of the octal game 0.356", seconds, "s", at_most=10)


def _once_compiled(game, starts):
    tabulate(game, starts=starts, engine="compiled")
    return timed(lambda: tabulate(game, starts=starts, engine="compiled"))


def _tabulate_connect_four(width, height, engine):
    """States, states a second, and bytes a state at the peak, all after compiling."""
    game = Unmerged(width, height)
    with contextlib.suppress(LimitError):
        tabulate(game, game.start(), max_states=10_000, engine=engine)
    before = peak_bytes()
    table, seconds = timed(lambda: tabulate(game, game.start(), max_states=MANY, engine=engine))
    assert (len(table), table.value(game.start())) == (CONNECT_FOUR[width, height], 0)
    return len(table), len(table) / seconds, (peak_bytes() - before) / len(table)


def _tabulate_dobutsu(start, path):
    table, seconds = timed(lambda: tabulate(Dobutsu(), start, max_states=MANY, engine="compiled", threads=2))
    _, saving = timed(lambda: table.save(path))
    return len(table), table.value(start), seconds, peak_bytes(), saving


def _ask_dobutsu(start, path):
    """The positions are the last unfinished ones of random games, so that few share a block."""
    game, chance, states = Dobutsu(), random.Random(0), set()
    while len(states) < 2000:
        state = start
        while moves := list(game.moves(state)):
            last, state = state, game.play(state, chance.choice(moves))
        states.add(last)
    table, opening = timed(lambda: Tablebase.load(path, game))
    asking = statistics.mean(timed(lambda state=state: table.value(state))[1] for state in states)
    return opening, asking, peak_bytes()


def _unfinished_by_value(path):
    totals = Counter()
    for (value, distance), count in Tablebase.load(path, Dobutsu()).counts().items():
        totals[value] += count * (distance != 0)
    return totals
