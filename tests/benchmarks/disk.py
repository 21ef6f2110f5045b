"""Tables that are built on disk, each against the same table in memory. Every figure includes compiling."""

import contextlib
import os
import random
import statistics
import tempfile
from collections import Counter

from plain_connect_four import Connect4
from report import in_new_process, peak_bytes, row, timed
from shogi import Dobutsu, position
from whole_games import DOBUTSU, MANY

from gamesolve import Tablebase, expect, tabulate
from gamesolve.games.ur import Ur

# The positions that are won, drawn and lost for the mover, from markus7800/Connect4-Strong-Solver.
CONNECT_FOUR = {
    (5, 5): {1: 27_296_634, 0: 14_419_273, -1: 28_047_793},
    (6, 5): {1: 1_197_631_916, 0: 295_456_833, -1: 1_325_883_893},
}
# The first player's chance. That for 7 pieces is from JeroenOlieslagers/game_of_ur.
UR = {3: 0.5162011022, 5: 0.5160261156, 7: 0.515404732509}


def connect_four_on_disk(options):
    size = (5, 4) if options.quick else (5, 5)
    game, name = Connect4(*size), "Plain Connect Four {}x{}".format(*size)
    counts, memory = in_new_process(_in_memory, game, game.start(), True)
    assert options.quick or _by_value(counts) == CONNECT_FOUR[size]
    built = in_new_process(_on_disk, game, game.start(), {"memory_mb": 400})
    assert built["answer"] == counts
    _report(f"{name} on disk, `memory_mb=400`", built, megabytes=800)
    note = f"{memory:.0f} s"
    row(
        "Against building and saving it in memory", built["seconds"] / memory, "times", at_most=1.5, note=note
    )
    spread = in_new_process(_on_dask, game, game.start(), {"memory_mb": 400})
    assert spread["answer"] == counts
    note = f"{spread['seconds']:.0f} s"
    row(
        "On two Dask workers, against two threads",
        spread["seconds"] / built["seconds"],
        "times",
        at_most=2,
        note=note,
    )


def huge_connect_four(options):
    if not options.quick:
        game = Connect4(6, 5)
        built = in_new_process(_on_disk, game, game.start(), {"memory_mb": 400})
        assert _by_value(built["answer"]) == CONNECT_FOUR[6, 5]
        _report("Plain Connect Four 6x5 on disk, `memory_mb=400`", built, 4000, seconds=3600, disk=40)


def dobutsu_on_disk(options):
    start = position(".le.c..C.EL.") if options.quick else Dobutsu().start()
    counts, memory = in_new_process(_in_memory, Dobutsu(), start, False)
    built = in_new_process(_on_disk, Dobutsu(), start, {"memory_mb": 1500})
    unfinished = _by_value({pair: count for pair, count in counts.items() if pair[1] != 0})
    assert built["answer"] == counts and (options.quick or (built["count"], unfinished) == DOBUTSU)
    _report("Dobutsu shogi on disk, `memory_mb=1500`", built, megabytes=2000)
    row(
        "Against building it in memory", built["seconds"] / memory, "times", at_most=4, note=f"{memory:.0f} s"
    )


def ur_on_disk(options):
    game = Ur(3 if options.quick else 5)
    chance, memory = in_new_process(_in_memory, game, game.start(), False)
    built = in_new_process(_on_disk, game, game.start(), {"memory_mb": 1800, "stage": stage})
    assert abs(chance - UR[game.pieces]) < 1e-9 and abs(built["answer"] - UR[game.pieces]) < 1e-9
    _report(f"Ur with {game.pieces} pieces on disk, {built['answer']:.10f}", built, megabytes=2000)
    row(
        "Against building it in memory", built["seconds"] / memory, "times", at_most=2, note=f"{memory:.0f} s"
    )


def whole_ur(options):
    if not options.quick:
        built = in_new_process(_on_disk, Ur(), Ur().start(), {"memory_mb": 16_000, "stage": stage})
        _report(f"Ur with 7 pieces on disk, {built['answer']:.12f}", built, megabytes=None)
        assert abs(built["answer"] - UR[7]) < 1e-9


def stage(state):
    return sum(state.finished), max(state.finished)


def _report(work, built, megabytes, *, seconds=None, disk=None):
    row(f"{work}, {built['count']:,} positions", built["seconds"], "s", at_most=seconds)
    row("The same: peak memory", built["memory"] / 1e6, "MB", at_most=megabytes)
    row(
        "The same: peak disk",
        built["disk"] / 1e9,
        "GB",
        at_most=disk,
        note=f"{built['size'] / 1e9:.3g} at the end",
    )
    row("Opening its table", 1000 * built["opening"], "ms")
    row("One `value` from it", 1000 * built["asking"], "ms", at_most=1)


def _by_value(counts):
    totals = Counter()
    for (value, _), count in counts.items():
        totals[value] += count
    return totals


def _answer(table, start):
    return table.counts() if isinstance(table, Tablebase) else (1 + table.value(start)) / 2


def _build(game, start, **options):
    return (expect if isinstance(game, Ur) else tabulate)(game, start, **{"threads": 2, **options})


def _in_memory(game, start, saves):
    table, seconds = timed(lambda: _build(game, start, max_states=MANY))
    with tempfile.TemporaryDirectory() as folder:
        seconds += timed(lambda: table.save(os.path.join(folder, "table")))[1] if saves else 0
    return _answer(table, start), seconds


def _on_disk(game, start, options):
    with tempfile.TemporaryDirectory() as folder:
        sizes, due = [], [0]

        def measure(progress):
            if progress.seconds < due[0] and progress.lower is None:
                return
            due[0] = 1.005 * progress.seconds
            with contextlib.suppress(FileNotFoundError):
                sizes.append(sum(entry.stat().st_size for entry in os.scandir(folder)))

        table, seconds = timed(lambda: _build(game, start, folder=folder, progress=measure, **options))
        built = {"seconds": seconds, "memory": peak_bytes(), "disk": max(sizes), "size": sizes[-1]}
        table, opening = timed(lambda: type(table).load(folder, game))
        asking = statistics.mean(timed(lambda s=s: table.value(s))[1] for s in _late_states(game, start))
        return built | {
            "count": len(table),
            "answer": _answer(table, start),
            "opening": opening,
            "asking": asking,
        }


def _on_dask(game, start, options):
    import distributed

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        return _on_disk(game, start, {**options, "threads": 1, "executor": client.get_executor()})


def _late_states(game, start):
    """The ends of random lines of up to 40 plies, so that few share a block."""
    chance, states = random.Random(0), []
    for _ in range(1000):
        state = start
        for _ in range(40):
            outcomes = [outcome for outcome, _ in game.chances(state)] if isinstance(game, Ur) else []
            if moves := outcomes or list(game.moves(state)):
                state = game.play(state, chance.choice(moves))
        states.append(state)
    return states
