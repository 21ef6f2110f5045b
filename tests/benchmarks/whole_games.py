"""Tablebases, the sum rule and octal periods. Run as `python tests/benchmarks/whole_games.py`.

Times are CPU seconds.
"""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import process_time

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


def kayles_seconds():
    started = process_time()
    solve(Octal("0.77"), Heaps(300, 400, 500))
    return process_time() - started


def period_seconds():
    started = process_time()
    assert Octal("0.356").period() == (7315, 142)
    return process_time() - started


def _tabulate_here(game):
    before, started = _peak_bytes(), process_time()
    table = tabulate(game, game.start())
    seconds, grown = process_time() - started, _peak_bytes() - before
    assert table.value(game.start()) == 0
    return len(table), len(table) / seconds, grown / len(table)


def _peak_bytes():
    if sys.platform == "linux":  # There getrusage starts from the parent's peak.
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    for cls, unit in (Unmerged, "states"), (ConnectFour, "keys"):
        for width, height in (4, 4), (4, 5):
            count, rate, size = tabulate_connect_four(width, height, cls)
            print(f"Connect Four {width}x{height}: {count:,} {unit}, {rate:,.0f} a second, {size:.0f} B each")
    print(f"Kayles with rows of 300, 400 and 500: {kayles_seconds():.2f} s")
    print(f"The period of 0.356: {period_seconds():.2f} s")


if __name__ == "__main__":
    main()
