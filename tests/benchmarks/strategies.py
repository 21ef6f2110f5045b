"""Building strategies for plain games, and loading them."""

import os
import sys
import tempfile
import tracemalloc
from pathlib import Path

from report import in_new_process, row, timed

from gamesolve import Solver, Strategy

sys.path.append(str(Path(__file__).parents[1] / "plain"))


def _built(game, **options):
    """The positions of a winning strategy, and the seconds of building and of loading it."""
    strategy, seconds = timed(lambda: Solver(game).strategy(game.start(), **options))
    with tempfile.TemporaryDirectory() as folder:
        strategy.save(path := Path(folder) / "strategy")
        loaded, loading = timed(lambda: Strategy.load(path, game, game.start()))
    assert strategy.score == loaded.score == 1 and loaded.plies <= options.get("within", loaded.plies)
    return len(strategy), seconds, loading


def _hex(code_cache):
    from plain_hex import Hex

    os.environ["GAMESOLVE_CACHE_DIR"] = code_cache
    return _built(Hex(4))


def _gobblers(code_cache, name):
    import gobblers

    os.environ["GAMESOLVE_CACHE_DIR"] = code_cache
    return _built(getattr(gobblers, name)(), within=13)


def _loading_costs(pile):
    """The seconds and the bytes that loading takes for each position."""
    from small_games import Take

    with tempfile.TemporaryDirectory() as folder:
        Solver(Take(), engine="python").strategy(pile).save(path := Path(folder) / "strategy")
        strategy, seconds = timed(lambda: Strategy.load(path, Take(), pile))
        tracemalloc.start()
        Strategy.load(path, Take(), pile)
        return seconds / len(strategy), tracemalloc.get_traced_memory()[1] / len(strategy)


def strategies(options):
    with tempfile.TemporaryDirectory() as code_cache:
        (positions, first, loading), (_, later, _) = (in_new_process(_hex, code_cache) for _ in range(2))
        row("A strategy for Hex 4x4", positions, "positions", at_most=38_000)
        row("Building it in a new process, with nothing compiled yet", first, "s", at_most=3)
        row("The same, with its compiled code on disk", later, "s", at_most=3)
        row("Loading it", loading, "s")
        for name in "Gobblers", "SymmetricGobblers":
            positions, seconds, loading = in_new_process(_gobblers, code_cache, name)
            note = f"{positions:,} positions"
            row(f"A strategy for `{name}`, `within=13`", seconds, "s", at_most=60, note=note)
            row("Loading it", loading, "s")
    pile = 7_001 if options.quick else 28_001
    small, large = (in_new_process(_loading_costs, size) for size in (pile, 10 * pile - 9))
    for what, one, other in zip(("time", "memory"), small, large, strict=True):
        row(
            f"Loading a strategy ten times as large, {what} a position",
            other / one,
            "times as much",
            at_most=2,
        )
