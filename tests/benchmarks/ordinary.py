"""Games as users write them, against the `functools.cache` solver that they would otherwise write."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from time import perf_counter

from report import peak_bytes, row, timed

sys.path.append(str(Path(__file__).parents[1] / "ordinary"))

BOARDS_AND_SETS = 7  # The first cases.
UNPRUNED = "Othello", "Quarto"  # The rival does not prune games with scores, and is hopeless on these.


def measure(name, how, directory):
    """Seconds and peak megabytes, in a new process."""
    environment = {**os.environ, "GAMESOLVE_CACHE_DIR": directory}
    return json.loads(subprocess.check_output([sys.executable, __file__, name, how], env=environment))


def against_the_rival(options):
    from cases import CASES

    gains, board_gains, firsts, laters = [], [], [], []
    for place, name in enumerate(list(CASES)[:: 5 if options.quick else 1]):
        with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryDirectory() as empty:
            pairs = [
                (measure(name, "python", directory), measure(name, "rival", directory))
                for _ in range(0 if name in UNPRUNED else 1 if options.quick else 3)
            ] or [(measure(name, "python", directory), (None, None))]
            pairs.sort(key=lambda pair: pair[0][0] / (pair[1][0] or 1))
            (python, _), (rival, rival_mb) = pairs[len(pairs) // 2]  # The one with the median ratio.
            default, default_mb = measure(name, "auto", empty)
            first, later = (measure(name, "compiled", directory)[0] for _ in range(2))
        peer = min(python, rival or python)
        warm = min(first[1], later[1])
        gains.append((rival or python) / warm)
        board_gains += [peer / warm] * (place < BOARDS_AND_SETS)
        firsts.append(first[0] - warm)
        laters.append(later[0] - warm)
        note = f"{1000 * warm:.3g} ms; Python engine {python:.2f} s" + (
            f"; rival {rival:.2f} s" if rival else ""
        )
        row(
            f"{name}, compiled and warm, against the quicker",
            peer / warm,
            "times as fast",
            at_least=5,
            note=note,
        )
        if rival:
            row("The Python engine against the rival", python / rival, "times its time", at_most=1.5)
            row("A default `solve` in a new process", default, "s", at_most=round(1.5 * rival + 0.3, 2))
            row("The same: memory", default_mb, "MB", at_most=round(rival_mb + 150))
        else:
            row("A default `solve` in a new process", default, "s")
    mean = statistics.geometric_mean
    row(
        "Boards and sets against the quicker, geometric mean", mean(board_gains), "times as fast", at_least=20
    )
    row("All against the rival, geometric mean", mean(gains), "times as fast", at_least=20)
    row("The same, the least", min(gains), "times as fast", at_least=3)
    row("The first compilation, the worst", max(firsts), "s", at_most=4)
    row("Loading it in a later process, the worst", max(laters), "s", at_most=0.5)


def _run(name, how):
    import rival
    from cases import CASES

    from gamesolve import Solver, solve

    game, state, value = CASES[name]
    if how == "compiled":  # Cold, and then warm with a new table each time.
        runs = [timed(lambda: Solver(game, engine=how).value(state)) for _ in range(6)]
        found, seconds = runs[-1][0], (runs[0][1], statistics.median(taken for _, taken in runs[1:]))
    elif how == "rival":
        results, started = [], perf_counter()
        threading.stack_size(2**29)
        thread = threading.Thread(target=lambda: results.append(rival.value(game, state)))
        thread.start()
        thread.join()
        found, seconds = results[0], perf_counter() - started
    else:
        found, seconds = timed(lambda: solve(game, state, engine=how).value)
    assert found == value
    print(json.dumps([seconds, peak_bytes() / 2**20]))


if __name__ == "__main__":
    _run(*sys.argv[1:])
