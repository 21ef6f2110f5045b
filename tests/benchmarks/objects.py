"""Games whose states are objects: compiled, in Python, and compiled as twins with frozen states."""

import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

from report import in_new_process, row, timed

from gamesolve import LimitError, Solver, solve

sys.path.append(str(Path(__file__).parents[1] / "objects"))

PYTHON_NODES = 5000


def compiled(game, state, value):
    """The seconds and the nodes of a whole `solve`, with its checks in Python."""
    solution, seconds = timed(lambda: solve(game, state, engine="compiled"))
    assert solution.value == value
    return seconds, solution.stats.nodes


def measure(name, rounds):
    """The seconds of compiling, and those of a node: compiled, in the twin, and in Python."""
    from frozen_twins import TWINS
    from object_cases import CASES

    def in_python():
        with contextlib.suppress(LimitError):
            Solver(game, engine="python", node_limit=PYTHON_NODES).solve(state)

    game, state, value = CASES[name]
    with tempfile.TemporaryDirectory() as os.environ["GAMESOLVE_CACHE_DIR"]:
        runs = [(compiled(game, state, value), compiled(*TWINS[name], value)) for _ in range(1 + rounds)]
    (warm, nodes), (twin, twins_nodes) = map(min, zip(*runs, strict=True))
    return runs[0][0][0] - warm, warm / nodes, twin / twins_nodes, timed(in_python)[1] / PYTHON_NODES


def object_states(options):
    from object_cases import CASES

    gains = []
    for name in CASES:
        compiling, node, twin, python = in_new_process(measure, name, 2 if options.quick else 7)
        gains.append(python / node)
        row(f"{name}, a compiled node", node * 1e6, "µs", note=f"{gains[-1]:.0f} times as fast as Python")
        row("The same, against its frozen twin", node / twin, "times its time", at_most=3)
        row("Compiling it", compiling, "s", at_most=3)
    mean = statistics.geometric_mean(gains)
    row("Objects against the Python engine, geometric mean", mean, "times as fast", at_least=30)
