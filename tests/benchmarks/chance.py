"""Games with dice, each in a new process with nothing compiled, to the default tolerance of 1e-9."""

import os
import tempfile
from fractions import Fraction
from unittest import mock

from chance_games import PIGLET_START, Piglet, PlainPig, Scores
from internals import expectimax
from report import in_new_process, peak_bytes, row, timed

from gamesolve import expect
from gamesolve.games.pig import Pig
from gamesolve.games.ur import Ur

# The first player's chance of winning, from separate programs in C. There is none for Ur with 5 pieces.
PIG = 0.5305927253
UR = {3: 0.5162011022, 4: 0.5161592336}


def dice_games(options):
    _measure("Pig to 100", Pig(), Pig().start(), PIG, at_most=10)
    _measure("Pig to 100, written the ordinary way", PlainPig(100), Scores(), PIG, at_most=10)
    for pieces in (3,) if options.quick else (3, 4, 5):
        game, target = Ur(pieces), 60 if pieces == 4 else None
        work = f"Ur with {pieces} pieces, two threads"
        _measure(work, game, game.start(), UR.get(pieces), at_most=target, threads=2, max_states=2**31)
    for goal, chance in (2, Fraction(4, 7)), (3, Fraction(6, 11)):
        table, seconds = timed(lambda goal=goal: expect(Piglet(goal), PIGLET_START, exact=True))
        assert (1 + table.value(PIGLET_START)) / 2 == chance
        row(f"Piglet to {goal}, exact", 1000 * seconds, "ms", note=str(chance))


def _measure(work, game, start, expected, *, at_most, **options):
    chance, count, sweeps, seconds, peak = in_new_process(_solve, game, start, options)
    assert expected is None or abs(chance - expected) < 1e-9
    row(f"{work}, {count:,} positions", seconds, "s", at_most=at_most, note=f"{chance:.10f}")
    each = f"{1e9 * seconds / (count * sweeps):.0f} ns a position and sweep, exploring included"
    row("The same: the mean sweeps of a position", sweeps, "sweeps", note=each)
    row("The same: memory", peak / 1e6, "MB", note=f"{peak / count:.0f} bytes a position")


def _solve(game, start, options):
    def counting(*arguments):
        accuracies.append(approximate(*arguments))
        return accuracies[-1]

    accuracies, approximate = [], expectimax.approximate_expectations
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(expectimax, approximate.__name__, counting),
    ):
        os.environ["GAMESOLVE_CACHE_DIR"] = folder
        table, seconds = timed(lambda: expect(game, start, **options))
    return (
        (1 + table.value(start)) / 2,
        len(table),
        accuracies[-1].updates / len(table),
        seconds,
        peak_bytes(),
    )
