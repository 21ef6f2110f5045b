"""Tablebases, the sum rule and octal periods."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from time import process_time

from report import peak_bytes, row, timed

from gamesolve import solve, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.heaps import Heaps, Octal


class Unmerged(ConnectFour):
    """An entry for every distinct state."""

    def key(self, state):
        return state


def tabulate_connect_four(width, height, cls=ConnectFour):
    """Entries, entries a second, and bytes an entry at the peak of a fresh process's memory."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_tabulate_here, cls(width, height)).result()


def tablebases(options):
    for cls, unit in (Unmerged, "states"), (ConnectFour, "keys"):
        for width, height in ((4, 4), (4, 5))[: 1 if options.quick else 2]:
            count, rate, size = tabulate_connect_four(width, height, cls)
            row(
                f"`tabulate`, Connect Four {width}x{height}, {count:,} {unit}",
                rate,
                "a second",
                at_least=50_000,
            )
            row("The same: memory", size, "bytes each", at_most=250)


def heap_games(options):
    _, seconds = timed(lambda: solve(Octal("0.77"), Heaps(300, 400, 500)))
    row("Kayles with rows of 300, 400 and 500", seconds, "s", at_most=1)
    period, seconds = timed(Octal("0.356").period)
    assert period == (7315, 142)
    row("The period of the octal game 0.356", seconds, "s", at_most=10)


def _tabulate_here(game):
    before, started = peak_bytes(), process_time()
    table = tabulate(game, game.start())
    seconds, grown = process_time() - started, peak_bytes() - before
    assert table.value(game.start()) == 0
    return len(table), len(table) / seconds, grown / len(table)
