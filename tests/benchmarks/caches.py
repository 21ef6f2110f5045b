"""What a `SqliteCache` costs a search on the Python engine."""

import contextlib
import gc
import statistics
import tempfile
import time
from pathlib import Path

from report import row

from gamesolve import LastMoveWins, solve
from gamesolve.caches import SqliteCache
from gamesolve.games.hearts import Hearts, deal

ROUNDS = 7


class TakeAway(LastMoveWins):
    """Its nodes are as cheap as any game's, so the cache's share of the time is as large."""

    def moves(self, state):
        return [take for take in (1, 3, 4) if take <= state]

    def play(self, state, move):
        return state - move


def cpu_seconds(game, state, open_cache) -> float:
    """Opening and closing the cache count too."""
    gc.collect()
    started = time.process_time()
    with open_cache() as cache:
        solve(game, state, cache=cache, engine="python")
    return time.process_time() - started


def ratio(game, state) -> float:
    """The median over pairs of runs, since a shared machine's speed drifts from one second to the next."""
    ratios = []
    for _ in range(ROUNDS):
        in_memory = cpu_seconds(game, state, lambda: contextlib.nullcontext({}))
        with tempfile.TemporaryDirectory() as directory:
            on_disk = cpu_seconds(game, state, lambda: SqliteCache(Path(directory, "cache.db")))
        ratios.append(on_disk / in_memory)
    return statistics.median(ratios)


def sqlite(options):
    hands = "9D QS 8C QH 7S 6H AD 6C KC 7D 4D AH 2H", "8D KH TC JH 7C 5H TH 8S 3D 5D JD JC KD"
    for work, game, state in (
        ("take-away from 50,000", TakeAway(), 50_000),
        ("a hard deal", Hearts(), deal(*hands)),
    ):
        row(
            f"A new `SqliteCache` against a dict, {work}", ratio(game, state), "times the CPU time", at_most=3
        )
