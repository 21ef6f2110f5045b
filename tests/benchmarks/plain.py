"""The search on games with no hints, and on tuned ones, beside another checkout of the library."""

import contextlib
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from report import row, timed

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in ("ordinary", "plain", "."))

_MEMORY_MB = 2048


def _positions(group, name, ffo):
    """A game, and a list of its states with their values. `None` stands for a value that is not known."""
    import boards
    import hearts_speed
    import held_out
    import ladder
    from cases import CASES

    if group != "tuned":
        cases = {"timed": ladder.TIMED, "unsolved": ladder.UNSOLVED, "held out": held_out.HELD_OUT}
        game, state, value = cases.get(group, CASES)[name]
        return game, [(state, value)]
    if name == "Hearts":
        return hearts_speed.Hearts(), [(state, None) for state in hearts_speed.some_deals(20, 30)]
    if name == "Connect Four":
        game = boards.GAME
        return game, [(game.replay(game.start(), m), None) for m in boards.random_games(30, lambda _: 9)]
    game = boards.Othello()
    with open(ffo) as file:
        endgames = list(csv.DictReader(file, delimiter="\t"))[39:44]
    return game, [(boards.endgame_of(game, each), int(each["value"])) for each in endgames]


def _measure(group, name, ffo):
    """Print the values, nodes and seconds. Short work is repeated, and the median time taken."""
    from gamesolve import LimitError, Solver

    def values_of(states, **limits):
        values, nodes = [], 0
        for state in states:
            solver = Solver(game, engine="compiled", memory_mb=_MEMORY_MB, **limits)
            try:
                values.append(solver.value(state))
            except LimitError:
                values.append(None)
            nodes += solver.stats.nodes
        return values, nodes

    game, cases = _positions(group, name, ffo)
    states, runs = [state for state, _ in cases], []
    values_of(states[:1], node_limit=100_000)
    while len(runs) < 9 and sum(seconds for _, seconds in runs) < 3:
        runs.append(timed(lambda: values_of(states, time_limit=120 if group == "unsolved" else None)))
    values, nodes = runs[0][0]
    assert all(
        None in (found, value) or found == value for found, (_, value) in zip(values, cases, strict=True)
    )
    print(json.dumps([values, nodes, statistics.median(seconds for _, seconds in runs)]))


def _run(options, group, name, checkout=Path(__file__).parents[2]):
    environment = {**os.environ, "PYTHONPATH": str(Path(checkout, "src"))}
    command = [sys.executable, __file__, group, name, options.ffo or ""]
    return json.loads(subprocess.check_output(command, env=environment))


def _gains(options, group, names, at_least=1):
    gains = []
    for name in names if options.beside else ():
        (expected, old_nodes, old), (values, nodes, new) = (
            _run(options, group, name, options.beside),
            _run(options, group, name),
        )
        assert values == expected
        gains.append(old / new)
        note = f"{new:.3g} s and {nodes:,} nodes, against {old:.3g} s and {old_nodes:,}"
        row(f"{name}, {group}", old / new, "times as fast", at_least=at_least, note=note)
    return gains


def plain_games(options):
    import held_out
    import ladder

    for group, cases, target in ("timed", ladder.TIMED, 10), ("held out", held_out.HELD_OUT, 4):
        if gains := _gains(options, group, cases):
            mean = statistics.geometric_mean(min(gain, 100) for gain in gains)
            row(f"Geometric mean, {group}", mean, "times as fast", at_least=target)


def tuned_games(options):
    from cases import CASES

    _gains(options, "tuned", ["Connect Four", "Hearts"])
    _gains(options, "tuned", ["Othello, FFO 40 to 44"] * bool(options.ffo), at_least=2)
    _gains(options, "ordinary", CASES)


def large_plain_games(options):
    import ladder

    for name in list(ladder.UNSOLVED)[: 2 if options.quick else None]:
        (value,), nodes, seconds = _run(options, "unsolved", name)
        note = f"{nodes:,} nodes{', unfinished' * (value is None)}"
        row(name, seconds, "s", at_most=120, note=note)


def _warm_run(game, ask, **options):
    """The answer, nodes and seconds of a new solver, once the game is compiled."""
    from gamesolve import LimitError, Solver

    with contextlib.suppress(LimitError):
        ask(Solver(game, engine="compiled", node_limit=100_000))
    solver = Solver(game, engine="compiled", memory_mb=_MEMORY_MB, **options)
    answer, seconds = timed(lambda: ask(solver))
    return answer, solver.stats.nodes, seconds


def wins_and_sums(options):
    from gobblers import SymmetricGobblers
    from plain_cram import Cram, CramInParts

    game = SymmetricGobblers()
    plies, nodes, seconds = _warm_run(game, lambda solver: solver.win_in(game.start(), 15))
    assert plies == 13
    row("`SymmetricGobblers`, `win_in(start, 15)`", seconds, "s", at_most=30, note=f"{nodes:,} nodes")
    whole, parts = (
        _warm_run(kind(5, 6), lambda solver: solver.value(Cram(5, 6).start())) for kind in (Cram, CramInParts)
    )
    assert whole[0] == parts[0] == 1
    row("`CramInParts(5, 6)` against `Cram(5, 6)`", parts[1] / whole[1], "times the nodes", at_most=0.5)
    note = f"{parts[2]:.2g} s and {whole[2]:.2g} s"
    row("The same", parts[2] / whole[2], "times the time", at_most=1, note=note)


def checkpoints(options):
    from plain_breakthrough import Breakthrough
    from plain_clobber import Clobber

    from gamesolve import LimitError, Solver
    from gamesolve.caches import SqliteCache

    game, rates = Clobber(4, 6), []
    for _ in range(1 if options.quick else 3):
        with tempfile.TemporaryDirectory() as directory, SqliteCache(Path(directory, "proofs.db")) as file:
            runs = [_warm_run(game, lambda each: each.value(game.start()), cache=c) for c in (None, file)]
        rates.append(runs[1][2] / runs[0][2])
    row("Clobber 4x6 through a new `SqliteCache`", statistics.median(rates), "times the time", at_most=1.05)
    game = Breakthrough(3, 6)
    value, nodes, _ = _warm_run(game, lambda each: each.value(game.start()))
    for threads in 1, 2:
        with tempfile.TemporaryDirectory() as directory:
            for runs in range(1, 100):  # noqa: B007
                with SqliteCache(Path(directory, "proofs.db")) as file, contextlib.suppress(LimitError):
                    limits = {"node_limit": nodes // 3, "threads": threads}
                    assert Solver(game, engine="compiled", cache=file, **limits).value(game.start()) == value
                    break
        row(f"Breakthrough 3x6, a third of the nodes at a time, `threads={threads}`", runs, "runs", at_most=8)


if __name__ == "__main__":
    _measure(*sys.argv[1:])
